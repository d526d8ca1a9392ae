use std::time::Duration;

use rutter_core::text::counted;
use rutter_core::{Memory, Store};
use rutter_engine::{Skipped, Synced, Workspace, sync};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::{logs, output, system};

const UNATTENDED_SECONDS: u64 = 300;

/// Fetch, merge and push the team's memories, over the project's git remote
///
/// The local store is never sent, and the user store only to a remote of its own.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A remote's name or URL; by default origin, or the only one
    remote: Option<String>,
    /// team; user, with a URL or `user_remote`; or daemon, which refreshes its cached rules
    #[arg(long, short, default_value_t = Store::Team)]
    store: Store,
    /// Ask nothing, leave at once if another sync runs, and write errors to the hooks' log
    #[arg(long)]
    unattended: bool,
    /// Give up after this long; 300 if unattended
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Print {"received", "sent", "skipped": [{"blob", "reason"}]}, and any "conflicts" and
    /// "forgotten" memories
    #[arg(long)]
    json: bool,
}

/// The memories that the user should hear about after a sync.
#[derive(Serialize)]
struct Outcome {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<Memory>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    forgotten: Vec<Memory>,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    synced: &'a Synced,
    #[serde(flatten)]
    outcome: &'a Outcome,
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let is_attended = !args.unattended;
    if let Some(seconds) = args.timeout.or(args.unattended.then_some(UNATTENDED_SECONDS)) {
        std::thread::spawn(move || give_up_after(seconds, is_attended));
    }
    let synced = sync::run(&workspace, args.store, args.remote.as_deref(), is_attended);
    let logged = |error: rutter_engine::Error| {
        let error = Error::from(error);
        if args.unattended {
            logs::error(&format!("sync: {}", error.message()));
        }
        error
    };
    let synced = synced.map_err(logged)?;
    let reported = report(args, &workspace, &synced);
    synced.failure.map_or(reported, |error| Err(logged(error.into())))
}

fn report(args: &Args, workspace: &Workspace, synced: &Synced) -> Result {
    for Skipped { blob, reason } in &synced.skipped {
        output::warn(&format!("skipped record {blob}: {reason}"));
    }
    let memories = system::memories(workspace);
    let outcome =
        Outcome { conflicts: memories.conflicts()?, forgotten: sync::ended_by(workspace, synced)? };
    if args.json {
        return Ok(output::json(&Report { synced, outcome: &outcome })?);
    }
    output::say(format_args!(
        "Received {} and sent {}.",
        counted(synced.received, "record"),
        synced.sent
    ))?;
    for memory in &outcome.forgotten {
        output::say(format_args!("Forgotten elsewhere: {}", output::mention(memory)))?;
    }
    if !outcome.forgotten.is_empty() {
        output::say("`rutter restore ID` brings one back.")?;
    }
    for memory in &outcome.conflicts {
        output::say(format_args!("Conflict: {}", output::mention(memory)))?;
    }
    if !outcome.conflicts.is_empty() {
        output::say(
            "Two edits were made at once, and both are kept. `rutter review` lets you choose.",
        )?;
    }
    if let proposals @ 1.. = memories.proposals()?.len() {
        output::say(format_args!(
            "`rutter review` has {} for you.",
            counted(proposals, "proposed rule")
        ))?;
    }
    Ok(())
}

/// A remote that never answers must not keep a process, and its lock, for ever.
fn give_up_after(seconds: u64, is_attended: bool) {
    std::thread::sleep(Duration::from_secs(seconds));
    let message = format!("sync: gave up after {seconds} s; nothing is lost");
    if is_attended {
        output::error(&message, None);
    } else {
        logs::error(&message);
        crate::background::end_with_children();
    }
    std::process::exit(1);
}
