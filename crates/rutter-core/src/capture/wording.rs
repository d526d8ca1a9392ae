//! Writing the title and the body of a lesson.

use super::fix::{FixKind, FixedFailure};
use super::{Cause, Failure, blame, remark, signature};
use crate::shell::Command;
use crate::{Content, text};

const MAX_COMMAND_BYTES: usize = 200;
const MAX_WORD_BYTES: usize = 72;
const MAX_TITLE_WORDS_BYTES: usize = 48;
const MAX_FLAKY_ERROR_BYTES: usize = 60;
const MAX_TITLE_ERROR_BYTES: usize = 72;

/// The allowed length in bytes of a title that a language model has reworded.
const REWORDED_TITLE_BYTES: std::ops::RangeInclusive<usize> = 8..=120;

/// Titles for the shell's own errors, each with the phrase that identifies the error.
const SHELL_TITLES: &[(&str, &str)] = &[
    ("no matches found", "The shell stops at a `*` or `?` that matches no file: quote it"),
    ("read-only variable", "The shell reserves this variable: choose another name"),
    ("event not found", "The shell expands `!`: put it in single quotes"),
];

/// A short title that says what to do, or what not to.
pub(super) fn title(fixed: &FixedFailure<'_>, kind: FixKind, root: &str) -> String {
    let FixedFailure { failure, failed, difference, .. } = fixed;
    let job = code(&label(failed));
    let refused_words = refused(fixed);
    let is_small = !failure.cause.is_refusal() && difference.size() <= 2;
    let is_swap = failed.arguments() == fixed.worked.arguments();
    let words = |words: &[String]| code(&words.join(" "));
    let shell_title = SHELL_TITLES.iter().find(|(phrase, _)| failure.line.contains(phrase));
    match (kind, failure.cause) {
        _ if failure.signature == signature::BACKTICKS => {
            "Backticks inside double quotes are run: use single quotes or a quoted heredoc"
                .to_owned()
        }
        (kind, cause)
            if failure.signature == signature::WRONG_FOLDER
                || (kind, cause) == (FixKind::Folder, Cause::Missing) =>
        {
            "The shell stays in the folder of its last `cd`: use absolute paths".to_owned()
        }
        (_, Cause::Shell) if let Some((_, title)) = shell_title => (*title).to_owned(),
        (FixKind::Flags, Cause::Format) if difference.added_flags.is_empty() => {
            format!("Run {} before {}", code(&fixed.worked.to_string()), code(&failed.to_string()))
        }
        (FixKind::Launch, Cause::Usage) if !refused_words.is_empty() => {
            format!("{job} does not accept {}", code(&refused_words.join(" ")))
        }
        (FixKind::Preparation, _) => {
            format!("Run {} before {}", code(&steps(fixed)), code(&launched(fixed.worked)))
        }
        (FixKind::Variable, _) => format!("{job} needs {}", words(&difference.variables)),
        _ if failure.is_hang() && difference.ends_waiting() => {
            format!("{job} never ends: use {}", code(&fixed.worked.to_string()))
        }
        (FixKind::Rerun, _) => {
            format!("{job} is flaky: {}", text::clip(&failure.line, MAX_FLAKY_ERROR_BYTES))
        }
        (FixKind::OutsideSandbox, _) => format!("{job} does not work inside the sandbox"),
        (FixKind::Quoting, _) => format!("Quote the argument to {job}"),
        (FixKind::Launch, _)
            if difference.launch.as_deref() == Some(failed.name())
                && !failed.wrapper.is_empty() =>
        {
            format!("Run {} without {}", code(failed.name()), code(&failed.wrapper[0].text))
        }
        (FixKind::Launch, _) => {
            format!(
                "Run {} as {}",
                code(failed.name()),
                code(difference.launch.as_deref().unwrap_or_default())
            )
        }
        (FixKind::Folder, _) => {
            let dir = difference.dir.as_deref().unwrap_or_default();
            match dir.strip_prefix(root).map_or(dir, |inside| inside.trim_start_matches('/')) {
                "" | "." => format!("Run {job} from the project root"),
                dir => format!("Run {job} from {}", code(dir)),
            }
        }
        (FixKind::Substitute, Cause::NotInstalled) => {
            let is_missing = |name: &&str| blame::is_named_in(name, &failure.line);
            match blame::programs(failed).find(is_missing) {
                Some(name) if is_swap => {
                    format!("{} is not there: use {}", code(name), code(&fixed.worked.launch()))
                }
                Some(name) => {
                    format!("{} is not there: use {}", code(name), code(&launched(fixed.worked)))
                }
                None => format!("{job} is not there: use {}", code(&launched(fixed.worked))),
            }
        }
        (FixKind::Substitute, Cause::Usage) if is_swap => {
            format!("Use {}, not {job}", code(&launched(fixed.worked)))
        }
        (_, Cause::Usage) if !refused_words.is_empty() => {
            format!("{job} does not accept {}", code(&refused_words.join(" ")))
        }
        (FixKind::Flags, _) if is_small && !difference.added_flags.is_empty() => {
            format!("{job} needs {}", words(&difference.added_flags))
        }
        (FixKind::Flags, _) if is_small => {
            format!("{job} fails with {}", words(&difference.dropped_flags))
        }
        _ => error_title(failed, failure),
    }
}

