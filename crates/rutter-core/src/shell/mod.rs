//! What a shell command line does, as far as it can be told without running it.

mod command;
mod parse;
mod programs;

pub use command::{Command, Word};
pub use programs::Role;

/// A command line, flattened into its simple commands.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    /// The commands in the order written. `cd` and assignments are folded into those after them.
    pub commands: Vec<Command>,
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

    /// Whether all that it prints comes from commands that work, perhaps through filters.
    pub(crate) fn prints_only_work_output(&self) -> bool {
        self.commands.iter().all(|command| {
            command.is_filter || command.role() == Role::Work || command.name() == "echo"
        })
    }

    /// The commands that are the point of the line: not filters, and not a look around.
    pub fn work(&self) -> impl DoubleEndedIterator<Item = &Command> {
        self.commands.iter().filter(|command| command.role() != Role::Inspect)
    }
}

#[cfg(test)]
mod tests;

/// What stands between the blanks, quotes and operators of `line`. It takes no parsing, and misses nothing that is quoted.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || "\"'<>=;|&()".contains(c))
}
