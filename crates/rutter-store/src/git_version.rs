//! The version of the git program. Asking for it takes a process, so hooks do that only after a failure.

use std::fmt;

use crate::error::{Error, Result};
use crate::git;

/// A release of git, without its patch level.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GitVersion(u32, u32);

impl GitVersion {
    /// The oldest that Rutter supports, which is the first with `--config-env`.
    pub const LEAST: Self = Self(2, 31);

    /// The first with `fetch --refetch`.
    pub(crate) const REFETCH: Self = Self(2, 36);

    /// Fails if git cannot be run, or is older than this version.
    pub fn require(self) -> Result<()> {
        // A build that words its version in another way is given the benefit of the doubt.
        match Self::parse(&git::version_line()?) {
            Some(found) if found < self => Err(Error::OldGit { found, needed: self }),
            _ => Ok(()),
        }
    }

    /// The `error` of a command that needs this version, unless git's age explains it.
    pub(crate) fn explain(self, error: Error) -> Error {
        self.require().err().unwrap_or(error)
    }

    fn parse(line: &str) -> Option<Self> {
        let mut numbers = line.trim().strip_prefix("git version ")?.split('.').map(str::parse);
        Some(Self(numbers.next()?.ok()?, numbers.next()?.ok()?))
    }
}

impl fmt::Display for GitVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_of_every_vendor_is_read() {
        for (line, version) in [
            ("git version 2.9.5\n", Some(GitVersion(2, 9))),
            ("git version 2.39.5 (Apple Git-154)", Some(GitVersion(2, 39))),
            ("git version 3.0.1.windows.2", Some(GitVersion(3, 0))),
            ("something else", None),
        ] {
            assert_eq!(GitVersion::parse(line), version, "{line}");
        }
    }
}
