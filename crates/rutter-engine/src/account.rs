//! Answering for what Rutter did: `why` and `stats`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rutter_core::activity::{Activity, Totals};
use rutter_core::{Kind, Memory, Origin, State};
use rutter_store::{Log, Queue};
use serde::Serialize;

use crate::{Engine, Filter, Result};

const MAX_LOG_BYTES: u64 = 1 << 20;

/// A memory, and each time that it was injected.
#[derive(Debug, Serialize)]
pub struct Account {
    /// The memory, with its origin and evidence.
    #[serde(flatten)]
    pub memory: Memory,
    /// The injections that the log still holds, the oldest first.
    pub injections: Vec<Showing>,
}

/// One injection of one memory.
#[derive(Debug, Serialize)]
pub struct Showing {
    /// When.
    pub at: Timestamp,
    /// In which conversation.
    pub session: String,
    /// What called for it.
    pub cue: String,
    /// Its score for that cue; none in a brief.
    pub score: Option<f64>,
}

/// What a project's memory holds, and what it has cost and saved.
#[derive(Debug, Serialize)]
pub struct Stats {
    /// The memories in use, by kind.
    pub memories: BTreeMap<Kind, usize>,
    /// How many memories capture made, retired ones included.
    pub captures: usize,
    /// How many memories are retired.
    pub retired: usize,
    /// How many weak lessons wait for a recurrence.
    pub on_probation: usize,
    /// The sums of the activity log.
    #[serde(flatten)]
    pub activity: Totals,
}

impl Engine {
    /// The account of the memory whose id starts with `prefix`.
    pub fn why(&self, prefix: &str) -> Result<Account> {
        let (history, memory) = self.find(prefix)?;
        let ids = history.ids();
        let injections = self.activity().read()?.into_iter().filter_map(|line: Activity| {
            let score = line.injected.iter().find(|injected| ids.contains(&injected.id))?.score;
            Some(Showing { at: line.at, session: line.session, cue: line.cue, score })
        });
        Ok(Account { injections: injections.collect(), memory })
    }

    /// The project's figures.
    pub fn stats(&self) -> Result<Stats> {
        let all = self.list(&Filter::default(), true)?;
        let contents = || all.iter().map(|memory| &memory.content);
        let mut memories = BTreeMap::new();
        for content in contents().filter(|content| content.state == State::Active) {
            *memories.entry(content.kind).or_default() += 1;
        }
        Ok(Stats {
            memories,
            captures: contents().filter(|content| content.origin == Origin::Capture).count(),
            retired: contents().filter(|content| content.state == State::Retired).count(),
            on_probation: Queue::new(&self.project).probation()?.waiting().len(),
            activity: Totals::of(&self.activity().read()?),
        })
    }

    pub(crate) fn activity(&self) -> Log {
        Log::new(self.project.state_dir().join("activity.log"), MAX_LOG_BYTES)
    }
}
