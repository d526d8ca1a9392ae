//! Mending a store: finding a lost ref again, and building a damaged store anew.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::objects::{Kind, read_objects};
use super::salvage::Remains;
use super::{Notes, ObjectId, Owner, REF};
use crate::error::{IoContext, Result};
use crate::purged::Purged;
use crate::time_budget::TimeBudget;
use crate::{atomic, files};

/// How much of the end of a reflog is read, which is some fifty entries.
const REFLOG_TAIL_BYTES: u64 = 8 << 10;

/// The extensions of two folders beside Rutter's own repository. The first is where its replacement is
/// built, and the second is where it is put afterwards, in case a person can get more out of it.
const REPLACEMENT: &str = "mended";
const SET_ASIDE: &str = "damaged";

impl Notes {
    /// The latest tips in the reflog of `name`, the oldest first.
    pub(super) fn logged_tips(&self, name: &str) -> Vec<ObjectId> {
        let mut tail = Vec::new();
        if let Ok(mut file) = File::open(self.git.dir().join("logs").join(name)) {
            let size = file.metadata().map_or(0, |metadata| metadata.len());
            let start = SeekFrom::Start(size.saturating_sub(REFLOG_TAIL_BYTES));
            let _ = file.seek(start).and_then(|_| file.read_to_end(&mut tail));
        }
        // Each line of a reflog starts with the old id and the new id.
        let new_id = |line: &str| ObjectId::parse(line.split(' ').nth(1)?);
        String::from_utf8_lossy(&tail).lines().filter_map(new_id).collect()
    }

    /// Restores the ref of Rutter's own repository if it is gone, or has fallen back to an older
    /// value in `packed-refs`. Either would pass for a store with fewer records.
    pub(crate) fn mend_lost_ref(&self, at: Timestamp, wait: Duration) -> Result<()> {
        if !self.may_have_lost_ref() {
            return Ok(());
        }
        let _lock = files::lock(&self.lock, wait)?;
        if !self.may_have_lost_ref() {
            return Ok(());
        }
        let dir = self.git.dir();
        if !dir.exists() {
            // A repair was interrupted between its two renames.
            return atomic::rename(&self.beside(REPLACEMENT), dir).io_context("create", dir);
        }
        // Git does not take a folder for a repository without this.
        files::create_dir(&dir.join("refs"))?;
        // Git refuses a list that was cut in the middle of a line. It holds no other ref.
        if self.tip()?.is_none() {
            files::remove(&dir.join("packed-refs"))?;
        }
        let lost = match self.logged_tips(REF).pop() {
            Some(logged) => vec![logged],
            None => self.dangling_commits()?,
        };
        for tip in lost {
            match self.tip()? {
                None => self.update_ref(REF, &[tip.as_str(), ""])?,
                current => {
                    let ours = self.state(current)?;
                    let theirs = self.state(Some(tip))?;
                    self.merge(ours.as_ref(), theirs.as_ref(), at)?;
                }
            }
        }
        Ok(())
    }

    fn may_have_lost_ref(&self) -> bool {
        let dir = self.git.dir();
        if dir.join(REF).exists() {
            return false;
        }
        if !dir.exists() {
            return self.beside(REPLACEMENT).exists() && self.beside(SET_ASIDE).exists();
        }
        match self.tip() {
            Ok(Some(packed)) => self.logged_tips(REF).pop().is_some_and(|last| last != packed),
            Ok(None) => self.has_objects(),
            Err(_) => false,
        }
    }

    fn has_objects(&self) -> bool {
        let folders = files::list(&self.git.dir().join("objects"));
        folders.flat_map(|folder| files::list(&folder)).next().is_some()
    }

    fn dangling_commits(&self) -> Result<Vec<ObjectId>> {
        let check = ["fsck", "--connectivity-only", "--dangling", "--no-progress"];
        let listing = self.git.run_until_failure(&check, &[])?;
        // Git translates the words before the id, so the kind is asked for separately.
        let last_word = |line: &str| ObjectId::parse(line.rsplit(' ').next()?);
        let ids = String::from_utf8_lossy(&listing).lines().filter_map(last_word).collect();
        let objects = read_objects(&self.git, &ids)?.into_iter();
        Ok(objects.filter(|it| it.kind == Kind::Commit).map(|it| it.id).collect())
    }

