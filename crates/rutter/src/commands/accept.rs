use rutter_core::guard::Guard;
use rutter_core::text::printable;
use rutter_core::{Memory, Proposal};
use rutter_engine::{Action, Error, Memories};

use crate::error::Result;
use crate::{output, system};

/// Accept proposed rules, so that agents get them; with no id, list those that wait
///
/// A rule that an agent wrote, or that was imported, reaches no agent until a person accepts it.
/// The same goes for a change to a rule.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Their ids, or the starts of them; if one is wrong, nothing is done
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Print what waits as JSON, or each accepted rule on a line of its own
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    if args.ids.is_empty() {
        return list(&memories, &all_proposals(&memories)?, args.json);
    }
    let ids = memories.check_all(Action::Accept, &args.ids)?;
    ids.iter().try_for_each(|id| accept(&memories, id, args.json))
}

fn accept(memories: &Memories<'_>, id: &str, json: bool) -> Result {
    let proposal = memories.proposal_about(id)?;
    let proposal = proposal.ok_or_else(|| Error::NothingToAccept(id.to_owned()))?;
    let description = describe(memories, &proposal);
    memories.accept(&proposal)?;
    if proposal.memory().content.guard.is_some() {
        super::hosts::warn_of_missing_hooks()?;
    }
    if !json {
        return Ok(output::say(format_args!("Accepted {}", description.trim_end()))?);
    }
    let memory = match proposal {
        Proposal::Removal(removed) => removed,
        _ => memories.get(id)?,
    };
    Ok(output::json(&memory)?)
}

/// What waits for acceptance here and in the daemon. A daemon that does not answer is only a warning.
pub(super) fn all_proposals(memories: &Memories<'_>) -> Result<Vec<Proposal>> {
    let mut proposals = memories.proposals()?;
    match memories.daemon_proposals() {
        Ok(in_daemon) => proposals.extend(in_daemon),
        Err(error) => output::warn(&error.to_string()),
    }
    Ok(proposals)
}

fn list(memories: &Memories<'_>, all: &[Proposal], json: bool) -> Result {
    if json {
        return Ok(output::json(&all)?);
    }
    for proposal in all {
        output::say(format_args!("Proposed: {}", describe(memories, proposal)))?;
    }
    Ok(output::say(if all.is_empty() {
        "Nothing waits for acceptance."
    } else {
        "`rutter accept ID` accepts one, and `rutter review` goes through them all."
    })?)
}

/// What is proposed, in full.
pub(super) fn describe(memories: &Memories<'_>, proposal: &Proposal) -> String {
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
    let effects = lifted_guard(memories, proposal) + &retired(memories, proposal);
    format!("{what}\n{}{effects}", output::wording(content))
}

/// Each memory that the rule replaces, with what its guard stops.
fn retired(memories: &Memories<'_>, proposal: &Proposal) -> String {
    let lines = |old: &Memory| {
        format!(
            "Retires {}\n{}",
            output::mention(old),
            output::indented(&output::guard(&old.content))
        )
    };
    memories.waiting_for(proposal).unwrap_or_default().iter().map(lines).collect()
}

/// What the rule's guard stops now, and would no longer stop in the same way.
fn lifted_guard(memories: &Memories<'_>, proposal: &Proposal) -> String {
    let (Proposal::Change(proposed) | Proposal::Demotion(proposed)) = proposal else {
        return String::new();
    };
    let current = memories.get(proposed.id.as_str()).ok().and_then(|rule| rule.content.guard);
    let kept: Vec<_> = proposed.content.guard.iter().flat_map(Guard::describe).collect();
    let lifted = current.iter().flat_map(Guard::describe).filter(|phrase| !kept.contains(phrase));
    lifted
        .map(|phrase| format!("Guard: no longer {}\n", printable(&phrase)))
        .collect::<Vec<_>>()
        .concat()
}
