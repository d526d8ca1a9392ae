use rutter_core::Store;
use serde_json::json;

use crate::error::Result;
use crate::{output, system};

/// Forget a memory, so that it is never shown, captured or imported again
///
/// Unless it is purged, its text stays in the history of the git notes, and `rutter restore` brings
/// it back.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: String,
    /// Also take it out of the notes' history and the index, as for a secret
    #[arg(long)]
    purge: bool,
    /// Print the memory that was forgotten as JSON; with --purge, {"id", "stores"}
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    if args.purge {
        return purge(args);
    }
    let memory = system::memories(&system::workspace()?).forget(&args.id)?;
    if args.json {
        return Ok(output::json(&memory)?);
    }
    Ok(output::say(format_args!("Forgot {}", output::mention(&memory)))?)
}

const ON_REMOTES: &str = "\
What remains:
- The remote has it until you run `rutter sync`, and other clones until they do. Then it is unreachable
  there, as it is in this repository, until `git gc` prunes it. A hosting service may keep it longer.
- A clone that wrote it before sharing it, or accepted it as a rule, has its own copy to purge.";

const IN_USER_STORES: &str = "\
Your other projects' indexes drop it when Rutter next runs in them. If you sync the user store, its
remote has it until you do, and another machine that wrote or edited it has its own copy to purge.";

fn purge(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let (id, stores) = system::memories(&workspace).purge(&args.id)?;
    for damage in workspace.damage() {
        output::warn(&format!("a copy may remain, because {damage}"));
    }
    if args.json {
        return Ok(output::json(&json!({ "id": id, "stores": stores }))?);
    }
    output::say(format_args!("Purged {} from the notes' history and the index.", id.short()))?;
    if stores.contains(&Store::Team) {
        output::say(ON_REMOTES)?;
    }
    if stores.contains(&Store::User) {
        output::say(IN_USER_STORES)?;
    }
    Ok(output::say(
        "Transcripts, exports and the journals and logs of sessions are not changed. If it was a secret, revoke it.",
    )?)
}
