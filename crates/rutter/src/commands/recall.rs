use std::io::Write;

use rutter_core::Hydration;
use rutter_core::recall::Hit;
use rutter_core::recall::fusion::Signals;
use rutter_core::text::{clip, printable};
use serde_json::json;

use super::options::FilterArgs;
use super::show;
use crate::error::Result;
use crate::output::{self, DIM};
use crate::system;

/// How much of each body is shown, unless a hydration is asked for.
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
    /// summary (titles), full (whole bodies) or files (also the anchored files as they were)
    #[arg(long, value_name = "LEVEL", visible_alias = "hydrate")]
    hydration: Option<Hydration>,
    /// Show what each score was made from
    #[arg(long)]
    explain: bool,
    /// Have Ollama's chat model answer from what was found
    #[arg(long)]
    answer: bool,
    /// Print a JSON array, with each memory's score; with --answer, {"answer", "memories"}
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let (engine, query) = (system::engine()?, args.query.join(" "));
    let recalled = engine.recall(&query, &args.filter.resolve(&engine)?, args.limit)?;
    let mut hits = recalled.hits;
    let answer = if args.answer { engine.answer(&query, &hits) } else { Ok(None) };
    let warnings = recalled.warnings.iter().map(ToString::to_string);
    warnings
        .chain(answer.as_ref().err().map(ToString::to_string))
        .for_each(|warning| output::warn(&warning));
    let answer = answer.unwrap_or_default();
    for hit in &mut hits {
        engine.hydrate(&mut hit.memory, args.hydration.unwrap_or_default());
        hit.signals.take_if(|_| !args.explain);
    }
    if args.json {
        return Ok(if args.answer {
            output::json(&json!({ "answer": answer, "memories": hits }))
        } else {
            output::json(&hits)
        }?);
    }

    let mut out = output::stdout();
    if let Some(answer) = answer {
        writeln!(out, "{}\n", printable(&answer))?;
    }
    for Hit { memory, score, signals } in &hits {
        writeln!(out, "{DIM}{score:.2}{DIM:#}  {}", output::row(memory, engine.now()))?;
        let (most, bytes) =
            if args.hydration.is_some() { (usize::MAX, usize::MAX) } else { (LINES, LINE_BYTES) };
        for line in memory.content.body.lines().filter(|line| !line.trim().is_empty()).take(most) {
            writeln!(out, "      {}", printable(&clip(line, bytes)))?;
        }
        if let Some(signals) = signals {
            writeln!(out, "      {DIM}{}{DIM:#}", explanation(signals))?;
        }
        show::files(&mut out, memory)?;
    }
    if hits.is_empty() {
        writeln!(out, "No memory matches.")?;
    }
    Ok(out.flush()?)
}

fn explanation(Signals { exact, keywords, bm25, meaning, freshness, stale }: &Signals) -> String {
    let stale = if *stale { ", stale" } else { "" };
    format!(
        "exact cue {exact:.2}, keywords {keywords:.2} (BM25 {bm25:.1}), meaning {meaning:.2}, freshness {freshness:.2}{stale}"
    )
}
