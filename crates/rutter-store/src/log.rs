//! Logs that are rotated at a size limit.

use std::path::PathBuf;

use rutter_core::redact::Redacted;
use serde::de::DeserializeOwned;

use crate::error::{IoContext, Result};
use crate::{atomic, files};

/// A file of JSON lines. When it is full, it is renamed to `.old`, replacing the previous one.
#[derive(Debug)]
pub struct Log {
    path: PathBuf,
    max_bytes: u64,
}

impl Log {
    /// The log at `path`. Together with its `.old` file it takes at most about twice `max_bytes`.
    pub fn new(path: PathBuf, max_bytes: u64) -> Self {
        Self { path, max_bytes }
    }

    /// The lines that it still holds, the oldest first.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let mut lines = files::read_lines(&self.path.with_extension("old"))?;
        lines.append(&mut files::read_lines(&self.path)?);
        Ok(lines)
    }

    /// Writes over each line for which `revise` gives another, which must be no longer.
    pub fn overwrite<T: DeserializeOwned>(
        &self,
        revise: impl Fn(T) -> Option<Redacted>,
    ) -> Result<()> {
        files::revise_lines(&self.path, &revise)?;
        files::revise_lines(&self.path.with_extension("old"), &revise).map(drop)
    }

    /// Adds a line.
    pub fn append(&self, line: &Redacted) -> Result<()> {
        if files::append(&self.path, line)? > self.max_bytes {
            atomic::rename(&self.path, &self.path.with_extension("old"))
                .io_context("move", &self.path)?;
        }
        Ok(())
    }
}
