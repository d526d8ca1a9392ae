//! The three stores and their index, as one.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::anchor::Anchor;
use rutter_core::record::Subject;
use rutter_core::redact::Redacted;
use rutter_core::{Store, arrival};

use crate::error::{Error, Result};
use crate::files;
use crate::index::{Batch, Derivation, Index, Tips};
use crate::model::Model;
use crate::notes::{Changes, Notes, Owner, Synced};
use crate::project::Project;
use crate::shelf::Shelf;
use crate::watch::Watch;

/// The most records that a hook indexes itself.
const HOOK_RECORDS: usize = 2000;

/// The most anchors that a hook asks git about, and the largest index of git's with which it does.
const HOOK_ANCHORS: usize = 32;
const HOOK_GIT_INDEX_BYTES: u64 = 2 << 20;

/// An index up to this size is read whole in a few milliseconds.
const QUICK_CHECK_BYTES: u64 = 8 << 20;

/// Told what is being done, and how many of how many items are through.
pub type Progress = Box<dyn Fn(&'static str, usize, usize)>;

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

/// How closely an index is looked at before it is trusted. One that fails is rebuilt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scrutiny {
    /// It opens.
    Opens,
    /// Also, it is for the present model and project id and, if it is small, its checksums are right.
    Quick,
    /// Also, its checksums are right whatever its size.
    Whole,
}

/// Every memory that a project can see.
pub struct Library {
    project: Project,
    shelves: BTreeMap<Shelf, Notes>,
    edit_lock: PathBuf,
    index_dir: PathBuf,
    cache_dir: PathBuf,
    model: OnceCell<Option<Model>>,
    progress: Progress,
}

impl Library {
    /// The library of `project`. Nothing is created until something is written.
    pub fn new(project: &Project, data_dir: &Path, cache_dir: &Path, progress: Progress) -> Self {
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
            edit_lock: data_dir.join("edit.lock"),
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
        patience: Patience,
    ) -> Result<()> {
        let notes = self.notes(store)?;
        if records.is_empty() {
            return Ok(());
        }
        self.report("Storing", 0, records.len());
        notes.append(records, at, patience.wait())
    }

