use rutter_hosts::{Outcome, claude};

use super::options::{self, HostArgs};
use crate::error::Result;
use crate::output;

/// Take Rutter's hooks out of your agent's settings; memories stay
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    hosts: HostArgs,
}

pub(crate) fn run(_: &Args) -> Result {
    let (path, command) = options::claude_settings()?;
    let done = match claude::uninstall(&path, &command)? {
        Outcome::Changed => "hooks removed from",
        Outcome::Unchanged => "no hooks of Rutter's in",
    };
    Ok(output::say(format_args!("Claude Code: {done} {}", path.display()))?)
}
