//! Rutter's operations. Hooks and commands all go through an [`Engine`], so there is one way to
//! write a memory and one way to find it.

mod account;
mod backfill;
mod deliver;
mod error;
mod flush;
mod hook;
mod import;
mod learn;
mod observe;
mod read;
mod retrieve;
mod secrets;
mod write;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::settings::Settings;
use rutter_store::{Index, Library, Patience};

pub use account::{Account, Injection, Stats};
pub use error::{Error, Result};
pub use flush::Transcript;
pub use import::Imported;
pub use learn::Learned;
pub use read::Filter;
pub use rutter_store::{Error as StoreError, Log, Project};

/// What an engine is told of the world outside.
pub struct Environment {
    /// Rutter's folder among the user's data.
    pub data_dir: PathBuf,
    /// The present.
    pub now: Timestamp,
    /// The user's settings.
    pub settings: Settings,
    /// Who is calling.
    pub caller: Caller,
}

/// Who is calling, which decides how long they can be kept waiting.
pub enum Caller {
    /// An agent's hook.
    Hook,
    /// A command, which is told how many of how many memories are indexed.
    Command(Box<dyn Fn(usize, usize)>),
}

/// The operations on one project's memories.
pub struct Engine {
    project: Project,
    library: Library,
    env: Environment,
}

impl Engine {
    /// An engine for `project`. Nothing is read or created yet.
    pub fn new(project: Project, env: Environment) -> Self {
        Self { library: Library::new(&project, &env.data_dir), project, env }
    }

    /// The project.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The present.
    pub fn now(&self) -> Timestamp {
        self.env.now
    }

    /// Brings the index up to date, and rebuilds it if it is damaged.
    pub fn reindex(&self) -> Result<()> {
        self.verified_index().map(drop)
    }

    /// An anchor as someone in `cwd` wrote it, relative to the project's root. One that only
    /// exists from the root is taken to be meant so.
    pub fn anchor(&self, cwd: &Path, written: &str) -> String {
        let (here, from_root) = (cwd.join(written), self.project.root().join(written));
        let is_from_root = !here.exists() && from_root.exists();
        let anchor = self.project.relative(if is_from_root { &from_root } else { &here });
        if anchor.is_empty() { "**".to_owned() } else { anchor }
    }

    /// The index for a reader.
    fn index(&self) -> Result<Index> {
        Ok(self.library.index(self.patience(Patience::Glance), self.progress())?)
    }

    /// The index for a reader that has time to check it for damage.
    fn verified_index(&self) -> Result<Index> {
        Ok(self.library.verified_index(self.patience(Patience::Glance), self.progress())?)
    }

    /// The index for a writer, which must not be behind.
    fn current_index(&self) -> Result<Index> {
        Ok(self.library.index(self.patience(Patience::Hook), self.progress())?)
    }

    fn is_hook(&self) -> bool {
        matches!(self.env.caller, Caller::Hook)
    }

    fn patience(&self, as_hook: Patience) -> Patience {
        if self.is_hook() { as_hook } else { Patience::Command }
    }

    fn progress(&self) -> &dyn Fn(usize, usize) {
        match &self.env.caller {
            Caller::Hook => &|_, _| {},
            Caller::Command(progress) => progress,
        }
    }
}
