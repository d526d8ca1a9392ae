//! What a hook leaves for its process to do: errors to log, and jobs to start.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rutter_core::{MemoryId, Store};
use rutter_store::Project;

use crate::{Error, Result, StoreError};

/// What is left once a hook has run.
#[derive(Debug, Default)]
pub struct HookReport {
    /// What was wrong with the configuration.
    pub warnings: Vec<String>,
    /// What went wrong in its steps.
    pub errors: Vec<Error>,
    /// The work to start in the background.
    pub jobs: BTreeSet<Job>,
}

/// Work that takes longer than a hook may, and that nobody waits for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Job {
    /// What to do.
    pub task: Task,
    /// The root of the project to do it in.
    pub root: PathBuf,
}

/// What a job does. Each is a command.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    /// Rebuild the index.
    Reindex,
    /// Bring the history's index up to date, and apply its limits.
    UpdateHistory,
    /// Have a model reword the titles of new lessons.
    Tidy,
    /// Exchange this store with its remote.
    Sync(Store),
    /// Import what has changed in Claude Code's memory folder.
    FollowClaudeMemory,
    /// Purge this memory.
    Purge(MemoryId),
}

impl HookReport {
    pub(super) fn add_job(&mut self, task: Task, project: &Project) {
        self.jobs.insert(Job { task, root: project.root().to_owned() });
    }

    /// The value of `result`, or `None` after noting its error. A problem with the index of
    /// `project` also starts a job to rebuild it.
    pub(super) fn note<T>(&mut self, result: Result<T>, project: &Project) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            // This is expected after a large sync or import, so it is not logged.
            Err(Error::Store(StoreError::TooMuchForAHook)) => {
                tracing::debug!("the index needs more work than a hook has time for");
                self.add_job(Task::Reindex, project);
            }
            Err(error) => {
                if matches!(error, Error::Store(StoreError::Index(_) | StoreError::Damaged { .. }))
                {
                    self.add_job(Task::Reindex, project);
                }
                self.errors.push(error);
            }
        }
        None
    }

    /// The first error that kept something from being stored. A busy lock passes by itself.
    pub(super) fn write_failure(&self) -> Option<&Error> {
        self.errors.iter().find(|error| {
            matches!(
                error,
                Error::Store(
                    StoreError::Io { .. }
                        | StoreError::Git { .. }
                        | StoreError::OldGit { .. }
                        | StoreError::DamagedRef(_)
                )
            )
        })
    }

    /// Whether a step failed because git could not be run.
    pub(super) fn lacks_git(&self) -> bool {
        self.errors.iter().any(|error| matches!(error, Error::Store(StoreError::NoGit(_))))
    }
}
