//! Finding which command of a command line failed, and which of its arguments caused that.

use std::cmp::Reverse;

use super::Cause;
use super::failure::Diagnosis;
use crate::pack::Effect;
use crate::shell::{Command, Role, Script, Word};
use crate::text::{find_phrase, listed};

/// Programs that prepare or clean up around the real work, and name themselves when they fail.
const HOUSEKEEPING: &str = "chmod cp kill ln mkdir mv pkill rm touch";

/// The signs that a command is the one that failed. They are compared in order, so the strongest
/// comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
#[expect(clippy::struct_excessive_bools, reason = "a sort key of independent signs")]
struct Suspicion {
    /// The rule that recognised the error is about this command.
    is_subject: bool,
    /// The error names the command's program.
    is_named: bool,
    /// The command's index, if the error quotes one of its arguments. The earliest such command
    /// ranks highest, because a chain stops at its first failure.
    quoted_at: Option<Reverse<usize>>,
    /// The error is an exception, and the command is an interpreter.
    raised_exception: bool,
    /// A compiler or a linter spoke, and the command is one that checks.
    is_check: bool,
    is_work: bool,
    /// The output mentions the command's last verb.
    is_verb_in_output: bool,
    is_not_filter: bool,
    /// The last command wins a tie.
    index: usize,
}

/// Returns the index of the command that `diagnosis` is about. `output` is the lines around its
/// line.
pub(super) fn failed_command(
    script: &Script,
    diagnosis: &Diagnosis<'_>,
    output: &[String],
) -> Option<usize> {
    let line = diagnosis.line;
    let prefix = line.split(": ").next().unwrap_or_default();
    let is_exception = prefix.ends_with("Error") && prefix != "Error";
    let is_in_output = |verb: &str| output.iter().any(|line| find_phrase(line, verb).is_some());
    let suspicions = script.commands.iter().enumerate().map(|(index, command)| {
        let is_quoted = !quoted_arguments(command, line).is_empty();
        Suspicion {
            is_subject: diagnosis.rule.is_some_and(|rule| rule.is_about(command)),
            is_named: programs(command).any(|name| is_named_in(name, line)),
            quoted_at: is_quoted.then_some(Reverse(index)),
            raised_exception: is_exception && command.is_interpreter(),
            is_check: matches!(diagnosis.cause, Cause::Code | Cause::Format)
                && Effect::Checks.is_of(command),
            is_work: command.role() != Role::Inspect && !listed(HOUSEKEEPING, command.name()),
            is_verb_in_output: command.verbs().pop().is_some_and(is_in_output),
            is_not_filter: !command.is_filter,
            index,
        }
    });
    suspicions.max().map(|suspicion| suspicion.index)
}

/// The arguments of `command` that the error `line` quotes.
pub(super) fn quoted_arguments<'a>(command: &'a Command, line: &str) -> Vec<&'a str> {
    let is_quoted = |part: &str| {
        ["'", "\"", "`"].iter().any(|quote| line.contains(&format!("{quote}{part}")))
            && find_phrase(line, part).is_some()
    };
    let is_named = |part: &&str| match part.strip_prefix('-') {
        // In `illegal option -- P` or `invalid option -- 'P'`, the letter may be part of `-oP`.
        Some(letters)
            if !letters.starts_with('-')
                && let Some((_, letter)) = line.rsplit_once(" -- ") =>
        {
            letters.contains(letter.trim_matches(['\'', '`']))
        }
        Some(_) => line
            .split(|c: char| !c.is_ascii() || " '\"`=,".contains(c))
            .any(|word| word.trim_end_matches(['.', ':']) == *part),
        None => part.len() > 1 && (is_quoted(part) || line.ends_with(&format!(": {part}"))),
    };
    command.arguments().iter().flat_map(parts).filter(is_named).collect()
}

/// Splits `--flag=value` or a comma-separated list into its parts. Any other word stays whole.
pub(super) fn parts(word: &Word) -> Vec<&str> {
    let text = word.text.as_str();
    let is_list = !text.contains(char::is_whitespace) && (word.is_flag() || text.contains(','));
    if is_list {
        text.split(['=', ',']).filter(|part| !part.is_empty()).collect()
    } else {
        vec![text]
    }
}

/// Whether `line` names the path of the program itself, as it does when that file cannot be run.
pub(super) fn is_missing_program(command: &Command, line: &str) -> bool {
    let program = &command.words()[0].text;
    program.contains('/') && line.split(": ").any(|part| part == program)
}

/// Whether the program that `line` reports as missing came from backticks in a double-quoted
/// string, where the agent meant it as Markdown.
pub(super) fn is_backticked(script: &Script, line: &str) -> bool {
    let arguments = script.commands.iter().flat_map(Command::arguments);
    let strings = arguments.filter(|word| word.written.contains('"'));
    let mut spans = strings.flat_map(|word| word.written.split('`').skip(1).step_by(2));
    spans.any(|span| is_named_in(span.split(' ').next().unwrap_or(span), line))
}

/// The program of the command's wrapper, if it has one, and then its own.
pub(super) fn programs(command: &Command) -> impl Iterator<Item = &str> {
    command.wrapper.first().map(|word| word.text.as_str()).into_iter().chain([command.name()])
}

/// Whether `line` names the program `name` as its source, as in `grep: bad option`, or as the
/// program that the shell did not find.
pub(super) fn is_named_in(name: &str, line: &str) -> bool {
    // French puts a space before the colon.
    let mut parts = line.split(": ").map(str::trim_end);
    parts.any(|part| crate::text::file_name(part) == name && !part.contains(' '))
        || line.contains(&format!("'{name}' is not recognized"))
}
