//! One project with its settings and stores, and how long its caller can wait for them.

use std::cell::OnceCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use jiff::Timestamp;
use rutter_core::record::{Change, Subject};
use rutter_core::redact::{Redacted, Redactor};
use rutter_core::session::journal::Entry;
use rutter_core::session::{Observer, PrivatePaths};
use rutter_core::settings::Settings;
use rutter_core::{Record, Store};
use rutter_store::{
    Conversations, Index, IndexCheck, Pauses, Progress, Project, Repaired, Sessions, Stores,
    TimeBudget,
};

use crate::{Environment, Error, Result, StoreError, secrets};

/// What kind of process uses a workspace.
pub enum Mode {
    /// A hook, which gives up rather than keep the agent waiting.
    Hook,
    /// A command, which waits as long as it takes and is told how long work is going.
    Command(Progress),
}

impl Mode {
    /// A command that shows no progress.
    pub fn quiet_command() -> Self {
        Self::Command(ignore_progress())
    }
}

/// One project with its settings and stores. Opening it creates nothing on disk.
pub struct Workspace {
    project: Project,
    stores: Stores,
    settings: Settings,
    warnings: Vec<String>,
    unreadable_config: Vec<String>,
    env: Environment,
    is_hook: bool,
    is_paused: bool,
    checks_anchors: bool,
    author: OnceCell<Option<String>>,
}

impl Workspace {
    /// Opens `project` with the settings from its configuration.
    pub fn open(project: Project, env: Environment, mode: Mode) -> Self {
        let config = env.config_of(&project);
        let workspace = Self::with_settings(project, config.settings, env, mode);
        Self { warnings: config.warnings, unreadable_config: config.unreadable, ..workspace }
    }

    /// Opens `project` with settings that the caller has already read.
    pub fn with_settings(
        project: Project,
        mut settings: Settings,
        env: Environment,
        mode: Mode,
    ) -> Self {
        let is_hook = matches!(mode, Mode::Hook);
        let is_paused = Pauses::of(&project).is_paused();
        // Rules and guards do not depend on these, and a command does what it is asked to.
        if is_hook && is_paused {
            settings.enabled = false;
            settings.auto_sync = false;
        }
        let progress = match mode {
            Mode::Hook => ignore_progress(),
            Mode::Command(progress) => progress,
        };
        let project = project.with_id(settings.project_id.clone());
        let stores = Stores::new(&project, &env.cache_dir, progress, env.now);
        Self {
            project,
            stores,
            settings,
            warnings: Vec::new(),
            unreadable_config: Vec::new(),
            env,
            is_hook,
            is_paused,
            checks_anchors: true,
            author: OnceCell::new(),
        }
    }

    /// For a caller that reads many times a second. A memory is then stale if it was at the last
    /// look at the anchored files, and no read looks at them again.
    #[must_use]
    pub fn without_anchor_checks(self) -> Self {
        Self { checks_anchors: false, ..self }
    }

    /// The project.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The settings that hold in the project.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether the user has paused the hooks' work in the project.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Removes what happened during a pause from `entries`, which come from a transcript.
    pub(crate) fn leave_out_pauses(&self, entries: &mut Vec<Entry>) {
        let pauses = Pauses::of(&self.project).times();
        entries.retain(|entry| !pauses.iter().any(|pause| pause.contains(&entry.at)));
    }

    /// What was wrong with the configuration.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The sources of configuration with a mistake that the user must hear of.
    pub(crate) fn unreadable_config(&self) -> &[String] {
        &self.unreadable_config
    }

    /// The time at which the operation began.
    pub fn now(&self) -> Timestamp {
        self.env.now
    }

    /// The stores in git, with their index and the model.
    pub fn stores(&self) -> &Stores {
        &self.stores
    }

    pub(crate) fn conversations(&self) -> Conversations {
        Conversations::new(&self.project, self.time_budget(TimeBudget::HookWrite))
    }

