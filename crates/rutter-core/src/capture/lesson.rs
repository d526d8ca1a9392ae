//! A lesson is something learned from a session that may be worth a memory.

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::fix::{self, FixKind, FixedFailure};
use super::parsed_call::ParsedCall;
use super::signature::{self, shape};
use super::step::Step;
use super::{Cause, Failure, Reason, Setting, blame, cure, hazard, judge, runnable, wording};
use crate::path_text::is_from_cwd;
use crate::recall::Key;
use crate::record::Subject;
use crate::session::journal::{Call, Entry};
use crate::shell::Command;
use crate::{Content, Cues, Evidence, Fix, Kind, Memory, MemoryId, Origin, SourceKey, Store};

/// The start of the mark of a step.
pub(super) const STEP_MARK: &str = "after: ";

const MAX_MARK_BYTES: usize = 200;

/// If more files were changed, nothing shows which of them was the fix.
const MAX_FIXING_FILES: usize = 2;

/// A candidate for a memory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// The key that identifies the same lesson in another session or clone.
    pub source: SourceKey,
    /// The content that its memory would have.
    pub content: Content,
    /// The evidence that decides what becomes of it.
    pub reason: Reason,
    /// Where its memory would go.
    pub store: Store,
    /// When it was learned.
    pub at: Timestamp,
    /// The id of the pack's rule that recognised its error, if one did.
    #[serde(default)]
    pub error_rule: Option<String>,
    /// Whether the failed job itself has passed since.
    #[serde(default)]
    pub(super) has_passed: bool,
    /// Whether it would be proven if another session found the same fix.
    #[serde(default)]
    pub(super) is_repeatable: bool,
    /// The failed command in a few words, by which an ask refers to it.
    #[serde(default)]
    pub(super) label: String,
    /// The [marks](Fix::marks) of the flags and variables that this fix removed. They show when it
    /// undoes an earlier fix.
    #[serde(default)]
    pub(super) undone: Vec<String>,
}

impl Lesson {
    /// Creates a lesson first seen in `entry`. Lessons with the same `identity` are the same
    /// lesson.
    pub(super) fn new(identity: &str, entry: &Entry, content: Content, reason: Reason) -> Self {
        let content = Content {
            origin: Origin::Capture,
            severity: entry.call().and_then(Call::failure).map(Failure::severity),
            evidence: [vec![entry.evidence()], content.evidence].concat(),
            ..content
        };
        let lesson = Self {
            source: SourceKey::new("lesson", identity),
            content,
            reason,
            store: Store::Local,
            at: entry.at,
            error_rule: entry.call().and_then(Call::failure).and_then(|it| it.rule.clone()),
            has_passed: false,
            is_repeatable: false,
            label: String::new(),
            undone: Vec::new(),
        };
        lesson.because(reason)
    }

    /// The lesson of a failure whose cure is known. `fixed` is how the session got past it, if it did.
    pub(super) fn of_cure(
        attempt: &ParsedCall<'_>,
        fixed: Option<&FixedFailure<'_>>,
        setting: &Setting<'_>,
    ) -> Option<Self> {
        let (failed, failure) = attempt.failed_command()?;
        let (rule, cure) = cure::of(failure).filter(|_| !failure.is_doubtful)?;
        // A script or a container may have missed the program, or the agent may have installed it.
        if failure.cause == Cause::NotInstalled {
            let is_own =
                blame::programs(failed).any(|name| blame::is_named_in(name, &failure.line));
            let is_substituted = attempt
                .script()
                .substituted
                .iter()
                .any(|it| blame::is_named_in(it.name(), &failure.line));
            let is_there_now = fixed.is_some_and(|it| {
                program(it.worked) == program(failed) && it.worked.name() == failed.name()
            });
            if !(is_own || is_substituted) || is_there_now {
                return None;
            }
        }
        // The folder may simply not exist, unless the same job then worked.
        if failure.cause == Cause::Place && fixed.is_none() {
            return None;
        }
        let is_machine =
            cure.is_machine && !attempt.script().commands.iter().any(Command::runs_elsewhere);
        // What worked is about this project, so a lesson for all projects leaves it out.
        let proven = fixed.filter(|fixed| {
            !is_machine && judge::is_close(fixed) && !fixed.is_substitute() && !fixed.is_unsafe()
        });
        let content = Content {
            kind: Kind::Gotcha,
            title: wording::cure_title(cure, failed, failure),
            body: wording::cure_body(cure, failed, failure, proven, setting.root),
            cues: cues(
                failure,
                (failure.cause == Cause::NotInstalled && !cure.is_once).then_some(failed),
            ),
            fix: Some(Fix { rule: Some(rule.to_owned()), once: cure.is_once, ..setting.new_fix() }),
            ..Content::default()
        };
        let (store, identity) = if is_machine {
            (Store::Machine, format!("{} {}", setting.host, failure.signature))
        } else {
            (Store::Local, failure.signature.clone())
        };
        Some(Self {
            store,
            ..Self::of_command(&identity, attempt, failed, content, Reason::KnownCure)
        })
    }

