//! Writing a lesson down as a colleague would.

use super::fix::{FixKind, FixedFailure};
use super::{Cause, Failure, blame, remark, signature};
use crate::shell::Command;
use crate::{Content, text};

const MAX_COMMAND_BYTES: usize = 200;
const MAX_WORD_BYTES: usize = 72;
const MAX_TITLE_WORDS_BYTES: usize = 48;

/// What the shell's complaints mean, by a phrase of theirs.
const SHELL_TITLES: &[(&str, &str)] = &[
    ("no matches found", "The shell stops at a `*` or `?` that matches no file: quote it"),
    ("read-only variable", "The shell reserves this variable: choose another name"),
    ("event not found", "The shell expands `!`: put it in single quotes"),
];

/// A short title that says what to do, or what not to.
pub(super) fn title(repair: &FixedFailure<'_>, remedy: FixKind, root: &str) -> String {
    let FixedFailure { failure, failed, difference, .. } = repair;
    let job = code(&label(failed));
    let offenders = refused(repair);
    let is_small = !failure.cause.is_refusal() && difference.size() <= 2;
    let is_swap = failed.arguments() == repair.worked.arguments();
    let words = |words: &[String]| code(&words.join(" "));
    let shell_title = SHELL_TITLES.iter().find(|(phrase, _)| failure.line.contains(phrase));
    match (remedy, failure.cause) {
        _ if failure.signature == signature::BACKTICKS => {
            "Backticks inside double quotes are run: use single quotes or a quoted heredoc"
                .to_owned()
        }
        (remedy, cause)
            if failure.signature == signature::ASTRAY
                || (remedy, cause) == (FixKind::Folder, Cause::Missing) =>
        {
            "The shell stays in the folder of its last `cd`: use absolute paths".to_owned()
        }
        (_, Cause::Shell) if let Some((_, title)) = shell_title => (*title).to_owned(),
        (FixKind::Flags, Cause::Format) if difference.added_flags.is_empty() => {
            format!("Run {} before {}", code(&repair.worked.to_string()), code(&failed.to_string()))
        }

        (FixKind::Launch, Cause::Usage) if !offenders.is_empty() => {
            format!("{job} does not accept {}", code(&offenders.join(" ")))
        }
        (FixKind::Preparation, _) => {
            format!("Run {} before {}", code(&steps(repair)), code(&launched(repair.worked)))
        }
        (FixKind::Variable, _) => format!("{job} needs {}", words(&difference.variables)),
        _ if failure.is_hang() && difference.ends_waiting() => {
            format!("{job} never ends: use {}", code(&repair.worked.to_string()))
        }
        (FixKind::Rerun, _) => format!("{job} is flaky: {}", text::clip(&failure.line, 60)),
        (FixKind::Unconfined, _) => format!("{job} does not work inside the sandbox"),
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
            match difference.dir.as_deref().map(|dir| {
                dir.strip_prefix(root).map_or(dir, |inside| inside.trim_start_matches('/'))
            }) {
                None | Some("" | ".") => format!("Run {job} from the project root"),
                Some(dir) => format!("Run {job} from {}", code(dir)),
            }
        }
        (FixKind::Substitute, Cause::NotInstalled) => {
            let is_missing = |name: &&str| blame::is_spoken_of(name, &failure.line);
            match blame::programs(failed).find(is_missing) {
                Some(name) if is_swap => {
                    format!("{} is not there: use {}", code(name), code(&repair.worked.launch()))
                }
                Some(name) => {
                    format!("{} is not there: use {}", code(name), code(&launched(repair.worked)))
                }
                None => format!("{job} is not there: use {}", code(&launched(repair.worked))),
            }
        }
        (FixKind::Substitute, Cause::Usage) if is_swap => {
            format!("Use {}, not {job}", code(&launched(repair.worked)))
        }
        (_, Cause::Usage) if !offenders.is_empty() => {
            format!("{job} does not accept {}", code(&offenders.join(" ")))
        }
        (FixKind::Flags, _) if is_small && !difference.added_flags.is_empty() => {
            format!("{job} needs {}", words(&difference.added_flags))
        }
        (FixKind::Flags, _) if is_small => {
            format!("{job} fails with {}", words(&difference.dropped_flags))
        }
        _ => complaint(failed, failure),
    }
}

/// The flags, and the items in their values, that the error names and the fix does without.
fn refused<'a>(repair: &FixedFailure<'a>) -> Vec<&'a str> {
    let is_whole_operand = |part: &str| {
        repair.failed.arguments().iter().any(|word| !word.is_flag() && word.text == part)
    };
    let is_kept = |part: &str| {
        repair.worked.arguments().iter().flat_map(blame::parts).any(|kept| kept == part)
    };
    let mut named = blame::offenders(repair.failed, &repair.failure.line);
    named.retain(|part| !is_whole_operand(part) && !is_kept(part));
    named
}

