//! Finding the few sentences of a session that are worth keeping word for word.

use super::{Lesson, Reason};
use crate::heading::HEADING;
use crate::session::journal::{Entry, Item};
use crate::text::{self, find_phrase, listed};
use crate::{Content, Kind};

/// The tag of a memory that quotes the agent.
pub const AGENT_TAG: &str = "agent-said";
const USER_TAG: &str = "user-said";

/// A longer prompt is usually a pasted log, review or plan, which the user did not write.
const MAX_PROMPT_BYTES: usize = 1500;
const MAX_SENTENCE_BYTES: usize = 400;
const MAX_TITLE_BYTES: usize = 120;

/// An agent's explanation that is shorter than this is too vague to keep.
const MIN_DIAGNOSIS_BYTES: usize = 60;
/// A phrase such as "root cause" must come this early to be the subject of its sentence.
const MAX_DIAGNOSIS_OFFSET: usize = 60;

/// Words that may open a sentence without changing its meaning.
const COURTESIES: &str = "also and but btw just oh ok okay please so yes";
/// Phrases that open a request to remember something.
const REQUESTS: &str = "remember that |remember: |remember this: |remember, |remember for next time|\
    from now on|going forward|for future reference|for the future, |in the future, |in future, |\
    note for next time|remember to always |remember to never |always remember |remember never to ";

/// Phrases that look like such a request but only refer to a past event.
const RECOLLECTIONS: &str = "remember that bug |remember that error |remember that issue |\
    remember that thing |remember that time ";
/// Phrases that announce a decision.
const CHOICES: &str = "we decided|we've decided|we have decided|i decided|i've decided|we chose|\
    we picked|we're going with|we are going with|we'll go with|we will go with|let's go with|\
    we'll use|we will use|we use|let's use|let's stick with|we'll stick with|we're switching to|decision:";
const REASONS: &str = "because|since|so that|due to";
/// Phrases that introduce the cause of a problem.
const DIAGNOSES: &str = "root cause:|root cause was|root cause is that|was caused by|were caused by|\
    it turns out|it turned out|turns out";

/// Words that refer to earlier messages, so that the sentence makes no sense alone.
const BACK_REFERENCES: &str = "above here one ones option options these this those";

/// Words after which "we use" describes a situation and does not announce a decision.
const SUBORDINATING: &str = "after because before how if since unless what when whenever where \
    whether which while why";

/// Words that show that the agent is unsure, or is describing its own work.
const TENTATIVE: &str = "i i'd i'll i'm i've likely may maybe might my probably you your";

const SOURCE_EXTENSIONS: &str = "c cc cpp cs go h java js jsx kt php py rb rs swift ts tsx";

/// A sentence, and who said it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Quote {
    kind: Kind,
    is_from_user: bool,
    text: String,
}

impl Quote {
    /// Finds the sentences worth keeping in a prompt or in the agent's last message of a turn.
    pub(super) fn all_in(entry: &Entry) -> Vec<Self> {
        match &entry.item {
            Item::Prompt { text } => Self::in_prompt(text),
            Item::TurnEnd { text } => Self::in_closing(text).into_iter().collect(),
            Item::Call(_) | Item::Remark { .. } => Vec::new(),
        }
    }

    /// Finds what the user asked to have remembered, and the decisions that they gave a reason for.
    fn in_prompt(prompt: &str) -> Vec<Self> {
        let is_typed = prompt.len() <= MAX_PROMPT_BYTES && !prompt.trim_start().starts_with('<');
        if !is_typed {
            return Vec::new();
        }
        own_sentences(prompt).filter_map(Self::of_user).collect()
    }

    fn of_user(sentence: &str) -> Option<Self> {
        let lower = sentence.to_lowercase().replace('’', "'");
        let start = past_courtesies(&lower);
        let starts_with =
            |phrases: &str| phrases.split('|').any(|phrase| start.starts_with(phrase));
        let min_words = if starts_with("remember: ") { 3 } else { 5 };
        if sentence.ends_with(['?', ':']) || start.split(' ').count() < min_words {
            return None;
        }
        let kind = if is_choice(sentence, &lower) {
            Kind::Decision
        } else if starts_with(REQUESTS) && !starts_with(RECOLLECTIONS) {
            Kind::Learning
        } else {
            return None;
        };
        Some(Self { kind, is_from_user: true, text: sentence.to_owned() })
    }

    /// Finds the agent's explanation of a cause, if it is specific and makes sense alone.
    fn in_closing(message: &str) -> Option<Self> {
        own_sentences(&message.replace("**", "")).find_map(Self::of_agent)
    }

