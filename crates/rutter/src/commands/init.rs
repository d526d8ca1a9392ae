use rutter_hosts::{Outcome, claude};

use super::options::{self, HostArgs};
use crate::error::Result;
use crate::output;

/// Set Rutter up as your agent's hooks, for every project
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    hosts: HostArgs,
}

pub(crate) fn run(_: &Args) -> Result {
    let (path, command) = options::claude_settings()?;
    let done = match claude::install(&path, &command)? {
        Outcome::Changed => "hooks added to",
        Outcome::Unchanged => "already set up in",
    };
    output::say(format_args!("Claude Code: {done} {}", path.display()))?;
    output::say(
        "Rutter learns from your next conversation on. `rutter list` shows what it keeps.",
    )?;
    Ok(output::say(
        "To learn from a project's past conversations too, run `rutter backfill` in it.",
    )?)
}
