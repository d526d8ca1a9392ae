//! A memory with what the page needs to show it, and the difference between two versions of one.

use std::time::Duration;

use itertools::Itertools;
use rutter_core::capture::hazard;
use rutter_core::guard::Guard;
use rutter_core::{Content, Memory, Origin, State, text};
use rutter_engine::Seen;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::output;

/// After this long, a comparison settles for a difference that is right but not the smallest.
const DIFF_TIME: Duration = Duration::from_millis(20);

/// How much of a body a row of a list has.
const ROW_BODY_BYTES: usize = 200;

#[derive(Debug, Serialize)]
pub(super) struct Card {
    /// It is nested, because pulled content can have fields of any name.
    memory: Memory,
    seen: Seen,
    is_users_words: bool,
    /// What its guard stops.
    guard: Vec<String>,
    /// What is unsafe about the advice of a captured lesson.
    hazard: Option<String>,
}

impl Card {
    pub(super) fn of(memory: Memory) -> Self {
        Self::seen_as(Seen::of(&memory), memory)
    }

    pub(super) fn seen_as(seen: Seen, memory: Memory) -> Self {
        let content = &memory.content;
        let is_lesson = content.origin != Origin::Person && !content.cues.is_empty();
        let hazard = is_lesson.then(|| hazard::in_advice(content)).flatten();
        Self {
            seen,
            is_users_words: memory.is_users_words,
            guard: content.guard.iter().flat_map(Guard::describe).collect(),
            hazard: hazard.map(|hazard| hazard.to_string()),
            memory,
        }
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

/// A run of text that two versions share, or that only one of them has.
#[derive(Debug, Serialize)]
#[serde(tag = "change", content = "text", rename_all = "snake_case")]
pub(super) enum Piece {
    Same(String),
    Removed(String),
    Added(String),
}

/// What has changed from `before` to `after`, word by word. It has the title and the body, and those
/// of the other fields that differ.
pub(super) fn difference(before: &Content, after: &Content) -> Vec<Piece> {
    let (old_fields, new_fields) = (fields(before), fields(after));
    let wording = |content: &Content, fields: &[String], others: &[String]| {
        let words = [&content.title, &content.body].into_iter().filter(|text| !text.is_empty());
        words.chain(fields.iter().filter(|field| !others.contains(field))).join("\n")
    };
    let before = wording(before, &old_fields, &new_fields);
    let after = wording(after, &new_fields, &old_fields);
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_words(&before, &after);
    let runs = diff.iter_all_changes().chunk_by(similar::Change::tag);
    runs.into_iter()
        .map(|(tag, run)| {
            let text = run.map(|change| change.value()).collect();
            match tag {
                ChangeTag::Equal => Piece::Same(text),
                ChangeTag::Delete => Piece::Removed(text),
                ChangeTag::Insert => Piece::Added(text),
            }
        })
        .collect()
}

/// A line for each thing besides the words that an edit can change.
fn fields(content: &Content) -> Vec<String> {
    let list = |name, items: &[String]| {
        (!items.is_empty()).then(|| format!("{name}: {}", items.join(", ")))
    };
    let lines = [
        content.summary.as_ref().map(|summary| format!("Summary: {summary}")),
        Some(format!("Kind: {}", content.kind)),
        content.rule.as_ref().map(|rule| format!("Rule: {}", output::rule_summary(rule))),
        content.severity.map(|severity| format!("Severity: {severity}")),
        list("Paths", &content.paths),
        list("Tags", &content.tags),
        content.until.map(|until| format!("Until: {}", output::time(until))),
        (content.state == State::Retired).then(|| "Retired".to_owned()),
    ];
    let guard = content.guard.iter().flat_map(Guard::describe).map(|it| format!("Guard: {it}"));
    let replaced = content.replaced().map(|id| format!("Replaces: {}", id.short()));
    lines.into_iter().flatten().chain(guard).chain(replaced).collect()
}