    pub(crate) fn env(&self) -> &Environment {
        &self.env
    }

    pub(crate) fn is_hook(&self) -> bool {
        self.is_hook
    }

    /// The projects that have this one as a submodule, the nearest first.
    pub(crate) fn superprojects(&self) -> Vec<Self> {
        let projects = std::iter::successors(self.project.superproject(), Project::superproject);
        projects.map(|project| self.open_other(project)).collect()
    }

    /// Opens another project for the same caller.
    pub(crate) fn open_other(&self, project: Project) -> Self {
        let mode = if self.is_hook { Mode::Hook } else { Mode::quiet_command() };
        Self::open(project, self.env.clone(), mode)
    }

    /// A path as someone in `cwd` wrote it, made relative to the project's root. A path that exists
    /// only when it is taken from the root is assumed to be meant that way.
    pub fn anchor(&self, cwd: &Path, written: &str) -> String {
        let from_cwd = cwd.join(written);
        let from_root = self.project.root().join(written);
        let path = if !from_cwd.exists() && from_root.exists() { from_root } else { from_cwd };
        let anchor = self.project.relative(&path);
        if anchor.is_empty() { "**".to_owned() } else { anchor }
    }

    /// A path or glob that someone in `cwd` forbids, as a guard stores it. It is taken from the root,
    /// unless it is absolute or names something that exists from `cwd` alone.
    pub fn forbidden_path(&self, cwd: &Path, written: &str) -> String {
        let written = &rutter_core::path_text::with_slashes(Path::new(written));
        let fixed_start = written.split(['*', '?', '[', '{']).next().unwrap_or(written);
        let is_from_cwd = written.starts_with("../")
            || cwd.join(fixed_start).exists() && !self.project.root().join(fixed_start).exists();
        if !is_from_cwd && !Path::new(written).is_absolute() {
            return written.to_owned();
        }
        match self.project.relative(&cwd.join(written)) {
            path if path.is_empty() => "**".to_owned(),
            // Without a folder, it would match in every folder.
            path if !path.contains('/') => format!("./{path}"),
            path => path,
        }
    }

