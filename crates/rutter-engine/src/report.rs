//! What Rutter has done in a project: `rutter why`, `rutter stats` and the charts of `rutter ui`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use rutter_core::activity::{self, Activity, Day, Totals};
use rutter_core::capture::AskCounts;
use rutter_core::conversation::Passage;
use rutter_core::{Kind, Memory, Origin, State};
use rutter_store::{Log, Project, SuggestionsFile};
use serde::Serialize;

use crate::{Filter, Memories, Result, conversations};

const MAX_LOG_BYTES: u64 = 1 << 20;

/// How many of the failures that came back most often are named.
const MAX_REPEATED: usize = 5;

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

/// What came of a project's memory over time, as far back as the activity log goes.
#[derive(Debug)]
pub struct Effect {
    /// The sums of the log.
    pub totals: Totals,
    /// The counts of each day that has any.
    pub days: BTreeMap<Date, Day>,
    /// The asks, which are counted from the project's beginning and have no dates.
    pub asks: AskCounts,
    /// The memories whose failures came back most often after they were injected, with how often.
    pub unheeded: Vec<(Memory, usize)>,
}

/// The project's [`Effect`], in days as a clock at `offset` divides them. Unlike [`stats`], it does
/// not read every memory.
pub fn effect(memories: &Memories<'_>, offset: Offset) -> Result<Effect> {
    let project = memories.workspace().project();
    let log = activity_log(project).read()?;
    let warned = activity::recurrences(&log).map(|(_, it)| it).filter(|it| it.warned);
    let counts = warned.counts_by(|recurred| &recurred.id).into_iter();
    let most_often = counts.sorted_by_key(|&(id, count)| (Reverse(count), id));
    // A memory may have been forgotten since.
    let unheeded =
        most_often.filter_map(|(id, count)| Some((memories.get(id.as_str()).ok()?, count)));
    Ok(Effect {
        totals: Totals::of(&log),
        days: activity::by_day(&log, offset),
        asks: SuggestionsFile::new(project).read()?.asks,
        unheeded: unheeded.take(MAX_REPEATED).collect(),
    })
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
