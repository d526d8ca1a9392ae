//! Listing, showing and recalling.

use rutter_core::recall::{Cue, Facts, Hit};
use rutter_core::{History, Kind, Memory, State, Store};

use crate::retrieve::Retriever;
use crate::{Engine, Error, Result};

/// How many candidates an ambiguous prefix is answered with.
const MAX_CANDIDATES: usize = 5;

/// Which memories are wanted. The default is all of them.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// Any of these kinds.
    pub kinds: Vec<Kind>,
    /// Any of these stores.
    pub stores: Vec<Store>,
}

impl Filter {
    fn admits(&self, facts: &Facts) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&facts.kind))
            && (self.stores.is_empty() || self.stores.contains(&facts.store))
    }
}

impl Engine {
    /// The memories in use, or with `all` the retired ones too, the latest first.
    pub fn list(&self, filter: &Filter, all: bool) -> Result<Vec<Memory>> {
        let mut memories = self.verified_index()?.memories()?;
        memories
            .retain(|m| filter.admits(&Facts::of(m)) && (all || m.content.state == State::Active));
        memories.sort_by(|a, b| (b.updated, &a.id).cmp(&(a.updated, &b.id)));
        Ok(memories)
    }

    /// The memory whose id starts with `prefix`.
    pub fn show(&self, prefix: &str) -> Result<Memory> {
        Ok(self.find(prefix)?.1)
    }

    /// The best `limit` answers to `query`, the best first.
    pub fn recall(&self, query: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
        let index = self.verified_index()?;
        Retriever::new(&index, self.env.now)
            .find(&Cue::question(query), limit, &|facts| filter.admits(facts))
    }

    pub(crate) fn find(&self, prefix: &str) -> Result<(History, Memory)> {
        let prefix = prefix.trim().trim_matches(['[', ']']).to_ascii_lowercase();
        let histories = match prefix.as_str() {
            "" => Vec::new(),
            prefix => self.verified_index()?.histories_by_id(prefix, usize::from(u8::MAX))?,
        };
        let was_forgotten = histories.iter().any(History::is_forgotten);
        let with_memory = |history: History| history.memory().map(|memory| (history, memory));
        let mut found: Vec<_> =
            histories.into_iter().filter_map(with_memory).take(MAX_CANDIDATES).collect();
        match found.len() {
            1 => Ok(found.remove(0)),
            0 if was_forgotten => Err(Error::Forgotten(prefix)),
            0 => Err(Error::NotFound(prefix)),
            _ => {
                let candidates = found.iter().map(|(_, memory)| memory.id.to_string()).collect();
                Err(Error::Ambiguous { prefix, candidates })
            }
        }
    }
}
