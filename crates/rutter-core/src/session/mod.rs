//! A session as a value: a journal of what happened, and a state that hooks hand on to each other.
//!
//! An [`Observer`] turns the events of a host into [`journal`] entries. [`SessionState`] holds the
//! rest of what must outlast one hook, such as what each context was given.

mod context;
mod folder;
pub mod journal;
mod observe;
mod privacy;
mod secrets;
mod state;

pub use context::ContextState;
pub use folder::folder_after;
pub use observe::{Observation, Observer};
pub use privacy::{PrivatePaths, PrivateTurn};
pub use secrets::secrets_of;
pub use state::{JournalState, ProjectKey, SessionState, TranscriptState};
