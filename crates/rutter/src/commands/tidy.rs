use rutter_core::text::counted;
use rutter_engine::ollama;

use crate::error::Result;
use crate::{output, system};

/// Have Ollama's chat model reword the titles of captured lessons
///
/// With a chat model configured, this runs by itself after a turn that kept a lesson.
#[derive(Debug, clap::Args)]
pub(crate) struct Args;

pub(crate) fn run(_: &Args) -> Result {
    let tidied = ollama::tidy(&system::workspace()?)?;
    tidied.iter().try_for_each(|memory| output::say(output::mention(memory)))?;
    Ok(output::say(format_args!("Reworded {}.", counted(tidied.len(), "title")))?)
}
