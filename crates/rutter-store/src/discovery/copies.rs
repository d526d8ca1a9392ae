//! Telling the user's own `local` store from one that came in an archive.
//!
//! Git accepts an unpacked `.git`, since the user who unpacked it owns it. But the rules in its
//! `local` store were accepted by someone else. Nothing inside the store can prove whose it is,
//! because the archive's author wrote all of it. Two things outside it can:
//!
//! - File times. Archivers restore the time at which a file was modified, and cannot restore the time
//!   at which it was created. Renaming or mounting a folder changes neither.
//! - The user's data folder, which logs the tips of their stores. So a copy of their own clone, such
//!   as a backup or a move to another disk, is recognised.

use std::fs::{self, File, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rutter_core::Digest;
use rutter_core::redact::Redactor;

use super::Repository;
use crate::error::{IoContext, Result};
use crate::files;
use crate::log::Log;
use crate::notes::{self, ObjectId};

/// The folder, in the data folder, that has one log of tips for each clone.
const TIP_LOGS: &str = "local-tips";
const MAX_TIP_LOG_BYTES: u64 = 32 << 10;

/// The files that make a folder a store and give it a tip. No record is read without one of them.
const STORE_FILES: [&str; 4] = ["HEAD", notes::REF, "packed-refs", "reftable/tables.list"];

/// The files in the state folder, as seen from the store, that hold copies of rules.
const CACHE_FILES: [&str; 3] = [
    "../rutter/index/meta.json",
    "../rutter/daemon/rules.jsonl",
    "../rutter/daemon/anchored.jsonl",
];

/// The kernel stamps files with a coarse clock, which can lag behind the one that programs read.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(1);

/// Whether the repository has a `local` store that was copied here and is not this user's.
pub(super) fn has_foreign_store(repository: &Repository, data_dir: &Path) -> bool {
    let store = repository.local_store();
    // Ordinary tracked files can look like a bare repository, so there we also check permissions.
    // Rutter creates a store for its owner alone, which neither a checkout nor `git archive` keeps.
    let is_copy = STORE_FILES.iter().any(|name| was_copied(&store.join(name)))
        || (repository.is_bare() && is_open_to_others(&store));
    if !is_copy {
        return false;
    }
    if !notes::tip_from_files(&store).is_some_and(|tip| is_logged(&tip, data_dir)) {
        return true;
    }
    // If this fails, for example on a read-only disk, the log is consulted again next time.
    let _ = clear_copied_times(&store);
    false
}

/// Makes a copied store this user's own.
pub(crate) fn adopt(store: &Path, data_dir: &Path) -> Result<()> {
    if let Some(tip) = notes::tip_from_files(store) {
        log_tip(store, &tip, data_dir)?;
    }
    clear_copied_times(store)
}

/// Records that this user's `store` has been at `tip`, so that a copy of it is recognised later.
pub(crate) fn log_tip(store: &Path, tip: &ObjectId, data_dir: &Path) -> Result<()> {
    let path = data_dir.join(TIP_LOGS).join(files::name_for(store));
    if log_contains(&path, tip) {
        return Ok(());
    }
    Log::new(path, MAX_TIP_LOG_BYTES).append(&Redactor::default().json(&Digest::of(tip.as_str())))
}

/// Whether the file at `path` was put there by a program that restores times, or is not a regular
/// file. A file that is written in place is created, modified and changed in that order.
pub(crate) fn was_copied(path: &Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return false };
    let Ok(modified) = metadata.modified() else { return false };
    !metadata.is_file()
        || metadata.created().is_ok_and(|created| modified < created)
        || status_changed(&metadata).is_some_and(|changed| modified > changed + CLOCK_TOLERANCE)
}

fn is_logged(tip: &ObjectId, data_dir: &Path) -> bool {
    let mut logs = fs::read_dir(data_dir.join(TIP_LOGS)).into_iter().flatten().flatten();
    logs.any(|log| log_contains(&log.path(), tip))
}

fn log_contains(path: &Path, tip: &ObjectId) -> bool {
    let log = files::read(path).unwrap_or_default();
    memchr::memmem::find(&log, Digest::of(tip.as_str()).as_str().as_bytes()).is_some()
}

/// Touches the files that [`was_copied`] is asked about, so that they count as written here.
fn clear_copied_times(store: &Path) -> Result<()> {
    for name in STORE_FILES.iter().chain(&CACHE_FILES) {
        let path = store.join(name);
        if path.is_file() && was_copied(&path) {
            // Windows sets a time only through a handle that may write.
            let file = File::options().read(true).append(cfg!(windows)).open(&path);
            let file = file.io_context("read", &path)?;
            file.set_modified(SystemTime::now()).io_context("write", &path)?;
        }
    }
    Ok(())
}

/// When the file's inode last changed. No program can set this time.
#[cfg(unix)]
fn status_changed(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;

    let seconds = metadata.ctime().try_into().ok()?;
    let nanoseconds = metadata.ctime_nsec().try_into().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn status_changed(_: &Metadata) -> Option<SystemTime> {
    None
}

#[cfg(unix)]
fn is_open_to_others(dir: &Path) -> bool {
    dir.metadata()
        .is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 != 0)
}

#[cfg(not(unix))]
fn is_open_to_others(_: &Path) -> bool {
    false
}
