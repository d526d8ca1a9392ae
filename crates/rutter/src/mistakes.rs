//! Tips for the mistakes that newcomers make on the command line.

use std::ffi::OsString;

use clap::Error;
use clap::error::{ContextKind, ContextValue, ErrorKind};

/// Words that people try from habit, each with the command that does it here.
const HABITS: &[(&str, &str)] = &[
    ("add", "remember"),
    ("delete", "forget"),
    ("disable", "pause"),
    ("enable", "resume"),
    ("fetch", "sync"),
    ("find", "recall"),
    ("install", "init"),
    ("log", "history"),
    ("ls", "list"),
    ("memories", "list"),
    ("mv", "move"),
    ("pull", "sync"),
    ("push", "sync"),
    ("remove", "forget"),
    ("rm", "forget"),
    ("rules", "list --kind rule"),
    ("search", "recall"),
    ("setup", "init"),
    ("status", "doctor"),
    ("undo", "restore"),
    ("unhide", "restore"),
    ("web", "ui"),
];

/// Commands that are often given a word too many, each with what the user probably wants.
const STRAY_WORDS: &[(&str, &str)] = &[
    ("config", "this only shows the settings; `rutter config --help` says where to change them"),
    ("guard", "give `test` the command line in quotes: `rutter guard test \"git push -f\"`"),
    ("init", "name an agent with --host, as in `rutter init --host claude`"),
    ("list", "`rutter recall WORDS` searches, and `rutter list --kind KIND` lists one kind"),
    ("remember", "put a title of several words in quotes"),
    ("uninstall", "name an agent with --host, as in `rutter uninstall --host claude`"),
];

/// Adds a tip to the `error` about the command line `words`, which start with the program's name.
pub(crate) fn with_tip(mut error: Error, words: &[OsString]) -> Error {
    let Some(command) = words.get(1) else { return error };
    let look_up = |table: &[(&str, &'static str)]| {
        table.iter().find(|(word, _)| command == word).map(|&(_, answer)| answer)
    };
    // Left to itself, clap names a command that is only spelled alike, such as `resume` for `rules`.
    if let Some(meant) = look_up(HABITS) {
        error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(meant.to_owned()));
    } else if let Some(tip) = look_up(STRAY_WORDS).filter(|_| is_about_stray_word(&error)) {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn is_about_stray_word(error: &Error) -> bool {
    let is_plain = |word: &ContextValue| !word.to_string().starts_with('-');
    match error.kind() {
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg).is_some_and(is_plain),
        ErrorKind::InvalidSubcommand => true,
        _ => false,
    }
}
