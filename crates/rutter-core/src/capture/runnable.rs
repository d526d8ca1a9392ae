//! Writing a command so that it can be run again in another session.

use crate::pack::Effect;
use crate::path_text::is_from_cwd;
use crate::shell::{Command, Word};
use crate::text::{self, listed};

/// Branches that every session has, so that their names are not one-off.
const LASTING_BRANCHES: &str = "HEAD develop main master trunk";

/// A longer text that the failed command had too is that day's message or query, and no part of the fix.
const MAX_SHARED_TEXT_BYTES: usize = 48;

/// A word with this many digits or hex digits, and nothing else, is the id of something.
const MIN_NUMBER_DIGITS: usize = 2;
const MIN_HASH_DIGITS: usize = 7;

/// The pipeline that `command` is part of, whole, with placeholders for one-off names.
///
/// If it is the fix of the command `failed`, the ids that both have are one-off too.
pub(super) fn statement(command: &Command, failed: Option<&Command>) -> String {
    let mut statement = without_paging(&command.statement).to_owned();
    for (previous, word) in command.words().iter().zip(command.arguments()) {
        let is_unchanged = failed.is_some_and(|failed| failed.words().contains(word));
        if let Some(placeholder) = placeholder(command, previous, word, is_unchanged) {
            statement =
                statement.replacen(&format!(" {}", word.written), &format!(" {placeholder}"), 1);
        }
    }
    // A variable may have been exported earlier in the line.
    let exported = command.variables.iter().filter(|variable| !statement.contains(*variable));
    let exported: String = exported.flat_map(|variable| [variable, " "]).collect();
    exported + &statement.replace("\\\n", " ")
}

/// The job with its flags, and a placeholder for the files that it was given.
pub(super) fn for_any_files(command: &Command) -> String {
    let is_file = |word: &&Word| {
        !word.is_flag()
            && text::file_name(&word.text).trim_start_matches('.').contains('.')
            && !word.text.ends_with("...")
    };
    let files: Vec<_> = command.arguments().iter().filter(is_file).collect();
    let mut line = statement(command, None);
    if command.is_interpreter() {
        return line;
    }
    for (number, file) in files.iter().enumerate() {
        line = line.replacen(
            &format!(" {}", file.written),
            if number == 0 { " <files>" } else { "" },
            1,
        );
    }
    line
}

/// `item`, which is a flag of `command` with its value, without the value if that is one-off.
pub(super) fn flag(item: &str, command: &Command) -> String {
    let name = item.split(' ').next().unwrap_or(item);
    let is_one_off =
        [Effect::TakesText, Effect::TakesBranch].map(|it| it.comes_from(name, command));
    if is_one_off.contains(&true) { name } else { item }.to_owned()
}

/// The job as a command that exists. A script keeps its path, and the flags before it.
pub(super) fn label(command: &Command) -> String {
    let program = command.words()[0].text.as_str();
    let is_in_project = program.contains('/') && is_from_cwd(program);
    let program = if is_in_project { program } else { command.name() };
    let verbs = command.verbs();
    let mut words = vec![program];
    if command.is_interpreter() && verbs.iter().all(|verb| !verb.contains('$')) {
        let is_last_verb = |word: &Word| {
            verbs.last().is_some_and(|verb| text::file_name(&word.text).starts_with(verb))
        };
        let count = command.arguments().iter().position(is_last_verb).map_or(0, |at| at + 1);
        words.extend(command.arguments()[..count].iter().map(|word| word.written.as_str()));
    } else {
        words.extend(verbs);
    }
    words.join(" ")
}

/// The [label] with its wrapper in front. The wrapper is left out if it only times the command,
/// runs an inline script or consists of the flags of `env`.
pub(super) fn launched(command: &Command) -> String {
    let wrapper: Vec<_> = command.wrapper.iter().map(|word| word.written.as_str()).collect();
    let is_incidental =
        |word: &&str| listed("-C -c -ec -lc -u gtimeout ssh time timeout xargs", word);
    if wrapper.is_empty() || wrapper.iter().any(is_incidental) {
        return label(command);
    }
    format!("{} {}", wrapper.join(" "), label(command))
}

/// The path of the script that `command` runs, from the folder that it runs in.
pub(super) fn script(command: &Command) -> Option<String> {
    let file = match command.leading_operands().next() {
        Some(operand) if command.is_interpreter() || listed(". source", command.name()) => operand,
        _ => command.words().first().filter(|program| program.text.contains('/'))?,
    };
    let is_relative = is_from_cwd(&file.text) && command.remote.is_none();
    is_relative.then(|| file.text.trim_start_matches("./").to_owned())
}

/// `path` in `folder`, as a path from the project's root.
pub(super) fn from_root(folder: &str, path: &str) -> String {
    if folder == "." { path.to_owned() } else { format!("{folder}/{path}") }
}

/// Drops the `2>&1 | tail -20` with which agents shorten output, since it is no part of the job.
fn without_paging(statement: &str) -> &str {
    let mut rest = statement.trim_end();
    while let Some((before, filter)) = rest.rsplit_once('|')
        && filter.split_whitespace().next().is_some_and(|name| listed("head tail", name))
        && !filter.contains(['\'', '"', '>'])
    {
        rest = before.trim_end();
    }
    rest.trim_end_matches("2>&1").trim_end()
}

fn placeholder(
    command: &Command,
    previous: &Word,
    word: &Word,
    is_unchanged: bool,
) -> Option<&'static str> {
    let text = word.text.as_str();
    let is_number = text.len() >= MIN_NUMBER_DIGITS && text.bytes().all(|b| b.is_ascii_digit());
    let is_hash = text.len() >= MIN_HASH_DIGITS && text.bytes().all(|b| b.is_ascii_hexdigit());
    let has_ids = listed("gh git glab", command.name());
    if word.is_flag() {
        None
    } else if Effect::TakesText.comes_from(&previous.text, command) {
        // A message that was quoted another way is the fix itself, so it keeps its quotes.
        Some(if word.written.starts_with('\'') { "'<text>'" } else { "\"<text>\"" })
    } else if Effect::TakesBranch.comes_from(&previous.text, command) {
        let branch = text.trim_start_matches("origin/");
        (!listed(LASTING_BRANCHES, branch) && !text.contains([':', '$'])).then_some("<branch>")
    } else if is_unchanged
        && text.len() > MAX_SHARED_TEXT_BYTES
        && text.contains(' ')
        && command.remote.is_none()
        && command.wrapper.iter().all(|it| !it.is_flag())
    {
        Some("'…'")
    } else if is_unchanged && has_ids && is_number {
        Some("<number>")
    } else {
        (is_hash && has_ids && !is_number).then_some("<commit>")
    }
}
