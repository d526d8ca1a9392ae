//! Telling the user what was kept.

use std::mem;

use rutter_core::hook::notice::{self, New};
use rutter_core::{History, Memory, MemoryId, State};
use rutter_store::Index;

use super::Hook;
use crate::Result;

impl Hook<'_> {
    /// Tells the user what was kept since the last notice. The session's state has only the ids, so
    /// that it holds no text which a purge or a new secret would have to be taken out of.
    pub(super) fn announce(&mut self) -> Result<()> {
        if self.session.state().unannounced.is_empty() {
            return Ok(());
        }
        let mut indexes = vec![self.workspace.current_index()?];
        for workspace in self.other_visited_projects() {
            indexes.push(workspace.current_index()?);
        }
        let mut kept = Vec::new();
        for id in self.session.update(|state| mem::take(&mut state.unannounced))? {
            let Some(memory) = find(&indexes, &id)? else { continue };
            let mut replaced = Vec::new();
            for id in memory.content.replaced() {
                replaced
                    .extend(find(&indexes, id)?.filter(|old| old.content.state == State::Retired));
            }
            kept.push(New { memory, replaced });
        }
        if let Some(notice) = notice::about(kept) {
            self.reply.add_notice(&notice);
        }
        Ok(())
    }
}

/// The memory with this id, unless it has been forgotten since.
fn find(indexes: &[Index], id: &MemoryId) -> Result<Option<Memory>> {
    for index in indexes {
        if let Some(memory) =
            index.histories_by_id(id.as_str(), 1)?.iter().find_map(History::memory)
        {
            return Ok(Some(memory));
        }
    }
    Ok(None)
}
