//! Asking the agent about a suggestion, at the call or the prompt where it can answer.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{AskCounts, Lesson};
use crate::session::journal::Call;
use crate::{Content, Digest, Memory, MemoryId, text};

/// How many command lines after a failure it stays open.
const OPEN_LINES: u8 = 12;

/// A failure that nothing has got past is asked about after this many command lines. By then the
/// agent has usually found another way.
const PATIENCE_LINES: u8 = 4;

/// The most asks in a context. It falls by one for each `ASKS_PER_STEP` that go unanswered in a row,
/// down to one.
const MAX_ASKS: usize = 8;
const ASKS_PER_STEP: usize = 20;

/// Prompts have room of their own, which falls in the same way. The user's words are worth more
/// than a lesson, so some room always stays.
const MAX_ASKS_AT_PROMPTS: usize = 8;
const MIN_ASKS_AT_PROMPTS: usize = 3;

/// These keep an ask within 300 bytes.
const MAX_LABEL_BYTES: usize = 56;
const MAX_QUOTE_BYTES: usize = 90;
const MAX_RIVAL_BYTES: usize = 50;

/// The latest failures in one context.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    open: Vec<OpenFailure>,
    /// How many asks about failures the context has had.
    asks: usize,
    /// How many it has had at prompts.
    asks_at_prompts: usize,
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

    /// Whether the context may have another ask at a prompt.
    pub fn has_room_at_prompt(&self, counts: AskCounts) -> bool {
        let room = MAX_ASKS_AT_PROMPTS.saturating_sub(counts.unanswered_in_a_row / ASKS_PER_STEP);
        self.asks_at_prompts < room.max(MIN_ASKS_AT_PROMPTS)
    }

    /// Records an ask at a prompt.
    pub fn count_ask_at_prompt(&mut self) {
        self.asks_at_prompts += 1;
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
    /// The suggestion, or a memory that may replace another.
    pub id: MemoryId,
    question: String,
}

impl Ask {
    /// The ask about the failure behind `lesson`, unless there is no point in one.
    pub(super) fn about(lesson: &Lesson) -> Option<Self> {
        let label = mention(&lesson.label, MAX_LABEL_BYTES);
        let what = if lesson.has_passed { "failed, then passed" } else { "failed a few calls ago" };
        let question = format!(
            "`{label}` {what}. If the cause will be there next time, call keep (or run \
             `rutter keep ID --title TEXT`) with this id and one sentence that would have spared you."
        );
        let is_open = lesson.reason.is_open_question() && !label.is_empty();
        is_open.then(|| Self { id: lesson.subject().id, question })
    }

    /// The ask about the user's words in `quote`, which may replace those of `rival`.
    pub(super) fn about_words(id: MemoryId, quote: &Content, rival: Option<&Memory>) -> Self {
        let question = match rival {
            None => format!(
                "the user said `{}`. If that holds in later sessions too, call keep (or run \
                 `rutter keep ID --title TEXT`) with this id and one sentence that states it.",
                mention(&quote.title, MAX_QUOTE_BYTES)
            ),
            Some(rival) => format!(
                "if what the user just said holds in later sessions too, call keep (or run \
                 `rutter keep ID`) with this id. If it also ends `{}`, add replaces: {}.",
                mention(&rival.content.title, MAX_RIVAL_BYTES),
                rival.id.short()
            ),
        };
        Self { id, question }
    }

    /// The ask whether the memory with this `id`, which has the user's words, replaces `rival`.
    pub(super) fn whether_replaced(id: MemoryId, rival: &Memory) -> Self {
        let old = rival.id.short();
        let question = format!(
            "what the user just said is kept. If it ends their earlier `{}`, call keep with this id \
             and replaces: {old} (or run `rutter keep ID --replaces {old}`).",
            mention(&rival.content.title, MAX_QUOTE_BYTES)
        );
        Self { id, question }
    }

    /// The ask about something that the agent itself said.
    pub(super) fn about_finding(id: MemoryId, finding: &Content) -> Self {
        let question = format!(
            "you wrote `{}`. If a later session will need that, call keep (or run \
             `rutter keep ID --title TEXT`) with this id and one sentence that states it.",
            mention(&finding.title, MAX_QUOTE_BYTES)
        );
        Self { id, question }
    }
}

/// The start of `text`, such that it cannot break out of an ask's line or its backticks.
fn mention(text: &str, max_bytes: usize) -> String {
    let line = text::one_line(text).replace(['`', '<'], "'");
    text::clip(&text::printable(&line), max_bytes).into_owned()
}

impl fmt::Display for Ask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rutter asks [{}]: {} Else ignore this.", self.id.short(), self.question)
    }
}
