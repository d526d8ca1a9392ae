//! Following Claude Code's memory folder from a hook.

use rutter_core::Origin;
use rutter_import::ClaudeMemory;
use tracing::debug;

use super::{Hook, Task};
use crate::{Error, Memories, Result, StoreError};

/// The host waits for a hook's process to exit, so a larger folder is read in the background.
const MAX_BYTES_IN_A_HOOK: u64 = 128 << 10;

impl Hook<'_> {
    /// Brings the copy of Claude Code's memory up to date. If nothing has changed, no file in its
    /// folder is opened.
    pub(super) fn follow_claude_memory(&mut self) -> Result<()> {
        let project = self.workspace.project();
        let memories = Memories::new(&self.workspace, Origin::Import);
        let folder = self.input.files.claude_memory(project);
        let folder = folder.as_deref().and_then(ClaudeMemory::list);
        let Some(folder) = folder.filter(|folder| memories.is_behind(folder)) else {
            return Ok(());
        };
        debug!(bytes = folder.bytes(), "Claude Code's memory has changed");
        if folder.bytes() > MAX_BYTES_IN_A_HOOK {
            self.start_job(Task::FollowClaudeMemory);
            return Ok(());
        }
        let written = match memories.follow(&folder) {
            // Another process is importing, and a later hook sees what that leaves undone.
            Err(Error::Store(StoreError::Busy(_))) => return Ok(()),
            written => written?,
        };
        // If the session shows later that a value is a secret, it is masked in these too.
        let keys: Vec<_> = written.iter().map(|source| source.as_str().to_owned()).collect();
        Ok(self.session.update_if_needed(|state| state.add_lessons(&project.key(), &keys))?)
    }
}
