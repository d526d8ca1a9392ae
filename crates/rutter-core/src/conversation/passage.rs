//! The second stage of a search: reading the best turns, and cutting passages from them.

use std::collections::BTreeSet;
use std::ops::Range;

use jiff::Timestamp;
use serde::Serialize;

use super::matching::{self, Line, Part};
use super::query::bm25;
use super::{Query, Turn};
use crate::event::SessionId;
use crate::{HostId, text};

/// The room in a passage that is kept for the label of a text that it begins inside of.
const CONTINUED_LABEL_CHARS: usize = 10;
const WINDOW_CHARS: usize = Passage::MAX_CHARS - CONTINUED_LABEL_CHARS;

/// Terms within this many characters are likely to be about one thing.
const CLUSTER_CHARS: usize = 400;

/// How soon the repeats of a term stop counting, in a cluster and in a passage.
const SATURATION: f32 = 1.2;

/// What two terms that stand together add, as a share of the lesser one's weight.
const PAIR_SHARE: f32 = 0.5;

/// How much a passage's own terms add to the score of its turn.
const WINDOW_SHARE: f32 = 0.5;

/// A term at the very end of a passage counts this much less, since its explanation is cut off.
const TAIL_DISCOUNT: f32 = 0.2;

/// A reply is preferred from its start, where it says what it is about.
const REPLY_START_FACTOR: f32 = 1.3;

/// Each further passage of one turn, and of one session, counts this much of the one before.
const SAME_TURN_FACTOR: f32 = 0.85;
const SAME_SESSION_FACTOR: f32 = 0.8;

const MAX_PASSAGES_OF_A_TURN: usize = 3;

/// How much of the prompt an outline shows.
const OUTLINE_PROMPT_BYTES: usize = 300;

/// A part of a turn that is short enough to show.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Passage {
    /// The session that it is from.
    pub session: SessionId,
    /// The host that ran the session.
    pub host: HostId,
    /// When its turn began.
    pub at: Timestamp,
    /// The branch that was checked out, if that is known.
    pub branch: Option<String>,
    /// The words, with `User:`, `Agent:`, `Ran:` or `File:` before each part.
    pub text: String,
    /// The share of the query that it has, by weight, from 0 to 1. An outline has none.
    #[serde(serialize_with = "crate::score::serialize")]
    pub score: f32,
    /// How many of the query's telling terms it has.
    #[serde(skip)]
    pub(super) telling_terms: usize,
    /// How unlikely it is that any turn has those terms by chance, as a natural logarithm.
    #[serde(skip)]
    pub(super) surprise: f32,
}

impl Passage {
    /// The most characters in a passage's text.
    pub const MAX_CHARS: usize = 1000;

    /// The start of a turn's prompt, and the start of its closing words.
    pub fn outline(turn: &Turn) -> Self {
        let prompt = text::clip(&turn.prompt, OUTLINE_PROMPT_BYTES);
        let mut text = String::new();
        if !prompt.is_empty() {
            text = format!("{}{prompt}\n", Part::User.label());
        }
        let outcomes = [
            (Part::ClosingWords, &turn.replies),
            (Part::Command, &turn.commands),
            (Part::File, &turn.files),
        ];
        if let Some((part, last)) =
            outcomes.iter().find_map(|(part, all)| Some((part, all.last()?)))
        {
            text.extend([part.label(), last]);
        }
        Self::of(turn, text::clip(text.trim_end(), Self::MAX_CHARS).into_owned())
    }

    fn of(turn: &Turn, text: String) -> Self {
        Self {
            session: turn.session.clone(),
            host: turn.host,
            at: turn.at,
            branch: turn.branch.clone(),
            text,
            score: 0.0,
            telling_terms: 0,
            surprise: 0.0,
        }
    }
}

struct Candidate {
    turn: usize,
    rank: f32,
    passage: Passage,
}

impl Query {
    /// The best `limit` passages of `turns`, which come with their scores from the first stage. Each
    /// passage comes with the position of its turn.
    pub fn passages(&self, turns: &[(Turn, f32)], limit: usize) -> Vec<(usize, Passage)> {
        let mut candidates = Vec::new();
        for (position, (turn, score)) in turns.iter().enumerate() {
            let lines = matching::lines(turn, self);
            let turn_score = score + self.best_cluster(&lines) + self.pairs(&lines);
            let mut factor = 1.0;
            for (score, window) in self.best_windows(&lines) {
                let passage = self.passage(turn, &lines, window);
                let rank = (turn_score + WINDOW_SHARE * score) * factor;
                candidates.push(Candidate { turn: position, rank, passage });
                factor *= SAME_TURN_FACTOR;
            }
        }
        spread(candidates, limit)
    }

