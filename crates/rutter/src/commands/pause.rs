use crate::error::Result;
use crate::{output, system};

/// Stop recording and injecting memories in this project; rules and guards still hold
///
/// Running sessions follow at once. Commands and MCP tools still work.
#[derive(Debug, clap::Args)]
pub(crate) struct Args;

pub(crate) fn run() -> Result {
    let is_new = system::memories(&system::workspace()?).pause()?;
    Ok(output::say(format_args!(
        "{} in this project. Hooks record nothing, inject no memories and start no sync.\n\
         Rules and guards still hold. `rutter resume` ends the pause.",
        if is_new { "Paused" } else { "Already paused" }
    ))?)
}
