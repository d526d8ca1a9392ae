//! What a host reports, and what Rutter answers, in no host's words.

use std::path::PathBuf;

use crate::HostId;

/// One call of a hook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    /// The host's id of the conversation.
    pub session: String,
    /// The subagent, which shares the session but has a context of its own.
    pub agent: Option<String>,
    /// What type of subagent it is.
    pub agent_type: Option<String>,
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

impl Event {
    /// An event of a conversation's main agent.
    pub fn new(session: String, cwd: PathBuf, moment: Moment) -> Self {
        Self { session, agent: None, agent_type: None, cwd, transcript: None, moment }
    }

    /// Whether its paths are as short, and as few, as real ones are.
    pub fn is_plausible(&self) -> bool {
        const MAX_PATH_BYTES: usize = 4096;
        const MAX_PATHS: usize = 1000;
        let paths = match &self.moment {
            Moment::Tool(Call {
                action: Action::Read(path) | Action::Write { path, .. }, ..
            }) => std::slice::from_ref(path),
            Moment::Tool(Call { action: Action::Edit { paths, .. }, .. }) => paths,
            _ => &[],
        };
        paths.len() <= MAX_PATHS
            && paths.iter().chain([&self.cwd]).all(|path| path.as_os_str().len() <= MAX_PATH_BYTES)
    }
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
    /// Change parts of files.
    Edit {
        /// The files; never none.
        paths: Vec<PathBuf>,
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
    /// It ended, and the host does not say how. Only its output can show a failure.
    Unreported,
    /// It was interrupted or left running, which shows nothing either way.
    Unknown,
}

impl Status {
    /// The status of a command that exited with `code`.
    pub fn of_exit(code: i32) -> Self {
        if code == 0 { Self::Passed } else { Self::Failed(Some(code)) }
    }
}

/// What a host lets a hook do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capabilities {
    /// The host.
    pub id: HostId,
    /// Whether context given at a start reaches the model and stays. If not, the next prompt takes it.
    pub speaks_at_start: bool,
    /// The most bytes that one hook can give at a start.
    pub start_bytes: usize,
    /// How many further hooks run at a start, each for one more page of rules.
    pub extra_pages: usize,
}

impl Capabilities {
    /// The most bytes that every host takes from any hook.
    pub const PORTABLE_BYTES: usize = 10_000;
}

/// Rutter's answer to an event. Silence is the default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    /// Text for the model.
    pub context: Option<String>,
    /// Text for the user.
    pub notice: Option<String>,
}

impl Reply {
    /// Puts the texts of `more` after its own, each on a new line.
    pub fn add(&mut self, more: Self) {
        for (own, more) in [(&mut self.context, more.context), (&mut self.notice, more.notice)] {
            *own = own.take().into_iter().chain(more).reduce(|own, more| own + "\n" + &more);
        }
    }
}
