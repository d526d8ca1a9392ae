//! The file of a project's lessons that are on probation.

use std::path::PathBuf;

use rutter_core::capture::{Lesson, Probation};
use rutter_core::redact::Redactor;

use crate::error::Result;
use crate::files;
use crate::project::Project;

/// One JSON line for each lesson that waits for another session to show it again.
#[derive(Debug)]
pub struct ProbationFile(PathBuf);

impl ProbationFile {
    /// The file of `project`.
    pub fn new(project: &Project) -> Self {
        Self(project.state_dir().join("probation.jsonl"))
    }

    /// The lessons that wait.
    pub fn read(&self) -> Result<Probation> {
        Ok(files::read_lines(&self.0)?.into_iter().collect())
    }

    /// Masks the values that `redactor` knows. The caller holds [`Lock::Learning`](crate::Lock::Learning).
    pub fn mask_again(&self, redactor: &Redactor) -> Result<()> {
        files::overwrite_lines(&self.0, |lesson: Lesson| redactor.again(&lesson)).map(drop)
    }

    /// Replaces the lessons. The caller holds [`Lock::Learning`](crate::Lock::Learning).
    pub fn write(&self, probation: &Probation, redactor: &Redactor) -> Result<()> {
        let lines: Vec<_> =
            probation.waiting().iter().map(|lesson| redactor.json(lesson)).collect();
        files::replace(&self.0, &lines)
    }
}
