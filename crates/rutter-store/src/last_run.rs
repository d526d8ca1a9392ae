//! When a host last ran a hook, which is the only proof that it does.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::HostId;
use rutter_core::redact::Redactor;

use crate::error::Result;
use crate::files;

/// One host's file.
#[derive(Debug)]
pub struct LastRun(PathBuf);

impl LastRun {
    /// That of `host`. `data_dir` is Rutter's folder among the user's data.
    pub fn new(data_dir: &Path, host: HostId) -> Self {
        Self(data_dir.join("last-run").join(host.as_str()))
    }

    /// Notes that a hook runs. Parallel ones may each add a line, which the next one clears.
    pub fn record(&self, at: Timestamp) -> Result<()> {
        files::remove(&self.0)?;
        files::append(&self.0, &Redactor::default().json(&at)).map(drop)
    }

    /// When one last did.
    pub fn read(&self) -> Option<Timestamp> {
        files::read_lines(&self.0).ok()?.pop()
    }
}
