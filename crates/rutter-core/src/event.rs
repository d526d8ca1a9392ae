//! What a host reports, and what Rutter answers, in no host's words.

use std::path::PathBuf;

/// One call of a hook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    /// The host's id of the conversation.
    pub session: String,
    /// The subagent, which shares the session but has a context of its own.
    pub agent: Option<String>,
    /// The agent's working directory.
    pub cwd: PathBuf,
    /// The host's record of the conversation.
    pub transcript: Option<PathBuf>,
    /// What happened.
    pub moment: Moment,
}

/// An event as a transcript shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recorded {
    /// When it happened.
    pub at: jiff::Timestamp,
    /// The event, as a hook would have reported it.
    pub event: Event,
}

/// A point in a conversation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Moment {
    /// A conversation or a subagent starts, resumes or was compacted.
    Start {
        /// Whether what was injected before is still in the model's context.
        keeps_context: bool,
    },
    /// The user said something.
    Prompt(String),
    /// A tool ran.
    Tool(Call),
    /// The agent said something on its way. Only a transcript shows this.
    Remark(String),
    /// The agent finished its turn.
    TurnEnd {
        /// Its closing words.
        said: String,
    },
    /// The conversation is over.
    End,
}

/// A tool call and its result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    /// The host's id of the call.
    pub id: String,
    /// What was asked.
    pub action: Action,
    /// How it went.
    pub status: Status,
    /// What the tool printed, read or complained of.
    pub output: String,
}

/// What a tool was asked to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Run a shell command.
    Shell(String),
    /// Read a file.
    Read(PathBuf),
    /// Change part of a file.
    Edit {
        /// The file.
        path: PathBuf,
        /// The text taken out and the text put in.
        text: String,
    },
    /// Write a whole file.
    Write {
        /// The file.
        path: PathBuf,
        /// Its new text.
        text: String,
    },
    /// Fetch a URL.
    Fetch(String),
}

/// How a call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// The host reports success.
    Passed,
    /// The host reports failure, for a command with its exit code.
    Failed(Option<i32>),
    /// It was interrupted or left running, which shows nothing either way.
    Unknown,
}

/// Rutter's answer to an event. Silence is the default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    /// Text for the model.
    pub context: Option<String>,
    /// Text for the user.
    pub notice: Option<String>,
}
