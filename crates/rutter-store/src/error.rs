//! What can go wrong on disk.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use rutter_core::Store;

use crate::GitVersion;

/// The result of a storage operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A storage operation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("could not {action} {}", path.display())]
    Io {
        /// The operation that failed, as a verb such as "read".
        action: &'static str,
        /// The file or folder that it failed on.
        path: PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
    /// The git program did not start.
    #[error("could not run git")]
    NoGit(#[source] io::Error),
    /// The git program is too old for what was asked of it.
    #[error("this needs git {needed} or later, and the one on PATH is {found}")]
    OldGit {
        /// The version that is installed.
        found: GitVersion,
        /// The oldest version that would do.
        needed: GitVersion,
    },
    /// The git program failed.
    #[error("git {command} failed in {}: {message}", repository.display())]
    Git {
        /// The git subcommand that was run.
        command: String,
        /// The repository that it was run in.
        repository: PathBuf,
        /// Git's exit status.
        status: ExitStatus,
        /// The lines of git's error output that give the cause, joined into one.
        message: String,
    },
    /// A store's ref names no commit, and its reflog has none to repair it with.
    #[error("{} names no commit; the memories are still among the repository's objects", .0.display())]
    DamagedRef(PathBuf),
    /// Some or all of a store's records cannot be read.
    #[error("the {store} store is damaged: {problem}")]
    Damaged {
        /// The store that is damaged.
        store: Store,
        /// What went wrong when it was read.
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
    /// The file that Rutter writes rules into cannot be changed safely.
    #[error("{} was left alone: {problem}", path.display())]
    ContextFile {
        /// The path of the file.
        path: PathBuf,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// No remote was named, and the repository has no obvious one to sync with.
    #[error("this repository has no remote, or has several and none is called origin")]
    NoRemote,
    /// There are records to send, and the remote's push URL is this placeholder.
    #[error("this clone has records to send, and the remote's push URL is set to {0:?}")]
    PushDisabled(String),
    /// The `user` store was to be sent where a project's team would see it.
    #[error("that is this project's remote, and the user store needs one of its own")]
    ProjectsRemote,
    /// The daemon's rules for the project exceed the size limit of the cache.
    #[error("the daemon's rules take more than {} bytes", crate::RuleCache::MAX_BYTES)]
    CacheFull,
    /// Records were to be written to the daemon's store, which is not kept in git.
    #[error("only `rutter remember` adds memories to the daemon")]
    NotInGit,
    /// The `team` store was asked for outside git.
    #[error("there is no team store outside a git repository")]
    NoTeam,
}

impl Error {
    /// Whether the cause is a file system that is read-only, full, closed to this user or without
    /// locks, or a file that stands where a folder should be.
    pub fn is_unwritable(&self) -> bool {
        use io::ErrorKind::{
            AlreadyExists, FileTooLarge, IsADirectory, NotADirectory, PermissionDenied,
            QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        let Self::Io { action, source, .. } = self else { return false };
        let kind = source.kind();
        *action == "lock"
            || matches!(kind, PermissionDenied | ReadOnlyFilesystem)
            || matches!(kind, FileTooLarge | QuotaExceeded | StorageFull)
            || matches!(kind, AlreadyExists | IsADirectory | NotADirectory)
    }
}

/// Adds the operation and the path to an I/O error.
pub(crate) trait IoContext<T> {
    fn io_context(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn io_context(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }
}
