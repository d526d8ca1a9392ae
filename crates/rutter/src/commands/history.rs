use std::io::Write;

use jiff::Timestamp;
use rutter_core::HostId;
use rutter_core::conversation::{Passage, Query};
use rutter_core::event::SessionId;
use rutter_core::text::printable;
use rutter_engine::Workspace;
use rutter_engine::conversations::{self, TurnFilter};
use serde::Serialize;

use super::options::{end_of, start_of};
use crate::error::{Error, Result};
use crate::host_names;
use crate::output::{self, BOLD, DIM};
use crate::{logs, system};

/// Search past conversations with agents, or erase one
///
/// Without a query, it lists the latest turns. The history stays on this machine.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A question, or words that were used
    query: Vec<String>,
    /// The most passages to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 5)]
    limit: usize,
    /// Also show this many turns before and after each passage
    #[arg(long, short = 'C', value_name = "N", default_value_t = 0)]
    around: usize,
    /// Only on this day (UTC) or later; also takes a time
    #[arg(long, value_name = "DATE", value_parser = start_of)]
    since: Option<Timestamp>,
    /// Only on this day (UTC) or earlier; also takes a time
    #[arg(long, value_name = "DATE", value_parser = end_of)]
    until: Option<Timestamp>,
    #[arg(long, help = host_names::help("Only in this host"), value_parser = host_names::parse)]
    host: Option<HostId>,
    /// Only on this branch
    #[arg(long)]
    branch: Option<String>,
    /// Only turns that read or changed this file, or one in this folder or glob (repeatable)
    #[arg(long = "path", short, value_name = "PATH")]
    paths: Vec<String>,
    /// Only in the session with this id
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print the passages as JSON
    #[arg(long)]
    json: bool,
    /// Erase the session with this id for good, with its journal and its hand-offs
    #[arg(long, value_name = "ID", exclusive = true)]
    erase: Option<String>,
    /// For the hooks: apply the limits, update the index, and write errors to the hooks' log
    #[arg(long, hide = true, exclusive = true)]
    update: bool,
}

/// A passage with its surroundings.
#[derive(Serialize)]
pub(crate) struct Shown {
    #[serde(flatten)]
    pub(crate) passage: Passage,
    /// The command that reopens its session.
    pub(crate) resume: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) before: Vec<Passage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) after: Vec<Passage>,
}

pub(crate) fn run(args: Args) -> Result {
    let workspace = system::workspace()?;
    if args.update {
        let updated = conversations::update_unless_busy(&workspace).map_err(Error::from);
        return updated.inspect_err(|error| {
            logs::error(&format!("update the history: {}", error.message()));
        });
    }
    if let Some(id) = &args.erase {
        conversations::erase(&workspace, &SessionId::from(id))?;
        output::say(format_args!(
            "Erased session {} from the history and the hand-offs.",
            printable(id)
        ))?;
        return Ok(output::say(
            "Its memories and suggestions, and your agent's own transcript, are not changed.",
        )?);
    }

    let cwd = system::cwd()?;
    let filter = TurnFilter {
        since: args.since,
        until: args.until,
        host: args.host.map(|host| host_names::check(host, workspace.settings())).transpose()?,
        branch: args.branch,
        paths: args.paths.iter().map(|path| workspace.anchor(&cwd, path)).collect(),
        session: args.session.map(SessionId::from),
        asking: system::asking_session(),
    };
    let found = search(&workspace, &args.query.join(" "), &filter, args.limit, args.around)?;
    if args.json {
        return Ok(output::json(&found)?);
    }
    if found.is_empty() {
        let verb = if args.query.is_empty() { "was found" } else { "matches" };
        return Ok(output::say(format_args!(
            "No past conversation {verb}. `rutter backfill` adds those from before Rutter was set up."
        ))?);
    }
    let mut out = output::stdout();
    for (number, Shown { passage, resume, before, after }) in found.iter().enumerate() {
        let gap = if number == 0 { "" } else { "\n" };
        writeln!(out, "{gap}{BOLD}{}{BOLD:#}", passage.source())?;
        let neighbour = |label: &str, turn: &Passage| {
            let text = output::indented(&turn.text);
            format!("{DIM}  {label}, {}:\n{text}{DIM:#}", output::time(turn.at))
        };
        for turn in before {
            write!(out, "{}", neighbour("Before", turn))?;
        }
        if !before.is_empty() {
            writeln!(out, "  Found:")?;
        }
        write!(out, "{}", output::indented(&passage.text))?;
        for turn in after {
            write!(out, "{}", neighbour("After", turn))?;
        }
        if let Some(command) = resume {
            writeln!(out, "{DIM}  Resume: {}{DIM:#}", printable(command))?;
        }
    }
    Ok(out.flush()?)
}

/// The best `limit` passages for `words`, each with `around` turns on either side.
pub(crate) fn search(
    workspace: &Workspace,
    words: &str,
    filter: &TurnFilter,
    limit: usize,
    around: usize,
) -> Result<Vec<Shown>> {
    let query = (!words.trim().is_empty()).then(|| Query::new(words));
    let mut shown = Vec::new();
    for found in conversations::search(workspace, query.as_ref(), filter, limit)? {
        let [before, after] = found.neighbours(workspace, around)?;
        let passage = found.passage;
        let resume = rutter_hosts::resume_command(passage.host, passage.session.as_str());
        shown.push(Shown { passage, resume, before, after });
    }
    Ok(shown)
}
