use std::io::Write;

use rutter_core::text::{clip, printable};

use super::options::FilterArgs;
use crate::error::Result;
use crate::output::{self, DIM};
use crate::system;

/// How much of each body is shown.
const LINES: usize = 3;
const LINE_BYTES: usize = 200;

/// Search the memories
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Words, an error message or a path; all of it is taken as plain text
    #[arg(required = true)]
    query: Vec<String>,
    /// The most memories to show
    #[arg(long, short = 'n', default_value_t = 10, value_name = "N")]
    limit: usize,
    #[command(flatten)]
    filter: FilterArgs,
    /// Print a JSON array, with each memory's score
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let engine = system::engine()?;
    let hits = engine.recall(&args.query.join(" "), &args.filter.into(), args.limit)?;
    if args.json {
        return Ok(output::json(&hits)?);
    }
    let mut out = output::stdout();
    for hit in &hits {
        writeln!(out, "{DIM}{:.2}{DIM:#}  {}", hit.score, output::row(&hit.memory, engine.now()))?;
        let lines = hit.memory.content.body.lines().filter(|line| !line.trim().is_empty());
        for line in lines.take(LINES) {
            writeln!(out, "      {}", printable(&clip(line, LINE_BYTES)))?;
        }
    }
    if hits.is_empty() {
        writeln!(out, "No memory matches.")?;
    }
    Ok(out.flush()?)
}
