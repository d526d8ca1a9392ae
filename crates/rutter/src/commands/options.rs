//! Options that several commands take.

use rutter_core::{Kind, Store};
use rutter_engine::Filter;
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
}

impl From<FilterArgs> for Filter {
    fn from(FilterArgs { kinds, stores }: FilterArgs) -> Self {
        Self { kinds, stores }
    }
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
