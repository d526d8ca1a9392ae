//! Sharing a memory with the team, and purging one that should never have been written.

use std::collections::BTreeSet;

use rutter_core::record::Change;
use rutter_core::{Content, History, Kind, Memory, MemoryId, Origin, State, Store};
use rutter_store::IndexCheck;

use super::{Checked, Memories, new_subject};
use crate::{Error, Result};

impl Memories<'_> {
    /// Puts a memory into the `team` store, without its evidence and without home folders.
    pub fn share(&self, prefix: &str) -> Result<Memory> {
        let memory = self.get_from_git(prefix)?;
        if memory.store == Store::Team {
            return Ok(memory);
        }
        if memory.content.state == State::Pending {
            return Err(Error::Pending(memory.id.short().to_owned()));
        }
        let mut content = Content { project_id: None, ..memory.content.clone() };
        if memory.binds() {
            self.require_person("share a rule")?;
            content.origin = Origin::Person;
        }
        let history = self.git.history_of(&memory)?;
        if history.is_ended_in(Store::Team) {
            return self.share_anew(&memory, content);
        }
        let content = Checked::new(content, Store::Team, self.workspace)?.into_content();
        let change = history.revise(content);
        self.git.add_version(history, Store::Team, memory.subject(), change)
    }

    /// The team has forgotten a memory with the same key as `memory`, and would not see another
    /// version of it. So `content` goes there as a new memory, which takes the private one's place.
    fn share_anew(&self, memory: &Memory, content: Content) -> Result<Memory> {
        let shared = self.create_successor(new_subject(None)?, memory, content, Store::Team)?;
        self.git.record(memory, memory.store, [Change::Forget])?;
        Ok(shared)
    }

    /// Takes a memory, which may be forgotten already, out of the stores' history and the index.
    /// Returns its id and the stores that held it.
    pub fn purge(&self, prefix: &str) -> Result<(MemoryId, BTreeSet<Store>)> {
        let stores = self.workspace.stores();
        // The next sync would send a copy that a plain fetch has hidden.
        stores.recover(self.workspace.now())?;
        let history = match self.get_from_git(prefix) {
            Ok(memory) => {
                if memory.content.kind == Kind::Rule {
                    self.require_person("purge a rule")?;
                }
                self.git.history_of(&memory)?
            }
            Err(Error::Forgotten(prefix)) => self.forgotten_history(prefix)?,
            Err(error) => return Err(error),
        };
        let subject = history.subject().ok_or_else(|| Error::NotFound(prefix.to_owned()))?;
        for store in history.stores() {
            stores.purge(store, &subject, self.workspace.now())?;
        }

        // Opening the index rebuilds it, since its store has lost a record. A daemon on this machine
        // serves the `user` store, so the cache of its rules may hold the text too.
        self.workspace.index(IndexCheck::Opens)?;
        if let Some(daemon) = &self.daemon {
            daemon.refresh_cached_rules();
        }
        Ok((subject.id, history.stores()))
    }

    fn get_from_git(&self, prefix: &str) -> Result<Memory> {
        let memory = self.get(prefix)?;
        if memory.store == Store::Daemon {
            return Err(Error::InDaemon(memory.id.short().to_owned()));
        }
        Ok(memory)
    }

    pub(super) fn forgotten_history(&self, prefix: String) -> Result<History> {
        let mut histories = self.git.histories(&prefix)?;
        if histories.len() == 1 {
            return Ok(histories.remove(0));
        }
        let subjects = histories.iter().filter_map(History::subject).take(2);
        let candidates = subjects.map(|subject| subject.id.to_string()).collect();
        Err(Error::Ambiguous { prefix, candidates })
    }
}
