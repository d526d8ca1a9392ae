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
        /// The operation that failed, as a verb such as "read".
        action: &'static str,
        /// The file that it failed on.
        path: PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
    /// A settings file is not what its host would accept.
    #[error("{} was left alone: {problem}", path.display())]
    Settings {
        /// The path of the settings file.
        path: PathBuf,
        /// What is wrong with it, and where.
        problem: String,
    },
    /// The path of the binary cannot be written into a command line.
    #[error("{} is not valid text, so no hook can name it", .0.display())]
    Program(PathBuf),
}
