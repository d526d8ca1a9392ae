//! Reading and writing the memories of the daemon that the user has configured.

use std::time::Duration;

use rutter_core::recall::Hit;
use rutter_core::{Content, Kind, Memory, MemoryId, Origin, Proposal, Store};
use rutter_rpc::Client;

use crate::{Engine, Error, Filter, Result};

/// How long a command waits for one answer, for a write, and for all pages of a list.
const READ_WAIT: Duration = Duration::from_secs(5);
const WRITE_WAIT: Duration = Duration::from_secs(30);
pub(super) const LIST_WAIT: Duration = Duration::from_mins(2);

impl Engine {
    /// Whether the user has configured a daemon.
    pub fn has_daemon(&self) -> bool {
        self.env.settings.daemon.url.is_some()
    }

    /// Stores a new memory in the daemon, for this project or for all.
    pub fn remember_served(&self, content: Content, for_all_projects: bool) -> Result<Memory> {
        let daemon = self.daemon(WRITE_WAIT)?;
        let project_id = if for_all_projects {
            None
        } else {
            Some(self.project.id().ok_or(Error::NoProjectId)?.to_owned())
        };
        Ok(daemon.create(&Content { project_id, ..self.without_homes(content).checked()? })?)
    }

    /// The daemon's memory whose id starts with `prefix`, if no other store has one.
    pub(crate) fn only_served(&self, prefix: &str) -> Result<Option<Memory>> {
        if !self.has_daemon() {
            return Ok(None);
        }
        let prefix = match self.find(prefix) {
            Err(Error::NotFound(prefix)) if MemoryId::is_long_enough_prefix(&prefix) => prefix,
            _ => return Ok(None),
        };
        match self.daemon(READ_WAIT)?.get(&prefix) {
            Err(error) if error.is_not_found() => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub(crate) fn edit_served(&self, old: &Memory, content: &Content) -> Result<Memory> {
        if old.binds() {
            self.require_person("change")?;
        } else if content.kind == Kind::Rule && old.content.kind != Kind::Rule {
            self.require_person("turn a daemon's memory into")?;
        }
        Ok(self.daemon(WRITE_WAIT)?.update(old, content).inspect(|_| self.refresh_rule_cache())?)
    }

    /// A daemon's rule binds all who use it, once a person has put their name to it.
    pub(crate) fn accept_served(&self, rule: &Memory) -> Result<()> {
        self.edit_served(rule, &Content { origin: Origin::Person, ..rule.content.clone() })
            .map(drop)
    }

    pub(crate) fn forget_served(&self, memory: &Memory) -> Result<()> {
        Ok(self.daemon(WRITE_WAIT)?.delete(memory).inspect(|()| self.refresh_rule_cache())?)
    }

    /// The daemon's memories, which are only listed if `filter` names its store.
    pub(crate) fn list_served(&self, filter: &Filter, all: bool) -> Result<Vec<Memory>> {
        if !filter.stores.contains(&Store::Daemon) {
            return Ok(Vec::new());
        }
        Ok(self
            .daemon(LIST_WAIT)?
            .list(self.project.id(), &filter.kinds, all, usize::MAX)?
            .memories)
    }

    /// The daemon's rules that wait for a person, if there is a daemon.
    pub fn served_proposals(&self) -> Result<Vec<Proposal>> {
        let stores = self.has_daemon().then_some(Store::Daemon).into_iter().collect();
        let rules = self
            .list_served(&Filter { kinds: vec![Kind::Rule], stores, ..Filter::default() }, true)?;
        Ok(rules.into_iter().filter(|rule| !rule.binds()).map(Proposal::New).collect())
    }

    /// The daemon's answers to `query`, unless there is no daemon or `filter` leaves it out.
    pub(crate) fn recall_served(
        &self,
        query: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        let is_wanted =
            filter.stores.contains(&Store::Daemon) || filter.stores.is_empty() && self.has_daemon();
        if !is_wanted || query.trim().is_empty() || limit == 0 {
            return Ok(Vec::new());
        }
        // The daemon filters by kind alone, so it is asked for all it will give.
        let is_narrowed = *filter
            != Filter {
                kinds: filter.kinds.clone(),
                stores: filter.stores.clone(),
                ..Filter::default()
            };
        let limit = if is_narrowed { usize::MAX } else { limit };
        let mut hits =
            self.daemon(READ_WAIT)?.search(query, self.project.id(), &filter.kinds, limit)?;
        hits.retain(|hit| filter.admits(&hit.memory));
        Ok(hits)
    }

    pub(super) fn daemon(&self, wait: Duration) -> Result<Client<'_>> {
        Client::new(&self.env.settings.daemon, wait, || self.write_redactor())
            .ok_or(Error::NoDaemon)
    }
}