/// The flags, and the items in their values, that the error names and the fix removes.
fn refused<'a>(fixed: &FixedFailure<'a>) -> Vec<&'a str> {
    let is_whole_operand = |part: &str| {
        fixed.failed.arguments().iter().any(|word| !word.is_flag() && word.text == part)
    };
    let is_kept = |part: &str| {
        fixed.worked.arguments().iter().flat_map(blame::parts).any(|kept| kept == part)
    };
    let mut named = blame::quoted_arguments(fixed.failed, &fixed.failure.line);
    named.retain(|part| !is_whole_operand(part) && !is_kept(part));
    named
}

/// A title made of the job and its error message.
pub(super) fn error_title(failed: &Command, failure: &Failure) -> String {
    let is_preamble = |part: &&str| !part.contains(' ') || part.starts_with("line ");
    let parts: Vec<_> = failure.line.split(": ").skip_while(is_preamble).collect();
    let message = if parts.is_empty() { error(failure) } else { parts.join(": ") };
    format!("{} fails: {}", code(&label(failed)), text::clip(&message, MAX_TITLE_ERROR_BYTES))
}

/// The body of a lesson, with one line each for the fix, the error, the failed command and the
/// agent's explanation.
pub(super) fn body(fixed: &FixedFailure<'_>, kind: FixKind) -> String {
    let worked = shortened(fixed.worked, fixed.failed);
    let line = fixed.success.line();
    let has_other_commands = fixed.success.script().commands.len() > 1;
    let fix = match kind {
        FixKind::Preparation => {
            let then = if worked.len() <= MAX_TITLE_WORDS_BYTES {
                worked
            } else {
                let mut words = fixed.difference.variables.clone();
                words.push(launched(fixed.worked));
                words.join(" ")
            };
            format!("{}, then {}", command(&steps(fixed)), command(&then))
        }
        // The changed command may only work because of the step.
        FixKind::Variable | FixKind::Launch | FixKind::Flags
            if matches!(fixed.failure.cause, Cause::NotInstalled | Cause::Setup)
                && fixed.distance <= 2
                && fixed.preparations.iter().any(|step| step.is_setup && !step.formats()) =>
        {
            format!("{}, then {}", command(&steps(fixed)), command(&worked))
        }
        FixKind::Folder => match fixed.difference.dir.as_deref() {
            None | Some(".") => format!("{} from the project root", command(&worked)),
            Some(dir) => command(&format!("cd {dir} && {worked}")),
        },
        FixKind::Rerun => "run it again, by itself".to_owned(),
        FixKind::OutsideSandbox => "ask for approval to run it outside the sandbox".to_owned(),
        FixKind::Rewording => command(line),
        // A substitute often makes sense only with the commands around it, so show the whole line.
        _ if fixed.failure.cause.is_refusal()
            && has_other_commands
            && line.len() <= MAX_COMMAND_BYTES
            && kind == FixKind::Substitute =>
        {
            command(line)
        }
        _ if fixed.worked.is_filter => command(&format!("… | {worked}")),
        _ => command(&worked),
    };
    let fix = match fixed.accepted_elsewhere {
        Some((word, accepting)) => {
            format!("for {}, {}; or else {fix}", code(word), code(&accepting.to_string()))
        }
        None => fix,
    };
    let failed = command(&shortened(fixed.failed, fixed.worked));
    let explanation = match remark::explanation(fixed.attempt.remark) {
        Some(sentence) => format!("\nThe agent said: \"{sentence}\""),
        None => String::new(),
    };
    format!("Fix: {fix}\nError: {}\nFailed: {failed}{explanation}", error(fixed.failure))
}

