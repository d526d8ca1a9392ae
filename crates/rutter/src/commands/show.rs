use std::io::Write;

use rutter_core::text::printable;

use crate::error::Result;
use crate::output::{self, BOLD, DIM};
use crate::system;

/// Show one memory in full
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: String,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let memory = system::engine()?.show(&args.id)?;
    if args.json {
        return Ok(output::json(&memory)?);
    }
    let (mut out, content) = (output::stdout(), &memory.content);
    writeln!(out, "{BOLD}{}{BOLD:#}\n", printable(&content.title))?;
    if !content.body.is_empty() {
        writeln!(out, "{}\n", printable(&content.body))?;
    }
    let mut fields = vec![
        ("id", memory.id.to_string()),
        ("kind", content.kind.to_string()),
        ("severity", content.severity.map(|severity| severity.to_string()).unwrap_or_default()),
        ("state", content.state.to_string()),
        ("tags", content.tags.join(", ")),
        ("paths", content.paths.join(", ")),
        ("store", memory.store.to_string()),
        ("origin", content.origin.to_string()),
        ("commit", content.commit.clone().unwrap_or_default()),
        ("created", output::time(memory.created)),
        ("updated", output::time(memory.updated)),
    ];
    fields.extend(content.evidence.iter().map(|seen| ("evidence", seen.to_string())));
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
        writeln!(out, "{DIM}{name:9}{DIM:#}{}", printable(value))?;
    }
    Ok(out.flush()?)
}
