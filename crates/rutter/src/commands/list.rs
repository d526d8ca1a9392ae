use std::io::Write;

use super::options::FilterArgs;
use crate::error::Result;
use crate::{output, system};

/// List the memories in use, the latest first
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Retired memories too
    #[arg(long, short)]
    all: bool,
    #[command(flatten)]
    filter: FilterArgs,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let engine = system::engine()?;
    let memories = engine.list(&args.filter.resolve(&engine)?, args.all)?;
    if args.json {
        return Ok(output::json(&memories)?);
    }
    let mut out = output::stdout();
    for memory in &memories {
        writeln!(out, "{}", output::row(memory, engine.now()))?;
    }
    if memories.is_empty() {
        writeln!(
            out,
            "No memories. Rutter keeps what your agent learns; `rutter remember` adds your own."
        )?;
    }
    Ok(out.flush()?)
}
