//! How a command's flags and subcommands are spelled.

use super::SYNTAXES;
use crate::text::listed;

/// What the packs say of one program or subcommand.
#[derive(Debug)]
pub(crate) struct Syntax {
    /// The program, and any subcommands.
    pub(crate) command: &'static str,
    /// A line for each flag, with its spellings.
    pub(super) flags: &'static str,
    /// A line for each subcommand that has several names.
    pub(super) aliases: &'static str,
    /// Whether `-name` is one flag, and not four.
    pub(crate) has_word_flags: bool,
    /// Whether its first operand means the same as any other.
    pub(crate) has_no_subcommands: bool,
}

/// One line of a syntax's flags, such as `--message -m VALUE`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct KnownFlag(&'static str);

impl Syntax {
    /// The spelling that stands for a `+` in front of an operand, as in `git push origin +main`.
    pub(crate) const PLUS: &str = "+OPERAND";

    pub(crate) fn of(command: &str) -> Option<&'static Self> {
        SYNTAXES.iter().find(|syntax| syntax.command == command)
    }

    pub(crate) fn flag(&self, spelling: &str) -> Option<KnownFlag> {
        self.flags.lines().find(|line| listed(line, spelling)).map(KnownFlag)
    }

    /// The usual name of the subcommand `alias`, if it has several.
    pub(crate) fn subcommand(&self, alias: &str) -> Option<&'static str> {
        self.aliases.lines().find(|line| listed(line, alias))?.split(' ').next()
    }
}

/// Whether a flag takes a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    Nothing,
    /// Only one that is joined to it, as in `sed -i.bak`.
    JoinedValue,
    /// One that is joined to it, or else the next word.
    Value,
}

impl KnownFlag {
    pub(crate) fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.0.split(' ').filter(|word| word.starts_with(['-', '+']))
    }

    pub(crate) fn takes(self) -> Takes {
        match self.0.rsplit(' ').next() {
            Some("VALUE") => Takes::Value,
            Some("[VALUE]") => Takes::JoinedValue,
            _ => Takes::Nothing,
        }
    }
}
