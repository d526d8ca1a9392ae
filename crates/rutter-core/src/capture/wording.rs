//! Writing the title and the body of a lesson.

use super::fix::{FixKind, FixedFailure};
use super::runnable::{self, label, launched};
use super::{Cause, Failure, blame, cure, remark};
use crate::pack::Cure;
use crate::shell::Command;
use crate::{Content, text};

/// The starts of the lines of a lesson's body.
pub(crate) const FIX_LABEL: &str = "Fix: ";
pub(crate) const ERROR_LABEL: &str = "Error: ";
pub(crate) const FAILED_LABEL: &str = "Failed: ";

/// The failed command is only there to be recognised, so it is cut. The fix never is.
const MAX_FAILED_BYTES: usize = 200;
const MAX_TITLE_WORDS_BYTES: usize = 60;
const MAX_TITLE_ERROR_BYTES: usize = 72;

/// The allowed length in bytes of a title that a language model has reworded.
const REWORDED_TITLE_BYTES: std::ops::RangeInclusive<usize> = 8..=120;

/// A short title that says what to do, or what not to.
pub(super) fn title(fixed: &FixedFailure<'_>, kind: FixKind, root: &str) -> String {
    let mut title = change(fixed, kind);
    if let Some(dir) = fixed
        .difference
        .dir
        .as_deref()
        .filter(|_| !matches!(kind, FixKind::Folder | FixKind::Preparation))
    {
        title = format!("{title}, {}", from_folder(dir));
    }
    on_remote(fixed.failed, &without_root(&title, root))
}

