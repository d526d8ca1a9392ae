//! What agents have changed in a project's memories, until the user has been told.

use std::fs::File;
use std::path::PathBuf;

use rutter_core::hook::changes::AgentChange;

use crate::error::Result;
use crate::files;
use crate::project::Project;
use crate::time_budget::TimeBudget;

/// The file of the changes. It belongs to the project, because an MCP server knows no session.
#[derive(Debug)]
pub struct AgentChanges(PathBuf);

impl AgentChanges {
    /// The file of `project`. A daemon has none, because no turn ends there.
    pub fn of(project: &Project) -> Option<Self> {
        (!project.is_daemon()).then(|| Self(project.state_dir().join("agent-changes.json")))
    }

    /// The changes, the oldest first.
    pub fn read(&self) -> Vec<AgentChange> {
        files::read_json(&self.0).unwrap_or_default()
    }

    /// Adds `change`. Of several edits to one memory the first is kept, since undoing it undoes all.
    pub fn add(&self, change: AgentChange) -> Result<()> {
        let _lock = self.lock(TimeBudget::Command)?;
        let mut all = self.read();
        let kind = std::mem::discriminant(&change.act);
        if !all.iter().any(|it| it.id == change.id && std::mem::discriminant(&it.act) == kind) {
            all.push(change);
        }
        files::replace_json(&self.0, &all)
    }

    /// Removes the changes that the user has been `told` of.
    pub fn remove(&self, told: &[AgentChange]) -> Result<()> {
        let _lock = self.lock(TimeBudget::HookWrite)?;
        let mut all = self.read();
        all.retain(|change| !told.contains(change));
        if all.is_empty() { files::remove(&self.0) } else { files::replace_json(&self.0, &all) }
    }

    fn lock(&self, budget: TimeBudget) -> Result<File> {
        files::lock(&self.0.with_extension("lock"), budget.wait())
    }
}
