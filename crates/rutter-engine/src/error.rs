//! Why an operation failed.

use rutter_core::Invalid;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An operation failed, and changed nothing.
#[derive(Debug, thiserror::Error)]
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
    /// Several ids start with a prefix.
    #[error("{prefix:?} could be {}", candidates.join(" or "))]
    Ambiguous {
        /// The prefix.
        prefix: String,
        /// Some of the ids.
        candidates: Vec<String>,
    },
    /// An agent tried to do what makes a rule bind, or ends one.
    #[error("only a person can {0} a rule, and this looks like an agent")]
    NeedsPerson(&'static str),
    /// There is no proposal to accept.
    #[error("nothing about memory {0} waits for acceptance")]
    NothingToAccept(String),
    /// A line of an import is not a memory.
    #[error("line {line}: {problem}")]
    Import {
        /// Its number, from 1.
        line: usize,
        /// What is wrong with it.
        problem: String,
    },
    /// A file of a model could not be had.
    #[error("could not get {file}")]
    ModelFile {
        /// Which, and from where.
        file: String,
        /// Why not.
        source: std::io::Error,
    },
    /// Ollama could not do what only it can.
    #[error(transparent)]
    Ollama(#[from] crate::OllamaError),
    /// The system gave no random bytes for an id.
    #[error("could not make an id: {0}")]
    Random(getrandom::Error),
}
