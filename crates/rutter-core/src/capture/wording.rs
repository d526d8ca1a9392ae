//! Writing a lesson down as a colleague would.

use super::repair::Repair;
use super::score::Remedy;
use super::{Cause, blame};
use crate::text;

const MAX_COMMAND_BYTES: usize = 240;
const MAX_WORDS_BYTES: usize = 48;

/// A short title that says what to do, or what not to.
pub(super) fn title(repair: &Repair<'_>, remedy: Remedy) -> String {
    let Repair { failure, failed, difference, .. } = repair;
    let job = code(&label(repair));
    let offenders = blame::offenders(failed, &failure.line);
    let words = |words: &[String]| code(&words.join(" "));
    match (remedy, failure.cause) {
        (Remedy::Preparation, _) => {
            let jobs: Vec<_> =
                repair.preparations.iter().map(|step| step.written.as_str()).collect();
            format!("Run {} before {job}", code(&jobs.join(" && ")))
        }
        (Remedy::Variable, _) => format!("{job} needs {}", words(&difference.variables)),
        (Remedy::Quoting, _) => format!("Quote the argument to {job}"),
        (Remedy::Launch, _) => {
            format!(
                "Run {} as {}",
                code(failed.name()),
                code(difference.launch.as_deref().unwrap_or_default())
            )
        }
        (Remedy::Folder, _) => {
            format!("Run {job} in {}", code(difference.dir.as_deref().unwrap_or_default()))
        }
        (_, Cause::Usage) if !offenders.is_empty() => {
            format!("{job} does not accept {}", code(&offenders.join(" ")))
        }
        (Remedy::Substitute, _) => format!("Use {} instead of {job}", code(&repair.worked.job())),
        (Remedy::Flags, _) if !difference.added_flags.is_empty() => {
            format!("{job} needs {}", words(&difference.added_flags))
        }
        (Remedy::Flags, _) => format!("{job} fails with {}", words(&difference.dropped_flags)),
        (Remedy::Operands, _) => format!("{job}: {}", text::clip(&failure.line, 80)),
    }
}

/// The fix on the first line, then the error, then the command that drew it.
pub(super) fn body(repair: &Repair<'_>, remedy: Remedy) -> String {
    let worked = command(&repair.worked.to_string());
    let fix = match remedy {
        Remedy::Preparation => {
            let steps: Vec<_> =
                repair.preparations.iter().map(|step| step.written.as_str()).collect();
            format!("{}, then {worked}", command(&steps.join(" && ")))
        }
        Remedy::Folder | Remedy::Substitute => command(repair.success.line()),
        _ => worked,
    };
    let error = match (repair.failure.cause, repair.failure.exit) {
        (Cause::Silent, Some(exit)) => format!("exit code {exit}, with no output"),
        _ => repair.failure.line.clone(),
    };
    format!("Fix: {fix}\nError: {error}\nFailed: {}", command(&repair.failed.to_string()))
}

/// The job as its author would call it, which for a script includes its path.
fn label(repair: &Repair<'_>) -> String {
    let program = repair.failed.words()[0].text.as_str();
    let is_in_project = program.contains('/') && !program.starts_with(['/', '~', '$']);
    let program = if is_in_project { program } else { repair.failed.name() };
    [program].into_iter().chain(repair.failed.verbs()).collect::<Vec<_>>().join(" ")
}

fn code(words: &str) -> String {
    format!("`{}`", text::clip(&text::one_line(words), MAX_WORDS_BYTES))
}

fn command(line: &str) -> String {
    format!("`{}`", text::clip(&text::one_line(line), MAX_COMMAND_BYTES))
}
