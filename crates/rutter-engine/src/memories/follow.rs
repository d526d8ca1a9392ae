//! Keeping a copy of Claude Code's own memory, so that the other hosts have it too.

use std::collections::BTreeSet;

use rutter_core::{Digest, SourceKey};
use rutter_import::ClaudeMemory;
use rutter_store::{Followed, Lock, TimeBudget};

use super::Memories;
use super::import::Import;
use crate::Result;

impl Memories<'_> {
    /// Whether `folder` has changed since it was last [followed](Self::follow).
    pub(crate) fn is_behind(&self, folder: &ClaudeMemory) -> bool {
        match Followed::of(self.workspace.project()) {
            Some(followed) => followed.stamp != folder.stamp(),
            None => !folder.is_empty(),
        }
    }

    /// Imports what `folder` has, as text that nobody asked Rutter to keep, and retires what it has
    /// lost since the last time. Returns the sources that were written to.
    pub fn follow(&self, folder: &ClaudeMemory) -> Result<Vec<SourceKey>> {
        let project = self.workspace.project();
        let wait = self.workspace.time_budget(TimeBudget::HookRead).wait();
        let _lock = Lock::Importing.take(project, wait)?;

        let items = folder.read();
        // A topic whose file cannot be read at the moment has not been deleted.
        let mut sources: BTreeSet<_> = folder.topics();
        sources.extend(items.iter().filter_map(|item| item.entry.as_ref().ok()?.source.clone()));
        let path = Digest::of(folder.path().as_os_str().as_encoded_bytes());
        let now = Followed { folder: path, stamp: folder.stamp(), sources };

        let mut import = Import::unasked(self.workspace)?;
        import.take_all(items)?;
        if let Some(before) = Followed::of(project).filter(|before| before.folder == now.folder) {
            for deleted in before.sources.difference(&now.sources) {
                import.retire(deleted)?;
            }
        }
        let written = import.store()?;
        now.save(project)?;
        Ok(written)
    }
}
