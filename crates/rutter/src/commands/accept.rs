use rutter_engine::{Awaiting, Engine, Error};

use crate::error::Result;
use crate::{output, system};

/// Make a proposed rule bind, or with no id list what waits
///
/// A rule that an agent wrote, or that was imported, reaches no agent until a person accepts it.
/// The same goes for a change to a rule.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: Option<String>,
    /// Print what was accepted, or what waits, as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let engine = system::engine()?;
    let Some(id) = &args.id else { return list(&everywhere(&engine)?, args.json) };
    let awaiting = engine.awaiting_about(id)?.ok_or_else(|| Error::NothingToAccept(id.clone()))?;
    engine.accept(&awaiting)?;
    if args.json {
        let is_gone = matches!(awaiting, Awaiting::Removal(_));
        return Ok(output::json(&if is_gone {
            awaiting.memory().clone()
        } else {
            engine.show(id)?
        })?);
    }
    Ok(output::say(format_args!("Accepted {}", describe(&awaiting).trim_end()))?)
}

/// What waits here and in the daemon, which need not answer.
pub(super) fn everywhere(engine: &Engine) -> Result<Vec<Awaiting>> {
    let served = engine.awaiting_served().inspect_err(|error| output::warn(&error.to_string()));
    Ok([engine.awaiting()?, served.unwrap_or_default()].concat())
}

fn list(all: &[Awaiting], json: bool) -> Result {
    if json {
        return Ok(output::json(&all)?);
    }
    for awaiting in all {
        output::say(format_args!("Proposed: {}", describe(awaiting)))?;
    }
    Ok(output::say(if all.is_empty() {
        "Nothing waits for acceptance."
    } else {
        "`rutter accept ID` accepts one, and `rutter review` goes through them all."
    })?)
}

/// What is proposed, in full.
pub(super) fn describe(awaiting: &Awaiting) -> String {
    let what = match awaiting {
        Awaiting::New(_) => "rule",
        Awaiting::Change(_) => "a change to rule",
        Awaiting::Retirement(_) => "the retirement of rule",
        Awaiting::Removal(_) => "the removal of rule",
    };
    let memory = awaiting.memory();
    format!("{what} {}\n{}", memory.id.short(), output::wording(&memory.content))
}
