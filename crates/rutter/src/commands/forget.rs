use crate::error::Result;
use crate::{output, system};

/// Forget a memory, so that it is never shown, captured or imported again
///
/// Its text stays in the history of the git notes.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: String,
    /// Print the memory that was forgotten as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let memory = system::engine()?.forget(&args.id)?;
    if args.json {
        return Ok(output::json(&memory)?);
    }
    Ok(output::say(format_args!("Forgot {}", output::mention(&memory)))?)
}
