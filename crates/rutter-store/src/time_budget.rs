//! How long an operation may take, which depends on whether a hook or a command asked for it.

use std::time::Duration;

/// How much time a caller has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TimeBudget {
    /// A hook that only reads. It uses a slightly stale index rather than wait for a lock.
    HookRead,
    /// A hook that writes. It needs the current state, so it waits briefly for a lock.
    HookWrite,
    /// A command, which has time for any amount of work.
    Command,
}

impl TimeBudget {
    /// How long the caller waits for a lock.
    pub const fn wait(self) -> Duration {
        match self {
            Self::HookRead => Duration::ZERO,
            Self::HookWrite => Duration::from_secs(3),
            Self::Command => Duration::from_mins(10),
        }
    }
}
