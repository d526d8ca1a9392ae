use rutter_core::handoff::render;
use rutter_engine::HandoffReader;

use crate::error::Result;
use crate::{hook, output, system};

/// Print where the last session on this branch left its work, and what has changed since
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the hand-off of this branch instead
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Print it as JSON, or `null` if there is none
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let is_on = workspace.settings().hands_off();
    let reader = HandoffReader::new(&workspace, &hook::read_transcript);
    let account = is_on.then(|| reader.candidates(None)).and_then(|candidates| {
        let handoff = args
            .branch
            .as_ref()
            .map_or_else(|| candidates.here(), |name| candidates.of_branch(name));
        Some(reader.account(&candidates, handoff?, None))
    });
    if args.json {
        return Ok(output::json(&account)?);
    }
    Ok(match account {
        Some(account) => output::say(
            render::account(&account, workspace.settings().roster(), workspace.now(), usize::MAX)
                .trim_end(),
        ),
        None if is_on => {
            let which = if args.branch.is_some() { "that" } else { "this" };
            output::say(format_args!("No session has left work on {which} branch."))
        }
        None => {
            output::say("Hand-offs are off. They need `handoff.enabled` and `capture.enabled`.")
        }
    }?)
}
