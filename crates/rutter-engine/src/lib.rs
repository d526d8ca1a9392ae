//! Rutter's operations. Hooks and commands all go through an [`Engine`], so there is one way to
//! write a memory and one way to find it.

mod account;
mod backfill;
pub mod config;
mod consent;
mod daemon;
mod deliver;
mod error;
mod flush;
mod hook;
mod http;
mod hydrate;
mod import;
mod learn;
pub mod model;
mod observe;
mod ollama;
mod read;
mod retrieve;
mod review;
mod rules;
mod secrets;
mod standing;
mod team;
mod write;

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::Origin;
use rutter_core::settings::Settings;
use rutter_store::{Index, IndexCheck, Stores, TimeBudget};

pub use account::{Account, Showing, Stats};
pub use daemon::Found;
pub use error::{Error, Result};
pub use flush::Transcript;
pub use hook::{Chore, Handled};
pub use import::{Accounted, Imported, Outcome};
pub use learn::Learned;
pub use ollama::OllamaError;
pub use read::{Filter, Recalled};
pub use rules::{Rules, Selection};
pub use rutter_store::{
    Error as StoreError, LastRun, Log, Progress, Project, Skipped, Synced, Tips,
};

/// What an engine is told of the world outside.
#[derive(Debug, Clone)]
pub struct Environment {
    /// The user's home folder.
    pub home: PathBuf,
    /// Rutter's folder among the user's data.
    pub data_dir: PathBuf,
    /// Rutter's folder among the user's caches, which holds the model.
    pub cache_dir: PathBuf,
    /// The present.
    pub now: Timestamp,
    /// Who is at work: a person, or an agent, which can only propose rules.
    pub origin: Origin,
    /// The user's settings.
    pub settings: Settings,
}

/// Who is calling, which decides how long they can be kept waiting.
pub enum Caller {
    /// An agent's hook.
    Hook,
    /// A command, which is told how long work is going.
    Command(Progress),
}

impl Caller {
    /// A command with nobody to tell.
    pub fn quiet() -> Self {
        Self::Command(Box::new(|_, _, _| {}))
    }
}

/// The operations on one project's memories.
pub struct Engine {
    project: Project,
    stores: Stores,
    env: Environment,
    is_hook: bool,
}

impl Engine {
    /// An engine for `project`. Nothing is read or created yet.
    pub fn new(project: Project, env: Environment, caller: Caller) -> Self {
        let (is_hook, progress): (_, Progress) = match caller {
            Caller::Hook => (true, Box::new(|_, _, _| {})),
            Caller::Command(progress) => (false, progress),
        };
        let project = project.with_id(env.settings.project_id.clone());
        Self {
            stores: Stores::new(&project, &env.data_dir, &env.cache_dir, progress),
            project,
            env,
            is_hook,
        }
    }

    /// The project.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The user's settings.
    pub fn settings(&self) -> &Settings {
        &self.env.settings
    }

    /// The present.
    pub fn now(&self) -> Timestamp {
        self.env.now
    }

    /// Brings all that is derived from the notes up to date, and rebuilds what is damaged. Gives
    /// the reason if that does not include Ollama's vectors.
    pub fn reindex(&self) -> Result<Option<OllamaError>> {
        let Some(model) = &self.env.settings.embedding_model else {
            return self.read(IndexCheck::Full, |_| Ok(None));
        };
        Ok(self.embed_all(model, &self.list(&Filter::default(), false)?).err())
    }

    /// An error for each store that was found damaged, and of which memories may have been left out.
    pub fn damage(&self) -> Vec<Error> {
        self.stores.last_index().iter().flat_map(Index::damage).map(Error::from).collect()
    }

    /// As [`Self::damage`], after reading all that the stores have.
    pub fn verify(&self) -> Result<Vec<Error>> {
        Ok(self.stores.verify()?.into_iter().map(Error::from).collect())
    }

    /// An anchor as someone in `cwd` wrote it, relative to the project's root. One that only
    /// exists from the root is taken to be meant so.
    pub fn anchor(&self, cwd: &Path, written: &str) -> String {
        let (here, from_root) = (cwd.join(written), self.project.root().join(written));
        let is_from_root = !here.exists() && from_root.exists();
        let anchor = self.project.relative(if is_from_root { &from_root } else { &here });
        if anchor.is_empty() { "**".to_owned() } else { anchor }
    }

    /// Reads the index for a command: with the anchors' fates up to date, and once more after a
    /// rebuild if it turns out to be damaged.
    fn read<T>(&self, check: IndexCheck, read: impl Fn(&Index) -> Result<T>) -> Result<T> {
        self.recover();
        let attempt = |check| {
            let index = self.index(check)?;
            // Where nothing can be written, the fates stay as they were.
            read(
                &self
                    .stores
                    .refresh_anchors(&index, TimeBudget::Command)
                    .ok()
                    .flatten()
                    .unwrap_or(index),
            )
        };
        match panic::catch_unwind(AssertUnwindSafe(|| attempt(check))) {
            Ok(Err(Error::Store(StoreError::Index(_)))) | Err(_) => attempt(IndexCheck::Full),
            Ok(result) => result,
        }
    }

    /// Takes back what a plain `git fetch` has hidden. A hook has no time for that, and what cannot
    /// be taken back now is left to the next sync.
    fn recover(&self) {
        if !self.is_hook {
            let _ = self.stores.recover_if_moved(self.env.now);
        }
    }

    /// The index for a reader.
    fn index(&self, check: IndexCheck) -> Result<Index> {
        Ok(self.stores.index(check, self.patience(TimeBudget::HookRead))?)
    }

    /// The index for a writer, which must not be behind.
    fn current_index(&self) -> Result<Index> {
        Ok(self.stores.index(IndexCheck::Opens, self.patience(TimeBudget::HookWrite))?)
    }

    fn patience(&self, as_hook: TimeBudget) -> TimeBudget {
        if self.is_hook { as_hook } else { TimeBudget::Command }
    }
}
