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
    /// The turn that each one follows, if any, from the first after the opening.
    parents: Vec<Option<Turn>>,
    /// The turns that the transcript says were taken back.
    taken_back: Vec<Turn>,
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
        self.push(Some(parent));
    }

    /// Starts a turn at this line that follows no other, and so takes the place of none.
    pub(crate) fn begin_apart(&mut self) {
        self.push(None);
    }

    fn push(&mut self, parent: Option<Turn>) {
        self.parents.push(parent);
        self.current = Turn(self.parents.len());
    }

    /// Counts this line to `turn`.
    pub(crate) fn resume(&mut self, turn: Turn) {
        self.current = turn;
    }

    /// Takes back `turn` and all that follow it.
    pub(crate) fn take_back(&mut self, turn: Turn) {
        self.current = self.parent(turn).unwrap_or(Turn::OPENING);
        self.taken_back.push(turn);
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
        let mut is_kept = vec![true; self.parents.len() + 1];
        for Turn(turn) in self.taken_back.iter().copied().chain(self.replaced()) {
            is_kept[turn] = false;
        }
        for turn in 1..is_kept.len() {
            is_kept[turn] &= self.parent(Turn(turn)).is_none_or(|Turn(parent)| is_kept[parent]);
        }
        let runs = self.runs;
        move |number| {
            let begun = &runs[..runs.partition_point(|(start, _)| *start <= number)];
            begun.last().is_none_or(|(_, Turn(turn))| is_kept[*turn])
        }
    }

    /// The turns whose next sibling came right after all that follows them. A branch that goes on
    /// once its sibling has begun was not rewound: two terminals had the session open.
    fn replaced(&self) -> Vec<Turn> {
        let count = self.parents.len() + 1;
        let mut last_descendant: Vec<_> = (0..count).collect();
        let mut next_child = vec![None; count];
        let mut replaced = Vec::new();
        for turn in (1..count).rev() {
            let Some(Turn(parent)) = self.parent(Turn(turn)) else { continue };
            if next_child[parent].replace(turn) == Some(last_descendant[turn] + 1) {
                replaced.push(Turn(turn));
            }
            last_descendant[parent] = last_descendant[parent].max(last_descendant[turn]);
        }
        replaced
    }

    fn parent(&self, Turn(turn): Turn) -> Option<Turn> {
        self.parents[turn.checked_sub(1)?]
    }
}
