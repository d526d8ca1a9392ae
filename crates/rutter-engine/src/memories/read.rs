//! Getting and searching.

use std::collections::BTreeSet;

use itertools::Itertools;
use rutter_core::capture::hazard;
use rutter_core::recall::Hit;
use rutter_core::{Memory, MemoryId, Origin, PastVersion, Store};

use super::{Backend, Filter, Memories};
use crate::search::Found;
use crate::{Error, Result};

impl Memories<'_> {
    /// The one memory whose id starts with `prefix`. The daemon is asked if no store in git has it.
    pub fn get(&self, prefix: &str) -> Result<Memory> {
        let prefix = normalise_prefix(prefix);
        match (self.git.get(&prefix), &self.daemon) {
            (Err(Error::NotFound(_)), Some(daemon)) if MemoryId::is_long_enough_prefix(&prefix) => {
                daemon.get(&prefix)
            }
            (found, _) => found,
        }
    }

    /// The best `limit` answers to `question`. A daemon that does not answer is only a warning,
    /// unless `filter` asks for it by name.
    pub fn search(&self, question: &str, filter: &Filter, limit: usize) -> Result<Found> {
        let Found { hits, mut warnings } = self.git.search(question, filter, limit)?;
        let from_daemon = match &self.daemon {
            _ if filter.stores.contains(&Store::Daemon) => {
                self.backend(Store::Daemon)?.search(question, filter, limit)?
            }
            Some(daemon) if filter.stores.is_empty() => {
                daemon.search(question, filter, limit).unwrap_or_else(|error| {
                    warnings.push(error);
                    Found::default()
                })
            }
            _ => Found::default(),
        };
        // A daemon on this machine serves the `user` store a second time.
        let merged = hits.into_iter().merge_by(from_daemon.hits, |a, b| a.score >= b.score);
        // A person may look for an unsafe lesson in order to forget it.
        let is_given =
            |hit: &Hit| self.caller == Origin::Person || !hazard::is_withheld(&hit.memory);
        let hits =
            merged.unique_by(|hit| hit.memory.id.clone()).filter(is_given).take(limit).collect();
        Ok(Found { hits, warnings })
    }

    /// The versions of the memory whose id starts with `prefix`, the oldest first. A daemon gives only
    /// the latest.
    pub fn versions(&self, prefix: &str) -> Result<Vec<PastVersion>> {
        let memory = self.get(prefix)?;
        self.backend(memory.store)?.versions(&memory)
    }

    /// Every id that `memory` has had. Two clones that learn one lesson each give it an id.
    pub(crate) fn all_ids(&self, memory: &Memory) -> Result<BTreeSet<MemoryId>> {
        if memory.store == Store::Daemon {
            return Ok([memory.id.clone()].into());
        }
        Ok(self.git.history_of(memory)?.ids().into_iter().cloned().collect())
    }
}

/// An id as people and agents copy it may be in brackets, as it is injected, or in upper case.
pub(super) fn normalise_prefix(prefix: &str) -> String {
    prefix.trim().trim_matches(['[', ']']).to_ascii_lowercase()
}
