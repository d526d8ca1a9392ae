//! The log of what Rutter injected and stopped, and of the known failures that happened again.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::MemoryId;

/// One line of a project's activity log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// The time of the event.
    pub at: Timestamp,
    /// The session that the event belongs to.
    pub session: String,
    /// A description of the cue, which is the session's start, a prompt, a file, a command or an
    /// error.
    pub cue: String,
    /// The memories that were injected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub injected: Vec<Injected>,
    /// The estimated size of what was injected.
    #[serde(default)]
    pub tokens: usize,
    /// The memory whose failure happened again, if the cue was such a failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recurred: Option<Recurred>,
    /// The rules whose guards stopped a call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stopped: Vec<Stopped>,
}

/// A rule whose guard stopped a call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stopped {
    /// The rule's id.
    pub id: MemoryId,
    /// What the guard forbids. Nothing of the call itself is kept.
    pub offence: String,
}

/// A memory that was injected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Injected {
    /// The memory's id.
    pub id: MemoryId,
    /// Its score for the cue. A brief has no cue to score against.
    pub score: Option<f64>,
}

/// A known failure that happened again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recurred {
    /// The memory that was learned from the failure.
    pub id: MemoryId,
    /// Whether that memory had already been injected into the context.
    pub warned: bool,
}

/// The sums of an activity log.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// When the log starts.
    pub since: Option<Timestamp>,
    /// The number of sessions in which anything was injected.
    pub sessions: usize,
    /// The number of memories injected, including repeats.
    pub injections: usize,
    /// The estimated tokens of everything that was injected.
    pub tokens: usize,
    /// The known failures that happened in a session after their memory was injected.
    pub recurred_with_warning: usize,
    /// The known failures that happened in a session before their memory was injected.
    pub recurred_without_warning: usize,
    /// The number of calls that guards stopped.
    pub stops: usize,
}

impl Totals {
    /// Adds up `log`. Only the first occurrence of a failure in each session counts.
    pub fn of(log: &[Activity]) -> Self {
        let mut recurrences = BTreeMap::new();
        let mut sessions = BTreeSet::new();
        for line in log {
            if let Some(recurred) = &line.recurred {
                recurrences.entry((&line.session, &recurred.id)).or_insert(recurred.warned);
            }
            if !line.injected.is_empty() {
                sessions.insert(&line.session);
            }
        }
        let warned = recurrences.values().filter(|&&warned| warned).count();
        Self {
            since: log.iter().map(|line| line.at).min(),
            sessions: sessions.len(),
            injections: log.iter().map(|line| line.injected.len()).sum(),
            tokens: log.iter().map(|line| line.tokens).sum(),
            recurred_with_warning: warned,
            recurred_without_warning: recurrences.len() - warned,
            stops: log.iter().filter(|line| !line.stopped.is_empty()).count(),
        }
    }
}
