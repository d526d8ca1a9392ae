//! Every way a command can fail, and what to do about it.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use rutter_core::{Invalid, Store};
use rutter_engine::{Error as EngineError, StoreError, ollama};

use crate::output;

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Host(#[from] rutter_hosts::Error),
    #[error(transparent)]
    Import(#[from] rutter_import::Error),
    #[error(transparent)]
    Server(#[from] rutter_server::Error),
    #[error("could not {action}")]
    Io { action: String, source: io::Error },
    #[error("could not write the output")]
    Output(#[from] io::Error),
    #[error("could not find the home folder")]
    NoHome,
    #[error("RUTTER_NOW is {0:?}, which is not a time like 2026-01-31T09:30:00Z")]
    Clock(String),
    #[error("{name}, line {line}: the text is not UTF-8")]
    Encoding { name: String, line: usize },
    #[error("{name} is larger than {limit} bytes")]
    TooLarge { name: String, limit: u64 },
    #[error("the editor ({0}) did not finish, so nothing was changed")]
    Editor(String),
    #[error("your text is in {}, and was not stored", path.display())]
    UnsavedDraft { path: PathBuf, source: Box<Self> },
    #[error("there is no editor to open")]
    NoEditor,
    #[error("unknown host {0:?}, expected {names}, other, or a tool that has settings or has run a hook", names = crate::host_names::list())]
    UnknownHost(String),
    #[error("could not tell which token you set: {0}")]
    UnreadToken(String),
    #[error("the MCP connection failed: {0}")]
    Mcp(String),
    #[error("{0}")]
    Usage(&'static str),
    #[error("found {0}")]
    Problems(String),
}

impl Error {
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { action: action.into(), source }
    }

    /// The error and all its causes, on one line.
    pub(crate) fn message(&self) -> String {
        rutter_core::text::with_causes(self)
    }

    /// Tells the user, and gives the exit status.
    pub(crate) fn report(&self) -> ExitCode {
        // The reader has seen enough, as with `rutter list | head`.
        if matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        output::error(&self.message(), self.hint());
        ExitCode::FAILURE
    }

    pub(crate) fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::Engine(EngineError::NotFound(_)) => "`rutter list --all` shows the ids",
            Self::Engine(EngineError::Invalid(Invalid::NotARule(_))) => "add `--kind rule`",
            Self::Engine(EngineError::Ollama(ollama::Error::Unset(_))) => {
                "set it to one of your Ollama's models; `rutter config --help` says where"
            }
            Self::Engine(EngineError::Forgotten(_)) => "`rutter restore ID` brings it back",
            Self::Engine(EngineError::Ambiguous { .. }) => "give more of the id",
            Self::Import(rutter_import::Error::Absent { .. }) => "give the path of its store",
            Self::Import(rutter_import::Error::Line { .. }) => {
                "nothing was imported; correct the line and run this again"
            }
            Self::Engine(EngineError::Store(StoreError::NoGit(_))) => {
                "install git, or put it on PATH"
            }
            Self::Engine(EngineError::Store(StoreError::OldGit { .. })) => {
                "install a newer git, and put it first on PATH"
            }
            Self::Engine(EngineError::Store(StoreError::NoTeam)) => {
                "run this in a git repository; a plain folder has only your private stores"
            }
            Self::Engine(EngineError::Store(StoreError::Index(_))) => {
                "no memory is lost; run `rutter reindex`"
            }
            Self::Host(rutter_hosts::Error::Settings { .. }) => {
                "correct the file and run this again"
            }
            Self::Engine(EngineError::Store(StoreError::Damaged {
                store: Store::Team, ..
            })) => "run `rutter doctor --fix`, and then `rutter sync` to fetch what the remote has",
            Self::Engine(EngineError::Store(
                StoreError::Damaged { .. } | StoreError::DamagedRef(_),
            )) => "run `rutter doctor --fix`, which keeps every record that can still be read",
            Self::Engine(EngineError::NeedsPerson(_)) => {
                "ask the user to run this in their own terminal"
            }
            Self::Engine(EngineError::EndsForTeam(_)) => {
                "`rutter hide ID` takes it out of use for this user alone"
            }
            Self::Engine(EngineError::NoVersion(..)) => "`rutter show ID --history` numbers them",
            Self::Engine(EngineError::NothingToAccept(_)) => {
                "`rutter accept` with no id lists what waits"
            }
            Self::Engine(EngineError::Store(StoreError::NoRemote)) => {
                "add one with `git remote add`, or name one, as in `rutter sync upstream`"
            }
            Self::Engine(EngineError::Store(StoreError::PushDisabled(_))) => {
                "nothing is lost; name a remote that you can push to, as in `rutter sync fork`"
            }
            Self::Engine(EngineError::Store(StoreError::Git { command, .. }))
                if ["fetch", "ls-remote", "push"].contains(&command.as_str()) =>
            {
                "nothing is lost; run `rutter sync` again when git can reach the remote, and push to it"
            }
            Self::Engine(EngineError::Store(StoreError::Git { .. })) => {
                "`rutter doctor` shows whether a store is damaged"
            }
            Self::Engine(EngineError::NoDaemon) => "set `daemon.url` in your own configuration",
            Self::Engine(EngineError::NoUserRemote) => {
                "name one, or set `user_remote` in your own configuration"
            }
            Self::Engine(EngineError::NoProjectId) => "set `project_id`, or use --all-projects",
            Self::Engine(EngineError::InDaemon(_)) => {
                "a plain `rutter forget` removes it from the daemon"
            }
            Self::Engine(EngineError::Daemon(error)) if error.is_unauthenticated() => {
                "set RUTTER_DAEMON_TOKEN to the daemon's token"
            }
            Self::Engine(EngineError::DaemonStopped(_)) => {
                "start it with `rutter serve`; if you gave it a token, set RUTTER_DAEMON_TOKEN here too"
            }
            Self::UnreadToken(_) => "correct the file; a token of digits needs quotes",
            Self::Server(
                rutter_server::Error::UnusableToken | rutter_server::Error::TokenFile(_),
            ) => "set RUTTER_DAEMON_TOKEN to a long random text",
            Self::UnsavedDraft { .. } => {
                "run `rutter edit` again, and copy your text from that file"
            }
            Self::Encoding { .. } => "save the file as UTF-8",
            Self::NoEditor => "set EDITOR, or give `rutter edit` an option such as --title",
            Self::NoHome => "set HOME",
            _ => return None,
        })
    }
}
