//! Whether a project is paused, and when it was.

use std::ops::Range;
use std::path::PathBuf;

use jiff::Timestamp;

use crate::error::Result;
use crate::files;
use crate::project::Project;

/// The pauses of one project, in all its worktrees.
#[derive(Debug)]
pub struct Pauses {
    /// Exists during a pause, and holds its start.
    current: PathBuf,
    /// Has a line for each pause that has ended.
    past: PathBuf,
}

impl Pauses {
    /// The pauses of `project`.
    pub fn of(project: &Project) -> Self {
        let state = project.state_dir();
        Self { current: state.join("paused"), past: state.join("pauses.jsonl") }
    }

    /// Whether the project is paused. Every hook asks this, so it opens no file.
    pub fn is_paused(&self) -> bool {
        self.current.exists()
    }

    /// Starts a pause, and returns whether there was none yet.
    pub fn begin(&self, at: Timestamp) -> Result<bool> {
        if self.is_paused() {
            return Ok(false);
        }
        files::replace_json(&self.current, &at).map(|()| true)
    }

    /// Ends the pause, and returns whether there was one.
    pub fn end(&self, at: Timestamp) -> Result<bool> {
        let was_paused = self.is_paused();
        if let Some(start) = files::read_json::<Timestamp>(&self.current) {
            files::append_values(&self.past, &[start..at])?;
        }
        files::remove(&self.current).map(|()| was_paused)
    }

    /// The times during which the project was or is paused.
    pub fn times(&self) -> Vec<Range<Timestamp>> {
        let mut times: Vec<Range<Timestamp>> = files::read_lines(&self.past).unwrap_or_default();
        times.extend(files::read_json(&self.current).map(|start| start..Timestamp::MAX));
        times
    }
}
