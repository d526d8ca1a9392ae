//! Combining the separate signals of a memory's relevance into one absolute score.

use serde::Serialize;

use super::relevance::{self, RELATED};
use super::{Cue, Intent};
use crate::score;

/// The lowest scores of the three bands, which are shared keywords, a related topic and an exact
/// match.
const BANDS: [f32; 3] = [0.3, 0.5, 0.8];

/// The score of a memory whose files were deleted or rewritten is multiplied by this.
const STALE_FACTOR: f32 = 0.6;

/// The largest share of its score that a memory loses with age.
const MAX_AGE_PENALTY: f32 = 0.15;

/// Among thousands of unrelated texts, the nearest reaches about this cosine by chance.
const CHANCE_COSINE: f32 = 0.3;

/// A cosine that is too low to count by itself still relates a memory to a question, if it reaches
/// the first of these and leads all others by the second. Chance gives several near texts, not one.
const MIN_OUTSTANDING_COSINE: f32 = 0.38;
const MIN_OUTSTANDING_LEAD: f32 = 0.14;

/// When nobody asked, the cosine must be this much higher, so that only a near paraphrase matches.
const UNPROMPTED_MARGIN: f32 = 0.3;

/// The curve from a cosine above chance to a score. Its cap is just under the band of exact
/// matches.
const MEANING_EXPONENT: f32 = 1.3;
const MEANING_SCALE: f32 = 1.8;
const MAX_MEANING_SCORE: f32 = 0.79;

/// The weight of meaning against BM25, for a question that is all code and for one that is all
/// prose.
const MIN_MEANING_WEIGHT: f32 = 0.05;
const MAX_MEANING_WEIGHT: f32 = 1.5;

/// The weight, against BM25, of how much of the question and of its own title an answer covers.
const COVERAGE_WEIGHT: f32 = 0.2;

/// An answer with no evidence of its own needs this share of the best answer's rank score.
const MIN_RANK_RATIO: f32 = 0.25;

/// Everything that goes into a memory's score.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Signals {
    /// The score of its best exact cue: an error, a command, a path or a name.
    #[serde(serialize_with = "score::serialize")]
    pub exact: f32,
    /// The score of the words that it shares with the cue.
    #[serde(serialize_with = "score::serialize")]
    pub keywords: f32,
    /// Its BM25 score, which can only be compared within one search.
    #[serde(serialize_with = "score::serialize")]
    pub bm25: f32,
    /// The cosine between its embedding and the cue's. It is 0 without a model.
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
        Intent::Unprompted => {
            let score = |c: &Signals| c.keywords.max(by_meaning(c.meaning - UNPROMPTED_MARGIN));
            candidates.iter().map(score).collect()
        }
    };
    let pairs = candidates.iter().zip(by_text);
    let scores = pairs.map(|(it, by_text)| with_age_and_staleness(it.exact.max(by_text), it));
    match cue.intent {
        Intent::Question => scores.map(in_weak_band).collect(),
        Intent::Unprompted => scores.collect(),
    }
}

/// Scaling and age can take an answer close to 0. It is related all the same, so the scores below
/// the first band are fitted, in their order, between that band and the unrelated ones.
fn in_weak_band(score: f32) -> f32 {
    if score <= 0.0 || score >= BANDS[0] {
        return score;
    }
    RELATED + score * (BANDS[0] - RELATED) / BANDS[0]
}

