//! What can go wrong on disk.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use rutter_core::Store;

/// The result of a storage operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A storage operation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("could not {action} {}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// Why not.
        source: io::Error,
    },
    /// The git program did not start.
    #[error("could not run git")]
    NoGit(#[source] io::Error),
    /// The git program failed.
    #[error("git {command} failed in {}: {message}", repository.display())]
    Git {
        /// The subcommand.
        command: String,
        /// The repository.
        repository: PathBuf,
        /// How it ended.
        status: ExitStatus,
        /// What git said.
        message: String,
    },
    /// A store's ref names no commit, and neither does its log.
    #[error("{} names no commit; the memories are still among the repository's objects", .0.display())]
    DamagedRef(PathBuf),
    /// Some or all of a store's records cannot be read.
    #[error("the {store} store is damaged: {problem}")]
    Damaged {
        /// The store.
        store: Store,
        /// What reading it came to.
        problem: String,
    },
    /// The index could not be read or written.
    #[error("the search index is unusable")]
    Index(#[from] tantivy::TantivyError),
    /// Another process held a lock for longer than the caller would wait.
    #[error("another Rutter process still holds {}", .0.display())]
    Busy(PathBuf),
    /// The index needs more work than a hook has time for.
    #[error("the search index needs more work than a hook has time for")]
    TooMuchForAHook,
    /// A model's files are not of a kind that Rutter can use.
    #[error("the model cannot be used: {0}")]
    Model(String),
    /// The file for rules is not safe to write.
    #[error("{} was left alone: {problem}", path.display())]
    ContextFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// There is no one remote to sync with.
    #[error("this repository has no remote called origin, and not just one other")]
    NoRemote,
    /// The `user` store was to be sent where a project's team would see it.
    #[error("that is this project's remote, and the user store needs one of its own")]
    ProjectsRemote,
    /// A daemon has more rules for the project than are cached.
    #[error("the daemon's rules take more than {} bytes", crate::RuleCache::MAX_BYTES)]
    CacheFull,
    /// Records were to be written to the daemon, which has none.
    #[error("only `rutter remember` adds memories to the daemon")]
    NotInGit,
    /// The `team` store was asked for outside git.
    #[error("there is no team store outside a git repository")]
    NoTeam,
}

impl Error {
    /// Whether the cause is a file system that may not, or cannot, be written.
    pub(crate) fn is_unwritable(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        matches!(self, Self::Io { source, .. } if matches!(
            source.kind(),
            PermissionDenied | QuotaExceeded | ReadOnlyFilesystem | StorageFull
        ))
    }
}

/// Says what an I/O error happened to.
pub(crate) trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }
}
