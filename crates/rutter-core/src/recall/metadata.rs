//! The metadata of a memory, which is enough to filter and order it without reading its text.

use jiff::Timestamp;

use crate::capture::AGENT_TAG;
use crate::{HostId, Kind, Memory, Origin, Severity, Store};

const HALF_LIFE_DAYS: f32 = 30.0;
const SECONDS_PER_DAY: f32 = 86_400.0;

/// The freshness of the oldest memories.
pub const MIN_FRESHNESS: f32 = 0.1;

/// A session in which a fix failed cancels this many in which the memory was seen.
const REFUTATION_WEIGHT: usize = 2;

/// The few values that filtering and ordering need. The index keeps them in columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Metadata {
    /// What sort of memory it is.
    pub kind: Kind,
    /// Where it is kept.
    pub store: Store,
    /// Who wrote it.
    pub origin: Origin,
    /// How bad its failure is. One with no severity counts as recoverable.
    pub severity: Severity,
    /// The number of sessions in which it was seen, less two for each in which its fix failed, up
    /// to 255.
    pub sessions: u8,
    /// Whether it does not compete for the places of a brief. Rules and the user's words have room of
    /// their own, and the others are injected only when a cue matches them.
    pub is_background: bool,
    /// Whether someone else pushed it, so that it ranks after this user's own memories.
    pub is_unvetted: bool,
    /// Whether it is a step that a checkout needs only once, so that only a fresh one's brief has it.
    pub is_once: bool,
    /// The [bucket](HostId::bucket) of the one host that it holds in, if it is about the machine.
    pub host_bucket: Option<u8>,
    /// When it was last edited or confirmed, in Unix seconds.
    pub updated: i64,
}

impl Metadata {
    /// The metadata of `memory`.
    pub fn of(memory: &Memory) -> Self {
        let content = &memory.content;
        let refuted = content.fix.as_ref().map_or(0, |fix| fix.refuted.len());
        let quotes_agent =
            content.origin == Origin::Capture && content.tags.iter().any(|tag| tag == AGENT_TAG);
        let has_own_room = content.kind == Kind::Rule || memory.is_users_words;
        let sessions = content.sessions().saturating_sub(REFUTATION_WEIGHT * refuted);
        Self {
            kind: content.kind,
            store: memory.store,
            origin: content.origin,
            severity: content.severity.unwrap_or(Severity::Recoverable),
            sessions: sessions.try_into().unwrap_or(u8::MAX),
            is_background: quotes_agent || memory.stale || has_own_room,
            is_unvetted: memory.is_unvetted,
            is_once: content.fix.as_ref().is_some_and(|fix| fix.once),
            host_bucket: memory.only_host().map(HostId::bucket),
            updated: memory.updated.as_second(),
        }
    }

    /// Whether it may hold in `host`. Only the memory itself can tell for sure.
    pub fn may_hold_in(&self, host: HostId) -> bool {
        self.host_bucket.is_none_or(|only| only == host.bucket())
    }

    /// A weight for ordering, which halves every 30 days since the last confirmation.
    pub fn freshness(&self, now: Timestamp) -> f32 {
        let days = (now.as_second() - self.updated).max(0) as f32 / SECONDS_PER_DAY;
        (-days / HALF_LIFE_DAYS).exp2().max(MIN_FRESHNESS)
    }

    /// Its [freshness](Self::freshness), weighed by its severity.
    pub fn urgency(&self, now: Timestamp) -> f32 {
        let weight = match self.severity {
            Severity::Silent => 2.0,
            Severity::Hard => 1.4,
            Severity::Recoverable => 1.0,
            Severity::Minor => 0.5,
        };
        weight * self.freshness(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freshness_halves_monthly_between_one_and_a_tenth() {
        let (kind, store, origin) = Default::default();
        let metadata = Metadata {
            kind,
            store,
            origin,
            severity: Severity::Recoverable,
            sessions: 0,
            is_background: false,
            is_unvetted: false,
            is_once: false,
            host_bucket: None,
            updated: 0,
        };
        for (days, expected) in [(-5, 1.0), (0, 1.0), (30, 0.5), (60, 0.25), (999, 0.1)] {
            let now = Timestamp::from_second(days * 86_400).unwrap();
            assert!((metadata.freshness(now) - expected).abs() < 1e-6, "{days} days");
        }
    }
}
