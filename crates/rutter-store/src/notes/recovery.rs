//! Restoring the records that the user's own git has dropped from the project's notes ref.
//!
//! With a refspec for all notes, `git fetch` overwrites the ref, and `--prune` deletes it and its log.

use std::fs;

use jiff::Timestamp;

use super::{Notes, ObjectId, Owner, REF};
use crate::error::Result;
use crate::files;
use crate::time_budget::TimeBudget;

/// A ref to the last tip that Rutter wrote, whose reflog has the earlier ones. It is outside `refs/`,
/// so git neither prunes nor mirrors it, and its reflog keeps `git gc` from deleting the objects.
pub(super) const LAST_WRITTEN_REF: &str = "RUTTER_HEAD";

/// How many entries of each reflog are searched. They all have to fit on one command line.
const MAX_REFLOG_ENTRIES: usize = 500;

impl Notes {
    /// Whether the ref is not where Rutter left it. Every command asks this, so it starts no git
    /// where refs are plain files.
    pub(crate) fn was_moved(&self) -> Result<bool> {
        let dir = self.git.dir();
        let written = if dir.join("reftable").is_dir() {
            self.git.text(&["rev-parse", "--quiet", "--verify", LAST_WRITTEN_REF]).ok()
        } else {
            fs::read_to_string(dir.join(LAST_WRITTEN_REF)).ok()
        };
        let Some(written) = written else { return Ok(false) };
        let written = match ObjectId::parse(written.trim_end()) {
            Some(written) => written,
            None => self.repair_ref(LAST_WRITTEN_REF)?,
        };
        Ok(self.tip()? != Some(written))
    }

    /// Merges the commits that are in the reflogs but are no longer reachable from the ref.
    pub(crate) fn recover(&self, at: Timestamp) -> Result<()> {
        let _lock = files::lock(&self.lock, TimeBudget::Command.wait())?;
        let logs = [REF, LAST_WRITTEN_REF].map(|name| {
            let max_count = format!("--max-count={MAX_REFLOG_ENTRIES}");
            let walk = ["rev-list", "--walk-reflogs", &max_count, name, "--"];
            self.git.text(&walk).unwrap_or_default()
        });
        if logs.iter().all(String::is_empty) {
            return Ok(());
        }
        let logged = logs.iter().flat_map(|log| log.lines());
        let arguments: Vec<_> = ["merge-base", "--independent"].into_iter().chain(logged).collect();
        for tip in self.git.text(&arguments)?.lines() {
            let current = self.tip()?;
            let lost = ObjectId::parse(tip);
            if lost != current && lost.as_ref().is_some_and(|lost| self.has_all_objects(lost)) {
                let ours = self.state(current)?;
                let theirs = self.state(lost)?;
                self.merge(ours.as_ref(), theirs.as_ref(), at)?;
            }
        }
        self.log_tip()
    }

    /// Records the current tip for [`Self::recover`]. Only the project's repository needs this,
    /// because no other program moves refs in Rutter's own.
    pub(super) fn log_tip(&self) -> Result<()> {
        if self.owner == Owner::Project && self.tip()?.is_some() {
            self.update_written(REF)?;
        }
        Ok(())
    }

    /// Empties the reflogs, so that they do not keep purged records reachable.
    pub(super) fn clear_logs(&self) -> Result<()> {
        self.update_written("-d")?;
        self.git.text(&["reflog", "expire", "--expire=all", REF]).map(drop)
    }

    /// Runs `git update-ref` on [`LAST_WRITTEN_REF`]. Git refuses to change a ref whose file is truncated.
    /// That must not stop a purge, so on failure the file is removed and git is run again.
    fn update_written(&self, argument: &str) -> Result<()> {
        let update = || self.update_ref(LAST_WRITTEN_REF, &[argument]);
        if update().is_ok() {
            return Ok(());
        }
        files::remove(&self.git.dir().join(LAST_WRITTEN_REF))?;
        update()
    }
}