    /// The lesson of a failure that a change of this `kind` got past.
    pub(super) fn of_fix(
        fixed: &FixedFailure<'_>,
        kind: FixKind,
        reason: Reason,
        setting: &Setting<'_>,
    ) -> Self {
        let FixedFailure { failure, failed, difference, .. } = fixed;
        let folder = folder(fixed, kind, setting.root);
        let once = kind == FixKind::Preparation
            && difference.launch.is_none()
            && fixed.steps.iter().all(|step| step.installs);
        // A pass says nothing where the command looks the same with the fix, as with a wrong folder,
        // or where the failure comes and goes, as with unformatted code.
        let can_be_needless = matches!(
            kind,
            FixKind::Variable
                | FixKind::Launch
                | FixKind::Flags
                | FixKind::Substitute
                | FixKind::Preparation
        ) && !once
            && failure.cause != Cause::Format
            && difference.dir.is_none()
            && failed.to_string().len() < signature::MAX_BYTES;
        let steps = if kind == FixKind::Preparation { fixed.steps.as_slice() } else { &[] };
        let content = Content {
            kind: Kind::Gotcha,
            title: wording::title(fixed, kind, setting.root),
            body: wording::body(fixed, kind, folder.as_deref(), setting.root),
            paths: anchors(fixed, kind, steps, setting),
            evidence: vec![fixed.success.entry.evidence()],
            cues: cues(failure, can_be_needless.then_some(failed)),
            fix: Some(Fix {
                marks: marks(fixed, kind),
                folder: folder.clone(),
                once,
                ..setting.new_fix()
            }),
            ..Content::default()
        };
        let mut undone = Vec::new();
        if !matches!(failure.cause, Cause::Code | Cause::Format) {
            let dropped = difference.dropped_variables.iter().chain(&difference.dropped_flags);
            undone.extend(dropped.map(|words| mark(failed, words)));
        }
        let identity = identity(fixed, kind) + folder.as_deref().unwrap_or_default();
        Self {
            at: fixed.success.entry.at,
            undone,
            has_passed: !fixed.is_substitute(),
            is_repeatable: judge::is_repeatable(fixed, kind),
            ..Self::of_command(&identity, fixed.attempt, failed, content, reason)
        }
    }

    /// The lesson of a failure that no command explains. `fixed` is what got past it, if anything did.
    pub(super) fn of_unexplained(
        attempt: &ParsedCall<'_>,
        fixed: Option<&FixedFailure<'_>>,
        reason: Reason,
        setting: &Setting<'_>,
    ) -> Option<Self> {
        let (failed, failure) = attempt.failed_command()?;
        let is_blocker = reason == Reason::Unsolved;
        let content = Content {
            kind: if is_blocker { Kind::Blocker } else { Kind::Gotcha },
            title: wording::error_title(failed, failure),
            body: wording::unexplained(failed, failure, is_blocker, setting.root),
            evidence: fixed.iter().map(|fixed| fixed.success.entry.evidence()).collect(),
            cues: cues(failure, is_blocker.then_some(failed)),
            fix: (!is_blocker).then(|| setting.new_fix()),
            ..Content::default()
        };
        let has_passed = fixed.is_some_and(|fixed| !fixed.is_substitute());
        Some(Self {
            has_passed,
            ..Self::of_command(&failure.signature, attempt, failed, content, reason)
        })
    }

