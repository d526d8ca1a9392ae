//! Normalising errors and commands, so that they match again when paths, numbers and times change.

use super::{Cause, blame};
use crate::shell::Command;
use crate::text;

pub(super) const MAX_BYTES: usize = 200;

/// An error with this many words of its own means the same whichever command reports it.
const SELF_EXPLANATORY_WORDS: usize = 4;

/// Ports that name a service. Others are chosen freely, and differ from run to run.
const SERVICE_PORTS: &str = "22 25 1433 1521 2181 2375 3306 4222 4566 5432 5672 6379 6443 9042 \
    9092 9200 11211 11434 26257 27017";

/// Words that come before the name of a dependency, as in "no module named x".
const DEPENDENCY_WORDS: &str = "gem module named package";

/// The signature of text in backticks that the shell tried to run.
pub(super) const BACKTICKS: &str = "shell: backticks";

/// The signature of a command that ran in another folder than the agent expected.
pub(super) const WRONG_FOLDER: &str = "shell: wrong folder";

/// The signature of `line`, in which the symptom `phrase` was found, as an error of `command`.
pub(super) fn of_command(cause: Cause, line: &str, phrase: &str, command: &Command) -> String {
    let general = |line: &str| without_preamble(&generalised(line), command);
    let signature = match cause {
        Cause::Shell if phrase.contains("not found") && !phrase.contains("event") => {
            BACKTICKS.to_owned()
        }
        Cause::Shell if phrase.contains("near") => {
            format!("shell: syntax error near {}", line.rsplit(' ').next().unwrap_or_default())
        }
        Cause::Shell => format!("shell: {}", phrase.trim_matches([':', ' '])),
        Cause::Place if phrase.starts_with("cd") => WRONG_FOLDER.to_owned(),
        Cause::Place => format!("{}: wrong folder", command.name()),
        Cause::NotInstalled => {
            match blame::programs(command).find(|name| blame::is_named_in(name, line)) {
                Some(name) if command.words()[0].text.contains('/') => format!("{name}: not built"),
                Some(name) => format!("{name}: not installed"),
                None => general(line),
            }
        }
        Cause::Usage => {
            let program = blame::programs(command).next().unwrap_or_default();
            format!("{program}: {}", general(&without_operands(line, command)))
        }
        Cause::Setup if blame::is_missing_program(command, line) => {
            format!("{}: {phrase}", command.name())
        }
        Cause::Setup if let Some(general) = self_explanatory(line, phrase, general) => general,
        Cause::Format => format!("{}: unformatted", command.job()),
        _ => format!("{}: {}", command.job(), general(line)),
    };
    text::head(&signature, MAX_BYTES).to_owned()
}

/// The signature of an error from a tool other than the shell. `subject` is a path or a site.
pub(super) fn of_tool(subject: &str, line: &str) -> String {
    format!("{}: {}", text::head(subject, MAX_BYTES), text::head(&generalised(line), MAX_BYTES))
}

/// The shape of a command is its text, including variables and wrapper, with each run of digits
/// replaced by `0`.
pub fn shape(command: &Command) -> String {
    let mut shape = String::new();
    for character in text::head(&text::one_line(&command.to_string()), MAX_BYTES).chars() {
        if !character.is_ascii_digit() {
            shape.push(character);
        } else if !shape.ends_with('0') {
            shape.push('0');
        }
    }
    shape
}

/// Returns `line` in lower case, with `_` in place of every word that is a path or contains a
/// number. Names of flags, variables and dependencies are kept, as are the ports of known services.
fn generalised(line: &str) -> String {
    let is_separator = |c: char| c.is_whitespace() || "'\"`‘’“”()[]{}<>,;".contains(c);
    let mut words: Vec<&str> = Vec::new();
    for word in line.split(is_separator).map(|word| word.trim_end_matches(['.', ':'])) {
        let is_name = word.starts_with('-')
            || word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
                && word.contains('_');
        let previous = words.last().copied().unwrap_or_default();
        let is_dependency = text::listed(DEPENDENCY_WORDS, previous)
            && word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@')
            && !word.contains(['\\', ':']);
        let port = match word.rsplit_once(':') {
            Some((_, port)) => Some(port),
            None if previous == "port" => Some(word),
            None => None,
        };
        let varies =
            word.contains(['/', '\\']) || !is_name && word.contains(|c: char| c.is_ascii_digit());
        let word = match port {
            Some(port) if text::listed(SERVICE_PORTS, port) && !word.contains('/') => port,
            _ if varies && !is_dependency => "_",
            _ => word,
        };
        if !word.is_empty() && (word != "_" || words.last().is_some_and(|last| *last != "_")) {
            words.push(word);
        }
    }
    words.join(" ").to_lowercase()
}

/// Finds the shortest suffix of `line` that contains `phrase` and has enough words to identify the
/// error, whichever command reports it.
fn self_explanatory(line: &str, phrase: &str, general: impl Fn(&str) -> String) -> Option<String> {
    let phrase_start = phrase.split('*').next().unwrap_or(phrase);
    let separators =
        [": ", "ERROR "].into_iter().flat_map(|separator| line.match_indices(separator));
    let starts = separators.map(|(at, separator)| at + separator.len()).chain([0]);
    let suffixes = starts.map(|start| &line[start..]);
    let with_phrase = suffixes.filter(|suffix| suffix.to_lowercase().contains(phrase_start));
    with_phrase
        .map(general)
        .filter(|general| count_words(general) >= SELF_EXPLANATORY_WORDS)
        .min_by_key(String::len)
}

/// Drops the leading program name and log level, which differ between wrappers and versions.
fn without_preamble(general: &str, command: &Command) -> String {
    let is_preamble = |word: &&str| {
        text::listed("_ bash err error fatal line sh zsh", word)
            || blame::programs(command).any(|name| name == *word)
    };
    general.split(' ').skip_while(is_preamble).collect::<Vec<_>>().join(" ")
}

/// Replaces the operands that an error about arguments quotes, because a surplus operand is the
/// same mistake whatever its value. A refused flag, verb or list item is kept, since each is a
/// separate lesson.
fn without_operands(line: &str, command: &Command) -> String {
    if !line.contains("argument") {
        return line.to_owned();
    }
    let verbs = command.verbs();
    let mut line = line.to_owned();
    for word in command.arguments() {
        if !word.is_flag() && word.text.len() > 1 && !verbs.contains(&word.text.as_str()) {
            line = line.replace(&format!("'{}'", word.text), "0");
        }
    }
    line
}

fn count_words(general: &str) -> usize {
    general.split(' ').filter(|word| *word != "_").count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_numbers_and_times_drop_out_but_names_stay() {
        let first = generalised("12:03:44 /tmp/a1/run.sh: line 3: S3_BUCKET is not set (pid 71)");
        let second = generalised("09:00:01 ./run.sh: line 14: S3_BUCKET is not set (pid 9)");
        assert_eq!(first, "line _ s3_bucket is not set pid _");
        assert_eq!(first, second);
    }
}
