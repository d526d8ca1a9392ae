//! The stores in git and their index, as one.

mod indexing;
mod reading;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::Store;
use rutter_core::record::Subject;
use rutter_core::redact::Redacted;

use crate::discovery::copies;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::notes::{self, Notes, Owner, Synced};
use crate::project::Project;
use crate::shelf::Shelf;

pub use indexing::IndexCheck;

/// Told what is being done, and how many of how many items are through.
pub type Progress = Box<dyn Fn(&'static str, usize, usize)>;

/// How much time a caller has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TimeBudget {
    /// A hook that reads. It takes an index that is a moment behind rather than wait.
    HookRead,
    /// A hook that writes, and so must know the present state.
    HookWrite,
    /// A command, which waits for whatever it takes.
    Command,
}

impl TimeBudget {
    /// How long the caller waits for a lock.
    pub const fn wait(self) -> Duration {
        match self {
            Self::HookRead => Duration::ZERO,
            Self::HookWrite => Duration::from_secs(3),
            Self::Command => Duration::from_mins(10),
        }
    }
}

/// Every memory that a project can see.
pub struct Stores {
    project: Project,
    shelves: BTreeMap<Shelf, Notes>,
    index_dir: PathBuf,
    cache_dir: PathBuf,
    model: OnceCell<Option<Model>>,
    progress: Progress,
}

impl Stores {
    /// The library of `project`. Nothing is created until something is written.
    pub fn new(project: &Project, cache_dir: &Path, progress: Progress) -> Self {
        let data_dir = project.data_dir();
        let state = project.state_dir();
        let own = |shelf, name: &str| {
            let [repository, lock] =
                ["git", "lock"].map(|end| data_dir.join(name).with_extension(end));
            (shelf, Notes::new(repository, Owner::Rutter, lock))
        };
        let local = Notes::new(project.local_store(), Owner::Rutter, state.join("local.lock"));
        let team = project
            .team_store()
            .map(|dir| Notes::new(dir, Owner::Project, state.join("team.lock")));
        let shelves = [
            (Shelf::Local, local),
            own(Shelf::User, "user"),
            own(Shelf::UserRemote, "user-remote"),
        ];
        let shelves = shelves.into_iter().chain(team.map(|notes| (Shelf::Team, notes))).collect();
        let (index_dir, cache_dir) = (state.join("index"), cache_dir.to_owned());
        Self {
            project: project.clone(),
            shelves,
            index_dir,
            cache_dir,
            model: OnceCell::new(),
            progress,
        }
    }

    /// The token table, if one has been prepared.
    pub fn model(&self) -> Option<&Model> {
        self.model.get_or_init(|| Model::open(&self.cache_dir)).as_ref()
    }

    /// Reports how far some long work has come.
    pub fn report(&self, doing: &'static str, done: usize, total: usize) {
        (self.progress)(doing, done, total);
    }

    /// Stores `records`, all or none.
    pub fn append(
        &self,
        store: Store,
        records: &[Redacted],
        at: Timestamp,
        patience: TimeBudget,
    ) -> Result<()> {
        let notes = self.notes(store)?;
        if records.is_empty() {
            return Ok(());
        }
        self.report("Storing", 0, records.len());
        notes.append(records, at, patience.wait())?;
        if store == Store::Local {
            self.log_local_tip();
        }
        Ok(())
    }

    /// Exchanges the `team` store with `remote`, or with the project's usual one.
    pub fn sync_team(
        &self,
        remote: Option<&str>,
        is_attended: bool,
        at: Timestamp,
    ) -> Result<Synced> {
        let git = self.project.git().ok_or(Error::NoTeam)?;
        let usual = git.default_remote()?;
        let remote = remote.or(usual.as_deref()).ok_or(Error::NoRemote)?;
        self.notes(Store::Team)?.sync(git, remote, is_attended, at)
    }

    /// Exchanges the `user` store with `remote`.
    pub fn sync_user(&self, remote: &str, is_attended: bool, at: Timestamp) -> Result<Synced> {
        if self.project.has_remote(remote) {
            return Err(Error::ProjectsRemote);
        }
        let exchanged = &self.shelves[&Shelf::UserRemote];
        exchanged.take_in(self.notes(Store::User)?, at)?;
        exchanged.sync(exchanged.git().clone(), remote, is_attended, at)
    }

    /// Takes back the `team` records that a plain `git fetch` has hidden.
    pub fn recover(&self, at: Timestamp) -> Result<()> {
        self.shelves.get(&Shelf::Team).map_or(Ok(()), |notes| notes.recover(at))
    }

    /// As [`Self::recover`], but at next to no cost if nobody else has moved the store's ref.
    pub fn recover_if_moved(&self, at: Timestamp) -> Result<()> {
        match self.shelves.get(&Shelf::Team) {
            Some(notes) if notes.was_moved()? => notes.recover(at),
            _ => Ok(()),
        }
    }

    /// Takes every record of `subject` out of `store` and its history.
    pub fn purge(&self, store: Store, subject: &Subject, at: Timestamp) -> Result<()> {
        let mut shelves = self.shelves.iter().filter(|(shelf, _)| shelf.store() == store);
        shelves.try_for_each(|(_, notes)| notes.purge(subject, at, TimeBudget::Command.wait()))?;
        self.log_local_tip();
        Ok(())
    }

    /// Logs the tip of the `local` store, so that a copy of this clone is recognised as the user's.
    fn log_local_tip(&self) {
        let store = self.project.local_store();
        if self.project.is_in_git()
            && let Some(tip) = notes::tip_from_files(&store)
        {
            // A read-only data folder must not fail a write that has already succeeded.
            let _ = copies::log_tip(&store, &tip, self.project.data_dir());
        }
    }

    fn notes(&self, store: Store) -> Result<&Notes> {
        self.shelves.get(&Shelf::of(store).ok_or(Error::NotInGit)?).ok_or(Error::NoTeam)
    }
}
