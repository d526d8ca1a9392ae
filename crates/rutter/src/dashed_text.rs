//! Titles and queries that start with a dash, such as `-bash: nvm: command not found`.
//!
//! Clap's `allow_hyphen_values` would take a mistyped option for text, and every option after a
//! query for more of the query. So a command line is read in the usual way first, and only one that
//! fails is read again with its text behind a `--`.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Command, Error, Parser};

const TIP: &str = "to pass text that starts with a dash, put it last, after '--'";

/// Parses `words`, which start with the program's name.
pub(crate) fn parse<P: Parser>(words: &[OsString]) -> Result<P, Error> {
    let error = match P::try_parse_from(words) {
        Ok(parsed) => return Ok(parsed),
        Err(error) => error,
    };
    let program = P::command();
    let name = words.get(1).filter(|name| *name == "remember" || *name == "recall");
    let Some(command) = name.and_then(|name| program.find_subcommand(name)) else {
        return Err(error);
    };

    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    // A single word such as `-Werror` is a query if there is nothing else to search for.
    let may_be_one_word =
        command.get_name() == "recall" && error.kind() == ErrorKind::UnknownArgument;
    let is_only_text = |at: usize| {
        let others = words[..at].iter().chain(&words[at + 1..]);
        P::try_parse_from(others)
            .is_err_and(|error| error.kind() == ErrorKind::MissingRequiredArgument)
    };
    let is_text = |at: usize| {
        let word = words[at].to_string_lossy();
        word.starts_with('-')
            && !takes_value(command, &words[at - 1].to_string_lossy())
            && (is_phrase(command, &word) || may_be_one_word && is_only_text(at))
    };
    let (texts, options): (Vec<_>, Vec<_>) = (0..end).partition(|&at| at > 1 && is_text(at));
    if texts.is_empty() {
        return Err(with_tip(error));
    }

    let mut reordered: Vec<_> = options.into_iter().map(|at| words[at].clone()).collect();
    reordered.push("--".into());
    reordered.extend(texts.into_iter().map(|at| words[at].clone()));
    reordered.extend(words.iter().skip(end + 1).cloned());
    P::try_parse_from(reordered).map_err(with_tip)
}

/// Whether `word` has a space in it, and is not an option with its value, like `--body=two words`.
fn is_phrase(command: &Command, word: &str) -> bool {
    let is_option = word.split_once('=').is_some_and(|(name, _)| takes_value(command, name));
    word.contains(char::is_whitespace) && !is_option
}

/// Whether `word` names an option of `command` that a value must follow.
fn takes_value(command: &Command, word: &str) -> bool {
    let mut options = command.get_arguments().filter(|option| option.get_action().takes_values());
    options.any(|option| {
        option.get_long().is_some_and(|long| word == format!("--{long}"))
            || option.get_short().is_some_and(|short| word == format!("-{short}"))
    })
}

/// Replaces clap's tip, which quotes only the first letter of the text.
fn with_tip(mut error: Error) -> Error {
    if error.kind() == ErrorKind::UnknownArgument {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![TIP.into()]));
    }
    error
}
