//! Telling the user what was kept, what an agent changed, and that the project is paused.

use std::mem;

use rutter_core::event::{Moment, Start};
use rutter_core::hook::changes;
use rutter_core::hook::notice::{self, New};
use rutter_core::{History, Memory, MemoryId, State};
use rutter_store::{AgentChanges, Index};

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

    /// At a session's start, says that the project is paused.
    pub(super) fn announce_pause(&mut self) {
        let is_start =
            matches!(self.input.event.moment, Moment::Start(start) if start != Start::Compacting);
        if is_start && self.speaks_to_user() && self.workspace.is_paused() {
            self.reply.add_notice(
                "Rutter is paused in this project: it records nothing and injects no memories. \
                 Rules and guards still hold. `rutter resume` ends the pause.",
            );
        }
    }

    /// At a turn's end, says what agents have changed. No setting turns this off, since none keeps
    /// an agent from making changes.
    pub(super) fn announce_changes(&mut self) -> Result<()> {
        if !matches!(self.input.event.moment, Moment::TurnEnd(_)) || !self.speaks_to_user() {
            return Ok(());
        }
        let visited = self.other_visited_projects();
        for workspace in [&self.workspace].into_iter().chain(&visited) {
            let Some(file) = AgentChanges::of(workspace.project()) else { continue };
            let mut waiting = file.read();
            if waiting.is_empty() {
                continue;
            }
            let index = workspace.current_index()?;
            let later = waiting.split_off(waiting.len().min(changes::MAX_NAMED));
            let mut named = Vec::new();
            for change in &waiting {
                let histories = index.histories_by_id(change.id.as_str(), 1)?;
                let memory = histories.iter().find_map(History::before_forgetting);
                named.extend(change.describe(memory.as_ref()));
            }
            file.remove(&waiting)?;
            if let Some(notice) = changes::notice(&named, later.len()) {
                self.reply.add_notice(&notice);
            }
        }
        Ok(())
    }

    fn speaks_to_user(&self) -> bool {
        self.input.event.agent.is_none() && self.input.page == 0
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
