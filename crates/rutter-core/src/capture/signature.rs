//! Forms of errors and commands that survive changed paths, numbers and times.

use super::{Cause, blame};
use crate::shell::Command;
use crate::text;

pub(super) const MAX_BYTES: usize = 200;

/// An error with this many words of its own means the same whichever command reports it.
const SELF_EXPLANATORY_WORDS: usize = 4;

/// Ports that name a service. Others are chosen freely, and differ from run to run.
const SERVICE_PORTS: &str = "22 25 1433 1521 2181 2375 3306 4222 4566 5432 5672 6379 6443 9042 \
    9092 9200 11211 11434 26257 27017";

/// Words that the name of a dependency follows.
const DEPENDENCY_WORDS: &str = "gem module named package";

/// The signature of text in backticks that the shell tried to run.
pub(super) const BACKTICKS: &str = "shell: backticks";

/// The signature of a shell that is not in the folder where its agent thinks it is.
pub(super) const ASTRAY: &str = "shell: wrong folder";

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
        Cause::Place if phrase.starts_with("cd") => ASTRAY.to_owned(),
        Cause::Place => format!("{}: wrong folder", command.name()),
        Cause::NotInstalled => {
            match blame::programs(command).find(|name| blame::is_spoken_of(name, line)) {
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

/// The signature of another tool's error on `subject`.
pub(super) fn of_tool(subject: &str, line: &str) -> String {
    format!("{}: {}", text::head(subject, MAX_BYTES), text::head(&generalised(line), MAX_BYTES))
}

/// `command` with its variables and wrapper, and with each run of digits as `0`.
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

/// `line` in lower case, with every word that is a path or holds a number as `_`, unless it names
/// a flag, a variable, a dependency or a service.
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
        let port =
            word.rsplit_once(':').map(|(_, port)| port).or((previous == "port").then_some(word));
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

/// The shortest end of `line` that holds `phrase` and says enough by itself, whoever reports it.
fn self_explanatory(line: &str, phrase: &str, general: impl Fn(&str) -> String) -> Option<String> {
    let opening = phrase.split('*').next().unwrap_or(phrase);
    let starts = [": ", "ERROR "]
        .into_iter()
        .flat_map(|mark| line.match_indices(mark))
        .map(|(at, mark)| at + mark.len());
    let ends = starts
        .chain([0])
        .map(|start| &line[start..])
        .filter(|end| end.to_lowercase().contains(opening));
    ends.map(general)
        .filter(|general| words(general) >= SELF_EXPLANATORY_WORDS)
        .min_by_key(String::len)
}

/// Drops the words that say who speaks and how loudly, which differ between wrappers and versions.
fn without_preamble(general: &str, command: &Command) -> String {
    let is_preamble = |word: &&str| {
        text::listed("_ bash err error fatal line sh zsh", word)
            || blame::programs(command).any(|name| name == *word)
    };
    general.split(' ').skip_while(is_preamble).collect::<Vec<_>>().join(" ")
}

/// A program that refuses one operand too many does so whatever the operand is. A refused flag,
/// verb or item of a list is a lesson of its own.
fn without_operands(line: &str, command: &Command) -> String {
    let verbs = command.verbs();
    let operands = command.arguments().iter().filter(|word| !word.is_flag() && word.text.len() > 1);
    let is_surplus = line.contains("argument");
    operands
        .filter(|word| is_surplus && !verbs.contains(&word.text.as_str()))
        .fold(line.to_owned(), |line, word| line.replace(&format!("'{}'", word.text), "0"))
}

fn words(general: &str) -> usize {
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
