//! Detecting that a call failed, and finding the line of its output that says why.

use serde::{Deserialize, Serialize};

use super::{Cause, blame, output, signature};
use crate::Severity;
use crate::event::Status;
use crate::pack::{ErrorRule, Recognised};
use crate::shell::{Command, Role, Script};

/// The exit code of a shell that did not find a program.
const EXIT_NOT_FOUND: i32 = 127;

/// The exit codes by which programs report wrong usage: GNU's, BSD's and git's.
const EXITS_FOR_USAGE: [i32; 3] = [2, 64, 129];

/// The exit codes of a process that was ended by SIGINT and by SIGTERM.
const EXIT_INTERRUPTED: i32 = 130;
const EXIT_TERMINATED: i32 = 143;

/// What a host prints first when it kills a command for taking too long.
pub(crate) const HANG: &str = "command timed out";

/// What went wrong in one call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// What kind of thing went wrong.
    pub cause: Cause,
    /// The id of the pack's rule that recognised it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The line of the output that best explains the failure.
    pub line: String,
    /// A form of the error that stays the same when it recurs with other paths, numbers and times.
    pub signature: String,
    /// The index of the command that failed among the script's commands.
    #[serde(rename = "culprit")]
    pub command_index: usize,
    /// The exit code, which is 0 where a pipe or `;` hid the failure.
    pub exit: Option<i32>,
    /// Whether the line may be text that another command of the call only displayed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_doubtful: bool,
}

/// The line that explains a failure, before a command has been blamed for it.
pub(super) struct Diagnosis<'a> {
    pub(super) cause: Cause,
    pub(super) rule: Option<&'static ErrorRule>,
    pub(super) line: &'a str,
    /// The words of the line by which it was recognised, in lower case.
    pub(super) phrase: &'static str,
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
        let has_passed = exit == Some(0);
        let lines = lines_that_may_explain(script, has_passed, output);
        let summary = || lines.iter().find(|line| output::is_failure_summary(line));
        let commands: Vec<_> = script.all_commands().collect();
        let known = by_exit_code(script, exit, &lines, Diagnosis::known(&lines, &commands));
        let mut diagnosis = match known {
            Some(known) => known,
            None if let Some(summary) = summary() => Diagnosis::plain(Cause::Other, summary),
            None if has_passed => return None,
            None => Diagnosis::guessed(&lines),
        };

        let command_index = blame::failed_command(script, &diagnosis, &lines)?;
        let command = &script.commands[command_index];
        diagnosis.refine(script, command, &lines);
        // A cure is kept on this one line alone, so it needs more care even after a real failure.
        let may_be_displayed = if has_passed {
            !script.only_filters_work()
        } else {
            diagnosis.has_cure() && script.shows_files()
        };
        let Diagnosis { cause, rule, line, .. } = diagnosis;
        Some(Self {
            cause,
            rule: rule.map(|rule| rule.id.to_owned()),
            line: line.to_owned(),
            signature: signature::of_command(&diagnosis, command),
            command_index,
            exit,
            is_doubtful: may_be_displayed && !output::is_own_error(line, script),
        })
    }

    /// The failure of a command that the host killed for taking too long. The rest of the output is
    /// ignored, because it does not explain why the command never ended.
    fn of_hang(script: &Script, exit: Option<i32>, output: &str) -> Option<Self> {
        if !matches!(exit, Some(EXIT_TERMINATED) | None) {
            return None;
        }
        let line = output::edge_lines(output).into_iter().find(|line| is_hang(line))?;
        let command_index =
            script.commands.iter().rposition(|command| command.role() == Role::Work)?;
        let cause = Cause::Transient;
        let signature =
            signature::of_command(&Diagnosis::plain(cause, HANG), &script.commands[command_index]);
        Some(Self { cause, rule: None, line, signature, command_index, exit, is_doubtful: false })
    }

    /// The failure of a tool other than the shell. `subject` is the path or the site that it acted
    /// on.
    pub fn of_tool(subject: &str, output: &str) -> Self {
        let lines = output::edge_lines(output);
        let Diagnosis { cause, line, .. } =
            Diagnosis::known(&lines, &[]).unwrap_or_else(|| Diagnosis::guessed(&lines));
        Self {
            cause,
            rule: None,
            line: line.to_owned(),
            signature: signature::of_tool(subject, line),
            command_index: 0,
            exit: None,
            is_doubtful: false,
        }
    }

    /// Whether the command never ended.
    pub(super) fn is_hang(&self) -> bool {
        is_hang(&self.line)
    }

    /// The pack's rule that recognised it.
    pub(super) fn known_rule(&self) -> Option<&'static ErrorRule> {
        ErrorRule::named(self.rule.as_deref()?)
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

