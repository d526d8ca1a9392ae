use std::path::PathBuf;

use rutter_core::Store;
use rutter_core::text::counted;

use super::input;
use crate::error::Result;
use crate::{output, system};

/// Import memories from a file with one JSON object a line
///
/// The objects are those that `export` writes; only "title" is required. A bad line stops the
/// import before anything is stored, and importing a file twice is the same as once.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The file; - reads standard input
    #[arg(value_name = "FILE.jsonl")]
    file: PathBuf,
    /// Where new memories go: local, team or user
    #[arg(long, short, default_value_t)]
    store: Store,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let engine = system::engine()?;
    let report = engine.import(&input::read(&args.file)?, args.store)?;
    if !report.ignored_fields.is_empty() {
        let names: Vec<_> = report.ignored_fields.iter().map(|name| format!("{name:?}")).collect();
        output::warn(&format!("these fields are unknown, and were left out: {}", names.join(", ")));
    }
    if let awaiting @ 1.. = engine.awaiting()?.len() {
        let rules = counted(awaiting, "proposed rule");
        output::warn(&format!("no agent gets {rules} until you accept with `rutter review`"));
    }
    if args.json {
        return Ok(output::json(&report)?);
    }
    let others = [
        (report.updated, "updated"),
        (report.duplicates, "already here"),
        (report.forgotten, "forgotten earlier and left out"),
    ];
    let others = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"));
    let parts: Vec<_> = [counted(report.imported, "memory")].into_iter().chain(others).collect();
    Ok(output::say(format_args!("Imported {}.", parts.join("; ")))?)
}
