//! Detecting that a call failed, and finding the line of its output that says why.

use serde::{Deserialize, Serialize};

use super::symptom::{self, Cause};
use super::{blame, signature};
use crate::event::Status;
use crate::heading::HEADING;
use crate::shell::{Role, Script};
use crate::{Severity, text};

/// How many lines at each end of the output are read.
const EDGE_LINES: usize = 60;
const MAX_LINE_BYTES: usize = 240;
/// How much of a line is read before its colour codes are stripped.
const MAX_RAW_LINE_BYTES: usize = 4 * MAX_LINE_BYTES;

/// The exit codes of a process that was ended by SIGINT and by SIGTERM.
const EXIT_INTERRUPTED: i32 = 130;
const EXIT_TERMINATED: i32 = 143;

/// What went wrong in one call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// What kind of thing went wrong.
    pub cause: Cause,
    /// The line of the output that best explains the failure.
    pub line: String,
    /// A form of the error that stays the same when it recurs with other paths, numbers and times.
    pub signature: String,
    /// The index of the command that failed among the script's commands.
    #[serde(rename = "culprit")]
    pub command_index: usize,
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
            // An interrupted command says nothing about whether it would have worked.
            Status::Failed(Some(EXIT_INTERRUPTED | EXIT_TERMINATED)) => return None,
            Status::Failed(exit) => exit,
            Status::Passed if script.masks_failure => Some(0),
            Status::Unreported => Some(0),
            Status::Passed | Status::Denied | Status::Unknown => return None,
        };
        let mut lines = edge_lines(output);
        // Text that a command only displayed, such as a log, must not be taken for its own error.
        let is_proven = if exit == Some(0) {
            script.prints_only_work_output() && lines.iter().any(|line| is_error_report(line))
        } else {
            script.work().next().is_some()
        };
        if !is_proven {
            lines.retain(|line| {
                is_own_error(line, script) || exit != Some(0) && is_error_report(line)
            });
        }
        let summary = lines.iter().find(|line| is_failure_summary(line));
        let (cause, line, phrase) = match (known_error(&lines), summary) {
            (Some(error), _) => error,
            (None, Some(summary)) => (Cause::Other, summary.as_str(), ""),
            (None, None) if exit == Some(0) => return None,
            (None, None) => guessed_error(&lines),
        };
        let command_index = blame::failed_command(script, line, &lines)?;
        let command = &script.commands[command_index];
        let cause = match cause {
            Cause::NotInstalled if blame::is_backticked(script, line) => Cause::Shell,
            // The shell tried to run an empty word, such as an unset variable, as a command.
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
        Some(Self { cause, line: line.to_owned(), signature, command_index, exit })
    }

    /// The failure of a command that the host killed for taking too long. The rest of the output is
    /// ignored, because it does not explain why the command never ended.
    fn of_hang(script: &Script, exit: Option<i32>, output: &str) -> Option<Self> {
        if !matches!(exit, Some(EXIT_TERMINATED) | None) {
            return None;
        }
        let line = edge_lines(output).into_iter().find(|line| is_hang(line))?;
        let command_index =
            script.commands.iter().rposition(|command| command.role() == Role::Work)?;
        let cause = Cause::Transient;
        let signature =
            signature::of_command(cause, symptom::HANG, "", &script.commands[command_index]);
        Some(Self { cause, line, signature, command_index, exit })
    }

    /// Whether the command never ended.
    pub(super) fn is_hang(&self) -> bool {
        is_hang(&self.line)
    }

    /// The failure of a tool other than the shell. `subject` is the path or the site that it acted
    /// on.
    pub fn of_tool(subject: &str, output: &str) -> Self {
        let lines = edge_lines(output);
        let (cause, line, _) = known_error(&lines).unwrap_or_else(|| guessed_error(&lines));
        let signature = signature::of_tool(subject, line);
        Self { cause, line: line.to_owned(), signature, command_index: 0, exit: None }
    }

    /// The severity that a memory of this failure gets.
    pub fn severity(&self) -> Severity {
        match self.cause {
            Cause::Silent => Severity::Silent,
            Cause::Transient => Severity::Recoverable,
            _ => Severity::Hard,
        }
    }
}

