use rutter_core::Store;
use rutter_engine::PurgeScope;
use serde_json::json;

use crate::error::Result;
use crate::{logs, output, system};

/// Forget a memory, so that it is never shown, captured or imported again
///
/// Unless it is purged, its text stays in the history of the git notes, and `rutter restore` brings
/// it back.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: String,
    /// Also take its text out of all that Rutter keeps on this machine, as for a secret
    #[arg(long)]
    purge: bool,
    /// Print the memory that was forgotten as JSON; with --purge, {"id", "stores"}
    #[arg(long)]
    json: bool,
    /// For the hooks: purge only this user's own records, and write errors to the hooks' log
    #[arg(long, hide = true, requires = "purge")]
    unattended: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    if args.unattended {
        return purge(args, PurgeScope::PrivateRecords)
            .inspect_err(|error| logs::error(&format!("purge {}: {}", args.id, error.message())));
    }
    if args.purge {
        return purge(args, PurgeScope::Everything);
    }
    let memory = system::memories(&system::workspace()?).forget(&args.id)?;
    if args.json {
        return Ok(output::json(&memory)?);
    }
    Ok(output::say(format_args!("Forgot {}", output::mention(&memory)))?)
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
    let (id, stores) = system::memories(&workspace).purge(&args.id, scope)?;
    for damage in workspace.damage() {
        output::warn(&format!("a copy may remain, because {damage}"));
    }
    if args.json {
        return Ok(output::json(&json!({ "id": id, "stores": stores }))?);
    }
    output::say(format_args!("Purged {} from Rutter's files on this machine.", id.short()))?;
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
