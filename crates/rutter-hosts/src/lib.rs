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
pub mod setup;
pub mod transcript;

use std::path::{Path, PathBuf};

use rutter_core::HostId;
use rutter_core::event::{Capabilities, Event, Reply, Transcript};

pub use error::Error;
pub use neutral::Neutral;
use setup::Setup;
use transcript::Range;

/// Claude Code, whose folder also holds memories that can be imported.
pub const CLAUDE: &dyn Host = &claude::Claude;

/// Every host that Rutter can set up.
pub const HOSTS: [&dyn Host; 3] = [CLAUDE, &codex::Codex, &gemini::Gemini];

/// The host of this name, if Rutter knows its settings.
pub fn host(id: HostId) -> Option<&'static dyn Host> {
    HOSTS.into_iter().find(|host| host.capabilities().id == id)
}

/// The hook protocol of the host `id`. A host that Rutter does not know uses the neutral one.
pub fn protocol(id: HostId) -> &'static dyn Protocol {
    host(id).map_or(&Neutral, |host| host)
}

/// One call of a hook.
#[derive(Debug)]
pub struct Request {
    /// The host's name for the event, which a reply must repeat or its context is dropped.
    pub event_name: String,
    /// What happened.
    pub event: Event,
}

/// How a program talks to Rutter's hook.
pub trait Protocol: Sync {
    /// What it lets a hook do.
    fn capabilities(&self) -> Capabilities;

    /// The variable in which it tells hooks the folder that the session started in, if it has one.
    fn start_dir_variable(&self) -> Option<&'static str> {
        None
    }

    /// Reads a payload, or gives `None` for an event or a tool that Rutter has no use for.
    fn parse(&self, input: &str) -> Result<Option<Request>, Error>;

    /// What to print for `reply`, which is not empty, to the event that the host calls `event_name`.
    fn answer(&self, event_name: &str, reply: &Reply) -> String {
        payload::answer(event_name, reply)
    }

    /// The events in `range` of a transcript. Lines of other kinds, and broken ones, are skipped.
    fn read_transcript(&self, _path: &Path, _range: Range) -> Result<Transcript, Error> {
        Ok(Transcript::default())
    }
}

/// An agent whose settings and transcripts Rutter knows.
pub trait Host: Protocol {
    /// What people call it.
    fn title(&self) -> &'static str;

    /// The variables that it sets in its agent's shell, by which a command knows who is calling.
    fn shell_variables(&self) -> &'static [&'static str];

    /// The folder of its settings and transcripts.
    fn dir(&self, user: &User<'_>) -> PathBuf;

    /// Rutter's place in its settings.
    fn setup(&self, user: &User<'_>) -> Setup;

    /// Whether it has Rutter's plugin, or extension.
    fn has_plugin(&self, user: &User<'_>) -> bool;

    /// Whether it runs the hooks that `init` gave it, so that those of a plugin must keep silent.
    fn runs_own_hooks(&self, user: &User<'_>) -> bool {
        self.setup(user).has_live_hook()
    }

    /// Why it would not run hooks that are installed, in the project at `root`.
    fn obstacle(&self, user: &User<'_>, root: &Path) -> Option<Obstacle>;

    /// Its transcripts that are, or may be, of conversations in `root` or below.
    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf>;
}

/// Where a user's files are.
pub struct User<'a> {
    /// Their home.
    pub home: PathBuf,
    /// Their variables, by which hosts can be moved elsewhere.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

impl User<'_> {
    /// The folder that `variable` names, or else `default` in the home.
    pub fn dir(&self, variable: &str, default: &str) -> PathBuf {
        (self.variable)(variable).map_or_else(|| self.home.join(default), PathBuf::from)
    }
}

/// Something that keeps a host from running its hooks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Obstacle {
    /// What.
    pub problem: String,
    /// What to do about it.
    pub remedy: String,
}
