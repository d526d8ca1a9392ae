//! Taking back the records that the user's own git has dropped from the project's notes ref.
//!
//! With a refspec for all notes, `git fetch` overwrites the ref, and `--prune` deletes it and its log.

use std::fs;

use jiff::Timestamp;

use super::{Notes, ObjectId, Owner, REF};
use crate::error::Result;
use crate::files;
use crate::stores::TimeBudget;

/// The last tip that Rutter wrote, with a log of those before. Being outside `refs/`, it is neither
/// pruned nor mirrored, and its log keeps the objects from `git gc`.
const WRITTEN: &str = "RUTTER_HEAD";

impl Notes {
    /// Whether the ref is not where Rutter left it. Every command asks this, so it starts no git
    /// where refs are plain files.
    pub(crate) fn was_moved(&self) -> Result<bool> {
        let dir = self.git.dir();
        let written = if dir.join("reftable").is_dir() {
            self.git.text(&["rev-parse", "--quiet", "--verify", WRITTEN]).ok()
        } else {
            fs::read_to_string(dir.join(WRITTEN)).ok()
        };
        let Some(written) = written else { return Ok(false) };
        let written = ObjectId::try_from(written.trim_end().to_owned())
            .or_else(|_| self.mend_ref(WRITTEN))?;
        Ok(self.tip()? != Some(written))
    }

    /// Merges in what the logs have and the ref has lost.
    pub(crate) fn recover(&self, at: Timestamp) -> Result<()> {
        let _lock = files::lock(&self.lock, TimeBudget::Command.wait())?;
        let logs = [REF, WRITTEN].map(|name| {
            let walk = ["rev-list", "--walk-reflogs", "--max-count=500", name, "--"];
            self.git.text(&walk).unwrap_or_default()
        });
        if logs.iter().all(String::is_empty) {
            return Ok(());
        }
        let logged = logs.iter().flat_map(|log| log.lines());
        let arguments: Vec<_> = ["merge-base", "--independent"].into_iter().chain(logged).collect();
        for tip in self.git.text(&arguments)?.lines() {
            let (present, lost) = (self.tip()?, ObjectId::try_from(tip.to_owned()).ok());
            if lost != present && lost.as_ref().is_some_and(|lost| self.is_whole(lost)) {
                self.merge(self.state(present)?.as_ref(), self.state(lost)?.as_ref(), at)?;
            }
        }
        self.log_tip()
    }

    /// Notes the present tip for [`Self::recover`], where anyone but Rutter moves refs.
    pub(super) fn log_tip(&self) -> Result<()> {
        if self.owner == Owner::Project && self.tip()?.is_some() {
            self.update_written(REF)?;
        }
        Ok(())
    }

    /// Lets go of every earlier tip, as a purge must.
    pub(super) fn clear_logs(&self) -> Result<()> {
        self.update_written("-d")?;
        self.git.text(&["reflog", "expire", "--expire=all", REF]).map(drop)
    }

    /// Git refuses to touch a ref whose file was cut short, which must not stop a purge.
    fn update_written(&self, argument: &str) -> Result<()> {
        let update = || self.update_ref(WRITTEN, &[argument]);
        update().or_else(|_| files::remove(&self.git.dir().join(WRITTEN)).and_then(|()| update()))
    }
}
