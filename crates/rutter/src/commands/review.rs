use std::io::{self, Write};

use rutter_core::Memory;
use rutter_core::text::{counted, printable};
use rutter_engine::Engine;

use super::edit;
use crate::error::{Error, Result};
use crate::output::{self, BOLD};
use crate::system;

/// Go through stale and new memories: keep, edit or forget each
///
/// A memory is stale when its files were deleted or largely rewritten, and new until a person has
/// written or kept it. Answers are read from standard input.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the memories that wait as a JSON array, and ask nothing
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let engine = system::engine()?;
    let waiting = engine.to_review()?;
    if args.json {
        return Ok(output::json(&waiting)?);
    }
    let mut settled = 0;
    for (number, memory) in (1..).zip(&waiting) {
        let why = memory
            .stale_because
            .as_ref()
            .map_or_else(|| "New".to_owned(), |reason| format!("Stale: {reason}"));
        output::say(format_args!("{BOLD}{number}/{}  {}{BOLD:#}", waiting.len(), printable(&why)))?;
        output::say(format_args!(
            "{}\n{}",
            output::row(memory, engine.now()),
            printable(&memory.content.body)
        ))?;
        match decide(&engine, memory)? {
            Some(is_settled) => settled += usize::from(is_settled),
            None => break,
        }
    }
    Ok(output::say(format_args!(
        "Reviewed {}; {} left.",
        counted(settled, "memory"),
        waiting.len() - settled
    ))?)
}

/// Asks until there is an answer, and tells whether it settled the memory. `None` ends the review.
fn decide(engine: &Engine, memory: &Memory) -> Result<Option<bool>> {
    let id = memory.id.as_str();
    loop {
        write!(io::stdout(), "[k]eep, [e]dit, [f]orget, [s]kip or [q]uit? ")?;
        io::stdout().flush()?;
        let answer =
            io::stdin().lines().next().transpose().map_err(Error::io("read the answer"))?;
        output::say("")?;
        match answer.as_deref().unwrap_or("quit").trim().to_lowercase().as_str() {
            "k" | "keep" => engine.keep(id)?,
            "e" | "edit" => match edit::in_editor(engine, memory) {
                Ok(_) => engine.keep(id)?,
                Err(error @ (Error::NoEditor | Error::Editor(_))) => {
                    error.report();
                    continue;
                }
                Err(error) => return Err(error),
            },
            "f" | "forget" => drop(engine.forget(id)?),
            "s" | "skip" => return Ok(Some(false)),
            "q" | "quit" => return Ok(None),
            _ => continue,
        }
        return Ok(Some(true));
    }
}
