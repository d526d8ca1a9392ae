//! Choosing the memories of the brief, which is injected before an agent has done anything.

use jiff::Timestamp;

use super::Metadata;
use crate::{Kind, Origin};

/// The most memories in a brief.
pub const MAX_MEMORIES: usize = 10;

/// The most of the user's words in an opening.
pub const MAX_WORDS: usize = 25;

/// A decision is recent while it is fresher than this, which is for three half-lives, or 90 days.
const RECENT_FRESHNESS: f32 = 0.125;

/// A memory that capture did not write counts as if it had been seen in this many sessions.
const WRITTEN_SESSIONS: f32 = 2.0;

/// The parts of a brief, in the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Blockers,
    InHand,
    RecentDecisions,
    RecurringGotchas,
    Rest,
}

impl Section {
    fn of(metadata: &Metadata, freshness: f32, is_in_hand: bool) -> Self {
        match metadata.kind {
            Kind::Blocker => Self::Blockers,
            _ if is_in_hand => Self::InHand,
            Kind::Decision if freshness > RECENT_FRESHNESS => Self::RecentDecisions,
            Kind::Gotcha if metadata.sessions > 1 => Self::RecurringGotchas,
            _ => Self::Rest,
        }
    }
}

/// Chooses and orders the memories of a brief.
///
/// `is_in_hand` tells the memories about the branch and the files that are being changed.
/// The first four sections take turns, so that fifty decisions cannot crowd out the one gotcha
/// that keeps coming back. Any room that is left goes to the freshest of the other memories.
/// What others have pushed gets only the room that this user's own memories leave.
pub fn select<T>(
    memories: impl Iterator<Item = (T, Metadata)>,
    is_in_hand: impl Fn(&T) -> bool,
    now: Timestamp,
) -> Vec<T> {
    let mut own = Shortlist::default();
    let mut unvetted = Shortlist::default();
    for (memory, metadata) in memories.filter(|(_, metadata)| !metadata.is_background) {
        let shortlist = if metadata.is_unvetted { &mut unvetted } else { &mut own };
        let section = Section::of(&metadata, metadata.freshness(now), is_in_hand(&memory));
        shortlist.offer(memory, section, &metadata, now);
    }
    let mut chosen = own.take(MAX_MEMORIES);
    chosen.extend(unvetted.take(MAX_MEMORIES - chosen.len()));
    chosen
}

/// Orders the user's words for an opening: first the latest, and those said most often. Age
/// only decides among them.
pub fn rank_words<T>(mut words: Vec<(T, Metadata)>, now: Timestamp) -> Vec<T> {
    let weight = |metadata: &Metadata| metadata.freshness(now) * importance(metadata).max(1.0);
    words.sort_by(|(_, a), (_, b)| weight(b).total_cmp(&weight(a)).then(b.updated.cmp(&a.updated)));
    words.into_iter().map(|(memory, _)| memory).collect()
}

/// The best memories of each section in order, with their ranks.
struct Shortlist<T>([Vec<((f32, i64), T)>; 5]);

impl<T> Default for Shortlist<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> Shortlist<T> {
    fn offer(&mut self, memory: T, section: Section, metadata: &Metadata, now: Timestamp) {
        let best = &mut self.0[section as usize];
        let rank = (metadata.urgency(now) * importance(metadata), metadata.updated);
        if best.get(MAX_MEMORIES - 1).is_none_or(|(last, _)| rank > *last) {
            best.insert(best.partition_point(|(other, _)| *other >= rank), (rank, memory));
            best.truncate(MAX_MEMORIES);
        }
    }

    fn take(self, count: usize) -> Vec<T> {
        let mut chosen = Vec::new();
        for (section, best) in self.0.into_iter().enumerate() {
            for (turn, (_, memory)) in best.into_iter().enumerate() {
                chosen.push((section, turn, memory));
            }
        }
        let rest = Section::Rest as usize;
        chosen.sort_by_key(|&(section, turn, _)| (section == rest, turn, section));
        chosen.truncate(count);
        chosen.sort_by_key(|&(section, turn, _)| (section, turn));
        chosen.into_iter().map(|(.., memory)| memory).collect()
    }
}

/// How much a memory matters apart from its age, measured by the sessions in which it was seen.
fn importance(metadata: &Metadata) -> f32 {
    let written = if metadata.origin == Origin::Capture { 0.0 } else { WRITTEN_SESSIONS };
    f32::from(metadata.sessions).max(written)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Severity, Store};

    #[test]
    fn many_decisions_leave_room_for_blockers_and_recurring_gotchas() {
        let metadata = |kind, sessions, updated| Metadata {
            kind,
            store: Store::Local,
            origin: Origin::Person,
            severity: Severity::Recoverable,
            sessions,
            is_background: false,
            is_unvetted: false,
            is_once: false,
            host_bucket: None,
            updated,
        };
        let mut memories: Vec<_> = (0..50).map(|n| (n, metadata(Kind::Decision, 0, n))).collect();
        memories.push((100, metadata(Kind::Learning, 0, 99)));
        memories.push((101, metadata(Kind::Gotcha, 3, 0)));
        memories.push((102, metadata(Kind::Blocker, 0, 0)));
        let chosen = select(memories.into_iter(), |_| false, Timestamp::from_second(100).unwrap());
        assert_eq!(chosen, [102, 49, 48, 47, 46, 45, 44, 43, 42, 101]);
    }
}
