//! Checking several ids before anything is done to one of them.

use itertools::Itertools;
use rutter_core::{Kind, MemoryId};

use super::Memories;
use super::read::normalise_prefix;
use crate::{Error, Result};

/// What can be done to several memories at once. Each has a method of [`Memories`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// [`Memories::accept`].
    Accept,
    /// [`Memories::forget`].
    Forget,
    /// [`Memories::hide`].
    Hide,
    /// [`Memories::keep`].
    Keep,
    /// [`Memories::move_to_user`].
    Move,
    /// [`Memories::purge`].
    Purge,
    /// [`Memories::restore`].
    Restore,
    /// [`Memories::share`].
    Share,
}

impl Memories<'_> {
    /// The ids to do `action` to, each once, if the caller can do it to all that `prefixes` name.
    /// This changes no memory.
    pub fn check_all(&self, action: Action, prefixes: &[String]) -> Result<Vec<String>> {
        // The action makes the same checks itself.
        if prefixes.len() == 1 {
            return Ok(prefixes.to_vec());
        }
        let ids: Vec<_> = prefixes.iter().map(|it| self.check(action, it)).try_collect()?;
        Ok(ids.iter().unique().map(ToString::to_string).collect())
    }

    fn check(&self, action: Action, prefix: &str) -> Result<MemoryId> {
        let memory = match action {
            Action::Keep => return self.check_keep(prefix),
            Action::Accept => self.get(prefix),
            Action::Forget | Action::Purge => self.get_or_suggested(prefix),
            _ => self.get_from_git(prefix),
        };
        let memory = match (memory, action) {
            (Err(Error::Forgotten(_)), Action::Purge | Action::Restore) => {
                return self.check_forgotten(action, normalise_prefix(prefix));
            }
            (memory, _) => memory?,
        };
        match action {
            Action::Accept if self.proposal_about(prefix)?.is_none() => {
                Err(Error::NothingToAccept(prefix.to_owned()))
            }
            Action::Accept => self.require_person("accept a rule"),
            Action::Purge if memory.content.kind == Kind::Rule => {
                self.require_person("purge a rule")
            }
            Action::Forget | Action::Purge => self.check_forget(&memory),
            Action::Hide => self.check_hide(&memory),
            Action::Keep => Ok(()),
            Action::Move => self.check_move(&memory),
            Action::Restore if memory.hidden => self.check_hiding_by_caller(&memory),
            Action::Restore => Err(Error::NotForgotten(memory.id.short().to_owned())),
            Action::Share => self.check_share(&memory),
        }?;
        Ok(memory.id)
    }

    fn check_forgotten(&self, action: Action, prefix: String) -> Result<MemoryId> {
        let history = self.forgotten_history(prefix.clone())?;
        if action == Action::Restore && history.before_forgetting().is_none() {
            return Err(Error::Purged(prefix));
        }
        history.subject().map(|subject| subject.id).ok_or(Error::NotFound(prefix))
    }
}
