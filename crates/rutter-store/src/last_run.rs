//! When each host last ran a hook. Only this proves that the installed hooks work.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::HostId;
use rutter_core::redact::Redactor;

use crate::error::Result;
use crate::files;

/// The file that holds the time at which one host last ran a hook.
#[derive(Debug)]
pub struct LastRun(PathBuf);

impl LastRun {
    /// The file of `host`. `data_dir` is Rutter's folder among the user's data.
    pub fn new(data_dir: &Path, host: HostId) -> Self {
        Self(data_dir.join("last-run").join(host.as_str()))
    }

    /// Records that a hook ran. Parallel hooks may each leave a line, which the next run clears.
    pub fn record(&self, at: Timestamp) -> Result<()> {
        files::remove(&self.0)?;
        files::append(&self.0, &Redactor::default().json(&at)).map(drop)
    }

    /// The time at which the host last ran a hook, if it ever has.
    pub fn read(&self) -> Option<Timestamp> {
        files::read_lines(&self.0).ok()?.pop()
    }
}
