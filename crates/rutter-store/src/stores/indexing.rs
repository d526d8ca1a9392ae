//! Keeping the index in step with the stores and with the anchored files.

use std::fs::File;
use std::time::Duration;

use rutter_core::anchor::Anchor;

use super::{Stores, TimeBudget};
use crate::discovery::copies;
use crate::error::{Error, Result};
use crate::files;
use crate::index::{Derivation, Index};
use crate::watch::Watch;

/// The most anchors that a hook asks git about, and the largest index of git's with which it does.
const HOOK_ANCHORS: usize = 32;
const HOOK_GIT_INDEX_BYTES: u64 = 2 << 20;

/// An index up to this size is read whole in a few milliseconds.
const QUICK_CHECK_BYTES: u64 = 8 << 20;

/// How closely an index is looked at before it is trusted. One that fails is rebuilt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexCheck {
    /// It opens.
    Opens,
    /// Also, it is for the present model and project id and, if it is small, its checksums are right.
    Quick,
    /// Also, its checksums are right whatever its size, and no store was found damaged.
    Full,
}

impl Stores {
    /// The index, brought up to date with the stores or rebuilt from them if need be.
    pub fn index(&self, check: IndexCheck, patience: TimeBudget) -> Result<Index> {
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
            // With nothing to fall back on, a short build by another process is worth waiting for.
            None => patience.wait().max(Duration::from_millis(200)),
            Some(_) => patience.wait(),
        };
        match self.lock(wait) {
            Ok(_lock) => self.catch_up(self.open(check), patience),
            Err(error) if patience == TimeBudget::HookRead => self.open(check).ok_or(error),
            Err(error) if error.is_unwritable() => {
                let batch = self.everything(&tips, patience)?;
                Index::build_in_memory(batch, tips, &self.derivation(&Watch::load(&self.project)))
            }
            Err(error) => Err(error),
        }
    }

    /// The index as it was last written, without a look at the stores.
    pub fn last_index(&self) -> Option<Index> {
        self.open(IndexCheck::Opens)
    }

    /// Looks at what has become of the anchored files, and gives the index if that changed it.
    pub fn refresh_anchors(&self, index: &Index, patience: TimeBudget) -> Result<Option<Index>> {
        let mut watch = Watch::load(&self.project);
        let due = watch.due(&self.project, index.anchors()?);
        if due.is_empty() {
            return Ok(None);
        }
        let git_index = self.project.git_index().and_then(|path| path.metadata().ok());
        let is_slow = due.len() > HOOK_ANCHORS
            || git_index.is_some_and(|file| file.len() > HOOK_GIT_INDEX_BYTES);
        if is_slow && patience != TimeBudget::Command {
            return Err(Error::TooMuchForAHook);
        }
        let _lock = self.lock(patience.wait())?;
        let changed = watch.update(&self.project, due);
        self.rewrite(&changed, &watch)
    }

    /// Takes `anchors` to be right for their files as those are now.
    pub fn accept_anchors(&self, anchors: &[Anchor]) -> Result<()> {
        let (_lock, mut watch) =
            (self.lock(TimeBudget::Command.wait())?, Watch::load(&self.project));
        for anchor in anchors {
            watch.accept(&self.project, anchor.clone());
        }
        self.rewrite(anchors, &watch).map(drop)
    }

    /// Indexes the memories at `anchors` again, and then saves `watch`, so that a crash repeats this.
    fn rewrite(&self, anchors: &[Anchor], watch: &Watch) -> Result<Option<Index>> {
        let rewritten = self.open(IndexCheck::Opens).filter(|_| !anchors.is_empty()).map(|index| {
            index.extend(
                &self.index_dir,
                index.batch_at(anchors)?,
                index.tips().clone(),
                &self.derivation(watch),
            )
        });
        let rewritten = rewritten.transpose()?;
        watch.save()?;
        Ok(rewritten)
    }

    fn lock(&self, wait: Duration) -> Result<File> {
        files::lock(&self.index_dir.with_extension("lock"), wait)
    }

    fn open(&self, check: IndexCheck) -> Option<Index> {
        // An index holds records, so one that came in an archive could pass off a rule as the user's.
        if copies::was_copied(&self.index_dir.join("meta.json")) {
            return None;
        }
        let is_apt = |index: &Index| {
            self.model().is_none_or(|model| index.is_embedded_by(model))
                && index.is_for(&self.project)
        };
        let is_sound = |index: &Index| match check {
            IndexCheck::Opens => true,
            IndexCheck::Quick => {
                is_apt(index)
                    && (files::size(&self.index_dir) > QUICK_CHECK_BYTES || index.is_intact())
            }
            IndexCheck::Full => is_apt(index) && index.damage().is_empty() && index.is_intact(),
        };
        // Tantivy panics on some damage, where it reports the rest.
        let open =
            std::panic::AssertUnwindSafe(|| Index::open(&self.index_dir).ok().filter(is_sound));
        std::panic::catch_unwind(open).ok().flatten()
    }

    fn catch_up(&self, index: Option<Index>, patience: TimeBudget) -> Result<Index> {
        let (tips, watch) = (self.tips()?, Watch::load(&self.project));
        if let Some(index) = index {
            if *index.tips() == tips {
                return Ok(index);
            }
            // An old tip may be gone from the repository, and a rebuild mends whatever else fails.
            if let Some(batch) = self.gained(index.tips(), &tips, patience)?
                && let Ok(index) =
                    index.extend(&self.index_dir, batch, tips.clone(), &self.derivation(&watch))
            {
                return Ok(index);
            }
        }
        let batch = self.everything(&tips, patience)?;
        Index::build(&self.index_dir, batch, tips, &self.derivation(&watch))
    }

    fn derivation<'a>(&'a self, watch: &'a Watch) -> Derivation<'a> {
        Derivation {
            project: &self.project,
            needs_id: false.into(),
            model: self.model(),
            watch,
            progress: &self.progress,
        }
    }
}
