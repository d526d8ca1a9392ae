//! What a shell command line does, as far as that can be known without running it.

mod abridge;
mod arguments;
mod command;
mod forecast;
mod parse;
pub mod powershell;
mod programs;
#[cfg(test)]
mod tests;
mod word;

pub use abridge::abridged;
pub(crate) use abridge::has_writing_script;
pub(crate) use arguments::{Arguments, Flag, Operand};
pub use command::Command;
pub(crate) use forecast::{Extent, Forecast, Invocation, Write, normalised};
pub use programs::Role;
pub(crate) use programs::is_assignment;
pub use word::Word;

use crate::text::listed;

/// A command line, flattened into its simple commands.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    /// The line, as far as it is understood.
    pub source: String,
    /// The commands in the order written. `cd` and assignments are folded into those after them.
    pub commands: Vec<Command>,
    /// The commands inside `$(…)`, `<(…)` and backticks.
    pub substituted: Vec<Command>,
    /// The variables that it exports, as `NAME=value`.
    pub exports: Vec<String>,
    /// The folder that its last `cd` leaves the shell in.
    pub dir: Option<String>,
    /// Whether it can exit 0 although a command failed, as behind `| tail`, `;` or `|| true`.
    pub masks_failure: bool,
}

impl Script {
    /// Only this much of a command line is understood.
    pub const MAX_BYTES: usize = 4096;

    /// Parses Bash, and whatever parts of broken or foreign syntax look like it.
    pub fn parse(text: &str) -> Self {
        parse::script(crate::text::head(text, Self::MAX_BYTES))
    }

    /// Whether all of its output is what its commands report about their own work, possibly through
    /// filters.
    pub(crate) fn only_filters_work(&self) -> bool {
        self.commands.iter().all(|command| {
            command.is_filter || command.reports_own_work() || command.name() == "echo"
        })
    }

    /// Whether it prints a file, which may be a log, besides running something else.
    pub(crate) fn shows_files(&self) -> bool {
        let shows_file = |command: &Command| {
            !command.is_filter
                && command.role() == Role::Inspect
                && listed("bat cat grep head less rg sed tail", command.name())
        };
        self.commands.iter().filter(|command| !command.is_filter).count() > 1
            && self.commands.iter().any(shows_file)
    }

    /// Its commands, and then the substituted ones.
    pub(crate) fn all_commands(&self) -> impl Iterator<Item = &Command> {
        self.commands.iter().chain(&self.substituted)
    }

    /// The commands that do work or edit, leaving out those that only show or filter text.
    pub fn work(&self) -> impl DoubleEndedIterator<Item = &Command> {
        self.commands.iter().filter(|command| command.role() != Role::Inspect)
    }
}

/// Splits `line` at spaces, quotes and operators. This needs no parsing, and also finds the words
/// inside quoted text.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || "\"'<>=;|&()".contains(c))
}
