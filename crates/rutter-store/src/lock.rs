//! Locks on work that only one process may do at a time.

use std::fs::File;
use std::time::Duration;

use rutter_core::Store;

use crate::error::Result;
use crate::files;
use crate::project::Project;

/// Work that only one process may do at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    /// Learning from journals, where two processes would each create the same lesson.
    Learning,
    /// Having a model reword titles.
    Tidying,
    /// Having a model embed every memory.
    Embedding,
    /// Importing, where two processes would give one memory two ids.
    Importing,
    /// Remembering, where two processes with the same words would each find them new.
    Remembering,
    /// Checking a memory's version in this store and writing the next.
    Editing(Store),
}

impl Lock {
    /// Takes the lock in `project`, waiting at most `wait`. Dropping the file releases it.
    pub fn take(self, project: &Project, wait: Duration) -> Result<File> {
        let path = match self {
            Self::Learning => project.state_dir().join("learn.lock"),
            Self::Tidying => project.state_dir().join("tidy.lock"),
            Self::Embedding => project.state_dir().join("embed.lock"),
            Self::Importing => project.state_dir().join("import.lock"),
            Self::Remembering => project.state_dir().join("remember.lock"),
            // Every project, and a daemon on this machine, edits the same `user` store.
            Self::Editing(Store::User | Store::Machine) => project.data_dir().join("edit.lock"),
            Self::Editing(_) => project.state_dir().join("edit.lock"),
        };
        files::lock(&path, wait)
    }
}
