//! Finding the memories that match a cue, scoring them, and rendering them for the model.
//!
//! Scores are absolute, so that one threshold means the same in a store of ten memories and of a
//! hundred thousand: 0.8 and up is an exact match, 0.5 a related topic, 0.3 shared keywords, and
//! an unrelated memory stays under 0.16.

pub mod brief;
mod cue;
pub mod fusion;
mod joined;
mod key;
mod metadata;
mod names;
pub mod relevance;
pub mod render;
pub mod terms;
pub mod topic;
mod trigger;
pub mod vector;

pub use cue::{Cue, Intent, Job};
pub use key::Key;
pub use metadata::{MIN_FRESHNESS, Metadata};
pub use trigger::Trigger;

use crate::Memory;

/// A memory that matches a cue.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Hit {
    /// The memory that matched.
    #[serde(flatten)]
    pub memory: Memory,
    /// How well it matches, from 0 to 1.
    #[serde(serialize_with = "crate::score::serialize")]
    pub score: f32,
    /// What the score was made from.
    #[serde(rename = "explanation", skip_serializing_if = "Option::is_none")]
    pub signals: Option<fusion::Signals>,
}
