//! Hiding a memory of the team from oneself.

use rutter_core::hook::changes::Act;
use rutter_core::{Kind, Memory, Store};

use super::Memories;
use crate::{Error, Result};

impl Memories<'_> {
    /// Takes the team's memory whose id starts with `prefix` out of use for this user alone, until it
    /// is [restored](Self::restore).
    pub fn hide(&self, prefix: &str) -> Result<Memory> {
        let memory = self.get_from_git(prefix)?;
        self.check_hide(&memory)?;
        if memory.hidden { Ok(memory) } else { self.set_hidden(&memory, true) }
    }

    pub(super) fn check_hide(&self, memory: &Memory) -> Result<()> {
        if memory.store != Store::Team && !self.would_forget_for_team(memory.id.as_str()) {
            let reason = "it is not the team's, so forgetting it concerns only you";
            return Err(Error::unsuitable(memory, "hidden", reason));
        }
        self.check_hiding_by_caller(memory)
    }

    pub(super) fn check_hiding_by_caller(&self, memory: &Memory) -> Result<()> {
        if memory.content.kind == Kind::Rule || memory.is_users_words {
            self.require_person("hide a rule or the user's words, or show them again")?;
        }
        Ok(())
    }

    pub(super) fn set_hidden(&self, memory: &Memory, hidden: bool) -> Result<Memory> {
        self.check_hiding_by_caller(memory)?;
        let change = self.git.history_of(memory)?.set_hidden(hidden);
        self.git.record(memory, Store::Local, [change])?;
        self.tell_user(if hidden { Act::Hid } else { Act::Unhid }, memory);
        Ok(Memory { hidden, ..memory.clone() })
    }
}
