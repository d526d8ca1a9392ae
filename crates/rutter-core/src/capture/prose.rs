//! The few sentences of a conversation that are worth keeping word for word.

use super::Lesson;
use crate::recall::render::HEADING;
use crate::session::journal::{Entry, Item};
use crate::text::{self, find_phrase, listed};
use crate::{Content, Kind};

/// The tag of a memory that quotes the agent.
pub const AGENT_TAG: &str = "agent-said";
const USER_TAG: &str = "user-said";

/// A longer prompt is a pasted log, review or plan, whose sentences are not the user's.
const MAX_PROMPT_BYTES: usize = 1500;
const MAX_SENTENCE_BYTES: usize = 400;
const MAX_TITLE_BYTES: usize = 120;

const COURTESIES: &str = "also and but btw just oh ok okay please so yes";
const REQUESTS: &str = "remember that |remember: |remember this: |remember, |remember for next time|\
    from now on|going forward|for future reference|for the future, |in the future, |in future, |\
    note for next time|remember to always |remember to never |always remember |remember never to ";

/// Openings that recall an event, and ask for nothing.
const RECOLLECTIONS: &str = "remember that bug |remember that error |remember that issue |\
    remember that thing |remember that time ";
const CHOICES: &str = "we decided|we've decided|we have decided|i decided|i've decided|we chose|\
    we picked|we're going with|we are going with|we'll go with|we will go with|let's go with|\
    we'll use|we will use|we use|let's use|let's stick with|we'll stick with|we're switching to|decision:";
const REASONS: &str = "because|since|so that|due to";
const DIAGNOSES: &str = "root cause:|root cause was|root cause is that|was caused by|were caused by|\
    it turns out|it turned out|turns out";

/// Words by which a sentence leans on the conversation around it.
const DEICTIC: &str = "above here one ones option options these this those";

/// Words after which "we use" describes a circumstance, and announces no choice.
const SUBORDINATING: &str = "after because before how if since unless what when whenever where \
    whether which while why";

/// Words by which the agent speaks of its own work, or is not sure.
const TENTATIVE: &str = "i i'd i'll i'm i've likely may maybe might my probably you your";

const SOURCE_EXTENSIONS: &str = "c cc cpp cs go h java js jsx kt php py rb rs swift ts tsx";

/// A sentence, and who said it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Quote {
    kind: Kind,
    is_users: bool,
    text: String,
}

impl Quote {
    /// The sentences worth keeping in a prompt or in the closing words of a turn.
    pub(super) fn all_in(entry: &Entry) -> Vec<Self> {
        match &entry.item {
            Item::Prompt { text } => Self::in_prompt(text),
            Item::TurnEnd { text } => Self::in_closing(text).into_iter().collect(),
            Item::Call(_) | Item::Remark { .. } => Vec::new(),
        }
    }

    /// What a user asked to have remembered, and the choices that they gave a reason for.
    fn in_prompt(prompt: &str) -> Vec<Self> {
        let is_typed = prompt.len() <= MAX_PROMPT_BYTES && !prompt.trim_start().starts_with('<');
        let quote = |sentence: &str| {
            let lower = sentence.to_lowercase().replace('’', "'");
            let opening = past_courtesies(&lower);
            let opens =
                |phrases: &str| phrases.split('|').any(|phrase| opening.starts_with(phrase));
            let is_request = opens(REQUESTS) && !opens(RECOLLECTIONS);
            let is_choice = is_choice(sentence, &lower);
            let kind = if is_choice { Kind::Decision } else { Kind::Learning };
            let least_words = if opens("remember: ") { 3 } else { 5 };
            let is_statement =
                !sentence.ends_with(['?', ':']) && opening.split(' ').count() >= least_words;
            (is_statement && (is_request || is_choice)).then(|| Self {
                kind,
                is_users: true,
                text: sentence.to_owned(),
            })
        };
        own_sentences(if is_typed { prompt } else { "" }).filter_map(quote).collect()
    }

    /// The agent's closing explanation of a cause, if it is specific and stands by itself.
    fn in_closing(said: &str) -> Option<Self> {
        own_sentences(&said.replace("**", "")).find_map(|sentence| {
            let lower = sentence.to_lowercase().replace('’', "'");
            let at = DIAGNOSES.split('|').filter_map(|phrase| lower.find(phrase)).min()?;
            let is_specific = sentence.len() >= 60
                && sentence.ends_with('.')
                && names_something(sentence)
                && !is_about_source(sentence);
            let stands_alone =
                at <= 60 && !has_word(&lower, TENTATIVE) && !has_word(&lower, "above these this");
            (is_specific && stands_alone).then(|| Self {
                kind: Kind::Learning,
                is_users: false,
                text: sentence.to_owned(),
            })
        })
    }

    pub(super) fn lesson(&self, entry: &Entry) -> Lesson {
        let (speaker, tag, score) =
            if self.is_users { ("user", USER_TAG, 0.9) } else { ("agent", AGENT_TAG, 0.6) };
        let content = Content {
            kind: self.kind,
            title: text::clip(&self.text, MAX_TITLE_BYTES).into_owned(),
            body: format!("The {speaker} said: \"{}\"", self.text),
            tags: vec![tag.to_owned()],
            ..Content::default()
        };
        Lesson::new(&format!("quote {}", self.text.to_lowercase()), entry, content, score)
    }
}

/// The sentences that are the speaker's own: not code, not quoted, and not Rutter's.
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
    CHOICES.split('|').any(announces) && has(lower, REASONS) && !has_word(lower, DEICTIC)
}

/// Whether a sentence has code, a proper name, a number or a path in it.
fn names_something(sentence: &str) -> bool {
    let is_name = |word: &str| {
        let word = word.trim_end_matches(['.', ',']);
        word.len() > 1
            && word.contains(|c: char| c.is_uppercase() || c.is_numeric() || "./_".contains(c))
    };
    // The word after a colon has a capital for its place alone, as the first has.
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

/// Whether a sentence explains a bug in the project's source. Its fix makes it history, and the
/// commit or the pull request records it.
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
