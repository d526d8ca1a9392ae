//! Which command of a line failed, and over which of its words.

use std::cmp::Reverse;

use crate::shell::{Command, Role, Script, Word};
use crate::text::find_phrase;

/// The command that `line` complains of. `output` is the lines around it.
pub(super) fn culprit(script: &Script, line: &str, output: &[String]) -> Option<usize> {
    let commands = script.commands.iter().enumerate();
    let is_exception =
        line.split(": ").next().is_some_and(|name| name.ends_with("Error") && name.len() > 5);
    let guilt = |(number, command): &(usize, &Command)| {
        let is_named = programs(command).any(|name| is_spoken_of(name, line));
        let verb = command.verbs().pop();
        let is_echoed =
            verb.is_some_and(|verb| output.iter().any(|l| find_phrase(l, verb).is_some()));
        let is_work = command.role() != Role::Inspect;
        let raised = is_exception && command.is_interpreter();
        (
            is_named,
            // A chain stops at the first command that the words apply to.
            (!offenders(command, line).is_empty()).then_some(Reverse(*number)),
            raised,
            is_work,
            is_echoed,
            !command.is_filter,
            *number,
        )
    };
    commands.max_by_key(guilt).map(|(number, _)| number)
}

/// The arguments of `command` that `line` quotes back.
pub(super) fn offenders<'a>(command: &'a Command, line: &str) -> Vec<&'a str> {
    let is_quoted = |part: &str| {
        ["'", "\"", "`"].iter().any(|quote| line.contains(&format!("{quote}{part}")))
            && find_phrase(line, part).is_some()
    };
    let is_named = |part: &&str| match part.strip_prefix('-') {
        // `illegal option -- P`, `invalid option -- 'P'`, also where it was part of `-oP`.
        Some(letters)
            if !letters.starts_with('-')
                && let Some((_, letter)) = line.rsplit_once(" -- ") =>
        {
            letters.contains(letter.trim_matches(['\'', '`']))
        }
        Some(_) => line
            .split([' ', '\'', '"', '`', '=', ','])
            .any(|word| word.trim_end_matches(['.', ':']) == *part),
        None => part.len() > 1 && (is_quoted(part) || line.ends_with(&format!(": {part}"))),
    };
    command.arguments().iter().flat_map(parts).filter(is_named).collect()
}

/// A word, and its pieces if it is `--flag=value` or a list with commas.
pub(super) fn parts(word: &Word) -> Vec<&str> {
    let text = word.text.as_str();
    let is_list = !text.contains(char::is_whitespace) && (word.is_flag() || text.contains(','));
    if is_list {
        text.split(['=', ',']).filter(|part| !part.is_empty()).collect()
    } else {
        vec![text]
    }
}

/// Whether `line` says that the file of the program itself is not there.
pub(super) fn is_missing_program(command: &Command, line: &str) -> bool {
    let program = &command.words()[0].text;
    program.contains('/') && line.split(": ").any(|part| part == program)
}

/// Whether the command that `line` misses was only meant as code in a double-quoted text.
pub(super) fn is_backticked(script: &Script, line: &str) -> bool {
    let texts = script
        .commands
        .iter()
        .flat_map(Command::arguments)
        .filter(|word| word.written.contains('"'));
    let mut spans = texts.flat_map(|word| word.written.split('`').skip(1).step_by(2));
    spans.any(|span| is_spoken_of(span.split(' ').next().unwrap_or(span), line))
}

/// The programs that a command starts: its wrapper's and its own.
pub(super) fn programs(command: &Command) -> impl Iterator<Item = &str> {
    command.wrapper.first().map(|word| word.text.as_str()).into_iter().chain([command.name()])
}

/// Whether `name` speaks in `line`, as in `grep: bad option`, or is what the shell did not find.
pub(super) fn is_spoken_of(name: &str, line: &str) -> bool {
    line.split(": ").any(|part| crate::text::file_name(part) == name && !part.contains(' '))
        || line.contains(&format!("'{name}' is not recognized"))
}
