use rutter_engine::{Error, conversations, ollama};

use crate::error::Result;
use crate::{output, system};

/// Bring the search indexes up to date, and rebuild them if they are damaged
#[derive(Debug, clap::Args)]
pub(crate) struct Args;

pub(crate) fn run(_: &Args) -> Result {
    let workspace = system::workspace()?;
    workspace.reindex()?;
    conversations::update(&workspace)?;
    match ollama::embed_all(&system::memories(&workspace)) {
        // Search works without Ollama's vectors.
        Err(Error::Ollama(error)) => output::warn(&error.to_string()),
        embedded => embedded?,
    }
    Ok(())
}
