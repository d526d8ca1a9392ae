//! The record that an index keeps of stores that could not be read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::source::Source;

/// What went wrong with each source that could not be read completely.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Damage(BTreeMap<Source, String>);

impl Damage {
    pub(crate) fn insert(&mut self, damaged: Source, problem: String) {
        self.0.insert(damaged, problem);
    }

    pub(super) fn contains(&self, source: Source) -> bool {
        self.0.contains_key(&source)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn errors(&self) -> Vec<Error> {
        let error = |(source, problem): (&Source, &String)| Error::Damaged {
            store: source.store(),
            problem: problem.clone(),
        };
        self.0.iter().map(error).collect()
    }

    /// Combines this damage with `later`, whose description wins where both have one.
    pub(super) fn merged_with(&self, later: Self) -> Self {
        Self(self.0.clone().into_iter().chain(later.0).collect())
    }
}
