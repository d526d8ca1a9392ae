//! Something that a session shows, and that may be worth a memory.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::fix::{FixKind, FixedFailure};
use super::score;
use super::{Cause, Failure, shape, signature, wording};
use crate::session::journal::{Call, Entry};
use crate::shell::{Command, Role};
use crate::{Content, Cues, Fix, Kind, Origin, SourceKey};

/// The score of a lesson that one more session would make a memory.
pub(super) const WEAK: f32 = 0.35;

/// A candidate for a memory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// What makes it the same lesson in another session or clone.
    pub source: SourceKey,
    /// The memory that it would be.
    pub content: Content,
    /// How likely it is to be worth keeping, from 0 to 1.
    pub score: f32,
    /// When it was learned.
    pub at: Timestamp,
    /// The [marks](Fix::marks) of an earlier fix that had to be taken back.
    #[serde(default)]
    pub undone: Vec<String>,
}

impl Lesson {
    /// A lesson first seen in `entry`. Those with one `identity` are one.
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

    pub(super) fn of_repair(repair: &FixedFailure<'_>, root: &str) -> Option<Self> {
        let remedy = FixKind::of(repair)?;
        let score = score::score(repair, remedy);
        // Where a step was missing or the folder was wrong, the command alone does not show it.
        let is_in_the_command =
            matches!(remedy, FixKind::Variable | FixKind::Launch | FixKind::Flags)
                && repair.failure.cause != Cause::Format
                && repair.failed.to_string().len() < signature::MAX_BYTES;
        let content = Content {
            kind: Kind::Gotcha,
            title: wording::title(repair, remedy, root),
            body: wording::body(repair, remedy),
            evidence: vec![repair.success.entry.evidence()],
            cues: cues(is_in_the_command.then_some(repair.failed), repair.failure),
            fix: Some(Fix { marks: marks(repair, remedy), score, ..Fix::default() }),
            ..Content::default()
        };
        let taken_back =
            repair.difference.dropped_variables.iter().chain(&repair.difference.dropped_flags);
        let undone = taken_back.map(|words| mark(repair.failed, words));
        Some(Self {
            at: repair.success.entry.at,
            undone: undone
                .filter(|_| !matches!(repair.failure.cause, Cause::Code | Cause::Format))
                .collect(),
            ..Self::new(&identity(repair, remedy), repair.attempt.entry, content, score)
        })
    }

    /// A blocker, if the machine lacks something that `attempts` tries did not get around.
    pub(super) fn of_impasse(
        entry: &Entry,
        failed: &Command,
        failure: &Failure,
        attempts: usize,
    ) -> Option<Self> {
        let blocks = matches!(failure.cause, Cause::NotInstalled | Cause::Setup)
            && failed.role() == Role::Work;
        let content = Content {
            kind: Kind::Blocker,
            title: wording::complaint(failed, failure),
            body: wording::unsolved(failed, failure),
            cues: cues(Some(failed), failure),
            ..Content::default()
        };
        blocks.then(|| {
            Self::new(&failure.signature, entry, content, if attempts < 3 { WEAK } else { 0.6 })
        })
    }

    /// The session that showed it.
    pub fn session(&self) -> &str {
        self.content.evidence.first().map_or("", |evidence| &evidence.session)
    }
}

fn cues(failed: Option<&Command>, failure: &Failure) -> Cues {
    let commands = failed.filter(|failed| failed.role() == Role::Work).map(shape);
    Cues { errors: vec![failure.signature.clone()], commands: commands.into_iter().collect() }
}

/// An error that names its cause is the lesson. Where one remedy mends whatever happens to be
/// reported, the remedy is.
fn identity(repair: &FixedFailure<'_>, remedy: FixKind) -> String {
    let FixedFailure { failure, preparations, difference, .. } = repair;
    match (remedy, preparations.last()) {
        (FixKind::Preparation, Some(step)) => format!("step {}", step.identity()),
        (FixKind::Unconfined, _) => format!("sandbox {}", repair.failed.name()),
        (FixKind::Folder, _) if failure.cause == Cause::Missing => signature::ASTRAY.to_owned(),
        (FixKind::Variable, _) if failure.cause > Cause::Setup => {
            mark(repair.failed, &difference.variables.join(" "))
        }
        _ => failure.signature.clone(),
    }
}

/// What shows in a later command that it follows this fix.
fn marks(repair: &FixedFailure<'_>, remedy: FixKind) -> Vec<String> {
    let difference = &repair.difference;
    let added: Vec<&String> = match remedy {
        FixKind::Variable => difference.variables.iter().collect(),
        FixKind::Flags => difference.added_flags.iter().collect(),
        FixKind::Launch if !repair.worked.wrapper.is_empty() => difference.launch.iter().collect(),
        FixKind::Preparation => repair.preparations.iter().map(|step| &step.written).collect(),
        _ => Vec::new(),
    };
    added.into_iter().map(|words| mark(repair.worked, words)).collect()
}

/// The mark of `words` in a run of `command`.
fn mark(command: &Command, words: &str) -> String {
    format!("{}: {}", command.name(), crate::text::head(words, 200))
}

/// Every mark that a run of `command` after `steps` has.
pub(super) fn marks_of(command: &Command, steps: &[String]) -> Vec<String> {
    let written: Vec<_> = command.arguments().iter().map(|word| word.written.clone()).collect();
    let pairs = written.windows(2).map(|pair| pair.join(" "));
    let own = command.variables.iter().chain(&written).chain(steps).cloned().chain(pairs);
    own.chain([command.launch()]).map(|words| mark(command, &words)).collect()
}
