//! One interface to the stores in git and their index.

mod backing_up;
mod guards;
mod indexing;
mod linking;
mod purge;
mod reading;
mod repair;
mod revision;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::Store;
use rutter_core::redact::Redacted;

use crate::discovery::copies;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::notes::{self, Notes, Owner, SyncState, Synced};
use crate::progress::Progress;
use crate::project::Project;
use crate::receipts::Receipts;
use crate::source::Source;
use crate::time_budget::TimeBudget;

pub use indexing::IndexCheck;
pub use purge::PurgeScope;
pub use repair::Repaired;

/// The stores that hold every memory that a project can see.
pub struct Stores {
    project: Project,
    sources: BTreeMap<Source, Notes>,
    index_dir: PathBuf,
    cache_dir: PathBuf,
    model: OnceCell<Option<Model>>,
    progress: Progress,
    /// The time at which records that are read for the first time count as having arrived, and by
    /// which a memory has ended or not.
    now: Timestamp,
}

impl Stores {
    /// The stores of `project`. Nothing is created until something is written.
    pub fn new(project: &Project, cache_dir: &Path, progress: Progress, now: Timestamp) -> Self {
        let data_dir = project.data_dir();
        let state = project.state_dir();
        let in_data_dir = |name: &str| {
            let path = data_dir.join(name);
            Notes::new(path.with_extension("git"), Owner::Rutter, path.with_extension("lock"))
        };
        let local = Notes::new(project.local_store(), Owner::Rutter, state.join("local.lock"));
        let mut sources = BTreeMap::from([
            (Source::Local, local.never_pushed()),
            (Source::User, in_data_dir("user")),
            (Source::UserRemote, in_data_dir("user-remote")),
        ]);
        // A daemon answers other machines.
        if !project.is_daemon() {
            sources.insert(Source::Machine, in_data_dir("machine"));
        }
        if let Some(dir) = project.team_store() {
            sources.insert(Source::Team, Notes::new(dir, Owner::Project, state.join("team.lock")));
        }
        Self {
            project: project.clone(),
            sources,
            index_dir: state.join("index"),
            cache_dir: cache_dir.to_owned(),
            model: OnceCell::new(),
            progress,
            now,
        }
    }

    /// The embedding model, if one has been prepared.
    pub fn model(&self) -> Option<&Model> {
        self.model.get_or_init(|| Model::open(&self.cache_dir)).as_ref()
    }

    /// Reports the progress of a long operation.
    pub fn report(&self, operation: &'static str, done: usize, total: usize) {
        (self.progress)(operation, done, total);
    }

    /// Adds `records` to `store` atomically.
    pub fn append(
        &self,
        store: Store,
        records: &[Redacted],
        at: Timestamp,
        budget: TimeBudget,
    ) -> Result<()> {
        let notes = self.notes(store)?;
        if records.is_empty() {
            return Ok(());
        }
        self.report("Storing", 0, records.len());
        if store == Store::Team {
            Receipts::note_written(&self.project, records, at)?;
        } else {
            // A write on top of a lost ref would hide for good that it was lost.
            notes.mend_lost_ref(at, budget.wait())?;
        }
        if store != Store::Local {
            return notes.append(records, at, budget.wait());
        }
        self.append_local(records, at, budget)?;
        self.log_local_tip();
        Ok(())
    }

    /// Exchanges the `team` store with `remote`, or with the project's default remote.
    pub fn sync_team(
        &self,
        remote: Option<&str>,
        is_attended: bool,
        at: Timestamp,
    ) -> Result<Synced> {
        let git = self.project.git().ok_or(Error::NoTeam)?;
        let default = git.default_remote()?;
        let remote = remote.or(default.as_deref()).ok_or(Error::NoRemote)?;
        self.unsettle_unless_intact();
        let team = self.notes(Store::Team)?;
        let mut synced = team.sync(&git, remote, is_attended, at)?;
        if synced.received > 0 && self.purge_late_arrivals(at)? {
            match team.sync(&git, remote, is_attended, at) {
                Ok(again) => {
                    synced.sent += again.sent;
                    synced.outgoing.extend(again.outgoing);
                    synced.failure = again.failure;
                }
                Err(error) => synced.failure = Some(error),
            }
        }
        Ok(synced)
    }

