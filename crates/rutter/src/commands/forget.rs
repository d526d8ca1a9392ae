use std::collections::BTreeSet;

use rutter_core::{MemoryId, Store};
use rutter_engine::{Action, Memories, PurgeScope, Purged};
use serde_json::json;

use crate::error::Result;
use crate::{logs, output, system};

/// Forget memories, so that they are never shown, captured or imported again
///
/// Unless one is purged, its text stays in the history of the git notes, and `rutter restore` brings
/// it back. A memory of the team ends for everyone; `rutter hide` takes it from you alone.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Their ids, or the starts of them; if one is wrong, nothing is done
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Also take its text out of all that Rutter keeps on this machine, as for a secret
    #[arg(long)]
    purge: bool,
    /// Print each memory as JSON, on a line of its own; with --purge, {"id", "stores"}
    #[arg(long)]
    json: bool,
    /// For the hooks: purge only this user's own records, and write errors to the hooks' log
    #[arg(long, hide = true, requires = "purge")]
    unattended: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    if args.unattended {
        return purge(args, PurgeScope::PrivateRecords).inspect_err(|error| {
            logs::error(&format!("purge {}: {}", args.ids.join(" "), error.message()));
        });
    }
    if args.purge {
        return purge(args, PurgeScope::Everything);
    }
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    for id in memories.check_all(Action::Forget, &args.ids)? {
        if args.json {
            output::json(&memories.forget(&id)?)?;
        } else {
            forget(&memories, &id)?;
        }
    }
    Ok(())
}

/// Forgets one memory, and says for whom.
pub(super) fn forget(memories: &Memories<'_>, id: &str) -> Result {
    let is_for_team = memories.would_forget_for_team(id);
    let memory = memories.forget(id)?;
    output::say(format_args!("Forgot {}", output::mention(&memory)))?;
    if is_for_team {
        output::say(format_args!(
            "  It ends for everyone with the next sync. `rutter restore {}` brings it back, and \
             `rutter hide` takes a memory from you alone.",
            memory.id.short()
        ))?;
    } else if memory.store == Store::Daemon {
        output::say("  It has ended for everyone who uses the daemon.")?;
    }
    Ok(())
}

const ON_REMOTES: &str = "\
What remains:
- The remote has it until you run `rutter sync`, and other machines until they do. Then it is unreachable
  on the remote until `git gc` prunes it. A hosting service may keep it longer.
- A teammate who wrote it before sharing it, or accepted it as a rule, has their own copy to purge.";

const IN_USER_STORES: &str = "\
If you sync the user store, its remote has it until you do, and another machine that wrote or edited
it has its own copy to purge.";

fn purge(args: &Args, scope: PurgeScope) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    let mut stores = BTreeSet::new();
    let mut remaining = BTreeSet::new();
    for id in memories.check_all(Action::Purge, &args.ids)? {
        let Purged { id, stores: holders, relatives } = memories.purge(&id, scope)?;
        if args.json {
            output::json(&json!({ "id": id, "stores": holders }))?;
        } else {
            output::say(format_args!(
                "Purged {} from Rutter's files on this machine.",
                id.short()
            ))?;
        }
        stores.extend(holders);
        remaining.remove(&id);
        remaining.extend(relatives);
    }
    for id in remaining.iter().map(MemoryId::short) {
        output::warn(&format!(
            "memory {id} still has some of the text, through a merge; \
             `rutter forget {id} --purge` takes it out too"
        ));
    }
    for damage in workspace.damage() {
        output::warn(&format!("a copy may remain, because {damage}"));
    }
    if args.json {
        return Ok(());
    }
    if stores.contains(&Store::Team) {
        output::say(ON_REMOTES)?;
    }
    if stores.contains(&Store::User) {
        output::say(IN_USER_STORES)?;
    }
    Ok(output::say(
        "Your agents' transcripts and your exports are not changed. If it was a secret, revoke it.",
    )?)
}