    fn best_cluster(&self, lines: &[Line<'_>]) -> f32 {
        let starts = (0..lines.len()).filter(|&start| !lines[start].hits.is_empty());
        let clusters = starts.map(|start| &lines[window(lines, start, CLUSTER_CHARS)]);
        clusters.map(|lines| self.weight_in(lines, 0.0)).fold(0.0, f32::max)
    }

    fn pairs(&self, lines: &[Line<'_>]) -> f32 {
        let seconds: BTreeSet<_> = lines.iter().flat_map(|line| &line.pairs).collect();
        let lesser = |&second: &usize| self.terms[second].weight.min(self.terms[second - 1].weight);
        PAIR_SHARE * seconds.into_iter().map(lesser).sum::<f32>()
    }

    /// The best windows that do not overlap, with their scores. An answer usually stands in the
    /// reply to the prompt that matches, so the closing words are among them even without a term.
    fn best_windows(&self, lines: &[Line<'_>]) -> Vec<(f32, Range<usize>)> {
        let whole = window(lines, 0, WINDOW_CHARS);
        let is_short = whole.end == lines.len();
        let scored = |start: usize| {
            let window = window(lines, start, WINDOW_CHARS);
            let weight = self.weight_in(&lines[window.clone()], TAIL_DISCOUNT);
            (weight * preference(&lines[start]), window)
        };
        let mut windows: Vec<_> = (0..lines.len()).map(scored).collect();
        windows.retain(|(score, window)| {
            let first = &lines[window.start];
            *score > 0.0 || first.is_first && first.part == Part::ClosingWords
        });
        windows.sort_by(|a, b| b.0.total_cmp(&a.0));
        if is_short && !lines.is_empty() {
            return vec![(windows.first().map_or(0.0, |best| best.0), whole)];
        }

        let mut best = Vec::<(f32, Range<usize>)>::new();
        for (score, window) in windows {
            let is_apart =
                |other: &Range<usize>| window.end <= other.start || other.end <= window.start;
            if best.len() < MAX_PASSAGES_OF_A_TURN && best.iter().all(|(_, other)| is_apart(other))
            {
                best.push((score, window));
            }
        }
        best
    }

    fn weight_in(&self, lines: &[Line<'_>], tail_discount: f32) -> f32 {
        if lines.iter().all(|line| line.hits.is_empty()) {
            return 0.0;
        }
        let mut counts = vec![0.0; self.terms.len()];
        let mut offset = 0;
        for line in lines {
            for &term in &line.hits {
                counts[term] += 1.0 - tail_discount * offset as f32 / WINDOW_CHARS as f32;
            }
            offset += line.width;
        }
        let terms = self.terms.iter().zip(counts);
        terms.map(|(term, count)| term.weight * bm25(count, 1.0, SATURATION)).sum()
    }

    fn passage(&self, turn: &Turn, lines: &[Line<'_>], window: Range<usize>) -> Passage {
        let mut text = String::new();
        for line in &lines[window.clone()] {
            if line.is_first {
                text.extend([if text.is_empty() { "" } else { "\n" }, line.part.label()]);
            } else if text.is_empty() {
                text.extend([line.part.label(), "… "]);
            }
            text.push_str(line.text);
        }
        text.truncate(text.trim_end().len());

        // A reply need not repeat the words of the question that it answers.
        let start = &lines[self::window(lines, 0, CLUSTER_CHARS)];
        let question = start.iter().filter(|line| line.part == Part::User);
        let found: BTreeSet<_> =
            question.chain(&lines[window]).flat_map(|line| &line.hits).collect();
        let found = || found.iter().map(|&&term| &self.terms[term]);
        let total: f32 = self.terms.iter().map(|term| term.rarity).sum();
        let rarity = found().fold(0.0, |sum, term| sum + term.rarity);
        Passage {
            surprise: rarity - (self.turns as f32).ln_1p(),
            score: rarity / total.max(f32::EPSILON),
            telling_terms: found().filter(|term| term.is_telling).count(),
            ..Passage::of(turn, text)
        }
    }
}

/// The lines from `start` on that fit into `chars` characters.
fn window(lines: &[Line<'_>], start: usize, chars: usize) -> Range<usize> {
    let mut used = 0;
    let fitting = lines[start..].iter().take_while(|line| {
        used += line.width;
        used <= chars
    });
    start..start + fitting.count()
}

/// How much a passage is preferred that begins with `line`.
fn preference(line: &Line<'_>) -> f32 {
    let at_start = if line.is_first { REPLY_START_FACTOR } else { 1.0 };
    match line.part {
        Part::ClosingWords => 1.5 * at_start,
        Part::Remark => at_start,
        Part::User => 0.6,
        Part::Command | Part::File => 0.4,
    }
}

/// Takes the best `limit` of `candidates`, so that one session does not crowd out the others.
fn spread(mut candidates: Vec<Candidate>, limit: usize) -> Vec<(usize, Passage)> {
    let mut chosen = Vec::new();
    while chosen.len() < limit {
        let order = |a: &Candidate, b: &Candidate| {
            a.rank.total_cmp(&b.rank).then(a.passage.at.cmp(&b.passage.at))
        };
        let best = (0..candidates.len()).max_by(|&a, &b| order(&candidates[a], &candidates[b]));
        let Some(Candidate { turn, passage, .. }) = best.map(|at| candidates.remove(at)) else {
            break;
        };
        // A forked session has copies of its parent's turns.
        candidates
            .retain(|other| (other.passage.at, &other.passage.text) != (passage.at, &passage.text));
        for other in candidates.iter_mut().filter(|other| other.passage.session == passage.session)
        {
            other.rank *= SAME_SESSION_FACTOR;
        }
        chosen.push((turn, passage));
    }
    chosen
}