fn change(fixed: &FixedFailure<'_>, kind: FixKind) -> String {
    let FixedFailure { failure, failed, worked, difference, .. } = fixed;
    let job = code(&label(failed));
    let refused_words = refused(fixed);
    let is_small = !failure.cause.is_refusal() && difference.size() <= 2;
    let is_swap = failed.arguments() == worked.arguments();
    let flags = |items: &[String], command: &Command| {
        let flags: Vec<_> = items.iter().map(|item| runnable::flag(item, command)).collect();
        code(&flags.join(" "))
    };
    match (kind, failure.cause) {
        (FixKind::Flags | FixKind::Substitute, Cause::Format) => {
            format!(
                "If {job} finds unformatted code, run {}",
                code(&runnable::for_any_files(worked))
            )
        }
        (FixKind::Preparation, Cause::Format) => {
            format!("If {job} finds unformatted code, run {}", code(&steps(fixed)))
        }
        (FixKind::Launch, Cause::Usage) if !refused_words.is_empty() => {
            format!("{job} does not accept {}", code(&refused_words.join(" ")))
        }
        (FixKind::Preparation, _) => {
            let named = match fixed.steps.as_slice() {
                [only] if only.statement.len() <= MAX_TITLE_WORDS_BYTES => code(&only.statement),
                steps => {
                    let mut labels: Vec<_> = steps.iter().map(|step| code(&step.label)).collect();
                    labels.dedup();
                    labels.join(" and ")
                }
            };
            format!("Run {named} before {}", code(&launched(worked)))
        }
        (FixKind::Configuration, _) => format!("{job} needs a change to {}", edited_files(fixed)),
        (FixKind::Variable, _) => format!("{job} needs {}", code(&difference.variables.join(" "))),
        _ if failure.is_hang() && difference.ends_waiting(worked) => {
            format!("{job} never ends: use {}", code(&worked.to_string()))
        }
        (FixKind::Rerun, _) => format!("{job} is flaky: {}", message(failure)),
        (FixKind::OutsideSandbox, _) => format!("{job} does not work inside the sandbox"),
        (FixKind::Quoting, _) => format!("Quote the argument to {job}"),
        (FixKind::Launch, _) if worked.wrapper.is_empty() && !failed.wrapper.is_empty() => {
            format!("Run {} without {}", code(&worked.launch()), code(&failed.wrapper[0].text))
        }
        (FixKind::Launch, _)
            if worked.statement.starts_with(&worked.launch())
                && !worked.launch().contains(" -c ")
                && !worked.launch().contains(" -lc ") =>
        {
            format!("Run {} as {}", code(failed.name()), code(&worked.launch()))
        }
        (FixKind::Launch, _) => {
            format!(
                "Run {} as {}",
                code(failed.name()),
                code(&runnable::statement(worked, Some(failed)))
            )
        }
        (FixKind::Folder, _) => {
            format!("Run {job} {}", from_folder(difference.dir.as_deref().unwrap_or(".")))
        }
        (FixKind::Substitute, _) if fixed.runs_through_interpreter() => {
            format!("Run {job} as {}", code(&label(worked)))
        }
        (FixKind::Substitute, Cause::NotInstalled) => {
            let missing =
                blame::programs(failed).find(|name| blame::is_named_in(name, &failure.line));
            let substitute = if is_swap { worked.launch() } else { launched(worked) };
            format!("{} is not there: use {}", missing.map_or(job, code), code(&substitute))
        }
        (FixKind::Substitute, Cause::Usage) if refused_words.is_empty() => {
            format!("Use {}, not {job}", code(&launched(worked)))
        }
        (_, Cause::Usage) if !refused_words.is_empty() => {
            format!("{job} does not accept {}", code(&refused_words.join(" ")))
        }
        (FixKind::Flags, _)
            if (is_small || fixed.adds_what_the_error_names())
                && !difference.added_flags.is_empty() =>
        {
            format!("{job} needs {}", flags(&difference.added_flags, worked))
        }
        (FixKind::Flags, _) if is_small => {
            format!("{job} fails with {}", flags(&difference.dropped_flags, failed))
        }
        (FixKind::Operands, Cause::Setup) if difference.added_operands.is_empty() => {
            format!("{job} fails with {}", code(&difference.dropped_operands.join(" ")))
        }
        _ => format!("{job} fails: {}", message(failure)),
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
    on_remote(failed, &format!("{} fails: {}", code(&label(failed)), message(failure)))
}

/// The body of a lesson, with one line each for the fix, the error, the failed command and the
/// agent's explanation. `folder` is the one that the lesson is for.
pub(super) fn body(
    fixed: &FixedFailure<'_>,
    kind: FixKind,
    folder: Option<&str>,
    root: &str,
) -> String {
    let mut fix = fix(fixed, kind, folder, root);
    if let Some((word, accepting)) = fixed.accepted_elsewhere {
        fix = format!("for {}, {}; or else {fix}", code(word), code(&accepting.to_string()));
    }
    let mut lines = vec![format!("{FIX_LABEL}{fix}"), evidence(fixed.failed, fixed.failure)];
    if let Some(sentence) = remark::explanation(fixed.attempt.remark) {
        lines.push(format!("The agent said: \"{sentence}\""));
    }
    without_root(&lines.join("\n"), root)
}

fn fix(fixed: &FixedFailure<'_>, kind: FixKind, folder: Option<&str>, root: &str) -> String {
    let worked = runnable::statement(fixed.worked, Some(fixed.failed));
    let in_folder = |line: &str| match fixed.difference.dir.as_deref().or(folder) {
        None => command(line),
        Some(".") => format!("{} from the project root", command(line)),
        Some(dir) => command(&format!("cd {dir} && {line}")),
    };
    // The changed command may only work because of a step.
    let needs_steps = matches!(fixed.failure.cause, Cause::NotInstalled | Cause::Setup)
        && fixed.distance <= 2
        && fixed.steps.iter().any(|step| step.is_setup && !step.formats);
    match kind {
        FixKind::Preparation => {
            // The command's own arguments were only those of that day's task.
            let is_plain = worked.len() <= MAX_TITLE_WORDS_BYTES && fixed.difference.size() == 0;
            let job = [fixed.difference.variables.clone(), vec![launched(fixed.worked)]].concat();
            let then = if is_plain { worked } else { job.join(" ") };
            let folder = Some(fixed.success.folder_of(fixed.worked, root)).filter(|it| it != ".");
            let then = folder.map_or(then.clone(), |folder| format!("cd {folder} && {then}"));
            format!("{}, then {}", command(&steps(fixed)), command(&then))
        }
        FixKind::Variable | FixKind::Launch | FixKind::Flags if needs_steps => {
            format!("{}, then {}", command(&steps(fixed)), in_folder(&worked))
        }
        FixKind::Folder => {
            format!(
                "{}. The shell keeps its folder between calls, so give `cd` an absolute path.",
                in_folder(&worked)
            )
        }
        FixKind::Configuration => format!("change {}", edited_files(fixed)),
        FixKind::Rerun => "run it again, by itself".to_owned(),
        FixKind::OutsideSandbox => "ask for approval to run it outside the sandbox".to_owned(),
        FixKind::Rewording => command(fixed.success.line()),
        _ => in_folder(&worked),
    }
}

pub(super) fn cure_title(cure: &Cure, failed: &Command, failure: &Failure) -> String {
    on_remote(failed, &cure::filled(cure.title, failed, &failure.line))
}

/// The body of a lesson whose cure is known. It has what `proven` ran as an example.
pub(super) fn cure_body(
    cure: &Cure,
    failed: &Command,
    failure: &Failure,
    proven: Option<&FixedFailure<'_>>,
    root: &str,
) -> String {
    let mut lines =
        vec![format!("{FIX_LABEL}{}", cure::filled(cure.advice, failed, &failure.line))];
    if let Some(fixed) = proven
        && let Some(kind) = FixKind::of(fixed)
    {
        lines.push(format!("Worked here: {}", fix(fixed, kind, None, root)));
    }
    // Other projects see a lesson about the machine, and have no use for this one's command.
    lines.push(if cure.is_machine {
        format!("{ERROR_LABEL}{}", error(failure))
    } else {
        evidence(failed, failure)
    });
    without_root(&lines.join("\n"), root)
}

/// The body of a failure whose fix is not known.
pub(super) fn unexplained(
    failed: &Command,
    failure: &Failure,
    is_blocker: bool,
    root: &str,
) -> String {
    let verdict = if is_blocker { "\nNo fix was found." } else { "" };
    without_root(&(evidence(failed, failure) + verdict), root)
}

/// The lines of `body` that say what happened, without those that say what to do.
pub(super) fn only_evidence(body: &str) -> Vec<&str> {
    let is_evidence = |line: &&str| line.starts_with(ERROR_LABEL) || line.starts_with(FAILED_LABEL);
    body.lines().filter(is_evidence).collect()
}

fn evidence(failed: &Command, failure: &Failure) -> String {
    let line = text::one_line(&runnable::statement(failed, Some(failed)));
    let line = text::clip(&line, MAX_FAILED_BYTES);
    format!("{ERROR_LABEL}{}\n{FAILED_LABEL}`{line}`", error(failure))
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

/// The error without the names of the programs that passed it on.
fn message(failure: &Failure) -> String {
    let is_preamble = |part: &&str| !part.contains(' ') || part.starts_with("line ");
    let parts: Vec<_> = failure.line.split(": ").skip_while(is_preamble).collect();
    let message = if parts.is_empty() { error(failure) } else { parts.join(": ") };
    text::clip(&message, MAX_TITLE_ERROR_BYTES).into_owned()
}

fn steps(fixed: &FixedFailure<'_>) -> String {
    fixed.steps.iter().map(|step| step.statement.as_str()).collect::<Vec<_>>().join(" && ")
}

fn edited_files(fixed: &FixedFailure<'_>) -> String {
    let files = fixed.edited_files.iter().map(|file| code(&file.to_string_lossy()));
    files.collect::<Vec<_>>().join(" and ")
}

fn from_folder(dir: &str) -> String {
    if dir == "." { "from the project root".to_owned() } else { format!("from {}", code(dir)) }
}

fn on_remote(failed: &Command, title: &str) -> String {
    match &failed.remote {
        Some(remote) => format!("On {}: {title}", code(remote)),
        None => title.to_owned(),
    }
}

/// The journal keeps the root after `cd`, but a lesson must hold in every checkout.
fn without_root(text: &str, root: &str) -> String {
    if root.len() <= 1 {
        return text.to_owned();
    }
    let inside = text.replace(&format!(" {root}/"), " ").replace(&format!("`{root}/"), "`");
    inside.replace(&format!(" {root} "), " . ").replace(&format!(" {root}`"), " .`")
}

fn code(words: &str) -> String {
    format!("`{}`", text::clip(&text::one_line(words), MAX_TITLE_WORDS_BYTES))
}

/// Line breaks separate commands, so on one line they become semicolons.
fn command(line: &str) -> String {
    let has_text_block = line.contains(['\'', '"']) || line.contains("<<");
    let line = if has_text_block { line.to_owned() } else { line.trim().replace('\n', "; ") };
    format!("`{}`", text::one_line(&line))
}
