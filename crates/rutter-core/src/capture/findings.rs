//! Reading a session's journal for lessons, failures and passes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ptr;
use std::rc::Rc;

use jiff::Timestamp;

use super::fix::{FixKind, FixedFailure};
use super::follow::{self, FollowUp};
use super::lesson::{self, Lesson};
use super::parsed_call::ParsedCall;
use super::quote::Quote;
use super::signature::shape;
use super::{Cause, Reason, judge, tools};
use crate::event::Action;
use crate::recall::Key;
use crate::session::journal::{Entry, Item};
use crate::{Evidence, Fix, HostId};

/// Where a session took place.
pub struct Setting<'a> {
    /// The project's root.
    pub root: &'a str,
    /// The host that ran it.
    pub host: HostId,
    /// Whether the checkout may never have been worked in before.
    pub is_fresh_checkout: bool,
    /// Whether this path from the root is a script that belongs to the project.
    pub is_script: &'a dyn Fn(&str) -> bool,
    /// Whether the project has a file or folder at this path from the root.
    pub exists: &'a dyn Fn(&str) -> bool,
}

impl Setting<'_> {
    pub(super) fn new_fix(&self) -> Fix {
        Fix { host: Some(self.host.to_string()), ..Fix::default() }
    }
}

/// What capture found in one session.
#[derive(Debug, Default)]
pub struct Findings {
    /// The lessons, without duplicates. Those that are worth nothing are here too, with their reasons.
    pub lessons: Vec<Lesson>,
    /// Every failure, since a failure can confirm or refute an existing memory.
    pub(super) failures: Vec<Occurrence>,
    /// Each command that passed, since that can show that a fix is no longer needed.
    pub(super) passes: Vec<Pass>,
}

/// One occurrence of a failure.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Occurrence {
    pub(super) signature: String,
    pub(super) cause: Cause,
    pub(super) evidence: Evidence,
    pub(super) at: Timestamp,
    /// The folder that the command ran in, unless that is the project's root.
    pub(super) folder: Option<String>,
    /// The [marks](Fix::marks) of the failed command, which show the fixes that it had applied.
    pub(super) despite: Vec<String>,
}

/// The latest run in which a command passed.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Pass {
    /// The command's shape, or just its program.
    pub(super) shape: String,
    pub(super) folder: Option<String>,
    pub(super) evidence: Evidence,
    pub(super) at: Timestamp,
    /// What the session had done before that may have been the fix: the marks of its steps, and the
    /// variables that it had set.
    pub(super) after: Rc<BTreeSet<String>>,
    /// Whether it had variables of its own, or the session had sourced a file that may set some.
    pub(super) has_unknown_variables: bool,
}

impl Findings {
    /// Reads journal entries of one session.
    pub fn of(entries: &[Entry], setting: &Setting<'_>) -> Self {
        let mut findings = Self::default();
        for entry in entries {
            for quote in Quote::all_in(entry) {
                findings.add(quote.lesson(entry, setting));
            }
        }
        // One agent's calls cannot fix another's failure, so each agent is read separately.
        for calls in calls_by_agent(entries).values() {
            findings.read_failures(calls, setting);
            findings.read_passes(calls, setting.root);
        }
        findings
    }

    /// Whether `entry` can add to the findings of the entries before it.
    pub fn can_use(entry: &Entry) -> bool {
        let is_about_call = match &entry.item {
            Item::Call(_) => ParsedCall::of(entry).is_some(),
            Item::Remark { after_call, .. } => after_call.is_some(),
            Item::Prompt { .. } | Item::Todos { .. } | Item::Head(_) | Item::TurnEnd { .. } => {
                false
            }
        };
        is_about_call || !Quote::all_in(entry).is_empty()
    }

    /// Whether `entry`, once it has been learned from, still matters to later entries. A failure waits
    /// for its fix, whereas a prompt is complete in itself.
    pub fn needs_again(entry: &Entry) -> bool {
        matches!(entry.item, Item::Call(_) | Item::Remark { after_call: Some(_), .. })
    }

