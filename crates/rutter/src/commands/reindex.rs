use rutter_engine::{Error, ollama};

use crate::error::Result;
use crate::{output, system};

/// Bring the search index up to date, and rebuild it if it is damaged
#[derive(Debug, clap::Args)]
pub(crate) struct Args;

pub(crate) fn run(_: &Args) -> Result {
    let workspace = system::workspace()?;
    workspace.reindex()?;
    match ollama::embed_all(&system::memories(&workspace)) {
        // Search works without Ollama's vectors.
        Err(Error::Ollama(error)) => output::warn(&error.to_string()),
        embedded => embedded?,
    }
    Ok(())
}
