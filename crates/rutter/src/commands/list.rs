use std::io::{self, Write};

use jiff::Timestamp;
use rutter_core::{Memory, Proposal};
use rutter_engine::{Engine, Filter};

use super::options::FilterArgs;
use crate::error::Result;
use crate::{output, system};

/// List the memories in use, the latest first
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Also retired memories, and rules that await acceptance
    #[arg(long, short)]
    all: bool,
    #[command(flatten)]
    filter: FilterArgs,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let engine = system::engine()?;
    let filter = args.filter.resolve(&engine)?;
    let mut memories = engine.list(&filter, args.all)?;
    if args.all {
        let is_listed = |one: &Proposal| matches!(one, Proposal::New(_) | Proposal::Removal(_));
        let proposals = engine.proposals()?;
        let changes = proposals.iter().filter(|one| !is_listed(one)).map(Proposal::memory);
        memories.extend(changes.filter(|proposed| filter.admits(proposed)).cloned());
    }
    if args.json {
        output::json(&memories)?;
    } else {
        print(&memories, filter != Filter::default(), engine.now())?;
    }
    require_whole(&engine)
}

/// What was printed must not pass for all that there is, if a store is damaged.
pub(super) fn require_whole(engine: &Engine) -> Result {
    engine.damage().pop().map_or(Ok(()), |damage| Err(damage.into()))
}

fn print(memories: &[Memory], is_filtered: bool, now: Timestamp) -> io::Result<()> {
    let mut out = output::stdout();
    for memory in memories {
        writeln!(out, "{}", output::row(memory, now))?;
    }
    if memories.is_empty() && is_filtered {
        writeln!(out, "No memory matches.")?;
    } else if memories.is_empty() {
        writeln!(
            out,
            "No memories. Rutter keeps what your agent learns; `rutter remember` adds your own."
        )?;
    }
    out.flush()
}
