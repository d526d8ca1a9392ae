//! From a session's journal to what it teaches.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ptr;

use jiff::Timestamp;

use super::lesson::{self, Lesson};
use super::parsed_call::ParsedCall;
use super::prose::Quote;
use super::{Cause, search, shape, tools};
use crate::Evidence;
use crate::event::Action;
use crate::session::journal::{Entry, Item};

/// What one session shows.
#[derive(Debug, Default)]
pub struct Findings {
    /// Its lessons, each once.
    pub lessons: Vec<Lesson>,
    /// Its failures, which bear on what is already known.
    pub setbacks: Vec<Setback>,
}

/// One failure.
#[derive(Debug, Clone, PartialEq)]
pub struct Setback {
    /// Its signature.
    pub signature: String,
    /// What kind of thing went wrong.
    pub cause: Cause,
    /// Where it happened.
    pub evidence: Evidence,
    /// When.
    pub at: Timestamp,
    /// The [marks](crate::Fix::marks) of every fix that it happened in spite of.
    pub despite: Vec<String>,
}

impl Findings {
    /// Reads journal entries of one session in the project at `root`.
    pub fn of(entries: &[Entry], root: &str) -> Self {
        let mut findings = Self::default();
        for entry in entries {
            findings.extend(Quote::all_in(entry).iter().map(|quote| quote.lesson(entry)));
        }
        // What one agent does cannot fix the failure of another, so each is read by itself.
        for calls in calls_by_agent(entries).values() {
            findings.read(calls, root);
        }
        findings
    }

    /// Whether `entry` can add to the findings of the entries before it.
    pub fn can_use(entry: &Entry) -> bool {
        match &entry.item {
            Item::Call(_) => ParsedCall::of(entry).is_some(),
            Item::Remark { after_call, .. } => after_call.is_some(),
            Item::Prompt { .. } | Item::TurnEnd { .. } => !Quote::all_in(entry).is_empty(),
        }
    }

    /// The [shape] of each command that passed in `entries`, with the entry that holds it.
    pub fn passes(entries: &[Entry]) -> Vec<(String, &Entry)> {
        let mut passes = Vec::new();
        for call in entries.iter().filter_map(ParsedCall::of) {
            passes.extend(call.passed().iter().map(|command| (shape(command), call.entry)));
        }
        passes
    }

    fn read<'a>(&mut self, calls: &'a [ParsedCall<'a>], root: &'a str) {
        // A failure that repeats on the way to its fix is followed from its first occurrence only.
        let mut repeats = HashSet::new();
        for (number, call) in calls.iter().enumerate() {
            let earlier = &calls[..number];
            let later = &calls[number + 1..];
            self.setbacks.extend(setback(call, earlier, later));
            let lesson = match &call.call.action {
                Action::Shell(_) if repeats.contains(&ptr::from_ref(call)) => None,
                Action::Shell(_) => search::follow(call, later, root).and_then(|sequel| {
                    repeats.extend(sequel.repeats.iter().copied().map(ptr::from_ref));
                    let (failed, failure) = call.culprit()?;
                    let attempts = 1 + sequel.repeats.len();
                    match &sequel.repair {
                        Some(repair) => Lesson::of_repair(repair, root),
                        None => Lesson::of_impasse(call.entry, failed, failure, attempts),
                    }
                }),
                _ => tools::lesson(call, later),
            };
            self.extend(lesson);
        }
    }
}

/// The calls of the main agent and of each subagent, each with the remark that followed it.
fn calls_by_agent(entries: &[Entry]) -> BTreeMap<Option<&str>, Vec<ParsedCall<'_>>> {
    let mut remarks = HashMap::new();
    for entry in entries {
        if let Item::Remark { after_call: Some(call), text } = &entry.item {
            // Where a retry has the id of the failure, the remark on the failure comes first.
            remarks.entry(call.as_str()).or_insert(text.as_str());
        }
    }
    let mut agents = BTreeMap::<_, Vec<_>>::new();
    for mut call in entries.iter().filter_map(ParsedCall::of) {
        call.remark = remarks.get(call.call.id.as_str()).copied().unwrap_or_default();
        agents.entry(call.entry.agent.as_deref()).or_default().push(call);
    }
    agents
}

/// Of two tellings of one lesson the better stays, and learns the other's cues.
impl Extend<Lesson> for Findings {
    fn extend<I: IntoIterator<Item = Lesson>>(&mut self, lessons: I) {
        for mut lesson in lessons {
            let Some(known) = self.lessons.iter_mut().find(|known| known.source == lesson.source)
            else {
                self.lessons.push(lesson);
                continue;
            };
            if (lesson.content.fix.is_some(), lesson.score)
                > (known.content.fix.is_some(), known.score)
            {
                std::mem::swap(known, &mut lesson);
            }
            known.content.cues.absorb(&lesson.content.cues);
        }
    }
}

fn setback(
    call: &ParsedCall<'_>,
    earlier: &[ParsedCall<'_>],
    later: &[ParsedCall<'_>],
) -> Option<Setback> {
    let failure = call.failure()?;
    // A command that passes later as it is was not let down by its fix.
    let is_lasting = |(failed, _): &(&_, _)| {
        !matches!(failure.cause, Cause::Transient | Cause::Missing)
            && !later
                .iter()
                .any(|next| next.line() == call.line() && next.passed().contains(failed))
    };
    let despite = call.culprit().filter(is_lasting).map(|(failed, _)| {
        let just_before = earlier.last().filter(|last| !last.edits());
        let steps = just_before.into_iter().chain([call]).flat_map(ParsedCall::preparations);
        lesson::marks_of(failed, &steps.map(|step| step.written).collect::<Vec<_>>())
    });
    Some(Setback {
        signature: failure.signature.clone(),
        cause: failure.cause,
        evidence: call.entry.evidence(),
        at: call.entry.at,
        despite: despite.unwrap_or_default(),
    })
}
