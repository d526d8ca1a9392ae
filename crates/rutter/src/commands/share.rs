use rutter_engine::Action;

use super::several::IdArgs;
use crate::error::Result;
use crate::system;

/// Move memories to the team's store, without their evidence and home folders
///
/// They leave this clone with the next `rutter sync`.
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
        Action::Share,
        |id| memories.share(id),
        "Shared",
        Some("`rutter sync` sends what you have shared."),
    )
}
