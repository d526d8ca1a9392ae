//! Claude Code.

mod event;
mod install;
mod transcript;
mod wire;

pub use event::Request;
pub use install::{install, uninstall};
pub use transcript::{read as read_transcript, transcripts};

/// The host's name on Rutter's command line.
pub const NAME: &str = "claude";
