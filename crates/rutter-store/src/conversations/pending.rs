//! What the index lacks: a folder with a note for each conversation that has changed since.
//!
//! A note gains a line with each change, which gives the offset from which the index is wrong. It is
//! removed only if it has not grown while the index was written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::file::id_in;
use crate::error::Result;
use crate::files;

/// The note that the index has words which were removed from the files. Deleting a document leaves
/// its terms in its segment, so the whole index has to be made anew.
const REBUILD: &str = "rebuild";

pub(super) struct Pending {
    dir: PathBuf,
}

/// The notes at one time.
#[derive(Debug, Default)]
pub(super) struct Notes(BTreeMap<PathBuf, Vec<u64>>);

impl Pending {
    pub(super) fn new(dir: PathBuf) -> Self {
        Self { dir }
    }

    /// Notes that the conversation `id` is about to change from `offset` on.
    pub(super) fn add(&self, id: u64, offset: u64) -> Result<()> {
        files::append_values(&self.dir.join(format!("{id:016x}")), &[offset])
    }

    pub(super) fn add_rebuild(&self) -> Result<()> {
        files::append_values(&self.dir.join(REBUILD), &[0])
    }

    pub(super) fn read(&self) -> Result<Notes> {
        let with_offsets = |path: PathBuf| files::read_lines(&path).map(|offsets| (path, offsets));
        files::list(&self.dir).map(with_offsets).collect::<Result<_>>().map(Notes)
    }
}

impl Notes {
    /// Each changed conversation, with the offset from which it has changed.
    pub(super) fn changes(&self) -> BTreeMap<u64, u64> {
        let change = |(path, offsets): (&PathBuf, &Vec<u64>)| {
            Some((id_in(path)?, offsets.iter().copied().min().unwrap_or_default()))
        };
        self.0.iter().filter_map(change).collect()
    }

    pub(super) fn ask_for_rebuild(&self) -> bool {
        self.0.keys().any(|path| path.ends_with(REBUILD))
    }

    /// Removes those that have not changed since they were read. The caller holds the lock.
    pub(super) fn settle(&self) -> Result<()> {
        for (path, offsets) in &self.0 {
            if files::read_lines::<u64>(path)? == *offsets {
                files::remove(path)?;
            }
        }
        Ok(())
    }
}
