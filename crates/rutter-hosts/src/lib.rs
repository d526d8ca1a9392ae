//! What is particular to each host: its hook protocol, its transcripts and its settings.
//!
//! A host is one module with a [`Descriptor`] and a [`Host`], and one entry in [`HOSTS`]. It accepts
//! fields that it does not know, and sends only fields that its client knows.

mod caller;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod descriptor;
mod error;
mod gemini;
mod json_text;
mod neutral;
mod opencode;
mod patch;
mod payload;
mod prompt;
mod rule_files;
mod settings;
pub mod setup;
mod situation;
#[cfg(test)]
mod test_support;
mod todos;
pub mod transcript;
mod wait;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rutter_core::event::{Capabilities, Event, Reply, Transcript};
use rutter_core::instructions::HostFiles;
use rutter_core::{HostId, Profile, Roster};

pub use caller::{Caller, ForeignHooks};
pub use claude::folders::memory_folder as claude_memory_folder;
pub use descriptor::Descriptor;
pub use error::Error;
pub use neutral::Neutral;
use setup::{Setup, Shell};
pub use situation::Situation;
use transcript::{Pieces, Range};
pub use wait::wait_for;

/// Claude Code, whose folder also holds memories that can be imported.
pub const CLAUDE: &dyn Host = &claude::Claude;

/// Every host that Rutter can set up. The first is the default.
pub const HOSTS: &[&dyn Host] = &[
    CLAUDE,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &opencode::OpenCode,
    &cursor::Cursor,
];

/// Each of [`HOSTS`].
pub fn all() -> impl Iterator<Item = &'static dyn Host> {
    HOSTS.iter().copied()
}

/// The names and default settings of [`HOSTS`], for the crates that know no host by themselves.
pub fn roster() -> Roster {
    static PROFILES: LazyLock<Vec<Profile>> =
        LazyLock::new(|| all().map(|host| host.descriptor().profile).collect());
    Roster(&PROFILES)
}

/// The host with this id, if Rutter knows its settings.
pub fn host(id: HostId) -> Option<&'static dyn Host> {
    all().find(|host| host.id() == id)
}

/// The command line that reopens `session` in the host `id`, if Rutter knows one.
pub fn resume_command(id: HostId, session: &str) -> Option<String> {
    let session =
        shlex::try_quote(session).ok().filter(|_| session.starts_with(char::is_alphanumeric))?;
    Some(format!("{} {session}", host(id)?.descriptor().resume_command?))
}

/// The hook protocol of the host `id`. A host that Rutter does not know uses the neutral one.
pub fn protocol(id: HostId) -> &'static dyn Protocol {
    host(id).map_or(&Neutral, |host| host)
}

/// What the host `id` lets a hook do.
pub fn capabilities(id: HostId) -> Capabilities {
    Capabilities { id, ..protocol(id).descriptor().capabilities }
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
    /// The fixed facts about the host.
    fn descriptor(&self) -> &'static Descriptor;

    /// Parses a hook's input. Returns `None` for an event or a tool that Rutter ignores.
    fn parse(&self, input: &str) -> Result<Option<Request>, Error>;

    /// Like [`Self::parse`], for a host whose payloads leave out what only the files of `user` show.
    fn parse_for(&self, _user: &User<'_>, input: &str) -> Result<Option<Request>, Error> {
        self.parse(input)
    }

    /// Whether this host has sent `input` to one of its [`ForeignHooks`].
    fn has_sent(&self, _user: &User<'_>, _input: &str) -> bool {
        false
    }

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
    /// Its name on the command line.
    fn id(&self) -> HostId {
        self.descriptor().profile.id
    }

    /// The product name that is shown to users.
    fn title(&self) -> &'static str {
        self.descriptor().profile.title
    }

    /// The folder that holds the host's settings and transcripts.
    fn dir(&self, user: &User<'_>) -> PathBuf;

    /// The hooks, MCP server and files that `init` installs for this host.
    fn setup(&self, user: &User<'_>) -> Setup;

    /// Whether Rutter is installed as a plugin or an extension of the host.
    fn has_plugin(&self, _user: &User<'_>) -> bool {
        false
    }

    /// Whether the host runs the hooks that `init` installed. If it does, the plugin's hooks must
    /// do nothing, or every event would be handled twice.
    fn runs_own_hooks(&self, user: &User<'_>) -> bool {
        self.setup(user).has_live_hook(user)
    }

    /// Whether this process is an MCP server that the host has started outside its project.
    fn stray_server(&self, _user: &User<'_>) -> Option<StrayServer> {
        None
    }

    /// What keeps the host from running installed hooks in the project at `root`, if anything.
    fn obstacle(&self, user: &User<'_>, root: &Path) -> Option<Obstacle>;

    /// The instruction files that it has loaded in `situation`. Rutter does not repeat what they say,
    /// so a file belongs here only if the host is known to load it.
    fn instruction_files(&self, user: &User<'_>, situation: &Situation<'_>) -> HostFiles;

    /// Reads a whole transcript in pieces, so that memory does not grow with its size.
    fn read_pieces(&self, path: &Path, pieces: Pieces<'_>) -> Result<(), Error>;

    /// The transcripts of sessions that started in `root` or below it. Some others may be included.
    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf>;

    /// The same among those in `file`, if that is one in which the host keeps many sessions.
    fn transcripts_in(&self, _file: &Path, _root: &Path) -> Option<Vec<PathBuf>> {
        None
    }
}

/// The user's environment, which decides where each host keeps its files.
pub struct User<'a> {
    /// The home folder.
    pub home: PathBuf,
    /// Looks up an environment variable. Each host has one that moves its folder.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    /// The operating system.
    pub system: System,
}

/// The operating systems whose hook lines differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    /// Linux, macOS and their kin.
    Unix,
    /// Windows.
    Windows,
}

impl System {
    /// The system that this binary was built for.
    pub const CURRENT: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };
}

impl User<'_> {
    /// The shell of a host that uses `on_windows` there, and `sh` elsewhere.
    pub(crate) fn shell(&self, on_windows: Shell) -> Shell {
        if self.system == System::Windows { on_windows } else { Shell::Posix }
    }

    /// The folder that `variable` names, or else `default` in the home folder.
    pub fn dir(&self, variable: &str, default: &str) -> PathBuf {
        (self.variable)(variable).map_or_else(|| self.home.join(default), PathBuf::from)
    }
}

/// An MCP server whose working directory is not in the project that it is to serve.
#[derive(Debug, Clone)]
pub struct StrayServer {
    /// A folder of that project, if the host has named one by now.
    pub project_dir: Option<PathBuf>,
    /// Whether the host runs it in place of the server that `init` installed, and not beside that.
    pub replaces_own: bool,
}

/// Something that keeps a host from running its hooks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Obstacle {
    /// A description of the problem for the user.
    pub problem: String,
    /// What the user can do to fix it.
    pub remedy: String,
}
