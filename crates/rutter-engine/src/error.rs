//! Why an operation failed.

use rutter_core::{Invalid, Memory};

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An operation failed. Each of its writes to a store was made whole or not at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Storage failed.
    #[error(transparent)]
    Store(#[from] rutter_store::Error),
    /// The content cannot be stored.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// No id starts with this prefix.
    #[error("no memory has an id that starts with {0:?}")]
    NotFound(String),
    /// The memory with this prefix was forgotten.
    #[error("memory {0} was forgotten")]
    Forgotten(String),
    /// A memory was to be restored that is not forgotten.
    #[error("memory {0} is not forgotten")]
    NotForgotten(String),
    /// A memory was to be restored whose text is gone.
    #[error("memory {0} was purged, which cannot be undone")]
    Purged(String),
    /// Several ids start with a prefix.
    #[error("{prefix:?} could be {}", candidates.join(" or "))]
    Ambiguous {
        /// The prefix.
        prefix: String,
        /// Some of the ids.
        candidates: Vec<String>,
    },
    /// An agent tried to do something that needs a person's judgement, such as "accept a rule".
    #[error("only a person can {0}, and this looks like an agent")]
    NeedsPerson(&'static str),
    /// A rule was to be shared that nobody here has accepted.
    #[error("rule {0} must be accepted first")]
    Pending(String),
    /// A memory of the `machine` store was to be shared.
    #[error("memory {0} is about this machine, so it is not shared")]
    AboutThisMachine(String),
    /// A memory that is not in use was to replace another.
    #[error("memory {0} is not in use, so it cannot replace another")]
    NotInUse(String),
    /// A memory was to replace itself.
    #[error("memory {0} cannot replace itself")]
    ReplacesItself(String),
    /// An agent tried to end a memory for the whole team.
    #[error(
        "only a person can forget or retire memory {0} for the team, and this looks like an agent"
    )]
    EndsForTeam(String),
    /// A memory is not of the sort that an operation is for.
    #[error("memory {id} cannot be {done}, because {reason}")]
    Unsuitable {
        /// Its short id.
        id: String,
        /// What was to be done to it, such as "merged".
        done: &'static str,
        /// Why not.
        reason: &'static str,
    },
    /// Fewer than two memories were to be merged.
    #[error("a merge needs two different memories")]
    NothingToMerge,
    /// A memory has no version with this number.
    #[error("memory {0} has no version {1}")]
    NoVersion(String, u64),
    /// A sync with a daemon was to be tried out.
    #[error("a sync with a daemon only refreshes a cache, and has no dry run")]
    NoDryRun,
    /// There is no proposal to accept.
    #[error("nothing about memory {0} waits for acceptance")]
    NothingToAccept(String),
    /// A file of a model could not be read or downloaded.
    #[error("could not get {file}")]
    ModelFile {
        /// Which, and from where.
        file: String,
        /// Why not.
        source: std::io::Error,
    },
    /// Ollama was needed, and failed.
    #[error(transparent)]
    Ollama(#[from] crate::ollama::Error),
    /// The daemon could not be reached, or refused.
    #[error(transparent)]
    Daemon(#[from] rutter_rpc::Error),
    /// The configured address is that of this user's own daemon, which has stopped.
    #[error("the daemon at {0}: it is not running")]
    DaemonStopped(std::net::SocketAddr),
    /// The daemon was asked for, and there is none.
    #[error("no daemon is configured")]
    NoDaemon,
    /// A daemon's memory was to be for this project, which has no name.
    #[error("this project has no id, because it has neither a remote nor a commit")]
    NoProjectId,
    /// The `local` or the `machine` store was to be synced.
    #[error("the {0} store never leaves this machine")]
    NeverSyncs(rutter_core::Store),
    /// The `user` store was to be synced, and has no remote.
    #[error("the user store has no remote")]
    NoUserRemote,
    /// A daemon's memory was to be shared or purged.
    #[error("memory {0} is the daemon's, and is in no git store here")]
    InDaemon(String),
    /// Someone else changed a memory first.
    #[error("the memory has changed, and is at version {0} now")]
    Changed(u64),
    /// A memory or a proposal has changed since the person who decided about it saw it.
    #[error("memory {0} has changed since it was shown")]
    NotAsSeen(String),
    /// The history was to be searched, and is turned off.
    #[error("the history is turned off by `history.enabled`")]
    HistoryOff,
    /// Nothing is stored of the session with this id.
    #[error("nothing is stored of a session with the id {0:?}")]
    UnknownSession(String),
    /// The system gave no random bytes for an id.
    #[error("could not make an id: {0}")]
    Random(getrandom::Error),
}

impl Error {
    pub(crate) fn unsuitable(memory: &Memory, done: &'static str, reason: &'static str) -> Self {
        Self::Unsuitable { id: memory.id.short().to_owned(), done, reason }
    }
}
