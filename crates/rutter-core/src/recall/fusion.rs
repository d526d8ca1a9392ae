//! From the separate signs that a memory is relevant to one absolute score.

use serde::Serialize;

use super::{Cue, Intent, relevance};
use crate::score;

/// The least scores of the bands: shared keywords, a related topic, an exact match.
const BANDS: [f32; 3] = [0.3, 0.5, 0.8];

/// What is left of the score of a memory whose files are gone or rewritten.
const STALE: f32 = 0.6;

/// The most of its score that a memory loses with age.
const AGEING: f32 = 0.15;

/// Under this cosine, two texts are no nearer than chance brings the nearest of thousands.
const CHANCE: f32 = 0.3;

/// Everything that goes into a memory's score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Signals {
    /// The score of its best exact cue: an error, a command, a path or a name.
    #[serde(serialize_with = "score::serialize")]
    pub exact: f32,
    /// The score of the words that it shares with the cue.
    #[serde(serialize_with = "score::serialize")]
    pub keywords: f32,
    /// Its BM25 score, which only compares within one search.
    #[serde(serialize_with = "score::serialize")]
    pub bm25: f32,
    /// The cosine between its meaning and the cue's; 0 without a model.
    #[serde(serialize_with = "score::serialize")]
    pub meaning: f32,
    /// Its weight by age, from 0.1 to 1.
    #[serde(serialize_with = "score::serialize")]
    pub freshness: f32,
    /// Whether it is stale.
    pub stale: bool,
}

/// The score of each of the candidates for `cue`.
pub fn scores(cue: &Cue, candidates: &[Signals]) -> Vec<f32> {
    let by_text = match cue.intent {
        Intent::Question => answers(&cue.text, candidates),
        // Unasked, meaning alone must be close to a paraphrase.
        Intent::Unprompted => {
            candidates.iter().map(|c| c.keywords.max(by_meaning(c.meaning - 0.3))).collect()
        }
    };
    candidates
        .iter()
        .zip(by_text)
        .map(|(signals, by_text)| worn(signals.exact.max(by_text), signals))
        .collect()
}

/// BM25 and cosine give the best order and no scale, so the first answer's own score sets the scale.
fn answers(question: &str, candidates: &[Signals]) -> Vec<f32> {
    let best_bm25 = candidates.iter().fold(f32::EPSILON, |best, c| best.max(c.bm25));
    let weight = weight_of_meaning(question);
    let rank = |c: &Signals| match c.bm25 {
        0.0 if c.meaning <= CHANCE => 0.0,
        bm25 => bm25 / best_bm25 + weight * c.meaning.max(0.0),
    };
    let Some(first) = candidates.iter().max_by(|a, b| rank(a).total_cmp(&rank(b))) else {
        return Vec::new();
    };
    let top = first.keywords.max(by_meaning(first.meaning)).max(0.05);
    candidates
        .iter()
        .map(|c| relevance::behind(top, rank(c) / rank(first).max(f32::EPSILON)))
        .collect()
}

/// Meaning helps with prose, and misleads with paths, identifiers and logs.
fn weight_of_meaning(question: &str) -> f32 {
    let is_plain = |word: &&str| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation() && c != '-');
        word.chars().skip(1).all(|c| c.is_lowercase() || c == '\'') && !word.starts_with('-')
    };
    let words: Vec<_> = question.split_whitespace().collect();
    let prose = words.iter().copied().filter(is_plain).count() as f32 / words.len().max(1) as f32;
    (1.5 * prose.powi(3)).max(0.05)
}

/// Meaning alone never reaches the band of exact matches.
fn by_meaning(cosine: f32) -> f32 {
    ((cosine - CHANCE).max(0.0).powf(1.3) * 1.8).min(0.79)
}

/// Age orders memories within a band and never takes one out of it. Staleness does.
fn worn(score: f32, signals: &Signals) -> f32 {
    let floor = BANDS.into_iter().rfind(|&floor| score >= floor).unwrap_or(0.0);
    let aged = (score * (1.0 - AGEING * (1.0 - signals.freshness))).max(floor);
    if signals.stale { aged * STALE } else { aged }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRESH: Signals = Signals {
        exact: 0.0,
        keywords: 0.0,
        bm25: 0.0,
        meaning: 0.0,
        freshness: 1.0,
        stale: false,
    };

    #[test]
    fn age_orders_exact_matches_and_staleness_ranks_below_them() {
        let exact = Signals { exact: 0.85, ..FRESH };
        let candidates =
            [exact, Signals { freshness: 0.1, ..exact }, Signals { stale: true, ..exact }];
        let scores = scores(&Cue::default(), &candidates);
        assert!(
            scores[0] > scores[1] && scores[1] >= 0.8 && (0.2..0.8).contains(&scores[2]),
            "{scores:?}"
        );
    }

    #[test]
    fn the_best_of_a_bad_lot_scores_low() {
        let candidates = [
            Signals { bm25: 3.0, keywords: 0.03, meaning: 0.35, ..FRESH },
            Signals { meaning: 0.25, ..FRESH },
        ];
        for cue in [Cue::question("what is for lunch"), Cue::prompt("what is for lunch")] {
            assert!(scores(&cue, &candidates).iter().all(|&score| score < 0.16));
        }
    }

    #[test]
    fn meaning_reorders_prose_and_not_paths() {
        let candidates = [
            Signals { bm25: 10.0, meaning: 0.1, ..FRESH },
            Signals { bm25: 9.0, meaning: 0.6, ..FRESH },
        ];
        for (question, is_reordered) in
            [("why are the tests slow?", true), ("src/net/retry.rs", false)]
        {
            let scores = scores(&Cue::question(question), &candidates);
            assert_eq!(scores[1] > scores[0], is_reordered, "{question}");
        }
    }
}
