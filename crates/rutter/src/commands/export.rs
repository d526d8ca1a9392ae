use super::options::FilterArgs;
use crate::error::Result;
use crate::{output, system};

/// Print every memory as one JSON object a line, the oldest first
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    filter: FilterArgs,
    /// Accepted for symmetry with the other commands: the output is JSON either way
    #[arg(long, hide = true)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let engine = system::engine()?;
    let memories = engine.list(&args.filter.resolve(&engine)?, true)?;
    Ok(output::json_lines(memories.iter().rev())?)
}