    /// Exchanges the `team` store with `remote`, or with the project's usual one.
    pub fn sync_team(
        &self,
        remote: Option<&str>,
        is_attended: bool,
        at: Timestamp,
    ) -> Result<Synced> {
        let git = self.project.git().ok_or(Error::NoTeam)?;
        let usual = git.usual_remote()?;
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

    /// Takes every record of `subject` out of `store` and its history.
    pub fn purge(&self, store: Store, subject: &Subject, at: Timestamp) -> Result<()> {
        let mut shelves = self.shelves.iter().filter(|(shelf, _)| shelf.store() == store);
        shelves.try_for_each(|(_, notes)| notes.purge(subject, at, Patience::Command.wait()))
    }

    /// Keeps other processes that ask for it from changing a memory, until the file is dropped.
    pub fn lock_edits(&self) -> Result<File> {
        files::lock(&self.edit_lock, Patience::Command.wait())
    }

    /// Keeps other processes from importing into this project, until the file is dropped.
    pub fn lock_imports(&self) -> Result<File> {
        files::lock(&self.project.state_dir().join("import.lock"), Patience::Command.wait())
    }

    fn notes(&self, store: Store) -> Result<&Notes> {
        self.shelves.get(&Shelf::of(store).ok_or(Error::NotInGit)?).ok_or(Error::NoTeam)
    }

    /// The index, brought up to date with the stores or rebuilt from them if need be.
    pub fn index(&self, scrutiny: Scrutiny, patience: Patience) -> Result<Index> {
        let tips = self.tips()?;
        if tips.0.is_empty() {
            return Ok(Index::default());
        }
        let wait = match self.open(scrutiny) {
            Some(index) if *index.tips() == tips => return Ok(index),
            // With nothing to fall back on, a short build by another process is worth waiting for.
            None => patience.wait().max(Duration::from_millis(200)),
            Some(_) => patience.wait(),
        };
        match self.lock(wait) {
            Ok(_lock) => self.catch_up(self.open(scrutiny), patience),
            Err(error) if patience == Patience::Glance => self.open(scrutiny).ok_or(error),
            Err(error) if error.is_unwritable() => {
                let batch = self.batch(&self.changes(&Tips::default(), &tips)?, patience)?;
                Index::build_in_memory(batch, tips, &self.derivation(&Watch::load(&self.project)))
            }
            Err(error) => Err(error),
        }
    }

    /// The index as it was last written, for when a store cannot be read.
    pub fn last_index(&self) -> Option<Index> {
        self.open(Scrutiny::Opens)
    }

    /// Looks at what has become of the anchored files, and gives the index if that changed it.
    pub fn follow_anchors(&self, index: &Index, patience: Patience) -> Result<Option<Index>> {
        let mut watch = Watch::load(&self.project);
        let due = watch.due(&self.project, index.anchors()?);
        if due.is_empty() {
            return Ok(None);
        }
        let git_index = self.project.git_index().and_then(|path| path.metadata().ok());
        let is_slow = due.len() > HOOK_ANCHORS
            || git_index.is_some_and(|file| file.len() > HOOK_GIT_INDEX_BYTES);
        if is_slow && patience != Patience::Command {
            return Err(Error::TooMuchForAHook);
        }
        let _lock = self.lock(patience.wait())?;
        let changed = watch.update(&self.project, due);
        self.rewrite(&changed, &watch)
    }

    /// Takes `anchors` to be right for their files as those are now.
    pub fn accept_anchors(&self, anchors: &[Anchor]) -> Result<()> {
        let (_lock, mut watch) = (self.lock(Patience::Command.wait())?, Watch::load(&self.project));
        for anchor in anchors {
            watch.accept(&self.project, anchor.clone());
        }
        self.rewrite(anchors, &watch).map(drop)
    }

    /// Indexes the memories at `anchors` again, and then saves `watch`, so that a crash repeats this.
    fn rewrite(&self, anchors: &[Anchor], watch: &Watch) -> Result<Option<Index>> {
        let rewritten = self.open(Scrutiny::Opens).filter(|_| !anchors.is_empty()).map(|index| {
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

    fn open(&self, scrutiny: Scrutiny) -> Option<Index> {
        let is_apt = |index: &Index| {
            self.model().is_none_or(|model| index.is_embedded_by(model))
                && index.is_for(&self.project)
        };
        let is_sound = |index: &Index| match scrutiny {
            Scrutiny::Opens => true,
            Scrutiny::Quick => {
                is_apt(index)
                    && (files::size(&self.index_dir) > QUICK_CHECK_BYTES || index.is_intact())
            }
            Scrutiny::Whole => is_apt(index) && index.is_intact(),
        };
        // Tantivy panics on some damage, where it reports the rest.
        let open =
            std::panic::AssertUnwindSafe(|| Index::open(&self.index_dir).ok().filter(is_sound));
        std::panic::catch_unwind(open).ok().flatten()
    }

    fn catch_up(&self, index: Option<Index>, patience: Patience) -> Result<Index> {
        let (tips, watch) = (self.tips()?, Watch::load(&self.project));
        if let Some(index) = index {
            if *index.tips() == tips {
                return Ok(index);
            }
            // An old tip may be gone from the repository, and a rebuild mends whatever else fails.
            let changes = self.changes(index.tips(), &tips).ok();
            if let Some(changes) = changes.filter(|all| all.iter().all(|store| !store.lost_any)) {
                let batch = self.batch(&changes, patience)?;
                if let Ok(index) =
                    index.extend(&self.index_dir, batch, tips.clone(), &self.derivation(&watch))
                {
                    return Ok(index);
                }
            }
        }
        let batch = self.batch(&self.changes(&Tips::default(), &tips)?, patience)?;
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

    /// Where the stores stand now.
    pub fn tips(&self) -> Result<Tips> {
        let mut tips = Tips::default();
        for (shelf, notes) in &self.shelves {
            tips.0.extend(notes.tip()?.map(|tip| (*shelf, tip)));
        }
        Ok(tips)
    }

    fn changes(&self, from: &Tips, to: &Tips) -> Result<Vec<Changes>> {
        self.shelves
            .iter()
            .map(|(shelf, notes)| notes.changes(from.0.get(shelf), to.0.get(shelf)))
            .collect()
    }

    fn batch(&self, changes: &[Changes], patience: Patience) -> Result<Batch> {
        let records: usize = changes.iter().map(|store| store.added.len()).sum();
        if patience != Patience::Command && records > HOOK_RECORDS {
            return Err(Error::TooMuchForAHook);
        }
        let mut batch = Batch::default();
        for ((shelf, notes), changes) in self.shelves.iter().zip(changes) {
            for (_, text) in notes.records(&changes.added)? {
                let text = if shelf.is_pulled() { arrival::admit(&text).ok() } else { Some(text) };
                if let Some(text) = text {
                    batch.add(*shelf, text);
                }
            }
        }
        Ok(batch)
    }
}
