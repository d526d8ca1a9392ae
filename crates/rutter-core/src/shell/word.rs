//! One word of a command.

use crate::path_text;

/// A longer word is not a subcommand or a task.
const MAX_VERB_BYTES: usize = 32;

/// One word of a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word {
    /// The word as it was written.
    pub written: String,
    /// The word without its quotes. A path of Windows has slashes here.
    pub text: String,
}

impl Word {
    pub(crate) fn new(written: &str) -> Self {
        let unquoted = || shlex::split(written).filter(|words| words.len() == 1)?.pop();
        let text = path_text::from_windows_word(written).or_else(unquoted);
        Self { written: written.to_owned(), text: text.unwrap_or_else(|| written.to_owned()) }
    }

    /// Whether it is an option such as `-v` or `--color=never`.
    pub(crate) fn is_flag(&self) -> bool {
        self.text.len() > 1 && self.text.starts_with('-')
    }

    /// Whether it could be a subcommand or a task, as `install` and `lint:fix` could.
    pub(crate) fn is_verb(&self) -> bool {
        self.text.len() <= MAX_VERB_BYTES
            && self.text.starts_with(|c: char| c.is_ascii_lowercase())
            && self.text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | ':' | '_'))
            && !self.text.contains("::")
    }
}
