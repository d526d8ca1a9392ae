//! The parts that a line can play in a command's output.

use super::{line_patterns, wildcard};

/// What a line of output is, apart from the error that it may name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineRole {
    /// Progress, a warning or help.
    Notice,
    /// It says that something failed, but not why.
    Summary,
    /// It has the form in which a tool reports a failure.
    Report,
    /// It comes from a compiler or a test.
    Code,
    /// It is about the environment, even if a compiler printed it.
    Environment,
}

impl LineRole {
    /// Whether `line`, which is in lower case, plays this part.
    pub(crate) fn fits(self, line: &str) -> bool {
        line_patterns(self).lines().any(|pattern| wildcard::matches(pattern, line))
    }
}
