//! Recognising the error in a command's output.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{ERRORS, LineRole, command, wildcard};
use crate::shell::Command;

/// What kind of thing went wrong. More specific causes come first, and code relies on this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The shell refused the line.
    Shell,
    /// A program is not on this machine, or not on the path.
    NotInstalled,
    /// A program refused its arguments.
    Usage,
    /// The command was run in the wrong folder.
    Place,
    /// The machine or the checkout lacks something, such as a variable, a package, a service or a
    /// permission.
    Setup,
    /// A formatter's check found files to format.
    Format,
    /// The code being written does not compile or does not pass.
    Code,
    /// A timeout, a rate limit or the network.
    Transient,
    /// A file, a revision or a page is not where it was looked for.
    Missing,
    /// An error of no known kind.
    Other,
    /// A non-zero exit with no output.
    Silent,
}

impl Cause {
    /// Whether the command was refused before it did any work, so that editing source cannot fix
    /// it.
    pub(crate) fn is_refusal(self) -> bool {
        matches!(self, Self::Shell | Self::NotInstalled | Self::Usage)
    }
}

/// One known error.
#[derive(Debug)]
pub(crate) struct ErrorRule {
    pub(crate) id: &'static str,
    pub(crate) cause: Cause,
    /// The patterns for a line of output, one on each line.
    pub(super) patterns: &'static str,
    /// The patterns for the commands that it applies to, one on each line. With none it applies to all.
    pub(super) commands: &'static str,
    pub(crate) cure: Option<Cure>,
    /// Whether it is a slip or a passing state, which teaches nothing.
    pub(crate) is_one_off: bool,
}

/// What to do about an error that has the same cure everywhere.
#[derive(Debug)]
pub(crate) struct Cure {
    pub(crate) title: &'static str,
    pub(crate) advice: &'static str,
    /// Whether it holds in every project on this machine.
    pub(crate) is_machine: bool,
    /// Whether a checkout needs it only once.
    pub(crate) is_once: bool,
}

/// A line of output that a rule has recognised.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Recognised {
    /// The rule, unless its words turned out to be a compiler's or a test's.
    pub(crate) rule: Option<&'static ErrorRule>,
    pub(crate) cause: Cause,
    /// The index of the line.
    pub(crate) line: usize,
    /// The longest part of the pattern that the line has word for word.
    pub(crate) phrase: &'static str,
}

impl ErrorRule {
    /// The rule with this id.
    pub(crate) fn named(id: &str) -> Option<&'static Self> {
        ERRORS.iter().find(|rule| rule.id == id)
    }

    /// Finds the most specific error in `lines`, which `commands` printed and which are in lower case.
    pub(crate) fn recognise(lines: &[String], commands: &[&Command]) -> Option<Recognised> {
        if lines.is_empty() {
            return None;
        }
        let text = lines.join("\n");
        let mut found = Vec::new();
        for rule in ERRORS {
            for pattern in rule.patterns.lines() {
                // One pass over the whole text rules out nearly every pattern.
                let phrase = wildcard::longest_literal(pattern);
                if !text.contains(phrase)
                    || !rule.commands.is_empty() && !commands.iter().any(|it| rule.is_about(it))
                {
                    continue;
                }
                let matching =
                    lines.iter().enumerate().filter(|(_, line)| wildcard::matches(pattern, line));
                let mut hits = matching.filter_map(|(number, line)| rule.hit(line, number, phrase));
                if let Some(hit) = hits.next() {
                    found.push((
                        (!rule.is_specific(), hit.cause, hit.line, Reverse(pattern.len())),
                        hit,
                    ));
                }
            }
        }
        found.into_iter().min_by_key(|(precedence, _)| *precedence).map(|(_, hit)| hit)
    }

    /// Whether the rule names `command` as one that it applies to.
    pub(crate) fn is_about(&self, command: &Command) -> bool {
        self.commands.lines().any(|pattern| command::matches(pattern, command))
    }

    fn is_specific(&self) -> bool {
        self.cure.is_some() || !self.commands.is_empty()
    }

    /// What it means that one of the rule's patterns matches `line`.
    fn hit(&'static self, line: &str, number: usize, phrase: &'static str) -> Option<Recognised> {
        let hit = Recognised { rule: Some(self), cause: self.cause, line: number, phrase };
        if self.is_specific() {
            return Some(hit);
        }
        if LineRole::Notice.fits(line) || self.cause >= Cause::Code && LineRole::Summary.fits(line)
        {
            return None;
        }
        if matches!(self.cause, Cause::Usage | Cause::Setup) && is_about_code(line) {
            return Some(Recognised { rule: None, cause: Cause::Code, ..hit });
        }
        Some(hit)
    }
}

/// Whether `line` reports a fault in the code, whichever phrases it contains. For example, "too
/// many arguments" after `a.c:10:3:` is not about the command line.
fn is_about_code(line: &str) -> bool {
    let is_position = |word: &str| {
        let parts: Vec<_> = word.split(':').collect();
        matches!(parts[..], [.., file, row, column, ""]
            if file.contains('.') && row.parse::<u32>().is_ok() && column.parse::<u32>().is_ok())
    };
    // A module with a relative path is the project's own.
    let is_external = LineRole::Environment.fits(line) && !line.contains("module '.");
    (LineRole::Code.fits(line) || line.split(' ').take(2).any(is_position)) && !is_external
}
