//! Logs that cannot outgrow their limit.

use std::path::PathBuf;

use rutter_core::redact::Redacted;
use serde::de::DeserializeOwned;

use crate::error::{Doing, Result};
use crate::files;

/// A file of JSON lines. When it is full it takes the place of the one before it.
#[derive(Debug)]
pub struct Log {
    path: PathBuf,
    max_bytes: u64,
}

impl Log {
    /// The log at `path`, which with its predecessor takes about twice `max_bytes` at most.
    pub fn new(path: PathBuf, max_bytes: u64) -> Self {
        Self { path, max_bytes }
    }

    /// The lines that it still holds, the oldest first.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let mut lines = files::read_lines(&self.path.with_extension("old"))?;
        lines.append(&mut files::read_lines(&self.path)?);
        Ok(lines)
    }

    /// Adds a line.
    pub fn append(&self, line: &Redacted) -> Result<()> {
        if files::append(&self.path, line)? > self.max_bytes {
            std::fs::rename(&self.path, self.path.with_extension("old"))
                .doing("move", &self.path)?;
        }
        Ok(())
    }
}
