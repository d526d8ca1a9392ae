//! The little that is kept of a tool call.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Failure, Quote};
use crate::Evidence;

/// One line of a session's journal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The host's id of the conversation.
    pub session: String,
    /// The subagent, if it was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The host's id of the call.
    pub call: String,
    /// When.
    pub at: Timestamp,
    /// What was done.
    #[serde(flatten)]
    pub deed: Deed,
    /// What went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// What the agent said next, which is only known afterwards, from the transcript.
    #[serde(skip)]
    pub remark: String,
}

/// What an agent did. Neither the text of a file nor the output of a command is part of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Deed {
    /// It ran a command line.
    Ran(String),
    /// It read the file at this path.
    Read(String),
    /// It changed the file at this path.
    Edited(String),
    /// It fetched from this site.
    Fetched(String),
    /// It, or its user, said something worth keeping.
    Quoted(Quote),
}

impl Step {
    /// This step, as a memory cites it.
    pub fn evidence(&self) -> Evidence {
        Evidence { session: self.session.clone(), call: self.call.clone() }
    }
}
