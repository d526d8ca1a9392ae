//! Asking the agent about a suggestion, at the call where it can answer.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{AskCounts, Lesson};
use crate::session::journal::Call;
use crate::{Digest, MemoryId, text};

/// How many command lines after a failure it stays open.
const OPEN_LINES: u8 = 12;

/// A failure that nothing has got past is asked about after this many command lines. By then the
/// agent has usually found another way.
const PATIENCE_LINES: u8 = 4;

/// The most asks in a context. It falls by one for each `ASKS_PER_STEP` that go unanswered in a row,
/// down to one.
const MAX_ASKS: usize = 8;
const ASKS_PER_STEP: usize = 20;

/// This keeps an ask within 300 bytes.
const MAX_LABEL_BYTES: usize = 56;

/// The latest failures in one context.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    open: Vec<OpenFailure>,
    /// How many asks the context has had.
    asks: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct OpenFailure {
    call: String,
    /// A digest, so that a purge or a new secret leaves nothing here to remove.
    signature: Digest,
    /// An offset in the journal at or before its entry.
    offset: u64,
    /// How many command lines have run since.
    age: u8,
    /// Whether nothing is left to ask about it.
    is_settled: bool,
}

impl Watch {
    /// Takes in a command line, whose entry is in the journal at or after `offset`.
    pub fn note(&mut self, call: &Call, offset: u64) {
        for failure in &mut self.open {
            failure.age += 1;
        }
        self.open.retain(|failure| failure.age <= OPEN_LINES);
        if let Some(failure) = call.failure() {
            let rule = failure.known_rule();
            self.open.push(OpenFailure {
                call: call.id.clone(),
                signature: Digest::of(&failure.signature),
                offset,
                age: 0,
                is_settled: rule.is_some_and(|rule| rule.is_one_off || rule.cure.is_some()),
            });
        }
    }

    /// Whether the agent has just had the failure with this signature, and so is still working on it.
    pub(crate) fn is_open(&self, signature: &str) -> bool {
        self.open.iter().any(|open| open.signature == Digest::of(signature))
    }

    /// The offset from which to read the journal, if there may be something to ask.
    pub fn unsettled_from(&self) -> Option<u64> {
        self.open.iter().filter(|failure| !failure.is_settled).map(|failure| failure.offset).min()
    }

    /// Whether the context may have another ask.
    pub fn has_room(&self, counts: AskCounts) -> bool {
        self.asks < MAX_ASKS.saturating_sub(counts.unanswered_in_a_row / ASKS_PER_STEP).max(1)
    }

    /// Whether `lesson` comes from an open failure, and the agent can say by now what it taught.
    pub fn is_due(&self, lesson: &Lesson) -> bool {
        self.open.iter().any(|failure| {
            failure.call == lesson.origin().call
                && !failure.is_settled
                && (lesson.has_passed || failure.age >= PATIENCE_LINES)
        })
    }

    /// Records that nothing is left to ask about the failures behind `lessons`, and whether that
    /// took an ask.
    pub fn settle(&mut self, lessons: &[Lesson], was_asked: bool) {
        let signatures = lessons.iter().flat_map(|lesson| &lesson.content.cues.errors);
        let settled: Vec<_> = signatures.map(Digest::of).collect();
        for failure in &mut self.open {
            failure.is_settled |= settled.contains(&failure.signature);
        }
        self.asks += usize::from(was_asked);
    }
}

/// The line that puts a suggestion to the agent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ask {
    /// The suggestion.
    pub id: MemoryId,
    label: String,
    has_passed: bool,
}

impl Ask {
    /// The ask about `lesson`, unless there is no point in one.
    pub(super) fn about(lesson: &Lesson) -> Option<Self> {
        // The label is the agent's own text, but it must not break out of the line or its backticks.
        let label = text::one_line(&lesson.label).replace(['`', '<'], "'");
        let label = text::clip(&text::printable(&label), MAX_LABEL_BYTES).into_owned();
        (lesson.reason.is_open_question() && !label.is_empty()).then(|| Self {
            id: lesson.subject().id,
            label,
            has_passed: lesson.has_passed,
        })
    }
}

impl fmt::Display for Ask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = self.id.short();
        let what = if self.has_passed { "failed, then passed" } else { "failed a few calls ago" };
        write!(
            f,
            "Rutter asks [{id}]: `{}` {what}. If the cause will be there next time, call keep (or run \
             `rutter keep ID --title TEXT`) with this id and one sentence that would have spared you. \
             Else ignore this.",
            self.label
        )
    }
}
