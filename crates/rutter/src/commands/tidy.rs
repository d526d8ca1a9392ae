use rutter_core::text::counted;

use crate::error::Result;
use crate::{output, system};

/// Have Ollama's chat model reword the titles of captured lessons
///
/// With a chat model configured, this runs by itself after a turn that kept a lesson.
#[derive(Debug, clap::Args)]
pub(crate) struct Args;

pub(crate) fn run(_: &Args) -> Result {
    let tidied = system::engine()?.tidy()?;
    tidied.iter().try_for_each(|memory| output::say(output::mention(memory)))?;
    Ok(output::say(format_args!("Reworded {}.", counted(tidied.len(), "title")))?)
}
