use std::io::{self, Write};

use jiff::Timestamp;
use rutter_core::{Memory, Proposal};
use rutter_engine::{Cursor, Filter, Memories, Page, Workspace};

use super::options::FilterArgs;
use crate::error::Result;
use crate::output::{self, DIM};
use crate::system;

/// List the memories in use, the latest first
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Also memories that are retired, hidden or have ended, and rules that await acceptance
    #[arg(long, short)]
    all: bool,
    /// In their place, the suggestions: lessons that are not proven, which `keep` makes memories
    #[arg(long, conflicts_with_all = ["all", "after"])]
    suggested: bool,
    #[command(flatten)]
    filter: FilterArgs,
    /// The most memories to list; by default, all
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Go on after this memory, the last of the previous page
    #[arg(long, value_name = "ID")]
    after: Option<String>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    let filter = args.filter.resolve(&workspace)?;
    if args.suggested {
        let mut suggestions = memories.suggestions(&filter)?;
        suggestions.truncate(args.limit.unwrap_or(usize::MAX));
        return print_suggestions(&suggestions, args.json, workspace.now());
    }
    let is_narrowed = filter != Filter::default() || args.after.is_some();
    let filter = Filter { includes_inactive: args.all, ..filter };

    let after = args.after.map(|id| memories.get(&id)).transpose()?;
    let after = after.as_ref().map(Cursor::at);
    let mut page = memories.page(&filter, after.as_ref(), args.limit.unwrap_or(usize::MAX))?;
    if args.all && page.remaining == 0 {
        page.memories.extend(proposed_changes(&memories, &filter)?);
    }
    if args.json {
        output::json(&page.memories)?;
    } else {
        print(&page, is_narrowed, workspace.now())?;
    }
    fail_if_damaged(&workspace)
}

/// If a store is damaged, what was printed must not pass for everything that there is.
pub(super) fn fail_if_damaged(workspace: &Workspace) -> Result {
    workspace.damage().pop().map_or(Ok(()), |damage| Err(damage.into()))
}

/// The memories as proposed changes would leave them. New rules and removals are in the list already.
fn proposed_changes(memories: &Memories<'_>, filter: &Filter) -> Result<Vec<Memory>> {
    let proposals = memories.proposals()?;
    let changes = proposals
        .iter()
        .filter(|proposal| !matches!(proposal, Proposal::New(_) | Proposal::Removal(_)));
    Ok(changes.map(Proposal::memory).filter(|memory| filter.admits(memory)).cloned().collect())
}

fn print_suggestions(suggestions: &[Memory], json: bool, now: Timestamp) -> Result {
    if json {
        return Ok(output::json(&suggestions)?);
    }
    for suggestion in suggestions {
        output::say(output::row(suggestion, now))?;
    }
    Ok(output::say(if suggestions.is_empty() {
        "No suggestions."
    } else {
        "`rutter keep ID` makes one a memory, and `rutter forget ID` turns it down."
    })?)
}

fn print(page: &Page, is_narrowed: bool, now: Timestamp) -> io::Result<()> {
    let mut out = output::stdout();
    for memory in &page.memories {
        writeln!(out, "{}", output::row(memory, now))?;
    }
    match (page.memories.last(), page.remaining) {
        (Some(_), 0) => {}
        (Some(last), more) => {
            writeln!(out, "{DIM}{more} more; go on with --after {}.{DIM:#}", last.id.short())?;
        }
        (None, 0) if is_narrowed => writeln!(out, "No memory matches.")?,
        (None, 0) => writeln!(
            out,
            "No memories. Rutter keeps what your agent learns; `rutter remember` adds your own."
        )?,
        (None, more) => writeln!(out, "{DIM}{more} more.{DIM:#}")?,
    }
    out.flush()
}
