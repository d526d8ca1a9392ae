//! Embedding and scoring Qdrant's memories in the same way as those in git.
//!
//! Qdrant does not tell how many memories contain a term, so every term counts as a rare one.

use std::collections::BTreeSet;

use rutter_core::Memory;
use rutter_core::recall::fusion::Signals;
use rutter_core::recall::{Cue, Hit, Intent, Key, relevance, terms};
use rutter_engine::Workspace;
use rutter_engine::search::{self, Candidate};

use super::point::Embedding;

/// A memory that Qdrant found.
#[derive(Debug)]
pub(super) struct Match {
    pub(super) memory: Memory,
    pub(super) bm25: f32,
    /// The cosine similarity of its vector and the question's.
    pub(super) meaning: f32,
}

/// The vector of `text` and the tag of the model that made it, if a model understands it.
pub(super) fn embed(workspace: &Workspace, text: &str) -> Option<Embedding> {
    let model = workspace.stores().model().filter(|model| model.understands(text))?;
    let word_weight = |word: &str| terms::of(word).first().map_or(0.0, |term| weight(term));
    Some((model.embed(text, word_weight)?, model.tag().to_owned()))
}

/// The best `limit` of `matches` as answers to `question`, with absolute scores.
pub(super) fn rank(
    workspace: &Workspace,
    question: &str,
    matches: Vec<Match>,
    limit: usize,
) -> Vec<Hit> {
    let cue = Cue::question(question);
    let cue_keys = cue.keys();
    let cue_terms: BTreeSet<_> = terms::of(&cue.text).into_iter().collect();
    let to_candidate = |Match { memory, bm25, meaning }| {
        let content = &memory.content;
        let keywords = relevance::keyword_score(&cue_terms, Intent::Question, content, weight);
        let exact = cue_keys
            .intersection(&Key::all_of(content))
            .map(|key| relevance::exact(key, &cue, content))
            .fold(0.0, f32::max);
        let mut candidate = Candidate::new(memory, workspace.now());
        candidate.signals = Signals { exact, keywords, bm25, meaning, ..candidate.signals };
        candidate
    };
    let candidates = matches.into_iter().map(to_candidate).collect();
    search::rank_answers(workspace, question, candidates, limit).hits
}

fn weight(term: &str) -> f32 {
    relevance::weight(term, 0, 0)
}
