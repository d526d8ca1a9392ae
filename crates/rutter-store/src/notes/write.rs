//! Adding records to a store.

use std::fmt::Write;
use std::time::Duration;

use data_encoding::HEXLOWER;
use jiff::Timestamp;
use rutter_core::text::counted;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::{Notes, ObjectId, Owner, REF, SHA256_HEX_DIGITS};
use crate::error::{IoContext, Result};
use crate::files;
use crate::git::Git;

/// How often a write is tried while something other than Rutter keeps moving the ref.
const ATTEMPTS: usize = 20;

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
        for attempt in 1.. {
            let parent = self.tip()?;
            let stream = self.commit_stream(records, parent.as_ref(), at)?;
            let import = self.git.run(&["fast-import", "--quiet", "--done"], stream.as_bytes());
            let Err(error) = import else { break };
            let can_retry =
                attempt < ATTEMPTS && (self.tip()? != parent || self.break_stale_lock(REF));
            if !can_retry {
                return Err(error);
            }
        }
        // The records are already stored, so a failure to log the tip or to pack is ignored.
        let _ = self.log_tip();
        if self.owner == Owner::Rutter {
            let _ = self.git.text(&["gc", "--auto", "--quiet"]);
        }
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
            return self.git.text(&["init", "--bare", "--quiet", "--template="]).map(drop);
        }
        let staging = dir.with_extension("new");
        files::remove(&staging)?;
        files::create_dir(&staging)?;
        Git::at(&staging).text(&["init", "--bare", "--quiet", "--template="])?;
        std::fs::rename(&staging, dir).io_context("create", dir)
    }

    /// Runs `git update-ref` on `name`.
    pub(super) fn update_ref(&self, name: &str, arguments: &[&str]) -> Result<()> {
        let update = || self.git.text(&[&["update-ref", name], arguments].concat());
        match update() {
            Err(_) if self.break_stale_lock(name) => update().map(drop),
            result => result.map(drop),
        }
    }

    /// Removes the ref's lock file, and returns whether there was one. Git has just waited a second
    /// for a lock that is normally held for a millisecond, so its owner must have been killed.
    fn break_stale_lock(&self, name: &str) -> bool {
        std::fs::remove_file(self.git.dir().join(format!("{name}.lock"))).is_ok()
    }

    /// The input for `git fast-import` that commits `records` on top of `parent`.
    fn commit_stream(
        &self,
        records: &[impl AsRef<str>],
        parent: Option<&ObjectId>,
        at: Timestamp,
    ) -> Result<String> {
        let is_sha256 = match parent {
            Some(parent) => parent.0.len() == SHA256_HEX_DIGITS,
            None => self.git.text(&["rev-parse", "--show-object-format"])? == "sha256",
        };
        let blob_id = if is_sha256 { blob_id::<Sha256> } else { blob_id::<Sha1> };
        let mut stream =
            commit_header(REF, &format!("Add {}", counted(records.len(), "record")), at);
        if let Some(parent) = parent {
            let _ = writeln!(stream, "from {}", parent.0);
        }
        for record in records {
            let blob = format!("{}\n", record.as_ref());
            let id = blob_id(&blob);
            let path = path_of(&id);
            let _ = write!(stream, "M 100644 inline {path}\ndata {}\n{blob}", blob.len());
        }
        stream.push_str("done\n");
        Ok(stream)
    }
}

/// The path of the note on the object `id`. Two levels of fanout keep each tree small.
pub(super) fn path_of(id: &str) -> String {
    format!("{}/{}/{}", &id[..2], &id[2..4], &id[4..])
}

/// The start of a commit for `fast-import`, with the mark `:1`.
pub(super) fn commit_header(to: &str, message: &str, at: Timestamp) -> String {
    let time = at.as_second().max(0);
    let length = message.len() + "\n".len();
    format!(
        "commit {to}\nmark :1\ncommitter Rutter <rutter@localhost> {time} +0000\ndata {length}\n{message}\n"
    )
}

fn blob_id<H: Digest>(blob: &str) -> String {
    let hasher = H::new().chain_update(format!("blob {}\0", blob.len())).chain_update(blob);
    HEXLOWER.encode(&hasher.finalize())
}
