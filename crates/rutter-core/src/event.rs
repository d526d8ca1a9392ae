//! What a host reports to a hook and what Rutter answers, in terms that no single host owns.

use std::fmt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::capture::HANG;
use crate::todo::TodoChange;
use crate::{Digest, HostId};

/// The id that a host gave to a session.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SessionId(String);

impl SessionId {
    /// The id exactly as the host sent it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name of the session's files. The id itself is the host's text, so it is never a path.
    pub fn digest(&self) -> Digest {
        Digest::of(&self.0)
    }
}

impl<T: Into<String>> From<T> for SessionId {
    fn from(id: T) -> Self {
        Self(id.into())
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One run of a hook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    /// The session that it belongs to.
    pub session: SessionId,
    /// The id of the subagent, which shares the session but has a context of its own.
    pub agent: Option<String>,
    /// The subagent's type, such as `reviewer`, which rules can be scoped to.
    pub agent_type: Option<String>,
    /// The agent's working directory. For a command, this is the folder that it was run in.
    pub cwd: PathBuf,
    /// The folder that the session started in, if the host says so with every event.
    pub started_in: Option<PathBuf>,
    /// The file in which the host records the session.
    pub transcript: Option<PathBuf>,
    /// Where the transcript shows the latest compaction, if the host does not report those itself.
    pub compacted_at: Option<u64>,
    /// What happened.
    pub moment: Moment,
}

impl Event {
    const MAX_PATH_BYTES: usize = 4096;
    const MAX_PATHS: usize = 1000;

    /// An event of a session's main agent.
    pub fn new(session: SessionId, cwd: PathBuf, moment: Moment) -> Self {
        Self {
            session,
            agent: None,
            agent_type: None,
            cwd,
            started_in: None,
            transcript: None,
            compacted_at: None,
            moment,
        }
    }

    /// Whether its paths are within the limits on length and number. Resolving a path costs a
    /// system call for each of its parts, so a hook refuses an event that is not.
    pub fn is_within_limits(&self) -> bool {
        let files = match &self.moment {
            Moment::Tool(call) => call.action.files(),
            Moment::Attempt(action) => action.files(),
            _ => &[],
        };
        let is_short = |path: &Path| path.as_os_str().len() <= Self::MAX_PATH_BYTES;
        files.len() <= Self::MAX_PATHS
            && is_short(&self.cwd)
            && files.iter().all(|file| is_short(file))
    }
}

/// An event that was read from a transcript.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TimedEvent {
    /// When it happened, by the host's clock.
    pub at: Timestamp,
    /// The event as a hook would have reported it.
    pub event: Event,
}

/// The events in a part of a transcript.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Transcript {
    /// The events, the oldest first.
    pub events: Vec<TimedEvent>,
    /// The byte offset after the last complete line, from which a later read can go on.
    pub end: u64,
}

/// What happened in a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Moment {
    /// The main agent or a subagent begins, or goes on after a break.
    Start(Start),
    /// The user sent this prompt.
    Prompt(Prompt),
    /// The agent is about to make a tool call, which a guard can still stop.
    Attempt(Action),
    /// A tool call ended.
    Tool(Call),
    /// The agent wrote this in the course of a turn. Only a transcript shows it.
    Remark(String),
    /// The agent changed its plan or its to-do list. Only a transcript shows it.
    Todos(TodoChange),
    /// The agent called a tool that Rutter does not read, such as a search. This is the start of its
    /// input and result. Only a transcript shows it, and it is never stored.
    OtherCall(String),
    /// The agent finished its turn with these closing words.
    TurnEnd(String),
    /// The session is over.
    End,
}

/// What the user sent.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Prompt {
    /// The host's id of the prompt, if it has one, which a memory cites as evidence.
    pub id: String,
    /// What the user typed or pasted. It is empty if the host itself wrote the prompt.
    pub typed: String,
    /// What the host or an editor added, such as the selected text. It is never stored.
    pub attached: String,
    /// Whether it is a comment on a call that the user rejected.
    pub is_rejection: bool,
}

impl From<&str> for Prompt {
    fn from(typed: &str) -> Self {
        Self { typed: typed.to_owned(), ..Self::default() }
    }
}

