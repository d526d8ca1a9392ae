//! The entries of a session's journal.
//!
//! The journal holds what was said and done, redacted and cut to size. It holds a command without its
//! heredocs and long strings, and of its output only the line that explains a failure.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Head;
use crate::Evidence;
use crate::capture::Failure;
use crate::event::{Action, SessionId};
use crate::todo::TodoChange;

/// One line of a journal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The session. Every entry repeats it, so that a reader can start at any line.
    pub session: SessionId,
    /// The id of the subagent, unless the entry is the main agent's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// When it happened.
    pub at: Timestamp,
    /// What happened.
    #[serde(flatten)]
    pub item: Item,
}

/// What an entry records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Item {
    /// The user sent a prompt.
    Prompt {
        /// The host's id of the prompt, if it has one.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        id: String,
        /// The start of what the user typed.
        text: String,
        /// Whether it is a comment on a call that the user rejected.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_rejection: bool,
    },
    /// The agent called a tool.
    Call(Call),
    /// The agent wrote something in the course of a turn. Hooks do not report this, so it is copied
    /// from the transcript at the turn's end and stands after the turn's calls.
    Remark {
        /// The id of the call that came directly before it, if one did.
        #[serde(default, rename = "call", skip_serializing_if = "Option::is_none")]
        after_call: Option<String>,
        /// The start of what the agent wrote.
        text: String,
        /// Whether the next prompt stands before it in the journal, as after an interrupted turn.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_late: bool,
    },
    /// The agent changed its plan or its to-do list. This too is copied from the transcript.
    Todos {
        /// What it changed.
        change: TodoChange,
    },
    /// The entries from here on happened with this checked out.
    Head(Head),
    /// The agent finished its turn.
    TurnEnd {
        /// The start of its closing words.
        text: String,
    },
}

/// A tool call, as the journal keeps it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The host's id of the call.
    pub id: String,
    /// The folder that it started in. It is empty for the project's root, relative to the root
    /// inside the project, and absolute elsewhere.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub dir: String,
    /// What it did. Files are relative to the project's root, and a URL is cut down to its site.
    pub action: Action,
    /// How it ended.
    pub outcome: Outcome,
}

/// How a call ended, judged by its output as well as by its status.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outcome {
    /// Nothing shows a failure.
    Passed,
    /// It failed in this way.
    Failed(Failure),
    /// The user refused it or stopped it.
    Denied {
        /// What the user said about it, which may be nothing.
        comment: String,
    },
    /// It was interrupted or left running, or it failed and no command can be blamed.
    Unknown,
}

impl Entry {
    /// The call that it records, if it is one.
    pub fn call(&self) -> Option<&Call> {
        match &self.item {
            Item::Call(call) => Some(call),
            _ => None,
        }
    }

    /// This entry as a memory cites it.
    pub fn evidence(&self) -> Evidence {
        let call = match &self.item {
            Item::Call(Call { id, .. }) | Item::Prompt { id, .. } => id.clone(),
            Item::Remark { .. } | Item::Todos { .. } | Item::Head(_) | Item::TurnEnd { .. } => {
                String::new()
            }
        };
        Evidence { session: self.session.to_string(), call }
    }
}

impl Call {
    /// What went wrong, if the call failed.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            Outcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }
}
