//! Rutter's operations: the core's decisions, carried out on the stores.
//!
//! A [`Workspace`] is one project with its settings and stores. Commands, the MCP server and the
//! daemon read and write its memories through [`Memories`], and its rules through a [`Rulebook`].
//! A [`Hook`] carries out the core's plan for one event.

pub mod backfill;
mod briefing;
mod config;
pub mod conversations;
mod daemon_client;
mod daemon_rules;
mod environment;
mod error;
mod guards;
mod handoffs;
mod hook;
mod http;
mod hub;
mod learner;
mod memories;
pub mod model;
pub mod ollama;
pub mod opening;
pub mod report;
mod rulebook;
pub mod search;
mod secrets;
pub mod sync;
mod workspace;

pub use config::USER_FILE as USER_CONFIG_FILE;
pub use environment::Environment;
pub use error::{Error, Result};
pub use guards::Attempt;
pub use handoffs::HandoffReader;
pub use hook::{FindFiles, Hook, HookInput, HookReport, Job, Task, answer_attempt};
pub use learner::Learned;
pub use memories::{
    Action, Answer, Correction, Cursor, Decision, Destination, Draft, Fate, Filter, Group,
    ImportOutcome, ImportReport, ImportedEntry, Inbox, Kept, Memories, Page, Purged, Remembered,
    Replaced, Seen, Target, Waiting, new_subject,
};
pub use rulebook::{Rulebook, Rules};
pub use rutter_store::TokenFile;
pub use rutter_store::{
    Error as StoreError, GitVersion, IndexCheck, LastRun, Log, Progress, Project, PurgeScope,
    Repaired, Skipped, SyncState, Synced, Tips, real_path,
};
pub use workspace::{Mode, Workspace};
