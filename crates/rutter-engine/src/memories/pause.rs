//! Pausing the hooks' work in one project.

use rutter_store::Pauses;

use super::Memories;
use crate::Result;

impl Memories<'_> {
    /// Stops hooks from recording, injecting memories and syncing in this project. Rules and guards
    /// stay. Returns whether it was not paused already.
    pub fn pause(&self) -> Result<bool> {
        self.require_person("pause Rutter")?;
        Ok(Pauses::of(self.workspace.project()).begin(self.workspace.now())?)
    }

    /// Ends the pause, and returns whether there was one.
    pub fn resume(&self) -> Result<bool> {
        self.require_person("end a pause")?;
        Ok(Pauses::of(self.workspace.project()).end(self.workspace.now())?)
    }
}
