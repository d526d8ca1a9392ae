use rutter_core::{Memory, Proposal};
use rutter_engine::{Engine, Error};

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
    let proposal = engine.proposal_about(id)?.ok_or_else(|| Error::NothingToAccept(id.clone()))?;
    engine.accept(&proposal)?;
    if args.json {
        let is_gone = matches!(proposal, Proposal::Removal(_));
        return Ok(output::json(&if is_gone {
            proposal.memory().clone()
        } else {
            engine.show(id)?
        })?);
    }
    Ok(output::say(format_args!("Accepted {}", describe(&proposal).trim_end()))?)
}

/// What waits here and in the daemon, which need not answer.
pub(super) fn everywhere(engine: &Engine) -> Result<Vec<Proposal>> {
    let served = engine.served_proposals().inspect_err(|error| output::warn(&error.to_string()));
    Ok([engine.proposals()?, served.unwrap_or_default()].concat())
}

fn list(all: &[Proposal], json: bool) -> Result {
    if json {
        return Ok(output::json(&all)?);
    }
    for proposal in all {
        output::say(format_args!("Proposed: {}", describe(proposal)))?;
    }
    Ok(output::say(if all.is_empty() {
        "Nothing waits for acceptance."
    } else {
        "`rutter accept ID` accepts one, and `rutter review` goes through them all."
    })?)
}

/// What is proposed, in full.
pub(super) fn describe(proposal: &Proposal) -> String {
    let Memory { id, content, .. } = proposal.memory();
    let id = id.short();
    let what = match proposal {
        Proposal::New(_) => format!("rule {id}"),
        Proposal::Promotion(_) => format!("this rule in place of memory {id}"),
        Proposal::Change(_) => format!("a change to rule {id}"),
        Proposal::Retirement(_) => format!("the retirement of rule {id}"),
        Proposal::Demotion(_) => format!("the end of rule {id}, which becomes a {}", content.kind),
        Proposal::Removal(_) => format!("the removal of rule {id}"),
    };
    format!("{what}\n{}", output::wording(content))
}
