use std::io::{self, Write};

use rutter_core::text::{counted, printable};
use rutter_core::{Memory, Proposal};
use rutter_engine::Engine;
use serde_json::json;

use super::{accept, edit};
use crate::error::{Error, Result};
use crate::output::{self, BOLD};
use crate::system;

/// Go through proposed rules, and stale and new memories
///
/// A memory is stale when its files were deleted or largely rewritten, and new until a person has
/// written or kept it. Answers are read from standard input.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the memories that wait as a JSON array, and ask nothing
    #[arg(long)]
    json: bool,
}

/// What came of one question.
enum Answer {
    Settled,
    Skipped,
    Quit,
}

pub(crate) fn run(args: &Args) -> Result {
    let engine = system::engine()?;
    let (proposals, memories) = (accept::everywhere(&engine)?, engine.to_review()?);
    if args.json {
        let all = proposals
            .iter()
            .map(|proposal| json!(proposal))
            .chain(memories.iter().map(|memory| json!(memory)));
        return Ok(output::json(&all.collect::<Vec<_>>())?);
    }
    let (total, mut settled) = (proposals.len() + memories.len(), 0);
    for at in 0..total {
        let place = format!("{}/{total}", at + 1);
        let answer = match proposals.get(at) {
            Some(proposal) => about_proposal(&engine, proposal, &place)?,
            None => about_memory(&engine, &memories[at - proposals.len()], &place)?,
        };
        match answer {
            Answer::Settled => settled += 1,
            Answer::Skipped => {}
            Answer::Quit => break,
        }
    }
    Ok(output::say(format_args!(
        "Reviewed {}; {} left.",
        counted(settled, "memory"),
        total - settled
    ))?)
}

fn about_proposal(engine: &Engine, proposal: &Proposal, place: &str) -> Result<Answer> {
    output::say(format_args!("{BOLD}{place}  Proposed:{BOLD:#} {}", accept::describe(proposal)))?;
    loop {
        match ask("[a]ccept, [d]ecline, [s]kip or [q]uit")?.as_str() {
            "a" | "accept" => engine.accept(proposal)?,
            "d" | "decline" => engine.decline(proposal)?,
            "s" | "skip" => return Ok(Answer::Skipped),
            "q" | "quit" => return Ok(Answer::Quit),
            _ => continue,
        }
        return Ok(Answer::Settled);
    }
}

fn about_memory(engine: &Engine, memory: &Memory, place: &str) -> Result<Answer> {
    let id = memory.id.as_str();
    let why = memory
        .stale_because
        .as_ref()
        .map_or_else(|| "New".to_owned(), |reason| format!("Stale: {reason}"));
    output::say(format_args!("{BOLD}{place}  {}{BOLD:#}", printable(&why)))?;
    output::say(format_args!(
        "{}\n{}",
        output::row(memory, engine.now()),
        printable(&memory.content.body)
    ))?;
    loop {
        match ask("[k]eep, [e]dit, [f]orget, [s]kip or [q]uit")?.as_str() {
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
            "s" | "skip" => return Ok(Answer::Skipped),
            "q" | "quit" => return Ok(Answer::Quit),
            _ => continue,
        }
        return Ok(Answer::Settled);
    }
}

/// The answer in lower case. The end of the input means quit.
fn ask(choices: &str) -> Result<String> {
    write!(io::stdout(), "{choices}? ")?;
    io::stdout().flush()?;
    let answer = io::stdin().lines().next().transpose().map_err(Error::io("read the answer"))?;
    output::say("")?;
    Ok(answer.as_deref().unwrap_or("quit").trim().to_lowercase())
}
