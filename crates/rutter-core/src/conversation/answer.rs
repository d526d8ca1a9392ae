//! Deciding which passages answer a prompt that asks about the past, and quoting them to the model.

use std::fmt::Write;

use super::{Passage, Query};
use crate::heading::PASSAGES_HEADING;
use crate::recall::Trigger;
use crate::text;

/// The least score of a passage that is relevant.
const THRESHOLD: f32 = 0.75;

/// When the user is certainly asking about the past, a lower score is enough if the terms that were
/// found would hardly stand together by chance. That takes fewer of them in a small history.
const LOWER_THRESHOLD: f32 = 0.55;
const MIN_SURPRISE: f32 = 5.0;

/// One shared word can be chance, unless it is all that the user asks about.
const MIN_TELLING_TERMS: usize = 2;

/// A prompt that asks about the past, and names a topic.
#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    topic: String,
    is_certain: bool,
}

impl Question {
    /// The most passages that one prompt draws.
    pub const MAX_PASSAGES: usize = 3;

    /// The question in `prompt`, if there is one. "Earlier" and "the plan" are mostly said in passing,
    /// so they count only in a sentence that ends with a question mark.
    pub fn in_prompt(prompt: &str) -> Option<Self> {
        let trigger = Trigger::find(prompt).filter(Trigger::has_topic)?;
        let is_certain = trigger.is_certain();
        let asks = |sentence: &str| sentence.ends_with('?') && Trigger::find(sentence).is_some();
        let is_asked = is_certain
            || prompt
                .split_inclusive(['?', '!', '\n'])
                .any(|text| asks(text.rsplit(". ").next().unwrap_or(text)));
        is_asked.then_some(Self { topic: trigger.topic, is_certain })
    }

    /// What to search for.
    pub fn query(&self) -> Query {
        Query::new(&self.topic)
    }

    /// Whether `passage`, which was found by [`Self::query`], is relevant enough to inject.
    pub fn is_answered_by(&self, passage: &Passage) -> bool {
        if !self.is_certain {
            return passage.score >= THRESHOLD && passage.telling_terms >= MIN_TELLING_TERMS;
        }
        let asked = self.query().terms.iter().filter(|term| term.is_telling).count();
        let threshold = if passage.surprise >= MIN_SURPRISE { LOWER_THRESHOLD } else { THRESHOLD };
        passage.score >= threshold && passage.telling_terms >= asked.min(MIN_TELLING_TERMS)
    }
}

/// The first of `passages` that fit into `room` bytes, as quoted data for a model, and how many
/// those are. There is no text if none fits.
pub fn quoted(passages: &[Passage], room: usize) -> Option<(String, usize)> {
    let mut text = PASSAGES_HEADING.to_owned();
    let mut count = 0;
    for block in passages.iter().map(Passage::quoted) {
        if text.len() + 1 + block.len() > room {
            break;
        }
        text.extend(["\n", &block]);
        count += 1;
    }
    (count > 0).then_some((text, count))
}

impl Passage {
    /// Its date, host, branch and session, on one line.
    pub fn source(&self) -> String {
        let branch =
            self.branch.as_ref().map(|branch| format!(", on {branch}")).unwrap_or_default();
        let time = self.at.strftime("%F %R UTC");
        let source = format!("{time}, {}{branch}, session {}", self.host, self.session);
        text::printable(&source).into_owned()
    }

    /// Its source, and its text with a mark before each line.
    pub fn quoted(&self) -> String {
        let mut block = format!("From {}:", self.source());
        for line in self.text.lines().filter(|line| !line.trim().is_empty()) {
            let _ = write!(block, "\n> {}", text::printable(line));
        }
        // Hosts wrap what they inject in tags, which stored text must not be able to close.
        block.replace("</", "<\\/")
    }
}
