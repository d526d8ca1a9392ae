use rutter_engine::{Answer, Kept};

use super::options::LifeArgs;
use super::{input, remember};
use crate::error::Result;
use crate::{output, system};

/// Make a suggestion a memory, under the same id
///
/// A suggestion is a lesson that Rutter could not prove. `rutter list --suggested` shows them, and
/// `rutter forget` turns one down. Your words take the place of the fix that Rutter guessed.
/// What the user said stays word for word. A memory keeps its words, and takes only `--replaces` and
/// `--until`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: String,
    /// One sentence that would have spared you the failure
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// The details; "-" reads them from standard input
    #[arg(long, short, allow_hyphen_values = true)]
    body: Option<String>,
    #[command(flatten)]
    life: LifeArgs,
    /// Print the memory as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let body = args.body.map(input::body).transpose()?;
    let LifeArgs { replaces, until } = args.life;
    let answer = Answer { title: args.title, body, replaces, until };
    let Kept { memory, held_for, replaced } =
        system::memories(&system::workspace()?).keep(&args.id, answer)?;
    if let Some(hazard) = held_for {
        output::warn(&output::held(&memory, hazard));
    }
    if args.json {
        output::json(&memory)?;
    } else if held_for.is_none() {
        output::say(format_args!("Kept {}", output::mention(&memory)))?;
    }
    remember::report_replaced(&replaced, args.json)
}
