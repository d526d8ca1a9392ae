//! What Rutter last took from Claude Code's memory folder. It holds digests and no text.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rutter_core::{Digest, SourceKey};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;
use crate::project::Project;

/// The state of the folder when it was last read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Followed {
    /// The digest of the folder's path.
    pub folder: Digest,
    /// The digest of its files' names, sizes and times.
    pub stamp: Digest,
    /// The sources of the memories that it had.
    pub sources: BTreeSet<SourceKey>,
}

impl Followed {
    /// What was last saved for `project`, if anything.
    pub fn of(project: &Project) -> Option<Self> {
        files::read_json(&path(project))
    }

    /// Replaces what is saved for `project`.
    pub fn save(&self, project: &Project) -> Result<()> {
        files::replace_json(&path(project), self)
    }
}

fn path(project: &Project) -> PathBuf {
    project.state_dir().join("claude-memory.json")
}
