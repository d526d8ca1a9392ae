//! Seeing that a call failed, and finding the line that says why.

use serde::{Deserialize, Serialize};

use super::symptom::{self, Cause};
use super::{blame, signature};
use crate::event::Status;
use crate::recall::render::HEADING;
use crate::shell::{Role, Script};
use crate::{Severity, text};

/// How many lines at each end of the output are read.
const EDGE_LINES: usize = 60;
const MAX_LINE_BYTES: usize = 240;

/// What went wrong in one call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// What kind of thing.
    pub cause: Cause,
    /// The line of the output that says the most.
    pub line: String,
    /// What stays the same when it happens again with other paths, numbers and times.
    pub signature: String,
    /// Which of the script's commands failed.
    pub culprit: usize,
    /// The exit code, which is 0 where a pipe or `;` hid the failure.
    pub exit: Option<i32>,
}

impl Failure {
    /// The failure that a command line's result shows, if any.
    pub fn of_command(script: &Script, status: Status, output: &str) -> Option<Self> {
        let exit = match status {
            Status::Failed(exit) if let Some(hang) = Self::of_hang(script, exit, output) => {
                return Some(hang);
            }
            // Interrupted, which shows nothing.
            Status::Failed(Some(130 | 143)) => return None,
            Status::Failed(exit) => exit,
            Status::Passed if script.masks_failure => Some(0),
            Status::Unreported => Some(0),
            Status::Passed | Status::Denied | Status::Unknown => return None,
        };
        let mut lines = edge_lines(output);
        // Text that was merely displayed must not pass for a failure, or for its cause.
        let is_proven = if exit == Some(0) {
            script.prints_only_work_output() && lines.iter().any(|line| is_report(line))
        } else {
            script.work().next().is_some()
        };
        if !is_proven {
            lines.retain(|line| is_complaint(line, script) || exit != Some(0) && is_report(line));
        }
        let tally = lines.iter().find(|line| is_bad_tally(line));
        let (cause, line, phrase) = match (telling(&lines), tally) {
            (Some(telling), _) => telling,
            (None, Some(tally)) => (Cause::Other, tally.as_str(), ""),
            (None, None) if exit == Some(0) => return None,
            (None, None) => untold(&lines),
        };
        let culprit = blame::culprit(script, line, &lines)?;
        let command = &script.commands[culprit];
        let cause = match cause {
            Cause::NotInstalled if blame::is_backticked(script, line) => Cause::Shell,
            // The shell took nothing at all for a command.
            Cause::Setup | Cause::Missing if is_from_shell(line) && line.ends_with(':') => {
                Cause::Shell
            }
            Cause::Missing if blame::is_missing_program(command, line) => Cause::NotInstalled,
            Cause::Other | Cause::Missing if lines.iter().any(|line| is_usage(line)) => {
                Cause::Usage
            }
            cause => cause,
        };
        let signature = signature::of_command(cause, line, phrase, command);
        Some(Self { cause, line: line.to_owned(), signature, culprit, exit })
    }

    /// A command that the host killed. What it printed until then does not say why it never ended.
    fn of_hang(script: &Script, exit: Option<i32>, output: &str) -> Option<Self> {
        let lines =
            if matches!(exit, Some(143) | None) { edge_lines(output) } else { return None };
        let line = lines.into_iter().find(|line| is_hang(line))?;
        let culprit = script.commands.iter().rposition(|command| command.role() == Role::Work)?;
        let cause = Cause::Transient;
        let signature = signature::of_command(cause, symptom::HANG, "", &script.commands[culprit]);
        Some(Self { cause, line, signature, culprit, exit })
    }

    /// Whether the command never ended.
    pub(super) fn is_hang(&self) -> bool {
        is_hang(&self.line)
    }

    /// The failure of another tool on `subject`, a path or a host.
    pub fn of_tool(subject: &str, output: &str) -> Self {
        let lines = edge_lines(output);
        let (cause, line, _) = telling(&lines).unwrap_or_else(|| untold(&lines));
        let signature = signature::of_tool(subject, line);
        Self { cause, line: line.to_owned(), signature, culprit: 0, exit: None }
    }

    /// How bad it is.
    pub fn severity(&self) -> Severity {
        match self.cause {
            Cause::Silent => Severity::Silent,
            Cause::Transient => Severity::Recoverable,
            _ => Severity::Hard,
        }
    }
}

