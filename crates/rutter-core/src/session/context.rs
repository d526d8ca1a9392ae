//! What one agent context holds, so that nothing is injected into it twice.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::ProjectKey;
use crate::capture::Watch;
use crate::event::Action;
use crate::guard::Stop;
use crate::handoff::Due;
use crate::{Digest, Memory, MemoryId};

/// Every hook reads the whole state, so only the latest reminders are kept.
const MAX_REMINDERS: usize = 256;

/// The state of the main agent's context, or of one subagent's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ContextState {
    /// Whether the context has reached the point at which it gets its rules and its brief. It stays
    /// false if Rutter never saw the context start, since nothing is known to be missing then.
    pub(crate) expects_opening: bool,
    /// The projects whose rules and brief the context has had since it started.
    pub(crate) opened_for: BTreeSet<ProjectKey>,
    /// The memories that it holds whole.
    pub(crate) memories: BTreeSet<MemoryId>,
    /// The memories of which a brief showed only the start. A cue can still bring them whole.
    pub(crate) previews: BTreeSet<MemoryId>,
    /// The digest of each rule that it holds, with its wording, so that an edited rule comes again.
    rules: BTreeSet<Digest>,
    /// The digest of each rule or memory that a call would have brought, had its host not loaded it.
    loaded: BTreeSet<Digest>,
    /// The digest of each page of rules at its last start, by page number. The hooks of a start run
    /// side by side, so each of them reads and writes only the numbers of its own pages.
    pub(crate) start_pages: BTreeMap<usize, Digest>,
    /// Pages of rules that did not fit into their hook. Each later hook takes one.
    pub(crate) postponed_pages: VecDeque<String>,
    /// Whether the user's words did not fit beside the rules of the opening, and are still due.
    pub awaits_words: bool,
    /// The digest of each hand-off that it holds.
    pub handoffs: BTreeSet<Digest>,
    /// What it is still to be given of hand-offs since its start.
    pub due: Option<Due>,
    /// The digest of each passage of the history that it holds.
    pub passages: BTreeSet<Digest>,
    /// The latest failures, and the asks about them.
    pub watch: Watch,
    /// The digest of each call that a guard has stopped as a reminder, with its rule, the oldest first.
    reminders: Vec<Digest>,
    /// The folder that the host last reported for the agent's shell.
    pub(super) shell_dir: Option<String>,
}

impl ContextState {
    /// Whether the context is still waiting for the rules and the brief of `project`.
    pub(crate) fn awaits_opening(&self, project: &ProjectKey) -> bool {
        self.expects_opening && !self.opened_for.contains(project)
    }

    /// Records that the context holds `rule`, and returns whether it did not hold it before.
    pub(crate) fn add_rule(&mut self, rule: &Memory) -> bool {
        self.rules.insert(digest(rule))
    }

    /// Whether Rutter has given it `memory`.
    pub fn holds(&self, memory: &Memory) -> bool {
        self.memories.contains(&memory.id) || self.rules.contains(&digest(memory))
    }

    /// Whether its host is known to have loaded the words of `memory` from a file.
    pub fn has_loaded(&self, memory: &Memory) -> bool {
        self.loaded.contains(&digest(memory))
    }

    pub(crate) fn add_loaded(&mut self, memory: &Memory) {
        self.loaded.insert(digest(memory));
    }

    /// Returns those of `stops` that have not stopped `action` in this context yet, and records them.
    pub fn remind(&mut self, stops: &[Stop], action: &Action) -> Vec<Stop> {
        let is_new = |stop: &&Stop| !self.reminders.contains(&stop.reminder(action));
        let new: Vec<_> = stops.iter().filter(is_new).cloned().collect();
        if !new.is_empty() {
            self.reminders.drain(..self.reminders.len().saturating_sub(MAX_REMINDERS));
        }
        self.reminders.extend(new.iter().map(|stop| stop.reminder(action)));
        new
    }

    /// Forgets what was injected. The page digests stay, because the other hooks of this start may
    /// have written theirs already.
    pub(super) fn clear(&mut self) {
        let start_pages = std::mem::take(&mut self.start_pages);
        *self = Self { start_pages, ..Self::default() };
    }
}

fn digest(memory: &Memory) -> Digest {
    Digest::of(format!("{}{}", memory.id, memory.content.text()))
}