/// A title made of the job and what it said.
pub(super) fn complaint(failed: &Command, failure: &Failure) -> String {
    let is_preamble = |part: &&str| !part.contains(' ') || part.starts_with("line ");
    let parts: Vec<_> = failure.line.split(": ").skip_while(is_preamble).collect();
    let said = if parts.is_empty() { error(failure) } else { parts.join(": ") };
    format!("{} fails: {}", code(&label(failed)), text::clip(&said, 72))
}

/// The fix on the first line, then the error, the command that drew it, and the agent's reading.
pub(super) fn body(repair: &FixedFailure<'_>, remedy: FixKind) -> String {
    let worked = shortened(repair.worked, repair.failed);
    let (line, has_company) = (repair.success.line(), repair.success.script().commands.len() > 1);
    let fix = match remedy {
        FixKind::Preparation => {
            let brief =
                repair.difference.variables.iter().cloned().chain([launched(repair.worked)]);
            let is_short = worked.len() <= MAX_TITLE_WORDS_BYTES;
            let then = if is_short { worked } else { brief.collect::<Vec<_>>().join(" ") };
            format!("{}, then {}", command(&steps(repair)), command(&then))
        }
        // The changed command may only work because of the step.
        FixKind::Variable | FixKind::Launch | FixKind::Flags
            if matches!(repair.failure.cause, Cause::NotInstalled | Cause::Setup)
                && repair.distance <= 2
                && repair.preparations.iter().any(|step| step.mends && !step.formats()) =>
        {
            format!("{}, then {}", command(&steps(repair)), command(&worked))
        }
        FixKind::Folder => match repair.difference.dir.as_deref() {
            None | Some(".") => format!("{} from the project root", command(&worked)),
            Some(dir) => command(&format!("cd {dir} && {worked}")),
        },
        FixKind::Rerun => "run it again, by itself".to_owned(),
        FixKind::Unconfined => "ask for approval to run it outside the sandbox".to_owned(),
        FixKind::Rewording => command(line),
        // What a stand-in does often shows only with the commands around it.
        _ if repair.failure.cause.is_refusal()
            && has_company
            && line.len() <= MAX_COMMAND_BYTES
            && remedy == FixKind::Substitute =>
        {
            command(line)
        }
        _ if repair.worked.is_filter => command(&format!("… | {worked}")),
        _ => command(&worked),
    };
    let fix = match repair.elsewhere {
        Some((word, taker)) => {
            format!("for {}, {}; or else {fix}", code(word), code(&taker.to_string()))
        }
        None => fix,
    };
    let failed = command(&shortened(repair.failed, repair.worked));
    let said = remark::explanation(repair.attempt.remark)
        .map(|said| format!("\nThe agent said: \"{said}\""));
    format!(
        "Fix: {fix}\nError: {}\nFailed: {failed}{}",
        error(repair.failure),
        said.unwrap_or_default()
    )
}

/// The body of a failure that has no fix yet.
pub(super) fn unsolved(failed: &Command, failure: &Failure) -> String {
    format!(
        "Error: {}\nFailed: {}\nNo fix was found.",
        error(failure),
        command(&failed.to_string())
    )
}

/// Whether `title` can stand for a lesson's own: one short line with all of its code, and no other.
pub fn is_faithful_title(title: &str, lesson: &Content) -> bool {
    let code = |text| str::split(text, '`').skip(1).step_by(2);
    let whole = lesson.text();
    (8..=120).contains(&title.len())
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

fn steps(repair: &FixedFailure<'_>) -> String {
    repair.preparations.iter().map(|step| step.written.as_str()).collect::<Vec<_>>().join(" && ")
}

/// The job as its author would call it, which for a script includes its path.
fn label(command: &Command) -> String {
    let program = command.words()[0].text.as_str();
    let is_in_project = program.contains('/') && !program.starts_with(['/', '~', '$']);
    let program = if is_in_project { program } else { command.name() };
    [program].into_iter().chain(command.verbs()).collect::<Vec<_>>().join(" ")
}

/// The [label] behind its wrapper, unless that only times it, holds a script or is what `env` left.
fn launched(command: &Command) -> String {
    let wrapper: Vec<_> = command.wrapper.iter().map(|word| word.written.as_str()).collect();
    let is_incidental =
        |word: &&str| text::listed("-C -c -ec -lc -u gtimeout time timeout xargs", word);
    if wrapper.is_empty() || wrapper.iter().any(is_incidental) {
        return label(command);
    }
    format!("{} {}", wrapper.join(" "), label(command))
}

/// `command` with its long words cut, and those that `other` shares cut harder, so that what
/// differs stays in view.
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
