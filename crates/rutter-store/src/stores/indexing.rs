//! Keeping the index in step with the stores and with the anchored files.

use std::collections::BTreeMap;
use std::fs::File;
use std::time::Duration;

use rutter_core::anchor::{Anchor, AnchorChange};

use super::Stores;
use crate::anchor_tracker::{AnchorTracker, LastCheck};
use crate::discovery::copies;
use crate::error::{Error, Result};
use crate::files;
use crate::index::{DocumentInputs, Index};
use crate::source::Source;
use crate::time_budget::TimeBudget;

/// The most anchors whose files a hook has time to look at.
const HOOK_ANCHOR_FILES: u64 = 500;

/// The most anchors that a hook has time to ask git about.
const HOOK_ANCHORS: usize = 32;

/// If git's own index is larger than this, comparing the work tree takes too long for a hook.
const HOOK_GIT_INDEX_BYTES: u64 = 2 << 20;

/// With no index to fall back on, even a hook waits this long for another process to build one.
const FIRST_BUILD_WAIT: Duration = Duration::from_millis(200);

/// An index up to this size is read whole in a few milliseconds.
const QUICK_CHECK_BYTES: u64 = 8 << 20;

/// How thoroughly an index is checked before it is used. An index that fails is rebuilt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexCheck {
    /// The index only has to open.
    Opens,
    /// It must also match the current model and project id and, if small, have valid checksums.
    Quick,
    /// It must also have valid checksums whatever its size, and have been built from intact stores.
    Full,
}

impl Stores {
    /// The index, brought up to date with the stores or rebuilt from them if need be.
    pub fn index(&self, check: IndexCheck, budget: TimeBudget) -> Result<Index> {
        let tips = self.tips()?;
        if tips.0.is_empty() {
            return Ok(Index::default());
        }
        if check != IndexCheck::Opens {
            // An earlier release, or Rutter in a container, may have made the last write.
            self.log_local_tip();
        }
        let wait = match self.open(check) {
            Some(index) if *index.tips() == tips => return Ok(index),
            None => budget.wait().max(FIRST_BUILD_WAIT),
            Some(_) => budget.wait(),
        };
        match self.lock(wait) {
            Ok(_lock) => self.catch_up(self.open(check), budget),
            Err(error) if budget == TimeBudget::HookRead => self.open(check).ok_or(error),
            Err(error) if error.is_unwritable() => {
                let batch = self.all_records(&tips, budget)?;
                let changes = AnchorTracker::saved_changes(&self.project);
                Index::build_in_memory(batch, tips, &self.document_inputs(changes))
            }
            Err(error) => Err(error),
        }
    }

    /// The index as it was last written, without checking whether the stores have changed.
    pub fn last_index(&self) -> Option<Index> {
        self.open(IndexCheck::Opens)
    }

    /// An index in memory of the `user` store alone, for when nothing else can be had.
    pub fn user_index(&self) -> Result<Index> {
        let mut alone = self.of_other(&self.project);
        alone.sources.retain(|source, _| *source == Source::User);
        let tips = alone.tips()?;
        let batch = alone.all_records(&tips, TimeBudget::HookRead)?;
        Index::build_in_memory(batch, tips, &alone.document_inputs(BTreeMap::new()))
    }

    /// Makes sure that no file of the index, and no cache of it, has a record that has left the stores.
    pub(super) fn clear_index(&self) -> Result<()> {
        let _lock = self.lock(TimeBudget::Command.wait())?;
        files::remove(&self.guard_cache())?;
        // The index may have the only copy of what a damaged store has lost, and a rebuild keeps that.
        if self.last_index().is_some() && !self.verify()?.is_empty() {
            return self.catch_up(None, TimeBudget::Command).map(drop);
        }
        files::remove(&self.index_dir.with_extension("new"))?;
        files::remove(&self.index_dir)
    }

    /// Checks the anchored files for changes. Returns the new index if that changed any memory.
    pub fn refresh_anchors(&self, index: &Index, budget: TimeBudget) -> Result<Option<Index>> {
        if index.count_anchors()? <= HOOK_ANCHOR_FILES {
            return self.check_anchors(index, budget);
        }
        let last_check = LastCheck::of(&self.project);
        if budget != TimeBudget::Command && last_check.is_recent() {
            return Ok(None);
        }
        // This comes first, so that sessions which start together do not each begin a job.
        last_check.renew();
        if budget != TimeBudget::Command {
            return Err(Error::TooMuchForAHook);
        }
        self.check_anchors(index, budget)
    }

