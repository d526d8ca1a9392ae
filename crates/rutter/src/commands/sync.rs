use std::time::Duration;

use rutter_core::text::{clip, counted, printable};
use rutter_core::{Deed, Memory, News, Store};
use rutter_engine::sync::Changes;
use rutter_engine::{Skipped, Synced, Workspace, sync};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::{logs, output, system};

const UNATTENDED_SECONDS: u64 = 300;

/// How many additions and edits are named, in each direction. What ends a memory is always named.
const MAX_NAMED: usize = 20;
const MAX_TITLE_BYTES: usize = 200;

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
    /// Say what would be received and sent, and change nothing
    #[arg(long, conflicts_with = "unattended")]
    dry_run: bool,
    /// Ask nothing, leave at once if another sync runs, and write errors to the hooks' log
    #[arg(long)]
    unattended: bool,
    /// Give up after this long; 300 if unattended
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Print {"received", "sent", "skipped": [{"blob", "reason"}]}, and any "conflicts" and
    /// "forgotten" memories, and any "incoming" and "outgoing" [{"action", "id", "title", "author"}]
    #[arg(long)]
    json: bool,
}

/// The memories that the user should hear about after a sync.
#[derive(Default, Serialize)]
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
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    incoming: &'a [News],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    outgoing: &'a [News],
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let is_attended = !args.unattended;
    if let Some(seconds) = args.timeout.or(args.unattended.then_some(UNATTENDED_SECONDS)) {
        std::thread::spawn(move || give_up_after(seconds, is_attended));
    }
    if args.dry_run {
        let (synced, changes) = sync::dry_run(&workspace, args.store, args.remote.as_deref())?;
        return print(args, &synced, &changes, &Outcome::default());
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
    let memories = system::memories(workspace);
    let outcome =
        Outcome { conflicts: memories.conflicts()?, forgotten: sync::ended_by(workspace, synced)? };
    print(args, synced, &sync::changes(workspace, args.store, synced)?, &outcome)?;
    if args.json {
        return Ok(());
    }
    if let proposals @ 1.. = memories.proposals()?.len() {
        output::say(format_args!(
            "`rutter review` has {} for you.",
            counted(proposals, "proposed rule")
        ))?;
    }
    Ok(())
}

fn print(args: &Args, synced: &Synced, changes: &Changes, outcome: &Outcome) -> Result {
    for Skipped { blob, reason } in &synced.skipped {
        output::warn(&format!("skipped record {blob}: {reason}"));
    }
    let Changes { incoming, outgoing } = changes;
    if args.json {
        return Ok(output::json(&Report { synced, outcome, incoming, outgoing })?);
    }
    let (received, sent) = (counted(synced.received, "record"), synced.sent);
    output::say(if args.dry_run {
        format!("A sync would receive {received} and send {sent}. Nothing was changed.")
    } else {
        format!("Received {received} and sent {sent}.")
    })?;
    say_news("From the remote:", incoming)?;
    say_news("To the remote:", outgoing)?;
    if !outcome.forgotten.is_empty() {
        output::say("`rutter restore ID` brings a forgotten one back.")?;
    }
    for memory in &outcome.conflicts {
        output::say(format_args!("Conflict: {}", output::mention(memory)))?;
    }
    if !outcome.conflicts.is_empty() {
        output::say(
            "Two edits were made at once, and both are kept. `rutter review` lets you choose.",
        )?;
    }
    Ok(())
}

fn say_news(heading: &str, all: &[News]) -> Result {
    if !all.is_empty() {
        output::say(heading)?;
    }
    let (others, endings): (Vec<&News>, Vec<&News>) =
        all.iter().partition(|news| matches!(news.action, Deed::Added | Deed::Changed));
    for News { action, id, title, author } in others.iter().take(MAX_NAMED).chain(&endings).copied()
    {
        let verb = match action {
            Deed::Added => "added",
            Deed::Changed => "changed",
            Deed::Retired => "retired",
            Deed::Forgot => "forgot",
            Deed::Purged => "purged",
        };
        let title = clip(title.as_deref().unwrap_or_default(), MAX_TITLE_BYTES);
        // Anyone who can push chooses the name, so it comes last, where it cannot pass for a change.
        let by = author.as_ref().map(|author| format!("  (by {author})")).unwrap_or_default();
        // An id marks what the user may have to act on: a memory that has ended, or a conflict.
        let is_routine = matches!(action, Deed::Added | Deed::Changed);
        let id = if is_routine { String::new() } else { format!("{} ", id.short()) };
        let line = format!("  {verb:8}{id}{title}{by}");
        output::say(printable(line.trim_end()))?;
    }
    if let more @ 1.. = others.len().saturating_sub(MAX_NAMED) {
        output::say(format_args!("  and {more} more added or changed; --json names them all"))?;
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