    /// The keys of the memories that these findings may be about, besides the lessons' sources.
    pub fn keys(&self) -> BTreeSet<Key> {
        let errors = self.failures.iter().map(|failure| Key::Error(failure.signature.clone()));
        let commands = self.passes.iter().map(|pass| Key::Command(pass.shape.clone()));
        errors.chain(commands).chain(self.lessons.iter().flat_map(Lesson::keys)).collect()
    }

    fn read_failures<'a>(&mut self, calls: &'a [ParsedCall<'a>], setting: &Setting<'a>) {
        let first_failure = self.failures.len();
        for (number, call) in calls.iter().enumerate() {
            let (earlier, later) = (&calls[..number], &calls[number + 1..]);
            self.failures.extend(occurrence(call, earlier, later, setting.root));
        }

        // A failure that repeats on the way to its fix is followed from its first occurrence only.
        let mut repeats = HashSet::new();
        let mut lessons: Vec<(Lesson, Option<Goal>)> = Vec::new();
        for (number, call) in calls.iter().enumerate() {
            let later = &calls[number + 1..];
            if !matches!(call.call.action, Action::Shell(_)) {
                lessons.extend(tools::lesson(call, later, setting).map(|lesson| (lesson, None)));
            } else if !repeats.contains(&ptr::from_ref(call))
                && let Some(follow_up) = follow::follow(call, later, setting.root)
                && let Some(lesson) = shell_lesson(call, &follow_up, setting)
            {
                repeats.extend(follow_up.repeats.iter().copied().map(ptr::from_ref));
                let goal = follow_up.fixed.as_ref().and_then(|fixed| Goal::of(fixed, &lesson));
                match lessons.iter_mut().find(|(_, other)| goal.is_some() && *other == goal) {
                    Some((first, _)) => join(first, lesson),
                    None => lessons.push((lesson, goal)),
                }
            }
        }
        for (lesson, _) in lessons {
            let has_failed = fails_later(&lesson, &self.failures[first_failure..], calls);
            self.add(if has_failed { lesson.because(Reason::GivenUp) } else { lesson });
        }
    }

