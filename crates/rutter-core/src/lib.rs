//! Rutter's logic, with no I/O and no clock.
//!
//! A [`Record`] is what is stored, a [`History`] is all the records of one memory, and a [`Memory`]
//! is the state that they add up to. [`capture`] turns what an agent did into lessons, [`recall`]
//! finds the memories to inject, and [`redact`] masks secrets before anything is written.
//! [`session`] holds the state of one session, and [`hook`] decides what to do for each event.

pub mod activity;
pub mod anchor;
pub mod capture;
mod content;
pub mod conversation;
pub mod event;
pub mod front_matter;
pub mod guard;
pub mod handoff;
mod heading;
mod history;
pub mod hook;
mod host;
mod id;
pub mod instructions;
pub mod limits;
mod memory;
mod pack;
mod path_pattern;
pub mod path_text;
pub mod pulled;
pub mod recall;
mod receipt;
pub mod record;
pub mod redact;
pub mod remote;
pub mod rules;
pub mod score;
pub mod session;
pub mod settings;
pub mod shell;
pub mod text;
pub mod todo;
mod traces;
mod vocabulary;
pub mod words;
pub mod yaml;

pub use content::{Content, Cues, Evidence, Fix, Invalid, Link};
pub use history::{Deed, History, LostEdit, News, PastVersion, Proposal};
pub use host::{HostId, InvalidHost, Profile, Roster};
pub use id::{Digest, InvalidId, MemoryId, SourceKey};
pub use memory::{File, Memory, Review, Successor};
pub use receipt::Receipt;
pub use record::Record;
pub use traces::Traces;
pub use vocabulary::{
    Adapter, Authority, Category, Compression, Format, GuardMode, Hydration, Kind, Method, Origin,
    Severity, State, Store, Strategy, UnknownWord,
};
