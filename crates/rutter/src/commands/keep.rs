use rutter_engine::Kept;

use super::input;
use crate::error::Result;
use crate::{output, system};

/// Make a suggestion a memory, under the same id
///
/// A suggestion is a lesson that Rutter could not prove. `rutter list --suggested` shows them, and
/// `rutter forget` turns one down. Your words take the place of the fix that Rutter guessed.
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
    /// Print the memory as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let body = args.body.map(input::body).transpose()?;
    let Kept { memory, held_for } =
        system::memories(&system::workspace()?).keep(&args.id, args.title, body.as_deref())?;
    if let Some(hazard) = held_for {
        output::warn(&output::held(&memory, hazard));
    }
    if args.json {
        return Ok(output::json(&memory)?);
    }
    if held_for.is_some() {
        return Ok(());
    }
    Ok(output::say(format_args!("Kept {}", output::mention(&memory)))?)
}
