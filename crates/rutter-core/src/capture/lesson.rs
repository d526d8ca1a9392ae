//! A lesson is something learned from a session that may be worth a memory.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::fix::{FixKind, FixedFailure};
use super::score;
use super::{Cause, Failure, shape, signature, wording};
use crate::session::journal::{Call, Entry};
use crate::shell::{Command, Role};
use crate::{Content, Cues, Fix, Kind, Origin, SourceKey};

/// The score of a lesson that becomes a memory only if one more session shows it.
pub(super) const WEAK: f32 = 0.35;

/// An unsolved failure becomes a blocker at once, with this score, after this many attempts.
const BLOCKER_SCORE: f32 = 0.6;
const BLOCKER_ATTEMPTS: usize = 3;

const MAX_MARK_BYTES: usize = 200;

/// A candidate for a memory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// The key that identifies the same lesson in another session or clone.
    pub source: SourceKey,
    /// The content that its memory would have.
    pub content: Content,
    /// How likely it is to be worth keeping, from 0 to 1.
    pub score: f32,
    /// When it was learned.
    pub at: Timestamp,
    /// The [marks](Fix::marks) of the flags and variables that this fix removed. They show when it
    /// undoes an earlier fix.
    #[serde(default)]
    pub undone: Vec<String>,
}

impl Lesson {
    /// Creates a lesson first seen in `entry`. Lessons with the same `identity` are the same
    /// lesson.
    pub(super) fn new(identity: &str, entry: &Entry, content: Content, score: f32) -> Self {
        let content = Content {
            origin: Origin::Capture,
            severity: entry.call().and_then(Call::failure).map(Failure::severity),
            evidence: [vec![entry.evidence()], content.evidence].concat(),
            ..content
        };
        Self {
            source: SourceKey::new("lesson", identity),
            content,
            score,
            at: entry.at,
            undone: Vec::new(),
        }
    }

    /// The lesson of a fixed failure, or `None` if no change explains the success.
    pub(super) fn of_fix(fixed: &FixedFailure<'_>, root: &str) -> Option<Self> {
        let kind = FixKind::of(fixed)?;
        let score = score::score(fixed, kind);
        // The failed command is a useful cue only if the fix changes the command itself. With a
        // missing step or a wrong folder, the command looks the same when it works.
        let is_in_the_command =
            matches!(kind, FixKind::Variable | FixKind::Launch | FixKind::Flags)
                && fixed.failure.cause != Cause::Format
                && fixed.failed.to_string().len() < signature::MAX_BYTES;
        let content = Content {
            kind: Kind::Gotcha,
            title: wording::title(fixed, kind, root),
            body: wording::body(fixed, kind),
            evidence: vec![fixed.success.entry.evidence()],
            cues: cues(is_in_the_command.then_some(fixed.failed), fixed.failure),
            fix: Some(Fix { marks: marks(fixed, kind), score, ..Fix::default() }),
            ..Content::default()
        };
        let mut undone = Vec::new();
        if !matches!(fixed.failure.cause, Cause::Code | Cause::Format) {
            let dropped =
                fixed.difference.dropped_variables.iter().chain(&fixed.difference.dropped_flags);
            undone.extend(dropped.map(|words| mark(fixed.failed, words)));
        }
        Some(Self {
            at: fixed.success.entry.at,
            undone,
            ..Self::new(&identity(fixed, kind), fixed.attempt.entry, content, score)
        })
    }

    /// The blocker for a failure that `attempts` tries did not fix, if the machine lacks something.
    pub(super) fn of_unsolved(
        entry: &Entry,
        failed: &Command,
        failure: &Failure,
        attempts: usize,
    ) -> Option<Self> {
        let lacks_something = matches!(failure.cause, Cause::NotInstalled | Cause::Setup);
        if !lacks_something || failed.role() != Role::Work {
            return None;
        }
        let content = Content {
            kind: Kind::Blocker,
            title: wording::error_title(failed, failure),
            body: wording::unsolved(failed, failure),
            cues: cues(Some(failed), failure),
            ..Content::default()
        };
        let score = if attempts < BLOCKER_ATTEMPTS { WEAK } else { BLOCKER_SCORE };
        Some(Self::new(&failure.signature, entry, content, score))
    }

    /// The session in which the lesson was first seen.
    pub fn session(&self) -> &str {
        self.content.evidence.first().map_or("", |evidence| &evidence.session)
    }
}

fn cues(failed: Option<&Command>, failure: &Failure) -> Cues {
    let commands = failed.filter(|failed| failed.role() == Role::Work).map(shape);
    Cues { errors: vec![failure.signature.clone()], commands: commands.into_iter().collect() }
}

/// Returns the text that identifies a lesson. This is usually the error's signature. When one fix,
/// such as a setup step, solves many different errors, it is the fix instead.
fn identity(fixed: &FixedFailure<'_>, kind: FixKind) -> String {
    let FixedFailure { failure, preparations, difference, .. } = fixed;
    match (kind, preparations.last()) {
        (FixKind::Preparation, Some(step)) => format!("step {}", step.identity()),
        (FixKind::OutsideSandbox, _) => format!("sandbox {}", fixed.failed.name()),
        (FixKind::Folder, _) if failure.cause == Cause::Missing => {
            signature::WRONG_FOLDER.to_owned()
        }
        (FixKind::Variable, _) if failure.cause > Cause::Setup => {
            mark(fixed.failed, &difference.variables.join(" "))
        }
        _ => failure.signature.clone(),
    }
}

/// The marks by which a later command is recognised as applying this fix.
fn marks(fixed: &FixedFailure<'_>, kind: FixKind) -> Vec<String> {
    let difference = &fixed.difference;
    let added: Vec<&String> = match kind {
        FixKind::Variable => difference.variables.iter().collect(),
        FixKind::Flags => difference.added_flags.iter().collect(),
        FixKind::Launch if !fixed.worked.wrapper.is_empty() => difference.launch.iter().collect(),
        FixKind::Preparation => fixed.preparations.iter().map(|step| &step.written).collect(),
        _ => Vec::new(),
    };
    added.into_iter().map(|words| mark(fixed.worked, words)).collect()
}

/// The mark of `words` in a run of `command`.
fn mark(command: &Command, words: &str) -> String {
    format!("{}: {}", command.name(), crate::text::head(words, MAX_MARK_BYTES))
}

/// Every mark that `command` has when it is run after `steps`.
pub(super) fn marks_of(command: &Command, steps: &[String]) -> Vec<String> {
    let written: Vec<_> = command.arguments().iter().map(|word| word.written.clone()).collect();
    let pairs = written.windows(2).map(|pair| pair.join(" "));
    let own = command.variables.iter().chain(&written).chain(steps).cloned().chain(pairs);
    own.chain([command.launch()]).map(|words| mark(command, &words)).collect()
}
