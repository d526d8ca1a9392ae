//! Claude Code.

mod event;
mod install;
mod wire;

pub use event::Request;
pub use install::{install, settings_path, uninstall};

/// The host's name on Rutter's command line.
pub const NAME: &str = "claude";
