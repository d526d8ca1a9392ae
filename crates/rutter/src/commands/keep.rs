use rutter_engine::{Action, Answer, Kept};

use super::options::LifeArgs;
use super::{input, remember};
use crate::error::{Error, Result};
use crate::{output, system};

/// Turn suggestions into memories, under the same ids
///
/// A suggestion is a lesson that Rutter could not prove. `rutter list --suggested` shows them, and
/// `rutter forget` turns one down. Your words take the place of the fix that Rutter guessed.
/// What the user said stays word for word. A memory keeps its words, and takes only `--replaces` and
/// `--until`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Their ids, or the starts of them; if one is wrong, nothing is done
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// One sentence that would have spared you the failure
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// The details; "-" reads them from standard input
    #[arg(long, short, allow_hyphen_values = true)]
    body: Option<String>,
    #[command(flatten)]
    life: LifeArgs,
    /// Print each memory as JSON, on a line of its own
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let LifeArgs { replaces, until } = args.life;
    let is_about_one = args.title.is_some() || args.body.is_some() || !replaces.is_empty();
    if is_about_one && args.ids.len() > 1 {
        return Err(Error::Usage("--title, --body and --replaces go with one id"));
    }
    let body = args.body.map(input::body).transpose()?;
    let answer = Answer { title: args.title, body, replaces, until };
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    for id in memories.check_all(Action::Keep, &args.ids)? {
        report(&memories.keep(&id, answer.clone())?, args.json)?;
    }
    Ok(())
}

fn report(Kept { memory, held_for, replaced }: &Kept, json: bool) -> Result {
    if let Some(hazard) = held_for {
        output::warn(&output::held(memory, *hazard));
    }
    if json {
        output::json(memory)?;
    } else if held_for.is_none() {
        output::say(format_args!("Kept {}", output::mention(memory)))?;
    }
    remember::report_replaced(replaced, json)
}
