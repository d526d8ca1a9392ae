//! The hash that names a repository's objects. Git exchanges nothing between repositories that
//! differ in it, so records are then copied by their text.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Notes, ObjectId, tip_from_files};
use crate::error::{Error, IoContext, Result};
use crate::git::Git;
use crate::time_budget::TimeBudget;
use crate::{GitVersion, atomic, files};

/// What git says when a remote has the other format. It has no exit status for that.
const MISMATCHES: [&str; 4] = [
    "repository's hash algorithm",
    "mismatched algorithms",
    "does not support algorithm",
    // An old git says this of an empty remote.
    "unexpected capabilities^{}",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ObjectFormat {
    Sha1,
    Sha256,
}

impl ObjectFormat {
    pub(super) fn of(id: &ObjectId) -> Self {
        if id.is_sha256() { Self::Sha256 } else { Self::Sha1 }
    }

    /// Runs `git init`. The format is always named, because some versions of git would apply the
    /// user's default even to a repository that exists.
    pub(super) fn init(self, git: &Git) -> Result<()> {
        let format = match self {
            Self::Sha1 => "--object-format=sha1",
            Self::Sha256 => "--object-format=sha256",
        };
        let init = git.text(&["init", "--bare", "--quiet", "--template=", format]);
        init.map(drop).map_err(|error| GitVersion::LEAST.explain(error))
    }
}

/// Whether a fetch or a push failed because the remote has the other format.
pub(super) fn is_mismatch(error: &Error) -> bool {
    matches!(error, Error::Git { message, .. } if MISMATCHES.iter().any(|it| message.contains(it)))
}

impl Notes {
    pub(super) fn object_format(&self) -> Result<ObjectFormat> {
        if let Some(tip) = self.tip()? {
            return Ok(ObjectFormat::of(&tip));
        }
        let is_sha256 = self.git.text(&["rev-parse", "--show-object-format"])? == "sha256";
        Ok(if is_sha256 { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 })
    }

    /// Puts back what is missing of the repository's own files and folders.
    pub(super) fn reinitialise(&self) -> Result<()> {
        let dir = self.git.dir();
        let config = files::read(&dir.join("config"))?;
        let is_sha256 = String::from_utf8_lossy(&config).contains("objectformat = sha256")
            || tip_from_files(dir).is_some_and(|tip| tip.is_sha256());
        let format = if is_sha256 { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 };
        format.init(&self.git)
    }

    /// Adds the records of `other` that this store lacks, whatever their formats are.
    pub(super) fn copy_from(&self, other: &Self, at: Timestamp) -> Result<()> {
        let wait = TimeBudget::Command.wait();
        let own = self.all_texts()?;
        let mut missing: Vec<_> = other.all_texts()?.into_iter().collect();
        missing.retain(|text| !own.contains(text));
        if !missing.is_empty() {
            self.append(&missing, at, wait)?;
        }
        self.apply_purges(at, wait)
    }

    /// Replaces the repository, which must be Rutter's own, with one in the other format that has
    /// the same records.
    pub(super) fn switch_object_format(&self, at: Timestamp) -> Result<()> {
        let _lock = files::lock(&self.lock, TimeBudget::Command.wait())?;
        let format = match self.object_format()? {
            ObjectFormat::Sha1 => ObjectFormat::Sha256,
            ObjectFormat::Sha256 => ObjectFormat::Sha1,
        };
        let dir = self.git.dir();
        let staging = dir.with_extension("new");
        let replaced = dir.with_extension("old");
        files::remove(&staging)?;
        files::remove(&replaced)?;
        files::create_dir(&staging)?;
        let copy = Self::new(&staging, self.owner, self.lock.with_extension("new.lock"));
        format.init(&copy.git)?;
        copy.copy_from(self, at)?;
        atomic::rename(dir, &replaced).io_context("replace", dir)?;
        atomic::rename(&staging, dir).io_context("replace", dir)?;
        self.last_write.take();
        files::remove(&replaced)
    }

    fn all_texts(&self) -> Result<BTreeSet<String>> {
        self.texts(&self.changes(None, self.tip()?.as_ref())?.added)
    }
}