/// The body of a failure that has no fix yet.
pub(super) fn unsolved(failed: &Command, failure: &Failure) -> String {
    format!(
        "Error: {}\nFailed: {}\nNo fix was found.",
        error(failure),
        command(&failed.to_string())
    )
}

/// Whether `title` can replace a lesson's title. It must be one short line that keeps every code
/// span of the old title and has none that the lesson lacks.
pub fn is_faithful_title(title: &str, lesson: &Content) -> bool {
    let code = |text| str::split(text, '`').skip(1).step_by(2);
    let whole = lesson.text();
    REWORDED_TITLE_BYTES.contains(&title.len())
        && !title.contains(['\n', '<'])
        && code(&lesson.title).all(|span| code(title).any(|kept| kept == span))
        && code(title).all(|span| whole.contains(span))
}

fn error(failure: &Failure) -> String {
    match (failure.cause, failure.exit) {
        (Cause::Silent, Some(exit)) => format!("exit code {exit}, with no output"),
        _ => failure.line.clone(),
    }
}

fn steps(fixed: &FixedFailure<'_>) -> String {
    fixed.preparations.iter().map(|step| step.written.as_str()).collect::<Vec<_>>().join(" && ")
}

/// The job as it appears in a title. A script in the project keeps its path.
fn label(command: &Command) -> String {
    let program = command.words()[0].text.as_str();
    let is_in_project = program.contains('/') && !program.starts_with(['/', '~', '$']);
    let program = if is_in_project { program } else { command.name() };
    [program].into_iter().chain(command.verbs()).collect::<Vec<_>>().join(" ")
}

/// The [label] with its wrapper in front. The wrapper is left out if it only times the command,
/// runs an inline script or consists of the flags of `env`.
fn launched(command: &Command) -> String {
    let wrapper: Vec<_> = command.wrapper.iter().map(|word| word.written.as_str()).collect();
    let is_incidental =
        |word: &&str| text::listed("-C -c -ec -lc -u gtimeout time timeout xargs", word);
    if wrapper.is_empty() || wrapper.iter().any(is_incidental) {
        return label(command);
    }
    format!("{} {}", wrapper.join(" "), label(command))
}

/// Returns `command` with its long words cut. Words that `other` has too are cut shorter, so that
/// the difference between the two stays visible.
fn shortened(command: &Command, other: &Command) -> String {
    let whole = command.to_string();
    if whole.len() <= MAX_COMMAND_BYTES / 2 {
        return whole;
    }
    let words = command.wrapper.iter().chain(command.words()).map(|word| {
        let budget = if other.words().contains(word) { MAX_WORD_BYTES / 3 } else { MAX_WORD_BYTES };
        text::clip(&text::one_line(&word.written), budget).into_owned()
    });
    command.variables.iter().cloned().chain(words).collect::<Vec<_>>().join(" ")
}

fn code(words: &str) -> String {
    format!("`{}`", text::clip(&text::one_line(words), MAX_TITLE_WORDS_BYTES))
}

fn command(line: &str) -> String {
    format!("`{}`", text::clip(&text::one_line(line), MAX_COMMAND_BYTES))
}
