//! What can go wrong between Rutter and a host.

use std::io;
use std::path::PathBuf;

/// A host's input or settings could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A hook's input is not what the host is known to send.
    #[error("the hook's input is not understood")]
    Payload(#[from] serde_json::Error),
    /// A settings file could not be read or written.
    #[error("could not {action} {}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// Why not.
        source: io::Error,
    },
    /// A settings file is not what its host would accept.
    #[error("{} was left alone: {problem}", path.display())]
    Settings {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, and where.
        problem: String,
    },
    /// The path of the binary cannot be written into a command line.
    #[error("{} is not valid text, so no hook can name it", .0.display())]
    Program(PathBuf),
}
