//! Phrases by which a user asks about the past.

use crate::{Kind, text};

/// Only this much of a prompt is searched.
const MAX_PROMPT_BYTES: usize = 16 * 1024;

/// The lowest score of an answer when the user is certainly asking about the past, and when they
/// only may be.
const CERTAIN_THRESHOLD: f32 = 0.24;
const UNCERTAIN_THRESHOLD: f32 = 0.28;

/// Each phrase, the kind of memory that it asks for, and whether it certainly asks about the past.
/// "Earlier", for example, refers to the last paragraph as often as to last week.
const PHRASES: &[(&str, Option<Kind>, bool)] = &[
    ("why did we", None, true),
    ("what was the decision", Some(Kind::Decision), true),
    ("did we decide", Some(Kind::Decision), true),
    ("have we decided", Some(Kind::Decision), true),
    ("what was decided", Some(Kind::Decision), true),
    ("did we agree", Some(Kind::Decision), true),
    ("what decisions", Some(Kind::Decision), true),
    ("which decisions", Some(Kind::Decision), true),
    ("remind me", None, true),
    ("continue from", Some(Kind::Blocker), true),
    ("continue where", Some(Kind::Blocker), true),
    ("last time", None, true),
    ("the blocker", Some(Kind::Blocker), true),
    ("the blockers", Some(Kind::Blocker), true),
    ("what happened with", None, true),
    ("the plan", Some(Kind::Decision), false),
    ("previously", None, false),
    ("previous", None, false),
    ("earlier", None, false),
];

/// Words that go with the phrases and name no topic.
const FILLERS: &str = "again conversation left off ok okay session stopped tell yesterday";

/// Stems that ask for decisions, and those that go with them. Neither names a topic.
const DECIDING_STEMS: &str = "agre chose choos decid decis settl";
const RECENT_STEMS: &str = "alreadi far last latest made recent took week";

/// A prompt that asks about the past.
#[derive(Debug, Clone, PartialEq)]
pub struct Trigger {
    /// The prompt without the phrases.
    pub topic: String,
    /// The kind to answer with when the prompt names no topic.
    pub kind: Option<Kind>,
    /// The lowest score that an answer may have.
    pub threshold: f32,
}

impl Trigger {
    /// Finds the trigger phrases in the first 16 KiB of `prompt`, in any letter case.
    pub fn find(prompt: &str) -> Option<Self> {
        let mut topic = text::one_line(text::head(prompt, MAX_PROMPT_BYTES));
        let lower = topic.to_ascii_lowercase();
        let found: Vec<_> = PHRASES
            .iter()
            .filter_map(|entry| Some((text::find_phrase(&lower, entry.0)?, entry)))
            .collect();
        if found.is_empty() {
            return None;
        }
        for &(at, (phrase, ..)) in &found {
            topic.replace_range(at..at + phrase.len(), &" ".repeat(phrase.len()));
        }
        let is_filler = |word: &&str| {
            text::listed(FILLERS, &word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase())
        };
        let words: Vec<_> = topic.split_whitespace().filter(|word| !is_filler(word)).collect();
        let is_certain = found.iter().any(|(_, (_, _, is_certain))| *is_certain);
        let topic = words.join(" ");
        let is_deciding =
            super::terms::of(&topic).iter().any(|it| text::listed(DECIDING_STEMS, it));
        Some(Self {
            topic,
            kind: found
                .iter()
                .find_map(|(_, (_, kind, _))| *kind)
                .or(is_deciding.then_some(Kind::Decision)),
            threshold: if is_certain { CERTAIN_THRESHOLD } else { UNCERTAIN_THRESHOLD },
        })
    }

    /// Whether the prompt certainly asks about the past.
    pub fn is_certain(&self) -> bool {
        self.threshold < UNCERTAIN_THRESHOLD
    }

    /// Whether the prompt names a topic. "What was the blocker?" does not.
    pub fn has_topic(&self) -> bool {
        let is_listed =
            |term: &str| text::listed(DECIDING_STEMS, term) || text::listed(RECENT_STEMS, term);
        super::terms::of(&self.topic)
            .iter()
            .any(|it| !super::terms::is_common(it) && !is_listed(it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_topic_is_what_remains() {
        let trigger = Trigger::find("Remind me, WHY DID\nWE drop Redis?").unwrap();
        assert_eq!(trigger.topic, ", drop Redis?");
        assert!(trigger.has_topic());
    }

    #[test]
    fn a_bare_phrase_asks_for_a_kind() {
        let trigger = Trigger::find("OK, continue where we left off.").unwrap();
        assert_eq!((trigger.kind, trigger.has_topic()), (Some(Kind::Blocker), false));
    }

    #[test]
    fn a_phrase_inside_a_word_is_none() {
        assert_eq!(Trigger::find("Draw the planet and rename previous_value"), None);
    }
}
