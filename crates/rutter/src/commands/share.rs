use crate::error::Result;
use crate::{output, system};

/// Move a memory to the team's store, without its evidence and home folders
///
/// It leaves this clone with the next `rutter sync`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: String,
    /// Print the memory as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let memory = system::memories(&system::workspace()?).share(&args.id)?;
    if args.json {
        return Ok(output::json(&memory)?);
    }
    Ok(output::say(format_args!("Shared {}\n`rutter sync` sends it.", output::mention(&memory)))?)
}
