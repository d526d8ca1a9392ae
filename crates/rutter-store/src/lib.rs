//! Everything that Rutter keeps on disk.
//!
//! Git notes are the source of truth. There are three stores, which [`Stores`] reads as one. The
//! [`Index`] is derived from them and can always be rebuilt. A [`Journal`] holds what happened in a
//! session, and [`Sessions`] holds the state that one hook leaves for the next. Text reaches a
//! store, a journal or a log only as
//! [`Redacted`](rutter_core::redact::Redacted).

mod agent_changes;
mod anchor_tracker;
mod atomic;
mod backup;
mod checkout;
mod clones;
mod context_file;
mod conversations;
mod discovery;
mod error;
mod files;
mod followed;
mod foreign_notes;
mod git;
mod git_version;
mod handoffs;
mod head;
mod identity;
mod in_hand;
mod index;
mod journal;
mod languages;
mod last_run;
mod leftovers;
mod lock;
mod log;
mod model;
mod notes;
mod pause;
mod progress;
mod project;
mod purged;
mod real_path;
mod receipts;
mod removals;
mod rule_cache;
mod sessions;
mod source;
mod stores;
mod suggestions;
mod time_budget;
mod token_file;
mod tracking;
mod vectors;
mod work_tree;

pub use agent_changes::AgentChanges;
pub use atomic::{Fsync, write_atomically};
pub use checkout::Checkout;
pub use conversations::{Conversations, Label, TurnIndex};
pub use discovery::Refusal;
pub use error::{Error, Result};
pub use followed::Followed;
pub use foreign_notes::Note;
pub use git_version::GitVersion;
pub use handoffs::Handoffs;
pub use in_hand::WorkInHand;
pub use index::{Address, Index, Listed, Position, Ranking, Tips};
pub use journal::{Journal, Piece};
pub use last_run::LastRun;
pub use leftovers::Leftovers;
pub use lock::Lock;
pub use log::Log;
pub use model::{Model, prepare as prepare_model};
pub use notes::{Skipped, SyncState, Synced};
pub use pause::Pauses;
pub use progress::Progress;
pub use project::Project;
pub use real_path::{real_path, resolve_links};
pub use rule_cache::{FetchOutcome, RuleCache};
pub use sessions::{Session, Sessions};
pub use stores::{IndexCheck, PurgeScope, Repaired, Stores};
pub use suggestions::SuggestionsFile;
pub use time_budget::TimeBudget;
pub use token_file::{OwnDaemon, TokenFile};
pub use vectors::VectorCache;
