use crate::error::Result;
use crate::{output, system};

/// End this project's pause
#[derive(Debug, clap::Args)]
pub(crate) struct Args;

pub(crate) fn run() -> Result {
    let was_paused = system::memories(&system::workspace()?).resume()?;
    Ok(output::say(if was_paused {
        "Resumed in this project."
    } else {
        "This project is not paused."
    })?)
}