/// How a context starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// It is new, and holds nothing yet.
    Fresh,
    /// The user reopened the session, and the context still holds what was injected.
    Resumed,
    /// The user reopened the session, and the host did not keep what was injected at its start.
    Reopened,
    /// The session goes on, but the context has lost what was injected.
    Compacted,
    /// The context is about to lose what was injected, and the host will not say when it has. Nothing
    /// can be injected now, so the next prompt or call brings the opening.
    Compacting,
}

/// A tool call and its result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    /// The host's id of the call, which a memory cites as evidence.
    pub id: String,
    /// What the tool was asked to do.
    pub action: Action,
    /// The text that an edit or a write took out and put in. It is empty for other tools.
    pub changed_text: String,
    /// How the call ended.
    pub status: Status,
    /// What the tool printed or read. For a denied call, the user's comment.
    pub output: String,
}

impl Call {
    /// A call whose result is not known yet.
    pub fn pending(id: String, action: Action) -> Self {
        Self {
            id,
            action,
            changed_text: String::new(),
            status: Status::Unknown,
            output: String::new(),
        }
    }

    /// This command as one that its host stopped waiting for. Each host has its own words for that.
    pub fn timed_out(self) -> Self {
        Self { status: Status::Failed(None), output: format!("{HANG}\n{}", self.output), ..self }
    }
}

/// What a tool was asked to do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Run this command line.
    Shell(String),
    /// Read this file.
    Read(PathBuf),
    /// Change parts of these files, of which there is at least one.
    Edit(Vec<PathBuf>),
    /// Write this file whole.
    Write(PathBuf),
    /// Fetch this URL.
    Fetch(String),
}

impl Action {
    /// The files that a read, an edit or a write names.
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Read(file) | Self::Write(file) => std::slice::from_ref(file),
            Self::Edit(files) => files,
            Self::Shell(_) | Self::Fetch(_) => &[],
        }
    }

    /// Whether it is an edit or a write.
    pub fn changes_files(&self) -> bool {
        matches!(self, Self::Edit(_) | Self::Write(_))
    }
}

/// How a call ended, as far as the host says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// The host reports success.
    Passed,
    /// The host reports failure, for a command with its exit code.
    Failed(Option<i32>),
    /// It ended, and the host does not say how. Only its output can show a failure.
    Unreported,
    /// The user refused it or stopped it. Only a transcript shows this.
    Denied,
    /// It was interrupted or left running, which shows neither success nor failure.
    Unknown,
}

impl Status {
    /// The status of a command that exited with `code`.
    pub fn of_exit(code: i32) -> Self {
        if code == 0 { Self::Passed } else { Self::Failed(Some(code)) }
    }
}

/// How a host treats hooks, as far as that affects what Rutter does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capabilities {
    /// The host that these describe.
    pub id: HostId,
    /// Whether text that is injected at a start reaches the model and stays in its context.
    /// If it does not, the rules and the brief are injected with the next prompt.
    pub injects_at_start: bool,
    /// The most bytes that one hook can inject at a start.
    pub start_bytes: usize,
    /// How many further hooks run at a start, each to carry one more page of rules.
    pub extra_pages: usize,
    /// Whether a hook's `cwd` is the folder that a command ended in, not the one that it started in.
    pub reports_cwd_after_call: bool,
    /// Whether its agent writes into the memory folder that Rutter follows.
    pub writes_followed_memory: bool,
}

impl Capabilities {
    /// The most bytes that every host takes from any hook.
    pub const PORTABLE_BYTES: usize = 10_000;

    /// Those of a host with no quirks. A host lists only how it differs from these.
    pub const fn usual(id: HostId) -> Self {
        Self {
            id,
            injects_at_start: true,
            start_bytes: usize::MAX,
            extra_pages: 0,
            reports_cwd_after_call: false,
            writes_followed_memory: false,
        }
    }
}

/// Rutter's answer to an event. The default is silence.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    /// Text for the model.
    pub context: Option<String>,
    /// Text for the user.
    pub notice: Option<String>,
    /// Why the call that is about to be made must not be, for the model.
    pub denial: Option<String>,
}

impl Reply {
    /// Adds text for the model, on a new line.
    pub fn add_context(&mut self, text: &str) {
        append_line(&mut self.context, text);
    }

    /// Adds text for the user, on a new line.
    pub fn add_notice(&mut self, text: &str) {
        append_line(&mut self.notice, text);
    }
}

fn append_line(field: &mut Option<String>, text: &str) {
    match field {
        Some(existing) => existing.extend(["\n", text]),
        None => *field = Some(text.to_owned()),
    }
}
