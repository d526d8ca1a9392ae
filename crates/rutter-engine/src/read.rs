//! Listing, showing and recalling.

use std::collections::HashSet;

use itertools::Itertools;
use jiff::Timestamp;
use rutter_core::recall::{Cue, Hit, Metadata, relevance};
use rutter_core::{History, Kind, Memory, State, Store};
use rutter_store::{Address, Index, IndexCheck};

use crate::retrieve::{self, Candidate, Retriever};
use crate::{Engine, Error, Result};

/// How many candidates an ambiguous prefix is answered with.
const MAX_CANDIDATES: usize = 5;

/// In a store up to this size Ollama's vectors judge every memory, and in a larger one the candidates.
const OLLAMA_JUDGES_ALL: u32 = 500;

/// Which memories are wanted. The default is all of them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    /// Any of these kinds.
    pub kinds: Vec<Kind>,
    /// Any of these stores.
    pub stores: Vec<Store>,
    /// All of these tags.
    pub tags: Vec<String>,
    /// Anchored at, above or below any of these paths, which start from the project's root.
    pub paths: Vec<String>,
    /// Last written or confirmed at this time or later.
    pub since: Option<Timestamp>,
    /// Last written or confirmed at this time or earlier.
    pub until: Option<Timestamp>,
    /// In a search, for this project or for every project.
    pub project_id: Option<String>,
}

impl Filter {
    fn admits_facts(&self, facts: &Metadata) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&facts.kind))
            && (self.stores.is_empty() || self.stores.contains(&facts.store))
            && self.since.is_none_or(|since| facts.updated >= since.as_second())
            && self.until.is_none_or(|until| facts.updated <= until.as_second())
    }

    /// Whether `memory` is wanted.
    pub fn admits(&self, memory: &Memory) -> bool {
        let content = &memory.content;
        let is_near =
            |path: &String| content.paths.iter().any(|anchor| relevance::overlaps(anchor, path));
        self.admits_facts(&Metadata::of(memory))
            && self
                .tags
                .iter()
                .all(|tag| content.tags.iter().any(|own| own.to_lowercase() == tag.to_lowercase()))
            && (self.paths.is_empty() || self.paths.iter().any(is_near))
    }

    /// The memories that it admits, if the facts in the index cannot tell.
    fn shortlist(&self, index: &Index) -> Result<Option<HashSet<Address>>> {
        if self.tags.is_empty() && self.paths.is_empty() {
            return Ok(None);
        }
        let mut admitted = HashSet::new();
        for (address, _) in index.active().filter(|(_, facts)| self.admits_facts(facts)) {
            admitted.extend(
                index.memory(address)?.filter(|memory| self.admits(memory)).map(|_| address),
            );
        }
        Ok(Some(admitted))
    }
}

/// What a search found.
#[derive(Debug)]
pub struct Recalled {
    /// The best answers, the best first.
    pub hits: Vec<Hit>,
    /// Why a store, Ollama or the daemon had no part in them.
    pub warnings: Vec<Error>,
}

impl Engine {
    /// The memories in use, or with `all` the retired and pending ones too, the latest first.
    pub fn list(&self, filter: &Filter, all: bool) -> Result<Vec<Memory>> {
        let mut memories = self.read(IndexCheck::Full, |index| {
            Ok(index.memories().collect::<Result<Vec<_>, _>>()?)
        })?;
        memories.extend(self.list_served(filter, all)?);
        memories.retain(|memory| {
            filter.admits(memory) && (all || memory.content.state == State::Active)
        });
        memories.sort_by(|a, b| (b.updated, &a.id).cmp(&(a.updated, &b.id)));
        Ok(memories)
    }

    /// The memory whose id starts with `prefix`.
    pub fn show(&self, prefix: &str) -> Result<Memory> {
        self.only_served(prefix)?.map_or_else(|| Ok(self.find(prefix)?.1), Ok)
    }

    /// The best `limit` answers to `query`.
    pub fn recall(&self, query: &str, filter: &Filter, limit: usize) -> Result<Recalled> {
        let mut recalled = self.recall_here(query, filter, limit)?;
        recalled.warnings.extend(self.damage());
        match self.recall_served(query, filter, limit) {
            Ok(served) => {
                let all = recalled
                    .hits
                    .into_iter()
                    .merge_by(served, |here, there| here.score >= there.score);
                recalled.hits = all.unique_by(|hit| hit.memory.id.clone()).take(limit).collect();
            }
            Err(error) if filter.stores.is_empty() => recalled.warnings.push(error),
            Err(error) => return Err(error),
        }
        Ok(recalled)
    }

    fn recall_here(&self, query: &str, filter: &Filter, limit: usize) -> Result<Recalled> {
        let (cue, model) = (Cue::question(query), self.env.settings.embedding_model.as_deref());
        let candidates = self.read(IndexCheck::Quick, |index| {
            let shortlist = filter.shortlist(index)?;
            let foreign = filter
                .project_id
                .as_ref()
                .map(|id| index.of_other_projects(id))
                .transpose()?
                .unwrap_or_default();
            let admits = |address, facts: &Metadata| {
                filter.admits_facts(facts)
                    && !foreign.contains(&address)
                    && shortlist.as_ref().is_none_or(|admitted| admitted.contains(&address))
            };
            let everyone =
                (model.is_some() && index.size() <= OLLAMA_JUDGES_ALL).then(|| index.active());
            let also =
                everyone.into_iter().flatten().filter(|(address, facts)| admits(*address, facts));
            Retriever::new(self, index, &cue, &admits)
                .gather(limit, &also.map(|(address, _)| address).collect::<Vec<_>>())
        })?;
        Ok(self.rank(query, &cue, candidates, limit))
    }

    /// The best `limit` of `candidates`, by Ollama's vectors if it is configured.
    pub(crate) fn rank(
        &self,
        query: &str,
        cue: &Cue,
        mut candidates: Vec<Candidate>,
        limit: usize,
    ) -> Recalled {
        let model = self.env.settings.embedding_model.as_ref().filter(|_| !candidates.is_empty());
        let warning =
            model.and_then(|model| self.embed_candidates(model, query, &mut candidates).err());
        Recalled {
            hits: retrieve::rank(cue, candidates, limit),
            warnings: warning.into_iter().map(Error::from).collect(),
        }
    }

    pub(crate) fn find(&self, prefix: &str) -> Result<(History, Memory)> {
        let prefix = prefix.trim().trim_matches(['[', ']']).to_ascii_lowercase();
        let histories = match prefix.as_str() {
            "" => Vec::new(),
            prefix => self.read(IndexCheck::Quick, |index| {
                Ok(index.histories_by_id(prefix, usize::from(u8::MAX))?)
            })?,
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