    fn of_command(
        identity: &str,
        attempt: &ParsedCall<'_>,
        failed: &Command,
        content: Content,
        reason: Reason,
    ) -> Self {
        Self {
            label: runnable::label(failed),
            ..Self::new(identity, attempt.entry, content, reason)
        }
    }

    /// The same lesson with another reason.
    pub(super) fn because(mut self, reason: Reason) -> Self {
        self.reason = reason;
        if let Some(fix) = &mut self.content.fix {
            fix.score = reason.score();
            if reason != Reason::KnownCure {
                fix.rule = Some(reason.id().to_owned());
            }
        }
        self
    }

    /// The call or prompt in which the lesson was first seen.
    pub fn origin(&self) -> &Evidence {
        self.content.evidence.first().expect("a lesson is made from an entry")
    }

    /// Its id follows from where it was first seen, so that every reading of a journal agrees on it.
    pub fn subject(&self) -> Subject {
        let seed = format!("{} {}", self.origin(), self.source.as_str());
        Subject { id: MemoryId::derived(&seed), source: Some(self.source.clone()) }
    }

    /// The lesson in the shape of a memory.
    pub fn to_memory(&self) -> Memory {
        Memory::new(self.subject(), self.content.clone(), self.store, self.at)
    }

    /// The keys under which a memory of the same lesson may be filed: its errors, a fix that it
    /// undoes, its own fix where that is telling enough, and the terms of the user's words.
    pub fn keys(&self) -> Vec<Key> {
        let errors = self.content.cues.errors.iter().cloned().map(Key::Error);
        let own = match self.marks() {
            [only] if only.contains('=') || only.contains(": -") => Some(only),
            _ => None,
        };
        let fixes = self.undone.iter().chain(own).cloned().map(Key::Fix);
        errors.chain(fixes).chain(Key::of_words(&self.content)).collect()
    }

    /// Whether it is someone's words, and not about a call.
    pub(super) fn is_quote(&self) -> bool {
        self.content.said.is_some() || self.reason == Reason::AgentFound
    }

    /// The marks of its fix, of which a lesson with no known fix has none.
    pub(super) fn marks(&self) -> &[String] {
        self.content.fix.as_ref().map_or(&[], |fix| &fix.marks)
    }
}

/// `bare` is the failed command, if its passing would show that the fix is not needed.
fn cues(failure: &Failure, bare: Option<&Command>) -> Cues {
    let command = bare.map(|failed| match failure.cause {
        // Any run of a program shows that it is installed.
        Cause::NotInstalled if blame::is_named_in(program(failed), &failure.line) => {
            program(failed).to_owned()
        }
        _ => shape(failed),
    });
    Cues { errors: vec![failure.signature.clone()], commands: command.into_iter().collect() }
}

/// The first word that the shell looks for.
pub(super) fn program(command: &Command) -> &str {
    &command.wrapper.first().unwrap_or(&command.words()[0]).text
}

/// The folder that the lesson is for. Packages of one repository can need different values for the
/// same error, whereas a program refuses a flag in any folder.
fn folder(fixed: &FixedFailure<'_>, kind: FixKind, root: &str) -> Option<String> {
    let folder = match kind {
        FixKind::Folder => fixed.difference.dir.clone()?,
        FixKind::Variable | FixKind::Flags if fixed.failure.cause >= Cause::Setup => {
            fixed.success.folder_of(fixed.worked, root)
        }
        _ => return None,
    };
    (folder != "." && is_from_cwd(&folder)).then_some(folder)
}

/// The project's files that the lesson is about: the scripts that failed or that the fix runs, and
/// the configuration that fixed it or that the error blames. The lesson ends when one of them is gone.
fn anchors(
    fixed: &FixedFailure<'_>,
    kind: FixKind,
    steps: &[Step],
    setting: &Setting<'_>,
) -> Vec<String> {
    let mut files: Vec<_> = steps.iter().filter_map(|step| step.script.clone()).collect();
    let folder = fixed.success.folder_of(fixed.worked, setting.root);
    files.extend(runnable::script(fixed.worked).map(|it| runnable::from_root(&folder, &it)));
    let failed_in = fixed.attempt.folder_of(fixed.failed, setting.root);
    files.extend(runnable::script(fixed.failed).map(|it| runnable::from_root(&failed_in, &it)));
    if kind == FixKind::Configuration && fixed.edited_files.len() <= MAX_FIXING_FILES {
        files.extend(fixed.edited_files.iter().map(|file| file.to_string_lossy().into_owned()));
    } else if kind != FixKind::Folder && fixed.failure.cause == Cause::Setup {
        let words = fixed.failure.line.split(|c: char| c.is_whitespace() || "\"'`:,()".contains(c));
        let blamed =
            words.filter(|word| word.contains('.') && fix::is_configuration(word.as_ref()));
        files.extend(blamed.map(|file| runnable::from_root(&failed_in, file)));
    }
    let is_ours =
        |file: &String| is_from_cwd(file) && !file.contains("..") && !hazard::is_generated(file);
    files.into_iter().filter(|file| is_ours(file) && (setting.is_script)(file)).unique().collect()
}

