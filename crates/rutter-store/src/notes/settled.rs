//! What earlier syncs have established, so that a sync with nothing to exchange reads no records.
//!
//! These files are state. Without them, a sync only takes longer.

use std::path::PathBuf;

use super::{Notes, ObjectId};
use crate::atomic::{Fsync, write_atomically};
use crate::files;

/// A file that names one tip.
pub(super) struct TipFile(PathBuf);

impl TipFile {
    pub(super) fn names(&self, tip: &ObjectId) -> bool {
        files::read(&self.0).is_ok_and(|named| named == tip.as_str().as_bytes())
    }

    pub(super) fn set(&self, tip: &ObjectId) {
        let _ = write_atomically(&self.0, tip.as_str().as_bytes(), Fsync::No);
    }
}

impl Notes {
    /// The last tip at which a sync found every object present and every purge applied.
    pub(super) fn settled_tip(&self) -> TipFile {
        TipFile(self.lock.with_extension("settled"))
    }

    /// The last tip of another store on this machine that was merged into this one.
    pub(super) fn merged_tip(&self) -> TipFile {
        TipFile(self.lock.with_extension("merged"))
    }

    /// The tip at the end of the last sync that succeeded.
    pub(super) fn synced_tip(&self) -> TipFile {
        TipFile(self.lock.with_extension("synced"))
    }

    /// Has the next sync check every object, and fetch those that are missing.
    pub(crate) fn unsettle(&self) {
        let _ = files::remove(&self.settled_tip().0);
    }
}
