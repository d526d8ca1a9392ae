//! Lessons whose cure is known, so that the failure alone teaches them.

use super::{Failure, blame, runnable, signature};
use crate::pack::{Cure, ErrorRule};
use crate::shell::Command;
use crate::text;

const MAX_WORD_BYTES: usize = 40;

/// This one is known from the command's structure, and not from a line of output.
const BACKTICKS: Cure = Cure {
    title: "Backticks inside double quotes are run as commands",
    advice: "Put Markdown in single quotes or a quoted heredoc (`<<'EOF'`), or pass it in a file, as with `--body-file`.",
    is_machine: true,
    is_once: false,
};

/// The cure for `failure`, with the id of its rule.
pub(super) fn of(failure: &Failure) -> Option<(&'static str, &'static Cure)> {
    match failure.signature.as_str() {
        signature::BACKTICKS => Some(("shell.backticks", &BACKTICKS)),
        _ => failure.known_rule().and_then(|rule| Some((rule.id, rule.cure.as_ref()?))),
    }
}

/// What tells one lesson of `rule` from another: its id, and whatever its title names.
pub(super) fn identity(rule: &ErrorRule, cure: &Cure, failed: &Command, line: &str) -> String {
    let named = ["{job}", "{word}"].into_iter().filter(|name| cure.title.contains(name));
    named.fold(rule.id.to_owned(), |identity, name| identity + " " + &filled(name, failed, line))
}

/// `template` with the failed job, and the argument that the error `line` quotes.
pub(super) fn filled(template: &str, failed: &Command, line: &str) -> String {
    let quoted = blame::quoted_arguments(failed, line);
    // An error that quotes no argument usually ends with its subject.
    let last_word = || line.rsplit(' ').next().unwrap_or(line).trim_matches(['\'', '"', '`', '.']);
    let word = quoted.first().copied().unwrap_or_else(last_word);
    let clean = |text: &str| text::clip(&text::one_line(text), MAX_WORD_BYTES).replace('`', "'");
    template.replace("{job}", &clean(&runnable::label(failed))).replace("{word}", &clean(word))
}