    fn of_agent(sentence: &str) -> Option<Self> {
        let lower = sentence.to_lowercase().replace('’', "'");
        let offset = DIAGNOSES.split('|').filter_map(|phrase| lower.find(phrase)).min()?;
        let is_specific = sentence.len() >= MIN_DIAGNOSIS_BYTES
            && sentence.ends_with('.')
            && names_something(sentence)
            && !is_about_source(sentence);
        let stands_alone = offset <= MAX_DIAGNOSIS_OFFSET
            && !has_word(&lower, TENTATIVE)
            && !has_word(&lower, "above these this");
        if !is_specific || !stands_alone {
            return None;
        }
        Some(Self { kind: Kind::Learning, is_from_user: false, text: sentence.to_owned() })
    }

    pub(super) fn lesson(&self, entry: &Entry) -> Lesson {
        let (body, tag, reason) = if self.is_from_user {
            (self.text.clone(), USER_TAG, Reason::UserSaid)
        } else {
            (format!("The agent said: \"{}\"", self.text), AGENT_TAG, Reason::AgentExplained)
        };
        let content = Content {
            kind: self.kind,
            title: text::clip(&self.text, MAX_TITLE_BYTES).into_owned(),
            body,
            said: self.is_from_user.then_some(entry.at),
            tags: vec![tag.to_owned()],
            ..Content::default()
        };
        Lesson::new(&format!("quote {}", self.text.to_lowercase()), entry, content, reason)
    }
}

/// The sentences that the speaker wrote, leaving out code, quotations and Rutter's own output.
fn own_sentences(text: &str) -> impl Iterator<Item = &str> {
    let prose = text.split(HEADING).next().unwrap_or_default().split("```").step_by(2);
    let lines = prose
        .flat_map(str::lines)
        .filter(|line| !line.trim_start().starts_with(['>', '|', '#', '+', '/']));
    let lines = lines.map(|line| line.trim_start_matches([' ', '-', '*']));
    lines.flat_map(text::sentences).filter(|sentence| sentence.len() <= MAX_SENTENCE_BYTES)
}

/// Whether a sentence announces the choice of a named thing, and gives a reason.
fn is_choice(sentence: &str, lower: &str) -> bool {
    let announces = |phrase: &str| {
        find_phrase(lower, phrase).is_some_and(|at| {
            let chosen = lower[at + phrase.len()..].split_whitespace().next().unwrap_or_default();
            // "The colours we use" is a relative clause.
            let clause = lower[..at].rsplit([',', ':', ';']).next().unwrap_or_default();
            let opens_clause = past_courtesies(clause.trim_start()).is_empty();
            (opens_clause || phrase != "we use")
                && !has_word(&lower[..at], SUBORDINATING)
                && (!listed("a an it that the", chosen) || names_something(sentence))
        })
    };
    CHOICES.split('|').any(announces) && has(lower, REASONS) && !has_word(lower, BACK_REFERENCES)
}

/// Whether a sentence has code, a proper name, a number or a path in it.
fn names_something(sentence: &str) -> bool {
    let is_name = |word: &str| {
        let word = word.trim_end_matches(['.', ',']);
        word.len() > 1
            && word.contains(|c: char| c.is_uppercase() || c.is_numeric() || "./_".contains(c))
    };
    // The first word, and any word after a colon, may be capitalised without being a name.
    sentence.contains('`') || sentence.split(": ").any(|part| part.split(' ').skip(1).any(is_name))
}

fn past_courtesies(mut sentence: &str) -> &str {
    while let Some((word, rest)) = sentence.split_once(' ')
        && listed(COURTESIES, word.trim_end_matches(','))
    {
        sentence = rest;
    }
    sentence
}

fn has(sentence: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| find_phrase(sentence, phrase).is_some())
}

fn has_word(sentence: &str, table: &str) -> bool {
    sentence.split([' ', ',', '.', '(', ')']).any(|word| listed(table, word))
}

/// Whether a sentence explains a bug in the project's source. That is not worth a memory, because
/// the bug is gone once it is fixed, and the commit or the pull request records it.
fn is_about_source(sentence: &str) -> bool {
    let is_source = |word: &str| {
        let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_camel_case = word.as_bytes().array_windows().any(|[a, b, c]| {
            a.is_ascii_lowercase() && b.is_ascii_uppercase() && c.is_ascii_lowercase()
        });
        is_camel_case || word.contains("()") || listed(SOURCE_EXTENSIONS, extension)
    };
    let mut code =
        sentence.split(['`', '[', ']']).skip(1).step_by(2).flat_map(|span| span.split([' ', ':']));
    let cites_a_change = sentence.split('#').skip(1).any(|rest| rest.starts_with(char::is_numeric));
    code.any(is_source)
        || cites_a_change
        || has(&sentence.to_lowercase(), "the bug was|the test was|by tests")
}
