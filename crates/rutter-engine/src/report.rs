//! What Rutter has done in a project: `rutter why` and `rutter stats`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rutter_core::activity::{Activity, Totals};
use rutter_core::conversation::Passage;
use rutter_core::{Kind, Memory, Origin, State};
use rutter_store::{Log, Project, SuggestionsFile};
use serde::Serialize;

use crate::{Filter, Memories, Result, conversations};

const MAX_LOG_BYTES: u64 = 1 << 20;

/// A memory, and each time that it was injected.
#[derive(Debug, Serialize)]
pub struct Why {
    /// The memory, with its origin and evidence.
    #[serde(flatten)]
    pub memory: Memory,
    /// The turn that it came from, if the history has it.
    pub turn: Option<Passage>,
    /// The injections that the log still holds, the oldest first.
    pub injections: Vec<Injection>,
    /// The calls that its guard stopped, as far as the log still holds them, the oldest first.
    pub stops: Vec<StoppedCall>,
}

/// One call that a rule's guard stopped.
#[derive(Debug, Serialize)]
pub struct StoppedCall {
    /// When it was tried.
    pub at: Timestamp,
    /// The session that tried it.
    pub session: String,
    /// What the guard forbids.
    pub offence: String,
}

/// One injection of one memory.
#[derive(Debug, Serialize)]
pub struct Injection {
    /// When it happened.
    pub at: Timestamp,
    /// The session that it went to.
    pub session: String,
    /// The prompt, file, command or error that called for it.
    pub cue: String,
    /// Its score for that cue. A memory in a brief has none.
    pub score: Option<f64>,
}

/// What a project's memory holds, and what it has cost and saved.
#[derive(Debug, Serialize)]
pub struct Stats {
    /// How many memories of each kind are in use.
    pub memories: BTreeMap<Kind, usize>,
    /// How many memories capture made, retired ones included.
    pub captures: usize,
    /// How many memories are retired or past their date.
    pub retired: usize,
    /// How many weak lessons wait for another session to show them again.
    #[serde(rename = "on_probation")]
    pub suggestions: usize,
    /// How often the agent was asked about a suggestion.
    pub asks: usize,
    /// How many of those asks were answered with `keep`.
    pub answers: usize,
    /// The totals of the activity log.
    #[serde(flatten)]
    pub activity: Totals,
}

/// The origin and the injections of the memory whose id starts with `prefix`.
pub fn why(memories: &Memories<'_>, prefix: &str) -> Result<Why> {
    let memory = memories.get(prefix)?;
    let ids = memories.all_ids(&memory)?;
    let log: Vec<Activity> = activity_log(memories.workspace().project()).read()?;
    let stop_in = |line: &Activity| {
        let offence =
            line.stopped.iter().find(|stopped| ids.contains(&stopped.id))?.offence.clone();
        Some(StoppedCall { at: line.at, session: line.session.clone(), offence })
    };
    let stops = log.iter().filter_map(stop_in).collect();
    let injections = log.into_iter().filter_map(|line| {
        let score = line.injected.iter().find(|injected| ids.contains(&injected.id))?.score;
        Some(Injection { at: line.at, session: line.session, cue: line.cue, score })
    });
    let turn = conversations::source_of(memories.workspace(), &memory.content)?;
    Ok(Why { turn, injections: injections.collect(), stops, memory })
}

/// The project's figures.
pub fn stats(memories: &Memories<'_>) -> Result<Stats> {
    let project = memories.workspace().project();
    let suggestions = SuggestionsFile::new(project).read()?;
    let mut stats = Stats {
        memories: BTreeMap::new(),
        captures: 0,
        retired: 0,
        suggestions: suggestions.current(memories.workspace().now()).count(),
        asks: suggestions.asks.asked,
        answers: suggestions.asks.answered,
        activity: Totals::of(&activity_log(project).read()?),
    };
    for Memory { content, ended, hidden, .. } in memories.list(&Filter::everything())? {
        stats.captures += usize::from(content.origin == Origin::Capture);
        match content.state {
            State::Active if ended || hidden => stats.retired += 1,
            State::Active => *stats.memories.entry(content.kind).or_default() += 1,
            State::Retired => stats.retired += 1,
            State::Pending => {}
        }
    }
    Ok(stats)
}

/// The log of what was injected in `project`.
pub(crate) fn activity_log(project: &Project) -> Log {
    Log::new(project.state_dir().join("activity.log"), MAX_LOG_BYTES)
}
