use crate::error::Result;
use crate::{output, system};

/// Bring back a forgotten memory, under a new id
///
/// If it was forgotten for the team, it comes back for the team with the next `rutter sync`.
/// A purge cannot be undone.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The id that it had, or the start of it
    id: String,
    /// Print the memory as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let memory = system::memories(&system::workspace()?).restore(&args.id)?;
    if args.json {
        return Ok(output::json(&memory)?);
    }
    Ok(output::say(format_args!("Restored {}", output::mention(&memory)))?)
}