    fn read_passes(&mut self, calls: &[ParsedCall<'_>], root: &str) {
        let mut passes = BTreeMap::new();
        let mut after = Rc::new(BTreeSet::new());
        let mut has_sourced = false;
        for call in calls {
            let exports =
                call.script().exports.iter().filter_map(|export| export.split('=').next());
            let steps = call.steps(root);
            let done: Vec<_> =
                exports.map(str::to_owned).chain(steps.iter().map(lesson::step_mark)).collect();
            if done.iter().any(|it| !after.contains(it)) {
                Rc::make_mut(&mut after).extend(done);
            }
            for command in call.passed().iter().filter(|command| command.remote.is_none()) {
                let folder = Some(call.folder_of(command, root)).filter(|folder| folder != ".");
                has_sourced |= matches!(command.name(), "." | "source")
                    && !command.statement.ends_with("activate");
                for shape in [shape(command), lesson::program(command).to_owned()] {
                    let pass = Pass {
                        shape: shape.clone(),
                        folder: folder.clone(),
                        evidence: call.entry.evidence(),
                        at: call.entry.at,
                        after: Rc::clone(&after),
                        has_unknown_variables: has_sourced || !command.variables.is_empty(),
                    };
                    passes.insert((shape, folder.clone()), pass);
                }
            }
        }
        self.passes.extend(passes.into_values());
    }

    /// When a lesson is found twice, the better one is kept and gets the cues of both.
    fn add(&mut self, mut lesson: Lesson) {
        let is_same = |known: &&mut Lesson| {
            known.source == lesson.source
                && known.reason.is_suggested() == lesson.reason.is_suggested()
        };
        let Some(known) = self.lessons.iter_mut().find(is_same) else {
            return self.lessons.push(lesson);
        };
        if lesson.reason.score() > known.reason.score() {
            std::mem::swap(known, &mut lesson);
        }
        known.content.cues.absorb(&lesson.content.cues);
    }
}

/// The call and the job at which a chain of attempts ended.
#[derive(PartialEq)]
struct Goal(String, String);

impl Goal {
    /// Each flag that a program refuses is a lesson of its own, and so is each known cure.
    fn of(fixed: &FixedFailure<'_>, lesson: &Lesson) -> Option<Self> {
        let stands_alone = matches!(fixed.failure.cause, Cause::Shell | Cause::Usage)
            || lesson.reason == Reason::KnownCure
            || !lesson.reason.is_suggested();
        (!stands_alone).then(|| Self(fixed.success.call.id.clone(), fixed.worked.job()))
    }
}

/// Makes one lesson of two attempts that ended at the same success. The first one's fix has every
/// change that was made on the way, so it answers the later error too.
fn join(first: &mut Lesson, later: Lesson) {
    first.content.cues.errors.extend(later.content.cues.errors);
    first.content.cues.errors.dedup();
    if later.reason.score() > first.reason.score() && first.reason != Reason::Unsafe {
        *first = first.clone().because(later.reason);
    }
}

/// The lesson of a failed command line.
fn shell_lesson(
    call: &ParsedCall<'_>,
    follow_up: &FollowUp<'_>,
    setting: &Setting<'_>,
) -> Option<Lesson> {
    let fixed = follow_up.fixed.as_ref();
    if let Some(lesson) = Lesson::of_cure(call, fixed, setting) {
        return Some(lesson);
    }
    if let Some((fixed, kind)) = fixed.zip(fixed.and_then(FixKind::of)) {
        let reason = judge::fixed(fixed, kind);
        if reason != Reason::Unexplained {
            return Some(Lesson::of_fix(fixed, kind, reason, setting));
        }
    }
    // A failure that has gone away blocks nothing, however often it was tried.
    let attempts = if fixed.is_some() { 1 } else { 1 + follow_up.repeats.len() };
    let reason = judge::unexplained(call, call.failed_command()?, attempts, follow_up.was_edited);
    Lesson::of_unexplained(call, fixed, reason, setting)
}

/// Whether the failure of `lesson` came back after its success, although the fix was applied.
fn fails_later(lesson: &Lesson, failures: &[Occurrence], calls: &[ParsedCall<'_>]) -> bool {
    let position =
        |evidence: &Evidence| calls.iter().position(|call| call.call.id == evidence.call);
    let Some(success) = lesson.content.evidence.get(1) else { return false };
    failures.iter().any(|failure| {
        lesson.content.cues.errors.contains(&failure.signature)
            && failure.has_applied(lesson.marks())
            && position(&failure.evidence) > position(success)
    })
}

impl Occurrence {
    /// Whether the failed command had the fix with these `marks`.
    pub(super) fn has_applied(&self, marks: &[String]) -> bool {
        !marks.is_empty() && marks.iter().all(|mark| self.despite.contains(mark))
    }
}

/// The calls of the main agent and of each subagent, each with the remark that followed it.
fn calls_by_agent(entries: &[Entry]) -> BTreeMap<Option<&str>, Vec<ParsedCall<'_>>> {
    let mut remarks = HashMap::new();
    for entry in entries {
        if let Item::Remark { after_call: Some(call), text, .. } = &entry.item {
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

fn occurrence(
    call: &ParsedCall<'_>,
    earlier: &[ParsedCall<'_>],
    later: &[ParsedCall<'_>],
    root: &str,
) -> Option<Occurrence> {
    let failure = call.failure().filter(|failure| !failure.is_doubtful)?;
    let mut occurrence = Occurrence {
        signature: failure.signature.clone(),
        cause: failure.cause,
        evidence: call.entry.evidence(),
        at: call.entry.at,
        folder: None,
        despite: Vec::new(),
    };
    let Some((failed, _)) = call.failed_command() else { return Some(occurrence) };
    occurrence.folder = Some(call.folder_of(failed, root)).filter(|folder| folder != ".");
    // If the same command line passes later, the fix that it applied was not at fault.
    let passes_later =
        || later.iter().any(|next| next.line() == call.line() && next.passed().contains(failed));
    if !matches!(failure.cause, Cause::Transient | Cause::Missing) && !passes_later() {
        let previous = earlier.last().filter(|previous| !previous.edits());
        let steps: Vec<_> =
            previous.into_iter().chain([call]).flat_map(|call| call.steps(root)).collect();
        occurrence.despite = lesson::marks_of(failed, &steps);
    }
    Some(occurrence)
}
