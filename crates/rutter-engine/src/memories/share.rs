//! Sharing a memory with the team.

use rutter_core::hook::changes::Act;
use rutter_core::record::Change;
use rutter_core::{Content, History, Memory, Origin, State, Store};

use super::{Checked, Memories, new_subject};
use crate::{Error, Result};

impl Memories<'_> {
    /// Puts a memory into the `team` store, without its evidence and without home folders.
    pub fn share(&self, prefix: &str) -> Result<Memory> {
        let memory = self.get_from_git(prefix)?;
        if memory.store == Store::Team {
            return Ok(memory);
        }
        self.check_share(&memory)?;
        let mut content = Content { project_id: None, ..memory.content.clone() };
        if memory.binds() {
            content.origin = Origin::Person;
        }
        let history = self.git.history_of(&memory)?;
        let shared = if history.is_ended_in(Store::Team) {
            self.share_anew(&memory, content)?
        } else {
            let content = Checked::new(content, Store::Team, self.workspace)?.into_content();
            let change = history.revise(content);
            self.git.add_version(history, Store::Team, memory.subject(), change)?
        };
        self.tell_user(Act::Shared, &shared);
        Ok(shared)
    }

    pub(super) fn check_share(&self, memory: &Memory) -> Result<()> {
        let id = || memory.id.short().to_owned();
        match memory.store {
            Store::Team => Ok(()),
            Store::Machine => Err(Error::AboutThisMachine(id())),
            _ if memory.content.state == State::Pending => Err(Error::Pending(id())),
            _ if memory.binds() => self.require_person("share a rule"),
            _ => Ok(()),
        }
    }

    /// The team has forgotten a memory with the same key as `memory`, and would not see another
    /// version of it. So `content` goes there as a new memory, which takes the private one's place.
    fn share_anew(&self, memory: &Memory, content: Content) -> Result<Memory> {
        let shared = self.create_successor(new_subject(None)?, memory, content, Store::Team)?;
        self.git.record(memory, memory.store, [Change::Forget])?;
        Ok(shared)
    }

    pub(super) fn get_from_git(&self, prefix: &str) -> Result<Memory> {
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
