//! Telling what the host has loaded from its own files, so that it is not told again.

use rutter_core::Memory;
use rutter_import::Loaded;
use tracing::debug;

use super::Hook;

impl Hook<'_> {
    /// Whether the host's files, as they are now, give it `memory`. The first call reads them.
    pub(super) fn is_loaded(&self, memory: &Memory) -> bool {
        let loaded = self.loaded.get_or_init(|| {
            let event = &self.input.event;
            let start_dir = self.session.state().start_dir(event).unwrap_or(&event.cwd);
            let paths = &self.observation.touched_paths;
            Loaded::new(self.input.files.loaded(self.workspace.project(), start_dir, event, paths))
        });
        let is_loaded = loaded.has(memory);
        if is_loaded {
            debug!(id = memory.id.short(), "left out: the host loads it by itself");
        }
        is_loaded
    }

    /// Like [`Self::is_loaded`], for a memory that may come up with every call. The files are read
    /// only the first time, and a memory that they have is added to `found` for the context to note.
    pub(super) fn is_loaded_by_now(&self, memory: &Memory, found: &mut Vec<Memory>) -> bool {
        let context = self.context();
        if context.has_loaded(memory) {
            return true;
        }
        let is_loaded = !context.holds(memory) && self.is_loaded(memory);
        found.extend(is_loaded.then(|| memory.clone()));
        is_loaded
    }
}