/// Finds the most specific known error, and returns its cause, its line and the phrase that
/// matched.
fn known_error(lines: &[String]) -> Option<(Cause, &str, &'static str)> {
    let lower: Vec<_> = lines.iter().map(|line| line.to_lowercase()).collect();
    let (cause, number, phrase) = symptom::most_specific(&lower)?;
    Some((cause, &lines[number], phrase))
}

/// Guesses the error when the output has no known phrase. The guess is the usage line if there is
/// one, and otherwise the last line.
fn guessed_error(lines: &[String]) -> (Cause, &str, &'static str) {
    let usage = lines.iter().find(|line| is_usage(line));
    match usage.or(lines.last()) {
        Some(line) => (Cause::Other, line, ""),
        None => (Cause::Silent, "", ""),
    }
}

/// Returns the first and last lines that have words in them, as a terminal would show them.
/// Anything from the start of Rutter's own output on is ignored.
fn edge_lines(output: &str) -> Vec<String> {
    let output = output.split(HEADING).next().unwrap_or_default();
    let mut lines = output.lines().filter(|line| line.contains(char::is_alphabetic));
    let mut edges: Vec<_> = lines.by_ref().take(EDGE_LINES).collect();
    let last: Vec<_> = lines.rev().take(EDGE_LINES).collect();
    edges.extend(last.into_iter().rev());
    let shown = |line: &str| {
        let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
        let plain = anstream::adapter::strip_str(text::head(line, MAX_RAW_LINE_BYTES)).to_string();
        text::clip(&text::one_line(&plain), MAX_LINE_BYTES).into_owned()
    };
    edges.into_iter().map(shown).collect()
}

fn is_hang(line: &str) -> bool {
    text::head(line, symptom::HANG.len()).eq_ignore_ascii_case(symptom::HANG)
}

fn is_usage(line: &str) -> bool {
    text::head(line, "usage:".len()).eq_ignore_ascii_case("usage:")
}

/// Whether `line` is an error from the shell or from one of the script's commands, as opposed to
/// text that the script displayed.
fn is_own_error(line: &str, script: &Script) -> bool {
    let is_own =
        line.contains(": ") && script.commands.iter().any(|c| c.name() == reporting_program(line));
    is_from_shell(line)
        || is_own
        || is_error_report(line) && script.commands.iter().any(|c| c.role() == Role::Work)
}

/// The program that a line such as `grep: bad option` names as its source.
fn reporting_program(line: &str) -> &str {
    text::file_name(line.split(':').next().unwrap_or(line))
}

fn is_from_shell(line: &str) -> bool {
    matches!(reporting_program(line), "bash" | "zsh" | "sh" | "dash" | "(eval)")
}

/// Whether a line has the form in which tools report that they failed.
fn is_error_report(line: &str) -> bool {
    const PREFIXES: &str = "error:|error[|fatal:|fail|--- fail|panic:|unknown |usage:|npm err|\
        traceback|e |(fail)|[error]|diff in ";
    let lower = line.to_lowercase();
    let first_word = line.split([' ', ':']).next().unwrap_or_default();
    PREFIXES.split('|').any(|prefix| lower.starts_with(prefix))
        || first_word.starts_with("ERR_")
        || first_word.ends_with("Error")
        || first_word.ends_with("Exception")
        || [" ERROR ", ": error", "FAILED", "BUILD FAILURE"].iter().any(|mark| line.contains(mark))
        || is_failure_summary(line)
}

/// Whether a line is a summary that counts failures, such as `Tests: 1 failed, 3 passed`.
fn is_failure_summary(line: &str) -> bool {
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