    /// Exchanges the `user` store with `remote`.
    pub fn sync_user(&self, remote: &str, is_attended: bool, at: Timestamp) -> Result<Synced> {
        if self.project.has_remote(remote) {
            return Err(Error::ProjectsRemote);
        }
        let exchanged = &self.sources[&Source::UserRemote];
        self.unsettle_unless_intact();
        exchanged.merge_from(self.notes(Store::User)?, at)?;
        exchanged.sync(exchanged.git(), remote, is_attended, at)
    }

    /// What [`Self::sync_team`] would exchange, and the records that the store would then have.
    pub fn preview_team(&self, remote: Option<&str>) -> Result<(Synced, Vec<String>)> {
        let git = self.project.git().ok_or(Error::NoTeam)?;
        let default = git.default_remote()?;
        let remote = remote.or(default.as_deref()).ok_or(Error::NoRemote)?;
        let team = self.notes(Store::Team)?;
        let (mut synced, mut records) =
            team.preview(&team.all_records()?, &git, remote, self.now)?;
        if synced.received > 0 {
            for subject in self.purged_by_person()? {
                synced.plan_late_purge(subject, &mut records, self.now);
            }
        }
        Ok((synced, records))
    }

    /// What [`Self::sync_user`] would exchange, and the records that the store would then have.
    pub fn preview_user(&self, remote: &str) -> Result<(Synced, Vec<String>)> {
        if self.project.has_remote(remote) {
            return Err(Error::ProjectsRemote);
        }
        let exchanged = &self.sources[&Source::UserRemote];
        let mut ours = exchanged.all_records()?;
        ours.extend(self.notes(Store::User)?.all_records()?);
        exchanged.preview(&ours, exchanged.git(), remote, self.now)
    }

    /// How the `team` store stands to the default remote, which gets a few seconds to answer.
    pub fn team_sync_state(&self) -> Result<SyncState> {
        let (Some(git), Some(team)) = (self.project.git(), self.sources.get(&Source::Team)) else {
            return Ok(SyncState::Empty);
        };
        // The configuration of an unpacked archive can name programs that reaching a remote would run.
        let is_copy = copies::was_copied(&team.git().dir().join("config"));
        team.sync_state(&git, git.default_remote()?.filter(|_| !is_copy).as_deref())
    }

    /// A sync fetches the objects that a store has lost, but only looks for them if it has a reason.
    fn unsettle_unless_intact(&self) {
        if !self.last_index().is_some_and(|index| index.damage().is_empty()) {
            self.sources.values().for_each(Notes::unsettle);
        }
    }

    /// Restores the `team` records that a plain `git fetch` has dropped from the ref.
    pub fn recover(&self, at: Timestamp) -> Result<()> {
        self.sources.get(&Source::Team).map_or(Ok(()), |notes| notes.recover(at))
    }

    /// Runs [`Self::recover`] only if another program has moved the ref, which is cheap to check.
    pub fn recover_if_moved(&self, at: Timestamp) -> Result<()> {
        match self.sources.get(&Source::Team) {
            Some(notes) if notes.was_moved()? => notes.recover(at),
            _ => Ok(()),
        }
    }

    /// The stores of `project`, with no reports of progress.
    fn of_other(&self, project: &Project) -> Self {
        Self::new(project, &self.cache_dir, Box::new(|_, _, _| {}), self.now)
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
        let source = Source::of(store).ok_or(Error::NotInGit)?;
        self.sources.get(&source).ok_or(Error::NoTeam)
    }
}