    fn check_anchors(&self, index: &Index, budget: TimeBudget) -> Result<Option<Index>> {
        let mut tracker = AnchorTracker::load(&self.project);
        let stale = tracker.stale(&self.project, index.anchors()?);
        if stale.is_empty() {
            return Ok(None);
        }
        let git_index = self.project.git_index().and_then(|path| path.metadata().ok());
        let is_slow = stale.len() > HOOK_ANCHORS
            || git_index.is_some_and(|file| file.len() > HOOK_GIT_INDEX_BYTES);
        if is_slow && budget != TimeBudget::Command {
            return Err(Error::TooMuchForAHook);
        }
        let _lock = self.lock(budget.wait())?;
        let changed = tracker.update(&self.project, stale);
        self.reindex_anchors(&changed, &tracker)
    }

    /// Marks `anchors` as unchanged, so that their files' current contents become the baseline.
    pub fn accept_anchors(&self, anchors: &[Anchor]) -> Result<()> {
        let _lock = self.lock(TimeBudget::Command.wait())?;
        let mut tracker = AnchorTracker::load(&self.project);
        for anchor in anchors {
            tracker.accept(&self.project, anchor.clone());
        }
        self.reindex_anchors(anchors, &tracker).map(drop)
    }

    /// Indexes the memories at `anchors` again. The `tracker` is saved last, so that after a crash the
    /// anchors are still stale and the work is repeated.
    fn reindex_anchors(
        &self,
        anchors: &[Anchor],
        tracker: &AnchorTracker,
    ) -> Result<Option<Index>> {
        let mut updated = None;
        if !anchors.is_empty()
            && let Some(index) = self.open(IndexCheck::Opens)
        {
            let batch = index.batch_at(anchors)?;
            let tips = index.tips().clone();
            let inputs = self.document_inputs(tracker.changes());
            updated = Some(index.extend(&self.index_dir, batch, tips, &inputs)?);
        }
        tracker.save()?;
        Ok(updated)
    }

    fn lock(&self, wait: Duration) -> Result<File> {
        files::lock(&self.index_dir.with_extension("lock"), wait)
    }

    fn open(&self, check: IndexCheck) -> Option<Index> {
        // An index holds records, so one that came in an archive could pass off a rule as the user's.
        if copies::was_copied(&self.index_dir.join("meta.json")) {
            return None;
        }
        // Tantivy reports most damage as an error, but panics on some.
        let open = std::panic::AssertUnwindSafe(|| {
            Index::open(&self.index_dir, self.now).ok().filter(|index| self.passes(index, check))
        });
        std::panic::catch_unwind(open).ok().flatten()
    }

    fn passes(&self, index: &Index, check: IndexCheck) -> bool {
        let matches_model_and_project = || {
            self.model().is_none_or(|model| index.is_embedded_by(model))
                && index.is_for(&self.project)
        };
        let is_large = || files::size(&self.index_dir) > QUICK_CHECK_BYTES;
        match check {
            IndexCheck::Opens => true,
            IndexCheck::Quick => matches_model_and_project() && (is_large() || index.is_intact()),
            IndexCheck::Full => {
                matches_model_and_project() && index.damage().is_empty() && index.is_intact()
            }
        }
    }

    /// Adds the new records to `index`, or rebuilds it if that fails. The caller holds the lock.
    fn catch_up(&self, index: Option<Index>, budget: TimeBudget) -> Result<Index> {
        let tips = self.tips()?;
        let inputs = || self.document_inputs(AnchorTracker::saved_changes(&self.project));
        if let Some(index) = index {
            if *index.tips() == tips {
                return Ok(index);
            }
            // This fails if an old tip is gone from the repository. The rebuild below handles that
            // and any other failure.
            if let Some(batch) = self.added_records(index.tips(), &tips, budget)?
                && let Ok(index) = index.extend(&self.index_dir, batch, tips.clone(), &inputs())
            {
                return Ok(index);
            }
        }
        let batch = self.all_records(&tips, budget)?;
        Index::build(&self.index_dir, batch, tips, &inputs())
    }

    fn document_inputs(
        &self,
        anchor_changes: BTreeMap<Anchor, AnchorChange>,
    ) -> DocumentInputs<'_> {
        DocumentInputs {
            project: &self.project,
            depends_on_project_id: false.into(),
            model: self.model(),
            anchor_changes,
            progress: &self.progress,
            now: self.now,
        }
    }
}