impl<'a> Diagnosis<'a> {
    fn plain(cause: Cause, line: &'a str) -> Self {
        Self { cause, rule: None, line, phrase: "" }
    }

    fn has_cure(&self) -> bool {
        self.rule.is_some_and(|rule| rule.cure.is_some())
    }

    /// The most specific error that the packs know.
    fn known(lines: &'a [String], commands: &[&Command]) -> Option<Self> {
        let lower: Vec<_> = lines.iter().map(|line| output::comparable(line)).collect();
        let Recognised { rule, cause, line, phrase } = ErrorRule::recognise(&lower, commands)?;
        Some(Self { cause, rule, line: &lines[line], phrase })
    }

    /// The guess is the usage line if there is one, and otherwise the last line.
    fn guessed(lines: &'a [String]) -> Self {
        match lines.iter().find(|line| output::is_usage(line)).or(lines.last()) {
            Some(line) => Self::plain(Cause::Other, line),
            None => Self::plain(Cause::Silent, ""),
        }
    }

    /// Corrects the cause where the command shows more than the line does.
    fn refine(&mut self, script: &Script, command: &Command, lines: &[String]) {
        let line = self.line;
        if self.cause == Cause::NotInstalled && blame::is_backticked(script, line) {
            *self = Self { phrase: signature::BACKTICKS, ..Self::plain(Cause::Shell, line) };
            return;
        }
        if self.has_cure() {
            return;
        }
        self.cause = match self.cause {
            // The shell tried to run an empty word, such as an unset variable, as a command.
            Cause::Setup | Cause::Missing if output::is_from_shell(line) && line.ends_with(':') => {
                Cause::Shell
            }
            Cause::Missing if blame::is_missing_program(command, line) => Cause::NotInstalled,
            Cause::Other | Cause::Missing if lines.iter().any(|line| output::is_usage(line)) => {
                Cause::Usage
            }
            cause => cause,
        };
    }
}

/// The lines of `output` that are not just text that a command displayed, such as a log or a page.
fn lines_that_may_explain(script: &Script, has_passed: bool, output: &str) -> Vec<String> {
    let mut lines = output::edge_lines(output);
    let is_all_from_work = if has_passed {
        script.only_filters_work() && lines.iter().any(|line| output::is_error_report(line))
    } else {
        script.work().next().is_some()
    };
    if !is_all_from_work {
        let may_report = !has_passed || script.commands.iter().any(Command::reports_own_work);
        // A line that displays something and fails with one line of output has failed with that line.
        let is_only_line = !has_passed && lines.len() == 1 && script.commands.len() == 1;
        lines.retain(|line| {
            is_only_line
                || output::is_own_error(line, script)
                || !has_passed && output::is_from_shell(line)
                || may_report && output::is_error_report(line)
        });
    }
    lines
}

/// Exit codes and the form of a line hold in every locale, so they decide where no pack knows a
/// more specific cause than they do.
fn by_exit_code<'a>(
    script: &Script,
    exit: Option<i32>,
    lines: &'a [String],
    known: Option<Diagnosis<'a>>,
) -> Option<Diagnosis<'a>> {
    if known.as_ref().is_some_and(|known| known.cause < Cause::Missing || known.has_cure()) {
        return known;
    }
    let names_program = |line: &&String| {
        let mut programs = script.commands.iter().flat_map(blame::programs);
        output::is_from_shell(line) && programs.any(|name| blame::is_named_in(name, line))
    };
    let names_flag = |line: &&String| {
        let speakers =
            script.commands.iter().filter(|it| it.name() == output::reporting_program(line));
        let mut quoted = speakers.flat_map(|command| blame::quoted_arguments(command, line));
        quoted.any(|word| word.starts_with('-'))
    };
    let found = match exit {
        Some(EXIT_NOT_FOUND) => lines.iter().find(names_program).zip(Some(Cause::NotInstalled)),
        Some(exit) if EXITS_FOR_USAGE.contains(&exit) => {
            lines.iter().find(names_flag).zip(Some(Cause::Usage))
        }
        _ => None,
    };
    found.map(|(line, cause)| Diagnosis::plain(cause, line)).or(known)
}

fn is_hang(line: &str) -> bool {
    crate::text::head(line, HANG.len()).eq_ignore_ascii_case(HANG)
}
