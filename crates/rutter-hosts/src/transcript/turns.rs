//! Finding the turns that the user took back by rewinding a conversation.
//!
//! A transcript is only appended to, so those turns stay in it. It is therefore read twice, and
//! the first pass keeps a few numbers for each turn and none of its text.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::mem;

/// The ids of at least this many of the latest lines are known. A rewind that goes further back is
/// missed, and its turns then count as kept.
const MAX_RECENT_IDS: usize = 50_000;

/// One prompt with what followed it, by its position among all of a transcript's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Turn(usize);

impl Turn {
    /// What comes before the first prompt.
    pub(crate) const OPENING: Self = Self(0);
}

/// Follows the lines of one host's transcripts, and tells [`Turns`] where each belongs.
pub(crate) type Tracker<'a> = &'a mut dyn FnMut(&mut Turns, &str);

/// The tree of a transcript's turns.
#[derive(Default)]
pub(crate) struct Turns {
    /// The turn that each one follows, from the first after the opening.
    parents: Vec<Turn>,
    /// The last turn of the conversation as it stands.
    tip: Turn,
    /// The turn of the line that is being read.
    current: Turn,
    /// The number of each line that is of another turn than the line before it, with its own.
    runs: Vec<(usize, Turn)>,
    hasher: RandomState,
    recent_ids: HashMap<u64, Turn>,
    earlier_ids: HashMap<u64, Turn>,
}

impl Turns {
    pub(crate) fn current(&self) -> Turn {
        self.current
    }

    /// Starts a turn at this line, which follows `parent`.
    pub(crate) fn begin(&mut self, parent: Turn) {
        self.parents.push(parent);
        self.current = Turn(self.parents.len());
        self.tip = self.current;
    }

    /// Counts this line to `turn`.
    pub(crate) fn resume(&mut self, turn: Turn) {
        self.current = turn;
    }

    /// Takes back `turn` and all that follow it.
    pub(crate) fn take_back(&mut self, turn: Turn) {
        self.current = self.parent(turn).unwrap_or(Turn::OPENING);
        self.tip = self.current;
    }

    /// Notes the id by which later lines refer to this one.
    pub(crate) fn name_line(&mut self, id: &str) {
        if self.recent_ids.len() == MAX_RECENT_IDS {
            self.earlier_ids = mem::take(&mut self.recent_ids);
        }
        self.recent_ids.insert(self.hasher.hash_one(id), self.current);
    }

    /// The turn of the line with this id.
    pub(crate) fn of_line(&self, id: &str) -> Option<Turn> {
        let id = self.hasher.hash_one(id);
        self.recent_ids.get(&id).or_else(|| self.earlier_ids.get(&id)).copied()
    }

    /// Has `tracker` place the `line` of this `number`.
    pub(super) fn add(&mut self, number: usize, line: &str, tracker: Tracker<'_>) {
        let before = self.current;
        tracker(self, line);
        if self.current != before {
            self.runs.push((number, self.current));
        }
    }

    /// A test of whether the line of a number is in the conversation as it stands.
    pub(super) fn into_kept(self) -> impl Fn(usize) -> bool {
        let mut is_kept = vec![false; self.parents.len() + 1];
        for Turn(turn) in std::iter::successors(Some(self.tip), |turn| self.parent(*turn)) {
            is_kept[turn] = true;
        }
        let runs = self.runs;
        move |number| {
            let begun = &runs[..runs.partition_point(|(start, _)| *start <= number)];
            begun.last().is_none_or(|(_, Turn(turn))| is_kept[*turn])
        }
    }

    fn parent(&self, Turn(turn): Turn) -> Option<Turn> {
        Some(self.parents[turn.checked_sub(1)?])
    }
}
