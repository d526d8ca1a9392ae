use rutter_engine::Action;

use super::several::IdArgs;
use crate::error::Result;
use crate::system;

/// Hide memories of the team from you and your agents, while the team keeps them
///
/// The team is not told. `rutter list --all` still shows them.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    ids: IdArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    args.ids.for_each(
        &memories,
        Action::Hide,
        |id| memories.hide(id),
        "Hid",
        Some("The team is not affected. To undo: `rutter restore ID`."),
    )
}
