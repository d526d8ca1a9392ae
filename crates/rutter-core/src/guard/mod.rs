//! Guards: the commands and the writes that a rule forbids, and which calls they stop.
//!
//! A guard is part of a rule's content, so it needs the same consent as the rule's words.
//! `docs/guards.md` has the rest in prose.

mod check;
mod command;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use check::{GuardedRule, STOPPED, Site, Stop, reply, stops};
#[cfg(test)]
pub(crate) use tests::is_stopped;

use self::command::CommandPattern;
use crate::GuardMode;
use crate::path_pattern::PathPattern;
use crate::redact::MASK;

/// What a rule forbids.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    /// Whether a call is stopped every time, or only at the first try.
    #[serde(default)]
    pub mode: GuardMode,
    /// The commands that must not run, each a program with some of its arguments.
    #[serde(default)]
    pub commands: Vec<String>,
    /// The files, folders and globs that must not be written.
    #[serde(default)]
    pub paths: Vec<String>,
}

/// Why a guard cannot be stored.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidGuard {
    /// It has neither a command nor a path.
    #[error("a guard needs a command or a path to forbid")]
    Empty,
    /// One of its patterns would not match what its author meant.
    #[error("cannot forbid {pattern:?}: {problem}")]
    Pattern {
        /// The pattern as it was given.
        pattern: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// It was meant for a daemon.
    #[error(
        "a daemon keeps no guards, because its rules bind without each user's consent; use the `team` store"
    )]
    InDaemon,
}

impl Guard {
    /// Whether it forbids nothing.
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.paths.is_empty()
    }

    /// Its commands, and then its paths.
    pub fn patterns(&self) -> impl Iterator<Item = &String> {
        self.commands.iter().chain(&self.paths)
    }

    /// Checks that it forbids something, and that each pattern can be matched.
    pub(crate) fn check(&self) -> Result<(), InvalidGuard> {
        let commands = self.commands.iter().map(|it| (it, CommandPattern::parse(it).err()));
        let paths = self.paths.iter().map(|it| (it, path_problem(it)));
        for (pattern, problem) in commands.chain(paths) {
            let masked = pattern.contains(MASK).then_some("a part of it looks like a secret");
            if let Some(problem) = masked.or(problem) {
                return Err(InvalidGuard::Pattern { pattern: pattern.clone(), problem });
            }
        }
        if self.is_empty() { Err(InvalidGuard::Empty) } else { Ok(()) }
    }

    /// What it stops, as one phrase for each pattern.
    pub fn describe(&self) -> Vec<String> {
        let verb = match self.mode {
            GuardMode::Block => "blocks",
            GuardMode::Remind => "stops the first try of",
        };
        let commands = self.commands.iter().map(|text| {
            let details = CommandPattern::parse(text).map(|pattern| pattern.details());
            format!("{verb} the command `{text}`{}", details.unwrap_or_default())
        });
        let paths = (self.paths.iter()).map(|text| {
            format!("{verb} any write to `{text}`{}", PathPattern::new(text).details())
        });
        commands.chain(paths).collect()
    }
}

/// Why `text` cannot be one of a guard's paths. Several globs that are taken for one stop nothing.
fn path_problem(text: &str) -> Option<&'static str> {
    let several = "give each glob by itself, or put a separator that is part of a name in brackets, as in `[,]`";
    PathPattern::problem(text).or((PathPattern::listed_in(text).len() > 1).then_some(several))
}
