//! The log of what Rutter injected and stopped, and of the known failures that happened again.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use crate::MemoryId;

/// One line of a project's activity log.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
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
    /// The estimated size of those.
    #[serde(default)]
    pub tokens: usize,
    /// The estimated size of the rules, hand-offs, passages and asks that were injected.
    #[serde(default)]
    pub other_tokens: usize,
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
    /// The estimated tokens of the memories that were injected.
    pub tokens: usize,
    /// The estimated tokens of everything else that was injected.
    pub other_tokens: usize,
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
        let (warned, unwarned) =
            recurrences(log).partition::<Vec<_>, _>(|(_, recurred)| recurred.warned);
        let injecting = log.iter().filter(|line| !line.injected.is_empty());
        Self {
            since: log.iter().map(|line| line.at).min(),
            sessions: injecting.map(|line| &line.session).collect::<BTreeSet<_>>().len(),
            injections: log.iter().map(|line| line.injected.len()).sum(),
            tokens: log.iter().map(|line| line.tokens).sum(),
            other_tokens: log.iter().map(|line| line.other_tokens).sum(),
            recurred_with_warning: warned.len(),
            recurred_without_warning: unwarned.len(),
            stops: log.iter().filter(|line| !line.stopped.is_empty()).count(),
        }
    }
}

/// The counts of one day.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Day {
    /// The estimated tokens of the memories that were injected.
    pub tokens: usize,
    /// The estimated tokens of everything else that was injected.
    pub other_tokens: usize,
    /// The known failures that happened after their memory was injected.
    pub warned: usize,
    /// The known failures that happened before it was.
    pub unwarned: usize,
    /// The calls that guards stopped.
    pub stops: usize,
}

/// The counts of each day that `log` has lines for, as a clock at `offset` divides the days. They
/// add up to its [`Totals`].
pub fn by_day(log: &[Activity], offset: Offset) -> BTreeMap<Date, Day> {
    let date = |line: &Activity| offset.to_datetime(line.at).date();
    let mut days = BTreeMap::<Date, Day>::new();
    for line in log {
        let day = days.entry(date(line)).or_default();
        day.tokens += line.tokens;
        day.other_tokens += line.other_tokens;
        day.stops += usize::from(!line.stopped.is_empty());
    }
    for (line, recurred) in recurrences(log) {
        let day = days.entry(date(line)).or_default();
        *(if recurred.warned { &mut day.warned } else { &mut day.unwarned }) += 1;
    }
    days
}

/// The first occurrence of each known failure in each session.
pub fn recurrences(log: &[Activity]) -> impl Iterator<Item = (&Activity, &Recurred)> {
    let mut seen = BTreeSet::new();
    let all = log.iter().filter_map(|line| Some((line, line.recurred.as_ref()?)));
    all.filter(move |(line, recurred)| seen.insert((&line.session, &recurred.id)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_counts_once_in_a_session_on_the_local_day_that_it_first_happened() {
        let line = |at: &str, session: &str, warned| Activity {
            at: at.parse().unwrap(),
            session: session.into(),
            tokens: 10,
            recurred: Some(Recurred { id: MemoryId::from_random([1; 16]), warned }),
            ..Activity::default()
        };
        let log = [
            line("2026-03-01T21:00:00Z", "one", false),
            line("2026-03-01T23:00:00Z", "one", true),
            line("2026-03-01T23:30:00Z", "two", true),
        ];
        let days = Vec::from_iter(by_day(&log, Offset::constant(2)));
        let first = Day { tokens: 10, unwarned: 1, ..Day::default() };
        let second = Day { tokens: 20, warned: 1, ..Day::default() };
        assert_eq!(
            days,
            [(Date::constant(2026, 3, 1), first), (Date::constant(2026, 3, 2), second)]
        );
    }
}
