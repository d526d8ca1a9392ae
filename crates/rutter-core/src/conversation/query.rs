//! The first stage of a search: ranking every turn by its terms, its session's terms and its month.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::recall::terms;
use crate::text;

/// Only this much of a query is read, and only this many of its terms count.
const MAX_QUERY_BYTES: usize = 4096;
const MAX_TERMS: usize = 32;

/// BM25's saturation for a turn, and for a session, whose subject shows in how often a term recurs.
const TURN_SATURATION: f32 = 1.2;
const SESSION_SATURATION: f32 = 2.0;

/// BM25's discount for length.
const LENGTH_DISCOUNT: f32 = 0.75;

/// What a turn gains if the query names its month. It is about the weight of two rare terms.
const MONTH_BONUS: f32 = 10.0;

const MONTHS: &str =
    "january february march april may june july august september october november december";

/// In a history of a few turns every word is common. An absolute score takes it to have this many.
const MIN_TURNS_FOR_RARITY: usize = 300;

/// How much a term counts in an absolute score if it is common in all writing about software.
const COMMON_TERM_SHARE: f32 = 0.3;

/// What the index knows of a turn, apart from its terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Listing {
    /// The same number for all turns of one session.
    pub conversation: u64,
    /// When it began.
    pub at: Timestamp,
    /// How many terms it has.
    pub length: u32,
}

/// A turn that has a term.
#[derive(Debug, Clone, Copy)]
pub struct Posting {
    /// Its position among the listings.
    pub turn: usize,
    /// How often it has the term.
    pub count: u32,
}

/// A turn with its score from the first stage.
#[derive(Debug, Clone, Copy)]
pub struct Ranked {
    /// Its position among the listings.
    pub turn: usize,
    /// The score, which is comparable only within one search.
    pub score: f32,
}

/// What is searched for.
#[derive(Debug, Clone)]
pub struct Query {
    pub(super) terms: Vec<Term>,
    /// How many turns it has ranked.
    pub(super) turns: usize,
    months: Vec<i8>,
    years: Vec<i16>,
}

#[derive(Debug, Clone)]
pub(super) struct Term {
    pub(super) stem: String,
    /// Whether it says anything by itself.
    pub(super) is_telling: bool,
    /// Its weight in the ranking.
    pub(super) weight: f32,
    /// Its weight in the absolute score.
    pub(super) rarity: f32,
}

impl Query {
    /// The query for the words in `text`.
    pub fn new(text: &str) -> Self {
        let text = text::head(text, MAX_QUERY_BYTES);
        let mut terms = Vec::<Term>::new();
        for stem in terms::of(text) {
            if terms.len() < MAX_TERMS && terms.iter().all(|term| term.stem != stem) {
                let is_telling = !terms::is_common(&stem);
                terms.push(Term { stem, is_telling, weight: 1.0, rarity: 1.0 });
            }
        }
        let words = || text.split(|character: char| !character.is_alphanumeric());
        let month = |(position, word): (usize, &str)| {
            let is_verb = word == "may" || word == "May" && position == 0;
            let mut months = (1..).zip(MONTHS.split(' '));
            months.find(|(_, name)| !is_verb && word.eq_ignore_ascii_case(name)).map(|it| it.0)
        };
        let years = words().filter_map(|word| word.parse().ok());
        Self {
            terms,
            turns: 0,
            months: words().enumerate().filter_map(month).collect(),
            years: years.filter(|year| (2000..2100).contains(year)).collect(),
        }
    }

    /// The terms to look up in the index.
    pub fn terms(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().map(|term| term.stem.as_str())
    }

    /// The turns that have any of the terms, in no order. `postings` has a list for each of
    /// [`Self::terms`], from which the query also learns how much each term weighs.
    pub fn rank(&mut self, listings: &[Listing], postings: &[Vec<Posting>]) -> Vec<Ranked> {
        self.turns = listings.len();
        let (session_of, session_lengths) = sessions(listings);
        let total_length: f32 = session_lengths.iter().sum();
        let mean_turn = total_length / listings.len() as f32;
        let mean_session = total_length / session_lengths.len() as f32;

        let mut turn_scores = vec![0.0; listings.len()];
        let mut session_scores = vec![0.0; session_lengths.len()];
        for (term, postings) in self.terms.iter_mut().zip(postings) {
            term.weight = inverse_frequency(postings.len(), listings.len());
            term.rarity =
                inverse_frequency(postings.len(), listings.len().max(MIN_TURNS_FOR_RARITY))
                    * if term.is_telling { 1.0 } else { COMMON_TERM_SHARE };
            let mut session_counts = vec![0.0; session_lengths.len()];
            for &Posting { turn, count } in postings {
                let length = listings[turn].length as f32 / mean_turn;
                turn_scores[turn] += term.weight * bm25(count as f32, length, TURN_SATURATION);
                session_counts[session_of[turn]] += count as f32;
            }
            for (session, count) in session_counts.into_iter().enumerate() {
                let length = session_lengths[session] / mean_session;
                session_scores[session] += term.weight * bm25(count, length, SESSION_SATURATION);
            }
        }
        let ranked = |(turn, score): (usize, f32)| {
            let bonus = if self.names_month_of(listings[turn].at) { MONTH_BONUS } else { 0.0 };
            Ranked { turn, score: score + session_scores[session_of[turn]] + bonus }
        };
        turn_scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0).map(ranked).collect()
    }

    fn names_month_of(&self, at: Timestamp) -> bool {
        if self.months.is_empty() {
            return false;
        }
        let date = TimeZone::UTC.to_datetime(at);
        self.months.contains(&date.month())
            && (self.years.is_empty() || self.years.contains(&date.year()))
    }
}

/// Numbers the sessions. Returns the number of each turn's session, and the length of each session.
fn sessions(listings: &[Listing]) -> (Vec<usize>, Vec<f32>) {
    let mut numbers = HashMap::new();
    let mut session_of = Vec::with_capacity(listings.len());
    let mut lengths = Vec::new();
    for run in listings.chunk_by(|a, b| a.conversation == b.conversation) {
        let number = *numbers.entry(run[0].conversation).or_insert_with(|| {
            lengths.push(0.0);
            lengths.len() - 1
        });
        lengths[number] += run.iter().map(|listing| listing.length as f32).sum::<f32>();
        session_of.extend(std::iter::repeat_n(number, run.len()));
    }
    (session_of, lengths)
}

fn inverse_frequency(with_term: usize, all: usize) -> f32 {
    ((all.saturating_sub(with_term) as f32 + 0.5) / (with_term as f32 + 0.5)).ln_1p()
}

/// BM25's factor for a term that occurs `count` times in a text of this `length` relative to the mean.
pub(super) fn bm25(count: f32, length: f32, saturation: f32) -> f32 {
    let damping = saturation * (1.0 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * length);
    count * (saturation + 1.0) / (count + damping)
}
