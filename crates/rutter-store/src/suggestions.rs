//! The file of a project's suggestions.

use std::path::PathBuf;

use rutter_core::Traces;
use rutter_core::capture::Suggestions;
use rutter_core::redact::Redactor;

use crate::error::Result;
use crate::files;
use crate::project::Project;

/// One JSON object, which is only ever replaced whole, so that a reader needs no lock.
#[derive(Debug)]
pub struct SuggestionsFile(PathBuf);

impl SuggestionsFile {
    /// The file of `project`.
    pub fn new(project: &Project) -> Self {
        Self(project.state_dir().join("suggestions.json"))
    }

    /// The suggestions. A damaged file has none.
    pub fn read(&self) -> Result<Suggestions> {
        Ok(files::read_lines(&self.0)?.pop().unwrap_or_default())
    }

    /// Masks the secrets that `redactor` knows in every suggestion. The caller holds the lock too.
    pub fn mask_again(&self, redactor: &Redactor) -> Result<()> {
        redactor.again(&self.read()?).map_or(Ok(()), |masked| files::replace(&self.0, &[masked]))
    }

    /// Drops the suggestions that have `traces`. The caller holds the lock too.
    pub(crate) fn erase(&self, traces: &Traces) -> Result<()> {
        // The first release kept its weak lessons here.
        files::remove(&self.0.with_file_name("probation.jsonl"))?;
        let stored = self.read()?;
        let mut kept = stored.clone();
        let redactor = Redactor::default();
        kept.remove_where(|it| {
            traces.removed_from(redactor.json(&it.lesson.content).as_str()).is_some()
        });
        if kept == stored { Ok(()) } else { self.write(&kept, &redactor) }
    }

    /// Replaces the suggestions. The caller holds [`Lock::Learning`](crate::Lock::Learning).
    pub fn write(&self, suggestions: &Suggestions, redactor: &Redactor) -> Result<()> {
        files::replace(&self.0, &[redactor.json(suggestions)])
    }
}
