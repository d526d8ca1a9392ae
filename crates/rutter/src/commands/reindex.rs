use crate::error::Result;
use crate::{output, system};

/// Bring the search index up to date, and rebuild it if it is damaged
#[derive(Debug, clap::Args)]
pub(crate) struct Args;

pub(crate) fn run(_: &Args) -> Result {
    if let Some(warning) = system::engine()?.reindex()? {
        output::warn(&warning.to_string());
    }
    Ok(())
}
