//! Moving a memory to the `user` store.

use rutter_core::record::Change;
use rutter_core::{Content, Memory, MemoryId, SourceKey, State, Store};

use super::{Memories, new_subject};
use crate::{Error, Result};

impl Memories<'_> {
    /// Makes the `local` memory whose id starts with `prefix` one for all of the user's projects.
    /// It gets a new id, because its earlier records stay where other projects cannot see them.
    pub fn move_to_user(&self, prefix: &str) -> Result<Memory> {
        let memory = self.get_from_git(prefix)?;
        self.check_move(&memory)?;
        if memory.store == Store::User {
            return Ok(memory);
        }
        let origin = self.origin_when_restored(&memory);
        // Other projects do not have this one's commits.
        let content = Content { origin, commit: None, ..memory.content.clone() };
        let subject = new_subject(Some(moved_source(&memory.id)))?;
        let moved = self.create_successor(subject, &memory, content, Store::User)?;
        self.git.record(&memory, Store::Local, [Change::Forget])?;
        Ok(moved)
    }

    pub(super) fn check_move(&self, memory: &Memory) -> Result<()> {
        self.require_person("move a memory to all projects")?;
        let refuse = |reason| Err(Error::unsuitable(memory, "moved", reason));
        match memory.store {
            Store::Team => refuse("it is the team's"),
            Store::Machine => refuse("it holds in all your projects on this machine already"),
            _ if memory.content.state == State::Pending => refuse("it must be accepted first"),
            _ => Ok(()),
        }
    }
}

/// The source of what the memory `id` is moved as, by which a purge finds it. It is not made from
/// the memory's own source, which another project's lesson can have too.
pub(super) fn moved_source(id: &MemoryId) -> SourceKey {
    SourceKey::new("moved", id.as_str())
}
