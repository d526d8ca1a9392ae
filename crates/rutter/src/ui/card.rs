//! A memory with what the page needs to show it.

use rutter_core::capture::hazard;
use rutter_core::guard::Guard;
use rutter_core::{Content, Memory, Origin, text};
use rutter_engine::{Seen, Waiting};
use serde::Serialize;

/// How much of a body a row of a list has.
const ROW_BODY_BYTES: usize = 200;

#[derive(Debug, Serialize)]
pub(super) struct Card {
    /// It is nested, because pulled content can have fields of any name.
    pub(super) memory: Memory,
    seen: Seen,
    is_users_words: bool,
    /// What its guard stops.
    guard: Vec<String>,
    /// What is unsafe about the advice of a captured lesson.
    hazard: Option<String>,
    /// The memories that accepting it retires, if it is a proposal.
    retires: Vec<Self>,
}

impl Card {
    pub(super) fn of(memory: Memory) -> Self {
        let content = &memory.content;
        let is_lesson = content.origin != Origin::Person && !content.cues.is_empty();
        let hazard = is_lesson.then(|| hazard::in_advice(content)).flatten();
        Self {
            seen: Seen::of(&memory),
            retires: Vec::new(),
            is_users_words: memory.is_users_words,
            guard: guard(content),
            hazard: hazard.map(|hazard| hazard.to_string()),
            memory,
        }
    }

    pub(super) fn waiting(Waiting { memory, retires, seen, .. }: Waiting) -> Self {
        Self { seen, retires: retires.into_iter().map(Self::row).collect(), ..Self::of(memory) }
    }

    /// For a list, which shows only the start of the body.
    pub(super) fn row(memory: Memory) -> Self {
        let mut card = Self::of(memory);
        let content = &mut card.memory.content;
        content.body = text::clip(&content.body, ROW_BODY_BYTES).into_owned();
        content.evidence.clear();
        card
    }
}

/// What the guard of `content` stops.
pub(super) fn guard(content: &Content) -> Vec<String> {
    content.guard.iter().flat_map(Guard::describe).collect()
}
