//! The three stores and their index, as one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::Store;
use rutter_core::redact::Redacted;

use crate::error::{Error, Result};
use crate::files;
use crate::index::{Batch, Index, Tips};
use crate::notes::{Changes, Notes, Owner};
use crate::project::Project;

/// The most records that a hook indexes itself.
const HOOK_RECORDS: usize = 2000;

/// Told how many of how many memories are indexed.
pub type Progress<'a> = &'a dyn Fn(usize, usize);

/// How much time a caller has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// A hook that reads. It takes an index that is a moment behind rather than wait.
    Glance,
    /// A hook that writes, and so must know the present state.
    Hook,
    /// A command, which waits for whatever it takes.
    Command,
}

impl Patience {
    pub(crate) const fn wait(self) -> Duration {
        match self {
            Self::Glance => Duration::ZERO,
            Self::Hook => Duration::from_secs(3),
            Self::Command => Duration::from_mins(10),
        }
    }
}

/// Every memory that a project can see.
#[derive(Debug)]
pub struct Library {
    stores: Vec<(Store, Notes)>,
    index_dir: PathBuf,
}

impl Library {
    /// The library of `project`. Nothing is created until something is written.
    pub fn new(project: &Project, data_dir: &Path) -> Self {
        let state = project.state_dir();
        let local = Notes::new(project.local_store(), Owner::Rutter, state.join("local.lock"));
        let user = Notes::new(data_dir.join("user.git"), Owner::Rutter, data_dir.join("user.lock"));
        let mut stores = vec![(Store::Local, local), (Store::User, user)];
        if let Some(repository) = project.team_store() {
            stores.push((
                Store::Team,
                Notes::new(repository, Owner::Project, state.join("team.lock")),
            ));
        }
        Self { stores, index_dir: state.join("index") }
    }

    /// Stores `records`, all or none.
    pub fn append(
        &self,
        store: Store,
        records: &[Redacted],
        at: Timestamp,
        patience: Patience,
    ) -> Result<()> {
        let (_, notes) =
            self.stores.iter().find(|(name, _)| *name == store).ok_or(Error::NoTeam)?;
        if records.is_empty() { Ok(()) } else { notes.append(records, at, patience.wait()) }
    }

    /// The index, brought up to date with the stores or rebuilt from them if need be.
    pub fn index(&self, patience: Patience, progress: Progress<'_>) -> Result<Index> {
        self.index_that(|_| true, patience, progress)
    }

    /// As [`Self::index`], and also rebuilt if a checksum is wrong. This reads the whole index.
    pub fn verified_index(&self, patience: Patience, progress: Progress<'_>) -> Result<Index> {
        self.index_that(Index::is_intact, patience, progress)
    }

    fn index_that(
        &self,
        is_sound: fn(&Index) -> bool,
        patience: Patience,
        progress: Progress<'_>,
    ) -> Result<Index> {
        let tips = self.tips()?;
        if tips.is_empty() {
            return Ok(Index::default());
        }
        let wait = match self.open(is_sound) {
            Some(index) if *index.tips() == tips => return Ok(index),
            // With nothing to fall back on, a short build by another process is worth waiting for.
            None => patience.wait().max(Duration::from_millis(200)),
            Some(_) => patience.wait(),
        };
        match files::lock(&self.index_dir.with_extension("lock"), wait) {
            Ok(_lock) => self.catch_up(self.open(is_sound), patience, progress),
            Err(error) if patience == Patience::Glance => self.open(is_sound).ok_or(error),
            Err(error) if error.is_unwritable() => {
                let batch = self.batch(&self.changes(&Tips::new(), &tips)?, patience)?;
                Index::build_in_memory(batch, tips, progress)
            }
            Err(error) => Err(error),
        }
    }

    /// Tantivy panics on some damage, where it reports the rest.
    fn open(&self, is_sound: fn(&Index) -> bool) -> Option<Index> {
        let dir = &self.index_dir;
        std::panic::catch_unwind(|| Index::open(dir).ok().filter(is_sound)).ok().flatten()
    }

    fn catch_up(
        &self,
        index: Option<Index>,
        patience: Patience,
        progress: Progress<'_>,
    ) -> Result<Index> {
        let tips = self.tips()?;
        if let Some(index) = index {
            if *index.tips() == tips {
                return Ok(index);
            }
            // An old tip may be gone from the repository, and a rebuild mends whatever else fails.
            let changes = self.changes(index.tips(), &tips).ok();
            if let Some(changes) = changes.filter(|all| all.iter().all(|store| !store.lost_any)) {
                let batch = self.batch(&changes, patience)?;
                if let Ok(index) = index.extend(&self.index_dir, batch, tips.clone(), progress) {
                    return Ok(index);
                }
            }
        }
        let batch = self.batch(&self.changes(&Tips::new(), &tips)?, patience)?;
        Index::build(&self.index_dir, batch, tips, progress)
    }

    fn tips(&self) -> Result<Tips> {
        let mut tips = Tips::new();
        for (store, notes) in &self.stores {
            tips.extend(notes.tip()?.map(|tip| (*store, tip)));
        }
        Ok(tips)
    }

    fn changes(&self, from: &Tips, to: &Tips) -> Result<Vec<Changes>> {
        self.stores
            .iter()
            .map(|(store, notes)| notes.changes(from.get(store), to.get(store)))
            .collect()
    }

    fn batch(&self, changes: &[Changes], patience: Patience) -> Result<Batch> {
        let records: usize = changes.iter().map(|store| store.added.len()).sum();
        if patience != Patience::Command && records > HOOK_RECORDS {
            return Err(Error::NeedsRebuild);
        }
        let mut batch = Batch::default();
        for ((store, notes), changes) in self.stores.iter().zip(changes) {
            for text in notes.records(&changes.added)? {
                batch.add(*store, text);
            }
        }
        Ok(batch)
    }
}