    /// Starts a new git history with every record that can be read, and with the `spare` ones from
    /// elsewhere. Returns how many records the store has now, and how many it has lost.
    pub(crate) fn rebuild(&self, spare: BTreeSet<String>, at: Timestamp) -> Result<(usize, usize)> {
        let _lock = files::lock(&self.lock, TimeBudget::Command.wait())?;
        if self.owner == Owner::Rutter {
            // This puts back the files and folders without which git would not look at the objects.
            self.reinitialise()?;
        }
        let mut remains = self.remains()?;
        let readable = self.records(&remains.blobs)?;
        let mut records = spare;
        records.extend(readable.iter().map(|(_, text)| text.trim_end_matches('\n').to_owned()));
        let purged = Purged::by(&records);
        records.retain(|record| !record.is_empty() && !purged.removes(record));
        for (blob, _) in &readable {
            remains.blobs.remove(blob);
        }

        let kept = match self.owner {
            Owner::Rutter => self.replace_repository(&records, at)?,
            Owner::Project => self.replace_ref(&records, &remains, at)?,
        };
        Ok((kept.len(), remains.blobs.difference(&kept).count()))
    }

    /// Deletes the other repositories that a repair has left beside this one.
    pub(crate) fn remove_leftovers(&self) -> Result<()> {
        if self.owner == Owner::Project {
            return Ok(());
        }
        files::remove(&self.beside(REPLACEMENT))?;
        files::remove(&self.beside(SET_ASIDE))
    }

    fn replace_repository(
        &self,
        records: &BTreeSet<String>,
        at: Timestamp,
    ) -> Result<BTreeSet<ObjectId>> {
        let dir = self.git.dir();
        let replacement = Self::new(self.beside(REPLACEMENT), Owner::Rutter, self.lock.clone());
        files::remove(replacement.git.dir())?;
        replacement.create()?;
        let blobs = replacement.start_history(records, at)?;
        let set_aside = self.beside(SET_ASIDE);
        files::create_dir(&set_aside)?;
        let number = files::list(&set_aside).count() + 1;
        atomic::rename(dir, &set_aside.join(format!("{number}.git"))).io_context("move", dir)?;
        atomic::rename(replacement.git.dir(), dir).io_context("create", dir)?;
        Ok(blobs)
    }

    fn replace_ref(
        &self,
        records: &BTreeSet<String>,
        damaged: &Remains,
        at: Timestamp,
    ) -> Result<BTreeSet<ObjectId>> {
        // Git neither writes nor fetches an object while it has a file for it, however damaged.
        for id in damaged.blobs.iter().chain(&damaged.unreadable) {
            let path = self.loose_object(id);
            if fs::read(&path).is_ok() {
                files::remove(&path)?;
            }
        }
        if self.tip().is_err() {
            files::remove(&self.git.dir().join(REF))?;
        }
        let blobs = self.start_history(records, at)?;
        // `git gc` fails on a reflog that leads to a missing object.
        self.clear_logs()?;
        self.log_tip()?;
        Ok(blobs)
    }

    /// Points the ref at a commit with no parent that has exactly `records`, and returns their blobs.
    fn start_history(
        &self,
        records: &BTreeSet<String>,
        at: Timestamp,
    ) -> Result<BTreeSet<ObjectId>> {
        let mut stream = String::new();
        for record in records {
            let size = record.len() + "\n".len();
            let _ = write!(stream, "blob\nmark :1\ndata {size}\n{record}\nget-mark :1\n");
        }
        stream.push_str("done\n");
        let ids = self.git.run(&["fast-import", "--quiet", "--done"], stream.as_bytes())?;
        let blobs = String::from_utf8_lossy(&ids).lines().filter_map(ObjectId::parse).collect();
        let tip = self.create_commit(&blobs, &[], at)?;
        self.update_ref(REF, &[tip.as_str()])?;
        Ok(blobs)
    }

    fn beside(&self, extension: &str) -> PathBuf {
        self.git.dir().with_extension(extension)
    }
}