fn telling(lines: &[String]) -> Option<(Cause, &str, &'static str)> {
    let lower: Vec<_> = lines.iter().map(|line| line.to_lowercase()).collect();
    let (cause, number, phrase) = symptom::most_telling(&lower)?;
    Some((cause, &lines[number], phrase))
}

/// With no known phrase in the output, a program's last words are the best guess.
fn untold(lines: &[String]) -> (Cause, &str, &'static str) {
    let usage = lines.iter().find(|line| is_usage(line));
    usage.or(lines.last()).map_or((Cause::Silent, "", ""), |line| (Cause::Other, line, ""))
}

/// The first and last lines with words in them, as a terminal would show them, up to where Rutter's
/// own output starts.
fn edge_lines(output: &str) -> Vec<String> {
    let output = output.split(HEADING).next().unwrap_or_default();
    let mut lines = output.lines().filter(|line| line.contains(char::is_alphabetic));
    let mut edges: Vec<_> = lines.by_ref().take(EDGE_LINES).collect();
    let last: Vec<_> = lines.rev().take(EDGE_LINES).collect();
    edges.extend(last.into_iter().rev());
    let shown = |line: &str| {
        let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
        let plain = anstream::adapter::strip_str(text::head(line, 4 * MAX_LINE_BYTES)).to_string();
        text::clip(&text::one_line(&plain), MAX_LINE_BYTES).into_owned()
    };
    edges.into_iter().map(shown).collect()
}

fn is_hang(line: &str) -> bool {
    text::head(line, symptom::HANG.len()).eq_ignore_ascii_case(symptom::HANG)
}

fn is_usage(line: &str) -> bool {
    text::head(line, 6).eq_ignore_ascii_case("usage:")
}

/// Whether a line of a script that exited 0 is a complaint, and not merely text that it displayed.
fn is_complaint(line: &str, script: &Script) -> bool {
    let is_own = line.contains(": ") && script.commands.iter().any(|c| c.name() == speaker(line));
    is_from_shell(line)
        || is_own
        || is_report(line) && script.commands.iter().any(|c| c.role() == Role::Work)
}

fn speaker(line: &str) -> &str {
    text::file_name(line.split(':').next().unwrap_or(line))
}

fn is_from_shell(line: &str) -> bool {
    matches!(speaker(line), "bash" | "zsh" | "sh" | "dash" | "(eval)")
}

/// Whether a line has the form in which tools report that they failed.
fn is_report(line: &str) -> bool {
    const OPENINGS: &str = "error:|error[|fatal:|fail|--- fail|panic:|unknown |usage:|npm err|\
        traceback|e |(fail)|[error]|diff in ";
    let (lower, first_word) =
        (line.to_lowercase(), line.split([' ', ':']).next().unwrap_or_default());
    OPENINGS.split('|').any(|opening| lower.starts_with(opening))
        || first_word.starts_with("ERR_")
        || first_word.ends_with("Error")
        || first_word.ends_with("Exception")
        || [" ERROR ", ": error", "FAILED", "BUILD FAILURE"].iter().any(|mark| line.contains(mark))
        || is_bad_tally(line)
}

/// Whether a line sums up a run, and counts failures: `Tests: 1 failed, 3 passed`.
fn is_bad_tally(line: &str) -> bool {
    const BAD: &str = "error errors failed failing failure failures";
    const OTHER: &str = "assertions deselected example examples files found in passed passing \
        pending problem problems runs skipped skips suites test tests total warning warnings";
    let lower = line.to_lowercase();
    let words = lower.split([' ', ',', ':', '(', ')']).map(|word| word.trim_end_matches('.'));
    let words: Vec<_> = words.filter(|word| word.contains(char::is_alphanumeric)).collect();
    let belongs = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            || text::listed(BAD, word)
            || text::listed(OTHER, word)
    };
    // In `Failures: 0, Errors: 0` the numbers follow their words.
    let counts_failures = |[count, what]: &[&str; 2]| {
        count.parse::<u32>().is_ok_and(|number| number > 0)
            && text::listed(BAD, what)
            && !lower.contains(&format!("{what}:"))
    };
    words.array_windows().any(counts_failures) && words.iter().all(|word| belongs(word))
}
