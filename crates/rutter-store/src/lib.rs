//! Everything that Rutter keeps on disk.
//!
//! Git notes hold the truth, in three stores that a [`Library`] reads as one. The [`Index`] beside
//! them can always be rebuilt. The [`Queue`] holds what hooks saw until a turn ends, and
//! [`Sessions`] what each agent was already told. Text reaches any of them only as
//! [`Redacted`](rutter_core::redact::Redacted).

mod error;
mod files;
mod git;
mod index;
mod library;
mod log;
mod notes;
mod project;
mod queue;
mod sessions;

pub use error::{Error, Result};
pub use index::{Address, Index, Match};
pub use library::{Library, Patience, Progress};
pub use log::Log;
pub use project::Project;
pub use queue::{Journal, Queue};
pub use sessions::{Sessions, Told};
