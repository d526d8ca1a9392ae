//! The copy of a project's `local` records that outlives its clones.
//!
//! It is a file in the data folder with one record on each line, so a write costs one append and no
//! process. All of this user's clones of a project share it. Lines never move: each clone remembers
//! how far it has read, and a purge overwrites lines where they are.

mod identity;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rutter_core::Digest;

use crate::error::{IoContext, Result};
use crate::files;
use crate::purged::Purged;

pub(crate) use identity::{Candidate, Identity, Kinship};

/// One project's backup.
#[derive(Debug, Clone)]
pub(crate) struct Backup {
    dir: PathBuf,
}

impl Backup {
    pub(crate) fn named(data_dir: &Path, name: &str) -> Self {
        Self { dir: folder(data_dir).join(name) }
    }

    pub(crate) fn all(data_dir: &Path) -> impl Iterator<Item = Self> + use<> {
        files::list(&folder(data_dir)).filter(|dir| dir.is_dir()).map(|dir| Self { dir })
    }

    /// Takes the lock that keeps two clones of one project from each creating a backup.
    pub(crate) fn lock_list(data_dir: &Path, wait: Duration) -> Result<File> {
        files::lock(&folder(data_dir).join("list.lock"), wait)
    }

    /// Creates an empty backup under a new name. The caller holds [`Self::lock_list`].
    pub(crate) fn create(data_dir: &Path) -> Result<Self> {
        let folder = folder(data_dir);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let dir = builder.prefix("project-").tempdir_in(&folder).io_context("write", &folder)?;
        Ok(Self { dir: dir.keep() })
    }

    pub(crate) fn name(&self) -> String {
        self.dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn exists(&self) -> bool {
        self.identity_file().exists()
    }

    /// Whose backup it is.
    pub(crate) fn identity(&self) -> Option<Identity> {
        files::read_json(&self.identity_file())
    }

    pub(crate) fn set_identity(&self, identity: &Identity) -> Result<()> {
        files::replace_json(&self.identity_file(), identity)
    }

    /// Takes the lock that every change to the records needs.
    pub(crate) fn lock(&self, wait: Duration) -> Result<File> {
        files::lock(&self.dir.join("records.lock"), wait)
    }

    /// The size of the records' file in bytes.
    pub(crate) fn size(&self) -> u64 {
        self.records_file().metadata().map_or(0, |metadata| metadata.len())
    }

    /// The records from the byte `offset` on. A line that does not match its digest is skipped, so
    /// that damage here never reaches a store.
    pub(crate) fn records_from(&self, offset: u64) -> Result<BTreeSet<String>> {
        let path = self.records_file();
        let mut bytes = Vec::new();
        if offset < self.size() {
            let mut file = File::open(&path).io_context("read", &path)?;
            file.seek(SeekFrom::Start(offset)).io_context("read", &path)?;
            file.read_to_end(&mut bytes).io_context("read", &path)?;
        }
        Ok(String::from_utf8_lossy(&bytes).lines().filter_map(record_in).map(Into::into).collect())
    }

    /// Adds records that a store holds. They were redacted when they were first written.
    pub(crate) fn append<'a>(&self, records: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let mut lines = String::new();
        for record in records {
            lines.extend([Digest::of(record).as_str(), " ", record, "\n"]);
        }
        if lines.is_empty() {
            return Ok(());
        }
        // The leading newline ends whatever a killed writer left unfinished.
        lines.insert(0, '\n');
        let path = self.records_file();
        files::open(&path)?.write_all(lines.as_bytes()).io_context("write", &path)
    }

    /// Adds the records of `other` that this backup lacks.
    pub(crate) fn absorb(&self, other: &Self, wait: Duration) -> Result<()> {
        let _lock = self.lock(wait)?;
        let missing = &other.records_from(0)? - &self.records_from(0)?;
        self.append(missing.iter().map(String::as_str))
    }

    /// Overwrites the `purged` records, and the damaged lines, which could be anything.
    pub(crate) fn erase(&self, purged: &Purged) -> Result<()> {
        files::overwrite_lines(&self.records_file(), |line| {
            record_in(line).is_none_or(|record| purged.removes(record)).then(String::new)
        })
    }

    pub(crate) fn remove(&self) -> Result<()> {
        files::remove(&self.dir)
    }

    fn identity_file(&self) -> PathBuf {
        self.dir.join("project.json")
    }

    fn records_file(&self) -> PathBuf {
        self.dir.join("records")
    }
}

fn folder(data_dir: &Path) -> PathBuf {
    data_dir.join("backups")
}

/// The record in a line that reads "DIGEST RECORD".
fn record_in(line: &str) -> Option<&str> {
    let (digest, record) = line.split_once(' ')?;
    (Digest::of(record).as_str() == digest).then_some(record)
}
