use std::io::Write;
use std::process::Command;

use rutter_core::Hydration;
use rutter_core::recall::Hit;
use rutter_core::recall::fusion::Signals;
use rutter_core::text::{clip, printable};
use rutter_engine::ollama;
use rutter_engine::search::Found;
use serde_json::json;

use super::options::FilterArgs;
use super::show;
use crate::error::Result;
use crate::output::{self, DIM};
use crate::{background, system};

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
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    let query = args.query.join(" ");
    let filter = args.filter.resolve(&workspace)?;
    let Found { mut hits, warnings } = memories.search(&query, &filter, args.limit)?;
    for warning in warnings {
        output::warn(&warning.to_string());
        if matches!(warning, rutter_engine::Error::Ollama(ollama::Error::Behind)) {
            // If this does not start, each search still embeds what it has time for.
            let _ = background::start(Command::new(system::program()?).arg("reindex"));
        }
    }
    let mut answer = None;
    if args.answer {
        match ollama::answer(&workspace, &query, &hits) {
            Ok(text) => answer = text,
            Err(error) => output::warn(&error.to_string()),
        }
    }
    for hit in &mut hits {
        memories.hydrate(&mut hit.memory, args.hydration.unwrap_or_default());
        if !args.explain {
            hit.signals = None;
        }
    }
    if args.json && args.answer {
        return Ok(output::json(&json!({ "answer": answer, "memories": hits }))?);
    }
    if args.json {
        return Ok(output::json(&hits)?);
    }

    let is_whole = args.hydration.is_some();
    let max_lines = if is_whole { usize::MAX } else { LINES };
    let max_line_bytes = if is_whole { usize::MAX } else { LINE_BYTES };
    let mut out = output::stdout();
    if let Some(answer) = answer {
        answer.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        writeln!(out)?;
    }
    for Hit { memory, score, signals } in &hits {
        writeln!(out, "{DIM}{score:.2}{DIM:#}  {}", output::row(memory, workspace.now()))?;
        for line in
            memory.content.body.lines().filter(|line| !line.trim().is_empty()).take(max_lines)
        {
            writeln!(out, "      {}", printable(&clip(line, max_line_bytes)))?;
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
