use rutter_core::text::counted;

use crate::error::Result;
use crate::{output, system};

/// Fetch, merge and push the team's memories, over the project's git remote
///
/// Memories in the local and user stores are never sent.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A remote's name or URL; by default origin, or the only one
    remote: Option<String>,
    /// Print {"received", "sent", "skipped"}
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let engine = system::engine()?;
    let synced = engine.sync(args.remote.as_deref())?;
    for record in &synced.skipped {
        output::warn(&format!("skipped record {record}"));
    }
    if args.json {
        return Ok(output::json(&synced)?);
    }
    output::say(format_args!(
        "Received {} and sent {}.",
        counted(synced.received, "record"),
        synced.sent
    ))?;
    if let awaiting @ 1.. = engine.awaiting()?.len() {
        output::say(format_args!(
            "`rutter review` has {} for you.",
            counted(awaiting, "proposed rule")
        ))?;
    }
    Ok(())
}
