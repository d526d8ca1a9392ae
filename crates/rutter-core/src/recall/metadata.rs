//! What can be known of a memory without reading it.

use jiff::Timestamp;

use crate::capture::AGENT_TAG;
use crate::{Kind, Memory, Origin, Store};

const HALF_LIFE_DAYS: f32 = 30.0;
const LEAST_FRESHNESS: f32 = 0.1;

/// The few values that filtering and ordering need. The index keeps them in columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Metadata {
    /// What sort of memory it is.
    pub kind: Kind,
    /// Where it is kept.
    pub store: Store,
    /// Who wrote it.
    pub origin: Origin,
    /// In how many conversations it was met, less two for each in which its fix failed; up to 255.
    pub sessions: u8,
    /// Whether it only comes when something calls for it, and never in a brief.
    pub is_background: bool,
    /// When it was last edited or confirmed, in Unix seconds.
    pub updated: i64,
}

impl Metadata {
    /// The facts of `memory`.
    pub fn of(memory: &Memory) -> Self {
        let content = &memory.content;
        let refuted = content.fix.as_ref().map_or(0, |fix| fix.refuted.len());
        let is_agents_word =
            content.origin == Origin::Capture && content.tags.iter().any(|tag| tag == AGENT_TAG);
        Self {
            kind: content.kind,
            store: memory.store,
            origin: content.origin,
            sessions: content.sessions().saturating_sub(2 * refuted).try_into().unwrap_or(u8::MAX),
            is_background: is_agents_word || memory.stale || content.kind == Kind::Rule,
            updated: memory.updated.as_second(),
        }
    }

    /// A weight for ordering, which halves every 30 days since the last confirmation.
    pub fn freshness(&self, now: Timestamp) -> f32 {
        let days = (now.as_second() - self.updated).max(0) as f32 / 86_400.0;
        (-days / HALF_LIFE_DAYS).exp2().max(LEAST_FRESHNESS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freshness_halves_monthly_between_one_and_a_tenth() {
        let (kind, store, origin) = Default::default();
        let facts = Metadata { kind, store, origin, sessions: 0, is_background: false, updated: 0 };
        for (days, expected) in [(-5, 1.0), (0, 1.0), (30, 0.5), (60, 0.25), (999, 0.1)] {
            let now = Timestamp::from_second(days * 86_400).unwrap();
            assert!((facts.freshness(now) - expected).abs() < 1e-6, "{days} days");
        }
    }
}
