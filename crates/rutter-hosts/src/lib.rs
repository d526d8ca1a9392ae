//! What is particular to each host: its hook protocol, its transcripts and its settings.
//!
//! A host is one module that implements [`Host`], and one entry in [`HOSTS`]. It accepts fields that
//! it does not know, and sends only fields that its client knows.

mod claude;
mod codex;
mod error;
mod gemini;
mod json_text;
mod neutral;
mod payload;
mod prompt;
mod settings;
pub mod setup;
mod situation;
#[cfg(test)]
mod test_support;
mod todos;
pub mod transcript;

use std::path::{Path, PathBuf};

use rutter_core::HostId;
use rutter_core::event::{Capabilities, Event, Reply, Transcript};
use rutter_core::instructions::HostFiles;

pub use claude::folders::memory_folder as claude_memory_folder;
pub use error::Error;
pub use neutral::Neutral;
use setup::Setup;
pub use situation::Situation;
use transcript::{Pieces, Range};

/// Claude Code, whose folder also holds memories that can be imported.
pub const CLAUDE: &dyn Host = &claude::Claude;

/// Every host that Rutter can set up.
pub const HOSTS: [&dyn Host; 3] = [CLAUDE, &codex::Codex, &gemini::Gemini];

/// The host with this id, if Rutter knows its settings.
pub fn host(id: HostId) -> Option<&'static dyn Host> {
    HOSTS.into_iter().find(|host| host.capabilities().id == id)
}

/// The command line that reopens `session` in the host `id`, if Rutter knows one.
pub fn resume_command(id: HostId, session: &str) -> Option<String> {
    let session =
        shlex::try_quote(session).ok().filter(|_| session.starts_with(char::is_alphanumeric))?;
    Some(format!("{} {session}", host(id)?.resume_command()))
}

/// The hook protocol of the host `id`. A host that Rutter does not know uses the neutral one.
pub fn protocol(id: HostId) -> &'static dyn Protocol {
    host(id).map_or(&Neutral, |host| host)
}

/// The parsed input of one run of a hook.
#[derive(Debug)]
pub struct Request {
    /// The host's name for the event. A reply must repeat it, or the host drops the reply's context.
    pub event_name: String,
    /// The event, in terms that are the same for all hosts.
    pub event: Event,
}

/// How a program talks to Rutter's hook.
pub trait Protocol: Sync {
    /// What the host lets a hook do.
    fn capabilities(&self) -> Capabilities;

    /// The environment variable, if any, that holds the folder in which the session started.
    fn start_dir_variable(&self) -> Option<&'static str> {
        None
    }

    /// Parses a hook's input. Returns `None` for an event or a tool that Rutter ignores.
    fn parse(&self, input: &str) -> Result<Option<Request>, Error>;

    /// Formats a non-empty `reply` to the event that the host calls `event_name`.
    fn answer(&self, event_name: &str, reply: &Reply) -> String {
        payload::answer(event_name, reply)
    }

    /// The events in `range` of a transcript. Lines of other kinds, and broken ones, are skipped.
    fn read_transcript(&self, _path: &Path, _range: Range) -> Result<Transcript, Error> {
        Ok(Transcript::default())
    }
}

/// A host whose settings and transcripts Rutter knows.
pub trait Host: Protocol {
    /// The product name that is shown to users.
    fn title(&self) -> &'static str;

    /// The environment variables that the host sets in its agent's shell. A command uses them to
    /// tell which host is running it.
    fn shell_variables(&self) -> &'static [&'static str];

    /// The variables that it sets both in its agent's shell and in a person's terminal in an IDE.
    /// They stand for an agent only where a command has no terminal.
    fn ide_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// The folder that holds the host's settings and transcripts.
    fn dir(&self, user: &User<'_>) -> PathBuf;

    /// The hooks, MCP server and files that `init` installs for this host.
    fn setup(&self, user: &User<'_>) -> Setup;

    /// Whether Rutter is installed as a plugin or an extension of the host.
    fn has_plugin(&self, user: &User<'_>) -> bool;

    /// Whether the host runs the hooks that `init` installed. If it does, the plugin's hooks must
    /// do nothing, or every event would be handled twice.
    fn runs_own_hooks(&self, user: &User<'_>) -> bool {
        self.setup(user).has_live_hook()
    }

    /// What keeps the host from running installed hooks in the project at `root`, if anything.
    fn obstacle(&self, user: &User<'_>, root: &Path) -> Option<Obstacle>;

    /// The instruction files that it has loaded in `situation`. Rutter does not repeat what they say,
    /// so a file belongs here only if the host is known to load it.
    fn instruction_files(&self, user: &User<'_>, situation: &Situation<'_>) -> HostFiles;

    /// Reads a whole transcript in pieces, so that memory does not grow with its size.
    fn read_pieces(&self, path: &Path, pieces: Pieces<'_>) -> Result<(), Error>;

    /// The command that reopens a session, without the session's id.
    fn resume_command(&self) -> &'static str;

    /// The variable in which the agent's shell has the session's id.
    fn session_variable(&self) -> &'static str;

    /// The transcripts of sessions that started in `root` or below it. Some others may be included.
    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf>;
}

/// The user's environment, which decides where each host keeps its files.
pub struct User<'a> {
    /// The home folder.
    pub home: PathBuf,
    /// Looks up an environment variable. Each host has one that moves its folder.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

impl User<'_> {
    /// The folder that `variable` names, or else `default` in the home folder.
    pub fn dir(&self, variable: &str, default: &str) -> PathBuf {
        (self.variable)(variable).map_or_else(|| self.home.join(default), PathBuf::from)
    }
}

/// Something that keeps a host from running its hooks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Obstacle {
    /// A description of the problem for the user.
    pub problem: String,
    /// What the user can do to fix it.
    pub remedy: String,
}
