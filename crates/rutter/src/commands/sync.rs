use rutter_core::text::counted;

use crate::error::{Error, Result};
use crate::{hook, output, system};

/// Fetch, merge and push the team's memories, over the project's git remote
///
/// Memories in the local and user stores are never sent.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A remote's name or URL; by default origin, or the only one
    remote: Option<String>,
    /// Ask nothing, leave at once if another sync runs, and write errors to the hooks' log
    #[arg(long)]
    unattended: bool,
    /// Print {"received", "sent", "skipped"}
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let engine = system::engine()?;
    let synced = engine.sync(args.remote.as_deref(), !args.unattended).map_err(Error::from);
    let synced = synced.inspect_err(|error| {
        if args.unattended {
            hook::log(&format!("sync: {}", error.message()));
        }
    })?;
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
