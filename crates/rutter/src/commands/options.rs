//! Options that several commands take.

use jiff::Timestamp;
use rutter_core::{Kind, Store};
use rutter_engine::{Engine, Filter};
use rutter_hosts::{HookCommand, claude};

use crate::error::Result;
use crate::system;

#[derive(Debug, clap::Args)]
pub(super) struct FilterArgs {
    /// Only this kind: gotcha, decision, learning or blocker (repeatable)
    #[arg(long = "kind", value_name = "KIND")]
    kinds: Vec<Kind>,
    /// Only this store: local, team or user (repeatable)
    #[arg(long = "store", value_name = "STORE")]
    stores: Vec<Store>,
    /// Only with this tag (repeatable; all must be there)
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only anchored at, above or below this path (repeatable)
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// Only written or confirmed on this day (UTC) or later; also takes a time
    #[arg(long, value_name = "DATE", value_parser = |text: &str| time(text, "00:00:00"))]
    since: Option<Timestamp>,
    /// Only written or confirmed on this day (UTC) or earlier; also takes a time
    #[arg(long, value_name = "DATE", value_parser = |text: &str| time(text, "23:59:59"))]
    until: Option<Timestamp>,
}

impl FilterArgs {
    pub(super) fn resolve(self, engine: &Engine) -> Result<Filter> {
        let (Self { kinds, stores, tags, paths, since, until }, cwd) = (self, system::cwd()?);
        let paths = paths.iter().map(|path| engine.anchor(&cwd, path)).collect();
        Ok(Filter { kinds, stores, tags, paths, since, until })
    }
}

/// A time, or a date at `time_of_day`.
fn time(text: &str, time_of_day: &str) -> Result<Timestamp, &'static str> {
    let time = text.parse().or_else(|_| format!("{text}T{time_of_day}Z").parse());
    time.map_err(|_| "expected a date like 2026-01-31, or a time like 2026-01-31T09:30:00Z")
}

#[derive(Debug, clap::Args)]
pub(super) struct HostArgs {
    /// The agent to set up or to leave (repeatable)
    #[arg(long = "host", value_name = "HOST", value_parser = [claude::NAME], ignore_case = true)]
    hosts: Vec<String>,
}

/// Claude Code's settings file, and the command that belongs in it.
pub(super) fn claude_settings() -> Result<(std::path::PathBuf, HookCommand)> {
    let command = HookCommand::new(&system::program()?, claude::NAME)?;
    Ok((system::claude_dir()?.join("settings.json"), command))
}