/// Returns the text that identifies a lesson. This is usually the error's signature. When one fix,
/// such as a setup step, solves many different errors, it is the fix instead.
fn identity(fixed: &FixedFailure<'_>, kind: FixKind) -> String {
    let FixedFailure { failure, steps, difference, .. } = fixed;
    match (kind, steps.last()) {
        (FixKind::Preparation, Some(step)) => format!("step {}", step.identity()),
        (FixKind::OutsideSandbox, _) => format!("sandbox {}", fixed.failed.name()),
        (FixKind::Variable, _) if failure.cause > Cause::Setup => {
            mark(fixed.failed, &difference.variables.join(" "))
        }
        _ => failure.signature.clone(),
    }
}

/// The marks by which the same fix is recognised, in another lesson or in a later command.
fn marks(fixed: &FixedFailure<'_>, kind: FixKind) -> Vec<String> {
    let FixedFailure { worked, difference, .. } = fixed;
    let without = |items: &[String]| -> Vec<String> {
        let names = items.iter().filter_map(|item| item.split([' ', '=']).next());
        names.map(|name| format!("without {name}")).collect()
    };
    let words = match kind {
        FixKind::Variable => difference.variables.clone(),
        FixKind::Flags if difference.added_flags.is_empty() => without(&difference.dropped_flags),
        FixKind::Flags => {
            difference.added_flags.iter().map(|it| runnable::flag(it, worked)).collect()
        }
        FixKind::Launch => vec![worked.launch()],
        FixKind::Preparation => {
            return fixed.steps.iter().map(step_mark).collect();
        }
        FixKind::Configuration => {
            fixed.edited_files.iter().map(|file| format!("edit {}", file.display())).collect()
        }
        FixKind::Folder => difference.dir.iter().map(|dir| format!("in {dir}")).collect(),
        FixKind::Substitute => vec![format!("use {}", runnable::launched(worked))],
        FixKind::Operands if difference.added_operands.is_empty() => {
            without(&difference.dropped_operands)
        }
        FixKind::Operands => difference.added_operands.clone(),
        FixKind::Quoting => vec!["quote".to_owned()],
        FixKind::OutsideSandbox => vec!["outside the sandbox".to_owned()],
        FixKind::Rerun => vec!["again".to_owned()],
        FixKind::Rewording => Vec::new(),
    };
    words.iter().map(|words| mark(worked, words)).collect()
}

/// The mark of `words` in a run of `command`.
fn mark(command: &Command, words: &str) -> String {
    format!("{}: {}", command.name(), crate::text::head(words, MAX_MARK_BYTES))
}

pub(super) fn step_mark(step: &Step) -> String {
    format!("{STEP_MARK}{}", crate::text::head(step.identity().trim_end(), MAX_MARK_BYTES))
}

/// Every mark that `command` has when it is run after `steps`.
pub(super) fn marks_of(command: &Command, steps: &[Step]) -> Vec<String> {
    let written: Vec<_> = command.arguments().iter().map(|word| word.written.clone()).collect();
    let pairs = written.windows(2).map(|pair| pair.join(" "));
    // Lessons of the first release name a step by its text.
    let step_texts = steps.iter().map(|step| step.written.clone());
    let own = command.variables.iter().chain(&written).cloned().chain(step_texts).chain(pairs);
    let launch = (!command.wrapper.is_empty() || command.launch() != command.name())
        .then(|| command.launch());
    own.chain(launch)
        .map(|words| mark(command, &words))
        .chain(steps.iter().map(step_mark))
        .collect()
}
