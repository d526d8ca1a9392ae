//! Normalising errors and commands, so that they match again when paths, numbers and times change.

use super::failure::Diagnosis;
use super::wording::{ERROR_LABEL, FAILED_LABEL};
use super::{Cause, Failure, blame, cure};
use crate::event::Status;
use crate::pack::ErrorRule;
use crate::shell::{Command, Script};
use crate::{Content, text};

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

/// The signature of `diagnosis`, as an error of `command`.
pub(super) fn of_command(diagnosis: &Diagnosis<'_>, command: &Command) -> String {
    let mut signature = match diagnosis.rule {
        Some(rule @ ErrorRule { cure: Some(cure), .. }) => {
            cure::identity(rule, cure, command, diagnosis.line)
        }
        _ => of_unknown_cure(diagnosis, command),
    };
    // Another machine has other programs, so the same words are another error there.
    if let Some(remote) = &command.remote {
        signature = format!("{remote}: {signature}");
    }
    text::head(&signature, MAX_BYTES).to_owned()
}

fn of_unknown_cure(diagnosis: &Diagnosis<'_>, command: &Command) -> String {
    let &Diagnosis { cause, line, phrase, .. } = diagnosis;
    let general = |line: &str| without_preamble(&generalised(line), command);
    match cause {
        Cause::Shell if phrase == BACKTICKS => BACKTICKS.to_owned(),
        Cause::Shell if phrase.contains("near") => {
            format!("shell: syntax error near {}", line.rsplit(' ').next().unwrap_or_default())
        }
        Cause::Shell => format!("shell: {}", phrase.trim_matches([':', ' '])),
        Cause::Place => format!("{}: wrong folder", command.name()),
        Cause::NotInstalled => {
            match blame::programs(command).find(|name| blame::is_named_in(name, line)) {
                Some(name) if command.words()[0].text.contains('/') => format!("{name}: not built"),
                Some(name) => format!("{name}: not installed"),
                None => general(line),
            }
        }
        Cause::Usage => {
            let error = general(&without_operands(line, command));
            format!("{}: {error}", refusing_program(command, line))
        }
        Cause::Setup if blame::is_missing_program(command, line) => {
            format!("{}: {}", command.name(), phrase.trim_matches([':', ' ']))
        }
        Cause::Setup if let Some(general) = self_explanatory(line, phrase, general) => general,
        Cause::Format => format!("{}: unformatted", command.job()),
        // A test's file is what tells one failed assertion from another.
        Cause::Code => format!("{}: {}", command.job(), with_zeros(&line.to_lowercase())),
        _ => format!("{}: {}", command.job(), general(line)),
    }
}

/// Who refused the arguments. An error that quotes none of them says little, so it is told apart by
/// the whole job.
fn refusing_program(command: &Command, line: &str) -> String {
    let quotes_program = ["'", "\"", "`"].map(|quote| format!("{quote}{}", command.name()));
    match command.wrapper.first() {
        Some(wrapper) if quotes_program.iter().any(|quoted| line.contains(quoted)) => {
            wrapper.text.clone()
        }
        _ if blame::quoted_arguments(command, line).is_empty() => command.job(),
        _ => command.name().to_owned(),
    }
}

/// The signatures under which `content` is found.
///
/// A signature depends on the packs, which change from release to release. So a lesson is also found
/// under the signature that its error line has today.
pub(crate) fn current_signatures(content: &Content) -> Vec<String> {
    let mut signatures = content.cues.errors.clone();
    let field = |label: &str| content.body.lines().find_map(|line| line.strip_prefix(label));
    if let Some((error, failed)) = field(ERROR_LABEL).zip(field(FAILED_LABEL))
        && !signatures.is_empty()
    {
        let script = Script::parse(failed.trim_matches('`'));
        let failure = Failure::of_command(&script, Status::Failed(None), error);
        let today = failure.filter(|failure| failure.rule.is_some()).map(|it| it.signature);
        signatures.extend(today.filter(|today| !content.cues.errors.contains(today)));
    }
    signatures
}

/// The signature of an error from a tool other than the shell. `subject` is a path or a site.
pub(super) fn of_tool(subject: &str, line: &str) -> String {
    format!("{}: {}", text::head(subject, MAX_BYTES), text::head(&generalised(line), MAX_BYTES))
}

/// The shape of a command is its text, including variables and wrapper, with each run of digits
/// replaced by `0`.
pub(super) fn shape(command: &Command) -> String {
    with_zeros(text::head(&text::one_line(&command.to_string()), MAX_BYTES))
}

fn with_zeros(text: &str) -> String {
    let mut shape = String::new();
    for character in text.chars() {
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
    let phrase = phrase.trim_matches([':', ' ']);
    let separators =
        [": ", "ERROR "].into_iter().flat_map(|separator| line.match_indices(separator));
    let starts = separators.map(|(at, separator)| at + separator.len()).chain([0]);
    let suffixes = starts.map(|start| &line[start..]);
    let with_phrase = suffixes.filter(|suffix| suffix.to_lowercase().contains(phrase));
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
