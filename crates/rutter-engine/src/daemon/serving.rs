//! What a daemon's stores need of an engine, so that they redact, embed and score as commands do.

use std::collections::BTreeSet;

use rutter_core::recall::fusion::Signals;
use rutter_core::recall::vector::Vector;
use rutter_core::recall::{Cue, Intent, Key, relevance, terms};
use rutter_core::record::Change;
use rutter_core::redact::Redacted;
use rutter_core::{Content, Memory, Record, Store};
use rutter_store::{IndexCheck, Tips};

use crate::retrieve::Candidate;
use crate::write::{new_subject, seal_checked};
use crate::{Engine, Error, Recalled, Result};

/// A memory that another search engine put forward.
#[derive(Debug)]
pub struct Found {
    /// The memory.
    pub memory: Memory,
    /// Its BM25 score.
    pub bm25: f32,
    /// The cosine between its meaning and the question's.
    pub meaning: f32,
}

impl Engine {
    /// Where the stores stand now.
    pub fn tips(&self) -> Result<Tips> {
        Ok(self.stores.tips()?)
    }

    /// What `map` makes of each memory, without all of them being held at once.
    pub fn map_all<T>(&self, map: impl Fn(&Memory) -> T) -> Result<Vec<T>> {
        self.read(IndexCheck::Quick, |index| {
            index.memories().map(|memory| Ok(map(&memory?))).collect()
        })
    }

    /// Puts `content` in place of `old` in the `user` store, unless that has changed since it was read.
    pub fn replace(&self, old: &Memory, content: Content) -> Result<Memory> {
        let _turn = self.stores.lock_edits()?;
        let (history, memory) = self.find(old.id.as_str())?;
        if memory.version != old.version {
            return Err(Error::Changed(memory.version));
        }
        let record = Record::new(memory.subject(), self.env.now, history.revise(content));
        self.add_to(history, Store::User, &record)
    }

    /// The record of a new memory, or of a new version of `old`, for a store that keeps no other.
    pub fn seal(&self, old: Option<&Memory>, content: Content) -> Result<Redacted> {
        let subject = old.map_or_else(|| new_subject(None), |old| Ok(old.subject()))?;
        let (created, content) = (old.map(|old| old.created), Box::new(content));
        let change = Change::Version { replaces: Vec::new(), created, accepted: false, content };
        Ok(seal_checked(&self.write_redactor(), &Record::new(subject, self.env.now, change))?)
    }

    /// The static vector of `text` and the tag of the model that made it, if there is a model.
    pub fn embed(&self, text: &str) -> Option<(Vector, String)> {
        let model = self.stores.model()?;
        let weight =
            |word: &str| terms::of(word).first().map_or(0.0, |term| relevance::weight(term, 0, 0));
        Some((model.embed(text, weight)?, model.tag().to_owned()))
    }

    /// The best `limit` of `found` as answers to `query`.
    pub fn judge(&self, query: &str, found: Vec<Found>, limit: usize) -> Recalled {
        let cue = Cue::question(query);
        let asked: BTreeSet<_> = terms::of(&cue.text).into_iter().collect();
        let candidate = |Found { memory, bm25, meaning }| {
            let content: &Content = &memory.content;
            let keywords = relevance::keyword_score(&asked, Intent::Question, content, |term| {
                relevance::weight(term, 0, 0)
            });
            let exact = cue
                .keys()
                .intersection(&Key::all_of(content))
                .map(|key| relevance::exact(key, &cue, content))
                .fold(0.0, f32::max);
            let mut candidate = Candidate::new(memory, None, self.env.now);
            candidate.signals = Signals { exact, keywords, bm25, meaning, ..candidate.signals };
            candidate
        };
        self.rank(query, &cue, found.into_iter().map(candidate).collect(), limit)
    }
}
