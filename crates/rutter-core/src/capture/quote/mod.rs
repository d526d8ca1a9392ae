//! Finding what the user and the agent said that is worth keeping word for word.
//!
//! `prose` cuts a text into the sentences that its speaker wrote, and `sign` finds the phrases of
//! `languages/` in them. `meaning` and `points` judge a sentence by its signs, and `user` and `agent`
//! decide what to quote. A [`Gist`] then tells whether a quote repeats or reverses an earlier one.

mod agent;
mod gist;
mod meaning;
mod paths;
mod points;
mod prose;
mod sign;
#[cfg(test)]
mod tests;
mod user;

pub(crate) use gist::Gist;
pub(super) use gist::Relation;
pub(super) use meaning::{can_be_proven, is_lasting_change};

use super::{Lesson, Reason, Setting};
use crate::session::journal::{Entry, Item, Outcome};
use crate::{Content, Kind, text, words};

/// The tag of a memory that quotes the agent.
pub const AGENT_TAG: &str = "agent-said";

const MAX_TITLE_BYTES: usize = 160;

/// How much of a text is read for quotes. The journal keeps more, for the history.
const MAX_READ_BYTES: usize = 8 * 1024;

/// A part of what someone said.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Quote<'a> {
    words: &'a str,
    kind: Kind,
    reason: Reason,
}

impl<'a> Quote<'a> {
    /// Finds the quotes in a prompt, in a comment on a rejected call, or in the agent's words.
    pub(super) fn all_in(entry: &'a Entry) -> Vec<Self> {
        let start = |text| text::head(text, MAX_READ_BYTES);
        match &entry.item {
            Item::Prompt { text, is_rejection: true, .. } => user::in_rejection(start(text)),
            Item::Call(call) => match &call.outcome {
                Outcome::Denied { comment } => user::in_rejection(start(comment)),
                _ => Vec::new(),
            },
            // A subagent gets its prompt from its parent, and reports to it.
            _ if entry.agent.is_some() => Vec::new(),
            Item::Todos { .. } | Item::Head(_) => Vec::new(),
            Item::Prompt { text, .. } => user::in_prompt(start(text)),
            Item::Remark { text, .. } | Item::TurnEnd { text } => {
                Vec::from_iter(agent::finding(start(text)))
            }
        }
    }

    pub(super) fn lesson(self, entry: &Entry, setting: &Setting<'_>) -> Lesson {
        let is_from_user = self.reason != Reason::AgentFound;
        let line = text::one_line(self.words);
        let content = Content {
            kind: self.kind,
            title: text::clip(&line, MAX_TITLE_BYTES).into_owned(),
            body: if is_from_user {
                self.words.to_owned()
            } else {
                format!("The agent said: \"{line}\"")
            },
            tags: vec![if is_from_user { words::TAG } else { AGENT_TAG }.to_owned()],
            paths: paths::named_in(self.words, setting.exists),
            said: is_from_user.then_some(entry.at),
            ..Content::default()
        };
        Lesson::new(&format!("quote {}", line.to_lowercase()), entry, content, self.reason)
    }
}
