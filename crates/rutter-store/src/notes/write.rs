//! Adding records to a store.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::text::counted;

use super::object_format::ObjectFormat;
use super::{Notes, ObjectId, Owner, REF};
use crate::error::{Error, IoContext, Result};
use crate::git::Git;
use crate::{atomic, files};

/// How often a write is tried while something other than Rutter keeps moving the ref.
const ATTEMPTS: usize = 20;

/// A write up to this size is mostly the trees above its records, which take long to compress and
/// hardly shrink.
const SMALL_WRITE_BYTES: usize = 4096;

/// The text of some blobs, by id.
type Blobs = BTreeMap<ObjectId, String>;

/// The last commit that this process added. The index asks for it next, and need not start git.
#[derive(Debug, Clone)]
pub(super) struct LastWrite {
    parent: ObjectId,
    tip: ObjectId,
    blobs: Blobs,
}

impl Notes {
    /// Adds `records` in one commit. They are stored once this returns.
    ///
    /// `fast-import` moves the ref by compare-and-swap, which is what keeps a concurrent write
    /// from being lost. The lock only saves Rutter's own processes from having to retry.
    pub(crate) fn append(
        &self,
        records: &[impl AsRef<str>],
        at: Timestamp,
        wait: Duration,
    ) -> Result<()> {
        let _lock = files::lock(&self.lock, wait)?;
        self.create()?;
        let blobs = self.blobs(records)?;
        let message = format!("Add {}", counted(records.len(), "record"));
        let header = self.signature().commit_header(REF, &message, at);
        let is_small = blobs.values().map(String::len).sum::<usize>() <= SMALL_WRITE_BYTES;
        let git = if is_small { self.git.without_compression() } else { self.git.clone() };
        let mut attempts = 0;
        let (parent, output) = loop {
            attempts += 1;
            let parent = self.tip()?;
            let stream = commit_stream(&header, &blobs, parent.as_ref());
            let error = match git.run(&["fast-import", "--quiet", "--done"], stream.as_bytes()) {
                Ok(output) => break (parent, output),
                Err(error) => error,
            };
            let can_retry = attempts < ATTEMPTS
                && (self.tip()? != parent || self.break_stale_lock(REF, &error));
            if !can_retry {
                return Err(error);
            }
        };
        // The records are already stored, so a failure to log the tip or to pack is ignored.
        let _ = self.log_tip();
        let tip = ObjectId(String::from_utf8_lossy(&output).trim_end().to_owned());
        self.pack_now_and_then(&tip);
        self.last_write.replace(parent.map(|parent| LastWrite { parent, tip, blobs }));
        Ok(())
    }

    /// Creates the repository if it is missing. It is made under another name and then renamed, so
    /// that no reader sees an incomplete one.
    pub(super) fn create(&self) -> Result<()> {
        let dir = self.git.dir();
        if self.owner == Owner::Project || dir.join("HEAD").is_file() {
            return Ok(());
        }
        if dir.join("objects").is_dir() {
            return self.reinitialise();
        }
        let staging = dir.with_extension("new");
        files::remove(&staging)?;
        files::create_dir(&staging)?;
        ObjectFormat::Sha1.init(&Git::at(&staging))?;
        atomic::rename(&staging, dir).io_context("create", dir)
    }

    /// Runs `git update-ref` on `name`.
    pub(super) fn update_ref(&self, name: &str, arguments: &[&str]) -> Result<()> {
        let update = || self.git.text(&[&["update-ref", name], arguments].concat());
        match update() {
            Err(error) if self.break_stale_lock(name, &error) => update().map(drop),
            result => result.map(drop),
        }
    }

    /// Removes the ref's lock file if git's `error` names it, and returns whether it did. Git has
    /// then waited a second for a lock that is held for a millisecond, so its owner must have been killed.
    fn break_stale_lock(&self, name: &str, error: &Error) -> bool {
        let lock = format!("{name}.lock");
        matches!(error, Error::Git { message, .. } if message.contains(&lock))
            && std::fs::remove_file(self.git.dir().join(lock)).is_ok()
    }

    /// Each of `records` as the text of a blob, by that blob's id.
    fn blobs(&self, records: &[impl AsRef<str>]) -> Result<Blobs> {
        let is_sha256 = self.object_format()? == ObjectFormat::Sha256;
        let texts = records.iter().map(|record| format!("{}\n", record.as_ref()));
        Ok(texts.map(|text| (ObjectId::of_blob(text.as_bytes(), is_sha256), text)).collect())
    }

    /// Has git pack the repository if it has many loose objects or packs. Asking takes a process, so
    /// it follows only the commits whose id starts with a zero, which is one in sixteen.
    fn pack_now_and_then(&self, tip: &ObjectId) {
        if self.owner == Owner::Rutter && tip.0.starts_with('0') {
            let _ = self.git.text(&["gc", "--auto", "--quiet"]);
        }
    }

    /// The blobs that were added between two tips, if those are the ends of the last write.
    pub(super) fn just_written_between(
        &self,
        from: Option<&ObjectId>,
        to: Option<&ObjectId>,
    ) -> Option<BTreeSet<ObjectId>> {
        let last_write = self.last_write.borrow();
        let write = last_write.as_ref()?;
        let is_that_write = from == Some(&write.parent) && to == Some(&write.tip);
        is_that_write.then(|| write.blobs.keys().cloned().collect())
    }

    /// The text of `blobs`, if they are those of the last write. It is given only once.
    pub(super) fn take_just_written(
        &self,
        blobs: &BTreeSet<ObjectId>,
    ) -> Option<Vec<(ObjectId, String)>> {
        let write = self.last_write.borrow_mut().take_if(|write| write.blobs.keys().eq(blobs))?;
        Some(write.blobs.into_iter().collect())
    }
}

/// The input for `git fast-import` that commits `blobs` on top of `parent` and prints the new tip.
fn commit_stream(header: &str, blobs: &Blobs, parent: Option<&ObjectId>) -> String {
    let mut stream = header.to_owned();
    if let Some(parent) = parent {
        let _ = writeln!(stream, "from {}", parent.0);
    }
    for (id, text) in blobs {
        let _ = write!(stream, "M 100644 inline {}\ndata {}\n{text}", path_of(&id.0), text.len());
    }
    stream + "\nget-mark :1\ndone\n"
}

/// The path of the note on the object `id`. Two levels of fanout keep each tree small.
pub(super) fn path_of(id: &str) -> String {
    format!("{}/{}/{}", &id[..2], &id[2..4], &id[4..])
}
