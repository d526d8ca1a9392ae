//! Adding records to a store.

use std::fmt::Write;
use std::time::Duration;

use data_encoding::HEXLOWER;
use jiff::Timestamp;
use rutter_core::redact::Redacted;
use rutter_core::text::counted;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::{Notes, ObjectId, Owner, REF};
use crate::error::{Doing, Result};
use crate::files;
use crate::git::Git;

/// How often a write is tried while something other than Rutter keeps moving the ref.
const ATTEMPTS: usize = 20;

impl Notes {
    /// Adds `records` in one commit. They are stored once this returns.
    ///
    /// `fast-import` moves the ref by compare-and-swap, which is what keeps a concurrent write
    /// from being lost. The lock only spares Rutter's own processes from racing.
    pub(crate) fn append(&self, records: &[Redacted], at: Timestamp, wait: Duration) -> Result<()> {
        let _lock = files::lock(&self.lock, wait)?;
        self.create()?;
        for attempt in 1.. {
            let parent = self.tip()?;
            let stream = self.commit_stream(records, parent.as_ref(), at)?;
            match self.git.run(&["fast-import", "--quiet", "--done"], stream.as_bytes()) {
                Ok(_) => break,
                Err(_)
                    if attempt < ATTEMPTS
                        && (self.tip()? != parent || self.break_stale_lock(REF)) => {}
                Err(error) => return Err(error),
            }
        }
        // The records are stored, whether or not they get logged and packed.
        let _ = self.log_tip();
        if self.owner == Owner::Rutter {
            let _ = self.git.text(&["gc", "--auto", "--quiet"]);
        }
        Ok(())
    }

    /// Creates the repository if it is missing: aside, so that no reader meets half of one.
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
        std::fs::rename(&staging, dir).doing("create", dir)
    }

    /// Runs `git update-ref` on `name`.
    pub(super) fn update_ref(&self, name: &str, arguments: &[&str]) -> Result<()> {
        let update = || self.git.text(&[&["update-ref", name], arguments].concat());
        update()
            .or_else(|error| if self.break_stale_lock(name) { update() } else { Err(error) })
            .map(drop)
    }

    /// Git has just waited a second for the ref's lock, which is held for a millisecond. If it is
    /// still there, its owner was killed.
    fn break_stale_lock(&self, name: &str) -> bool {
        std::fs::remove_file(self.git.dir().join(format!("{name}.lock"))).is_ok()
    }

    fn commit_stream(
        &self,
        records: &[Redacted],
        parent: Option<&ObjectId>,
        at: Timestamp,
    ) -> Result<String> {
        let is_sha256 = match parent {
            Some(parent) => parent.0.len() == 64,
            None => self.git.text(&["rev-parse", "--show-object-format"])? == "sha256",
        };
        let blob_id = if is_sha256 { blob_id::<Sha256> } else { blob_id::<Sha1> };
        let mut stream =
            commit_header(REF, &format!("Add {}", counted(records.len(), "record")), at);
        if let Some(parent) = parent {
            let _ = writeln!(stream, "from {}", parent.0);
        }
        for record in records {
            let blob = format!("{}\n", record.as_str());
            let id = blob_id(&blob);
            let path = path_of(&id);
            let _ = write!(stream, "M 100644 inline {path}\ndata {}\n{blob}", blob.len());
        }
        stream.push_str("done\n");
        Ok(stream)
    }
}

/// Two levels of fanout keep the trees that one write touches small.
pub(super) fn path_of(id: &str) -> String {
    format!("{}/{}/{}", &id[..2], &id[2..4], &id[4..])
}

/// The start of a commit for `fast-import`, with the mark `:1`.
pub(super) fn commit_header(to: &str, message: &str, at: Timestamp) -> String {
    let (time, length) = (at.as_second().max(0), message.len() + 1);
    format!(
        "commit {to}\nmark :1\ncommitter Rutter <rutter@localhost> {time} +0000\ndata {length}\n{message}\n"
    )
}

fn blob_id<H: Digest>(blob: &str) -> String {
    let hasher = H::new().chain_update(format!("blob {}\0", blob.len())).chain_update(blob);
    HEXLOWER.encode(&hasher.finalize())
}
