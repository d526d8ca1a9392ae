//! The settings of the history.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// Whether past conversations are kept on this machine, and how much of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct HistorySettings {
    /// `false` stops turns from being kept, searched and injected.
    pub enabled: bool,
    /// How many days after its last turn a session is removed.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub max_days: u32,
    /// How many MiB of turns a project keeps. Beyond that, the oldest sessions are removed.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub max_megabytes: u32,
}

impl HistorySettings {
    /// The time before which nothing is kept.
    pub fn start(&self, now: Timestamp) -> Timestamp {
        let age = SignedDuration::from_hours(24 * i64::from(self.max_days));
        now.checked_sub(age).unwrap_or(Timestamp::MIN)
    }

    /// The limit on size, in bytes.
    pub fn max_bytes(&self) -> u64 {
        u64::from(self.max_megabytes) << 20
    }
}

impl Default for HistorySettings {
    fn default() -> Self {
        Self { enabled: true, max_days: 730, max_megabytes: 256 }
    }
}