/// Scores the answers to a question. BM25 and cosine give the best order but have no absolute
/// scale, so the best answer gets an absolute score and the others are scaled to it.
/// What is unrelated scores 0, and so does everything if no candidate is related by its own words.
fn answers(question: &str, candidates: &[Signals]) -> Vec<f32> {
    let best_bm25 = candidates.iter().fold(f32::EPSILON, |best, c| best.max(c.bm25));
    let best_keywords = candidates.iter().fold(f32::EPSILON, |best, c| best.max(c.keywords));
    let weight = weight_of_meaning(question);
    let rank = |c: &Signals| match c.bm25 {
        0.0 if c.meaning <= CHANCE_COSINE => 0.0,
        bm25 => {
            let coverage = c.keywords / best_keywords;
            bm25 / best_bm25 + COVERAGE_WEIGHT * coverage + weight * c.meaning.max(0.0)
        }
    };
    let Some(first) = candidates.iter().max_by(|a, b| rank(a).total_cmp(&rank(b))) else {
        return Vec::new();
    };
    let outstanding = outstanding_cosine(candidates);
    let own_score = |c: &Signals| {
        let least = if c.meaning >= outstanding { RELATED } else { 0.0 };
        c.keywords.max(by_meaning(c.meaning)).max(least)
    };
    let has_answer = candidates.iter().any(|c| own_score(c) >= RELATED);
    let top_score = own_score(first).max(RELATED);
    let top_rank = rank(first).max(f32::EPSILON);
    let score = |c: &Signals| {
        let ratio = rank(c) / top_rank;
        let is_related = own_score(c) >= RELATED || has_answer && ratio >= MIN_RANK_RATIO;
        if is_related { relevance::relative_score(top_score, ratio) } else { 0.0 }
    };
    candidates.iter().map(score).collect()
}

/// The cosine that the nearest of `candidates` needs in order to stand out from the others.
fn outstanding_cosine(candidates: &[Signals]) -> f32 {
    let mut cosines: Vec<_> = candidates.iter().map(|c| c.meaning).collect();
    cosines.sort_by(|a, b| b.total_cmp(a));
    (cosines.get(1).unwrap_or(&0.0) + MIN_OUTSTANDING_LEAD).max(MIN_OUTSTANDING_COSINE)
}

/// Weighs meaning by how much of the question is prose, because embeddings mislead on paths,
/// identifiers and logs.
fn weight_of_meaning(question: &str) -> f32 {
    let is_plain = |word: &&str| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation() && c != '-');
        word.chars().skip(1).all(|c| c.is_lowercase() || c == '\'') && !word.starts_with('-')
    };
    let words: Vec<_> = question.split_whitespace().collect();
    let prose = words.iter().copied().filter(is_plain).count() as f32 / words.len().max(1) as f32;
    (MAX_MEANING_WEIGHT * prose.powi(3)).max(MIN_MEANING_WEIGHT)
}

/// Converts a cosine into a score. Meaning alone never reaches the band of exact matches.
fn by_meaning(cosine: f32) -> f32 {
    let above_chance = (cosine - CHANCE_COSINE).max(0.0);
    (above_chance.powf(MEANING_EXPONENT) * MEANING_SCALE).min(MAX_MEANING_SCORE)
}

/// Lowers the score of an old or stale memory. Age only reorders memories within a band, whereas
/// staleness can move one into a lower band.
fn with_age_and_staleness(score: f32, signals: &Signals) -> f32 {
    let floor = BANDS.into_iter().rfind(|&floor| score >= floor).unwrap_or(0.0);
    let aged = (score * (1.0 - MAX_AGE_PENALTY * (1.0 - signals.freshness))).max(floor);
    if signals.stale { aged * STALE_FACTOR } else { aged }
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
    fn the_best_of_several_poor_matches_scores_low() {
        let candidates = [
            Signals { bm25: 3.0, keywords: 0.03, meaning: 0.35, ..FRESH },
            Signals { meaning: 0.25, ..FRESH },
        ];
        for cue in [Cue::question("what is for lunch"), Cue::prompt("what is for lunch")] {
            assert!(scores(&cue, &candidates).iter().all(|&score| score < 0.16));
        }
    }

    #[test]
    fn a_modest_cosine_answers_only_if_it_stands_out() {
        for (runner_up, is_answered) in [(0.2, true), (0.38, false)] {
            let candidates = [0.42, runner_up].map(|meaning| Signals { meaning, ..FRESH });
            let scores = scores(&Cue::question("shrink pictures"), &candidates);
            assert_eq!(scores[0] >= RELATED, is_answered, "{scores:?}");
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
