//! What an agent is told before it has done anything.

use jiff::Timestamp;

use super::Metadata;
use crate::{Kind, Origin};

/// The most memories in a brief.
pub const MAX_MEMORIES: usize = 10;

/// The parts of a brief, in the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Blockers,
    RecentDecisions,
    RecurringGotchas,
    Rest,
}

impl Section {
    fn of(facts: &Metadata, freshness: f32) -> Self {
        match facts.kind {
            Kind::Blocker => Self::Blockers,
            Kind::Decision if freshness > 0.125 => Self::RecentDecisions,
            Kind::Gotcha if facts.sessions > 1 => Self::RecurringGotchas,
            _ => Self::Rest,
        }
    }
}

/// Chooses and orders the memories of a brief.
///
/// The first three sections take turns, so that fifty decisions cannot crowd out the one gotcha
/// that keeps coming back. What room is left goes to the freshest of the rest.
pub fn select<T>(memories: impl Iterator<Item = (T, Metadata)>, now: Timestamp) -> Vec<T> {
    let mut sections: [Vec<((f32, i64), T)>; 4] = Default::default();
    for (memory, facts) in memories.filter(|(_, facts)| !facts.is_background) {
        let freshness = facts.freshness(now);
        let best = &mut sections[Section::of(&facts, freshness) as usize];
        let rank = (freshness * standing(&facts), facts.updated);
        if best.get(MAX_MEMORIES - 1).is_none_or(|(last, _)| rank > *last) {
            best.insert(best.partition_point(|(other, _)| *other >= rank), (rank, memory));
            best.truncate(MAX_MEMORIES);
        }
    }
    let mut chosen: Vec<_> = (sections.into_iter().enumerate())
        .flat_map(|(section, best)| {
            best.into_iter().enumerate().map(move |(turn, (_, memory))| (section, turn, memory))
        })
        .collect();
    chosen.sort_by_key(|&(section, turn, _)| (section == Section::Rest as usize, turn, section));
    chosen.truncate(MAX_MEMORIES);
    chosen.sort_by_key(|&(section, turn, _)| (section, turn));
    chosen.into_iter().map(|(.., memory)| memory).collect()
}

/// A lesson counts once for each conversation that met it; what someone wrote down counts twice.
fn standing(facts: &Metadata) -> f32 {
    let written = if facts.origin == Origin::Capture { 0.0 } else { 2.0 };
    f32::from(facts.sessions).max(written)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    #[test]
    fn many_decisions_leave_room_for_blockers_and_recurring_gotchas() {
        let facts = |kind, sessions, updated| Metadata {
            kind,
            store: Store::Local,
            origin: Origin::Person,
            sessions,
            is_background: false,
            updated,
        };
        let mut memories: Vec<_> = (0..50).map(|n| (n, facts(Kind::Decision, 0, n))).collect();
        memories.push((100, facts(Kind::Learning, 0, 99)));
        memories.push((101, facts(Kind::Gotcha, 3, 0)));
        memories.push((102, facts(Kind::Blocker, 0, 0)));
        let chosen = select(memories.into_iter(), Timestamp::from_second(100).unwrap());
        assert_eq!(chosen, [102, 49, 48, 47, 46, 45, 44, 43, 42, 101]);
    }
}
