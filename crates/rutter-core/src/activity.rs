//! Rutter's account of what it told agents, and of what came of it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::MemoryId;

/// One line of a project's activity log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// When.
    pub at: Timestamp,
    /// In which conversation.
    pub session: String,
    /// What called for it: the start, a prompt, a file, a command or an error.
    pub cue: String,
    /// The memories that were injected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub injected: Vec<Injected>,
    /// The estimated size of what was injected.
    #[serde(default)]
    pub tokens: usize,
    /// The memory whose failure the cue was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recurred: Option<Recurred>,
}

/// A memory that was injected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Injected {
    /// Which.
    pub id: MemoryId,
    /// Its score for the cue. A brief has no cue to score against.
    pub score: Option<f64>,
}

/// A known failure that happened again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recurred {
    /// The memory about it.
    pub id: MemoryId,
    /// Whether the agent had been told.
    pub warned: bool,
}

/// The sums of an activity log.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// When the log starts.
    pub since: Option<Timestamp>,
    /// The conversations in which anything was injected.
    pub sessions: usize,
    /// The memories injected, counting each time.
    pub injections: usize,
    /// Their estimated tokens.
    pub tokens: usize,
    /// Known failures that a conversation met after it was told of them.
    pub recurred_with_warning: usize,
    /// Known failures that a conversation met before it was told.
    pub recurred_without_warning: usize,
}

impl Totals {
    /// Adds up `log`. A failure counts once in a conversation, as it first happened.
    pub fn of(log: &[Activity]) -> Self {
        let mut recurrences = BTreeMap::new();
        for (line, recurred) in log.iter().filter_map(|line| Some((line, line.recurred.as_ref()?)))
        {
            recurrences.entry((&line.session, &recurred.id)).or_insert(recurred.warned);
        }
        let mut sessions: Vec<_> =
            log.iter().filter(|line| !line.injected.is_empty()).map(|line| &line.session).collect();
        sessions.sort();
        sessions.dedup();
        let warned = recurrences.values().filter(|&&warned| warned).count();
        Self {
            since: log.iter().map(|line| line.at).min(),
            sessions: sessions.len(),
            injections: log.iter().map(|line| line.injected.len()).sum(),
            tokens: log.iter().map(|line| line.tokens).sum(),
            recurred_with_warning: warned,
            recurred_without_warning: recurrences.len() - warned,
        }
    }
}