    /// The paths about which nothing is stored.
    pub(crate) fn private_paths(&self) -> PrivatePaths<'_> {
        let globs = &self.settings().private_paths;
        PrivatePaths { globs, root: self.project().root(), home: &self.env().home }
    }

    /// Calls `observe` with an observer of this project.
    pub(crate) fn with_observer<T>(
        &self,
        redactor: &Redactor,
        observe: impl FnOnce(&Observer<'_>) -> T,
    ) -> T {
        let project = self.project();
        observe(&Observer {
            root: project.root(),
            redactor,
            private_paths: self.private_paths(),
            relative: &|path| project.relative(path),
        })
    }

    /// The redactor for text that is written on request. An agent may be asking, so it knows the
    /// secrets that any current session has read.
    pub fn redactor(&self) -> Redactor {
        let known = Sessions::new(&self.project).recent_secrets(&self.project);
        secrets::redactor(self.project.root(), &known)
    }

    /// Checks the index in full and rebuilds it if it is damaged, here and in the projects that
    /// have this one as a submodule.
    pub fn reindex(&self) -> Result<()> {
        self.read(IndexCheck::Full, |_| Ok(()))?;
        for outer in self.superprojects() {
            outer.index(IndexCheck::Full)?;
        }
        Ok(())
    }

    /// Looks at the anchored files, to find the memories that have become stale.
    pub fn check_anchors(&self) -> Result<()> {
        let index = self.index(IndexCheck::Quick)?;
        Ok(self.stores.refresh_anchors(&index, TimeBudget::Command).map(drop)?)
    }

    /// An error for each store that was damaged when it was last indexed.
    pub fn damage(&self) -> Vec<Error> {
        self.stores.last_index().iter().flat_map(Index::damage).map(Error::from).collect()
    }

    /// Like [`Self::damage`], but reads every record from git now.
    pub fn verify(&self) -> Result<Vec<Error>> {
        Ok(self.stores.verify()?.into_iter().map(Error::from).collect())
    }

    /// Builds each damaged store anew from what is left of it, and then the index.
    pub fn repair(&self) -> Result<Vec<Repaired>> {
        self.recover_hidden_records();
        let repaired = self.stores.repair(self.now())?;
        self.reindex()?;
        Ok(repaired)
    }

    /// Mends lost refs, and exchanges records with the backup of the `local` store.
    pub(crate) fn restore(&self) -> Result<()> {
        let budget = self.time_budget(TimeBudget::HookWrite);
        let mended = self.stores.mend_lost_refs(self.now(), budget);
        let exchanged = self.stores.exchange_with_backup(self.now(), budget);
        Ok(mended.and(exchanged)?)
    }

    /// Calls `read` with an index that is up to date, anchored files included. If the index turns
    /// out to be damaged, it is rebuilt and `read` is called again.
    pub fn read<T>(&self, check: IndexCheck, read: impl Fn(&Index) -> Result<T>) -> Result<T> {
        if !self.checks_anchors {
            return self.read_without_anchors(check, read);
        }
        self.read_without_anchors(check, |index| {
            // On a read-only file system the anchors stay as they were last seen.
            let refreshed = self.stores.refresh_anchors(index, TimeBudget::Command).ok().flatten();
            read(refreshed.as_ref().unwrap_or(index))
        })
    }

    /// Like [`Self::read`], but spares the look at every anchored file.
    pub(crate) fn read_without_anchors<T>(
        &self,
        check: IndexCheck,
        read: impl Fn(&Index) -> Result<T>,
    ) -> Result<T> {
        self.recover_hidden_records();
        let attempt = |check| read(&self.index(check)?);
        // Tantivy panics on some kinds of damage, and reports the others.
        match panic::catch_unwind(AssertUnwindSafe(|| attempt(check))) {
            Ok(Err(Error::Store(StoreError::Index(_)))) | Err(_) => attempt(IndexCheck::Full),
            Ok(result) => result,
        }
    }

    /// The index for a reader. A hook takes one that is a moment behind rather than wait.
    pub(crate) fn index(&self, check: IndexCheck) -> Result<Index> {
        Ok(self.stores.index(check, self.time_budget(TimeBudget::HookRead))?)
    }

    /// The index for a caller that must see every write so far.
    pub(crate) fn current_index(&self) -> Result<Index> {
        Ok(self.stores.index(IndexCheck::Opens, self.time_budget(TimeBudget::HookWrite))?)
    }

    /// A record for `store` that is dated now. One for the team says who wrote it.
    pub(crate) fn record(&self, store: Store, subject: Subject, change: Change) -> Record {
        let mut record = Record::new(subject, self.now(), change);
        if store == Store::Team {
            record.author.clone_from(self.author.get_or_init(|| self.project.author()));
        }
        record
    }

    /// Stores `records`, all or none, and indexes them.
    pub(crate) fn append(&self, store: Store, records: &[Redacted]) -> Result<()> {
        self.recover_hidden_records();
        self.stores.append(store, records, self.now(), self.time_budget(TimeBudget::HookWrite))?;
        // The records are safe now. If indexing fails, the next reader tries again.
        let _ = self.index(IndexCheck::Opens).map(|index| self.stores.cache_guards(&index));
        Ok(())
    }

    /// Takes back the records that only the backup has, and the team's that a plain `git fetch` has
    /// hidden. A hook has no time for this, and whatever fails now is tried again later.
    fn recover_hidden_records(&self) {
        if !self.is_hook {
            let _ = self.restore();
            let _ = self.stores.recover_if_moved(self.now());
        }
    }

    pub(crate) fn time_budget(&self, for_a_hook: TimeBudget) -> TimeBudget {
        if self.is_hook { for_a_hook } else { TimeBudget::Command }
    }
}

fn ignore_progress() -> Progress {
    Box::new(|_, _, _| {})
}
