//! Reading a session's journal for lessons and failures.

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

/// What capture found in one session.
#[derive(Debug, Default)]
pub struct Findings {
    /// The lessons, without duplicates.
    pub lessons: Vec<Lesson>,
    /// Every failure, since a failure can confirm or refute an existing memory.
    pub setbacks: Vec<Setback>,
}

/// One occurrence of a failure.
#[derive(Debug, Clone, PartialEq)]
pub struct Setback {
    /// The failure's signature.
    pub signature: String,
    /// What kind of thing went wrong.
    pub cause: Cause,
    /// The call in which it happened.
    pub evidence: Evidence,
    /// The time of that call.
    pub at: Timestamp,
    /// The [marks](crate::Fix::marks) of the failed command, which show the fixes that it had
    /// applied.
    pub despite: Vec<String>,
}

impl Findings {
    /// Reads journal entries of one session in the project at `root`.
    pub fn of(entries: &[Entry], root: &str) -> Self {
        let mut findings = Self::default();
        for entry in entries {
            findings.extend(Quote::all_in(entry).iter().map(|quote| quote.lesson(entry)));
        }
        // One agent's calls cannot fix another's failure, so each agent is read separately.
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
                Action::Shell(_) => {
                    let Some(follow_up) = search::follow(call, later, root) else { continue };
                    repeats.extend(follow_up.repeats.iter().copied().map(ptr::from_ref));
                    shell_lesson(call, &follow_up, root)
                }
                _ => tools::lesson(call, later),
            };
            self.extend(lesson);
        }
    }
}

/// The lesson of a failed command line, which is its fix if one was found and otherwise a blocker.
fn shell_lesson(
    call: &ParsedCall<'_>,
    follow_up: &search::FollowUp<'_>,
    root: &str,
) -> Option<Lesson> {
    if let Some(fixed) = &follow_up.fixed {
        return Lesson::of_fix(fixed, root);
    }
    let (failed, failure) = call.failed_command()?;
    let attempts = 1 + follow_up.repeats.len();
    Lesson::of_unsolved(call.entry, failed, failure, attempts)
}

/// The calls of the main agent and of each subagent, each with the remark that followed it.
fn calls_by_agent(entries: &[Entry]) -> BTreeMap<Option<&str>, Vec<ParsedCall<'_>>> {
    let mut remarks = HashMap::new();
    for entry in entries {
        if let Item::Remark { after_call: Some(call), text } = &entry.item {
            // A retry can reuse the id of the failed call. Keep the first remark, which is about
            // the failure.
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

/// When a lesson is found twice, the better one is kept and gets the cues of both.
impl Extend<Lesson> for Findings {
    fn extend<I: IntoIterator<Item = Lesson>>(&mut self, lessons: I) {
        for mut lesson in lessons {
            let Some(known) = self.lessons.iter_mut().find(|known| known.source == lesson.source)
            else {
                self.lessons.push(lesson);
                continue;
            };
            let rank = |lesson: &Lesson| (lesson.content.fix.is_some(), lesson.score);
            if rank(&lesson) > rank(known) {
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
    let mut despite = Vec::new();
    if let Some((failed, _)) = call.failed_command()
&& !matches!(failure.cause, Cause::Transient | Cause::Missing)
// If the same command line passes later, the fix that it applied was not at fault.
&& !later.iter().any(|next| next.line() == call.line() && next.passed().contains(failed))
    {
        let previous = earlier.last().filter(|previous| !previous.edits());
        let preparations = previous.into_iter().chain([call]).flat_map(ParsedCall::preparations);
        let steps: Vec<_> = preparations.map(|step| step.written).collect();
        despite = lesson::marks_of(failed, &steps);
    }
    Some(Setback {
        signature: failure.signature.clone(),
        cause: failure.cause,
        evidence: call.entry.evidence(),
        at: call.entry.at,
        despite,
    })
}
