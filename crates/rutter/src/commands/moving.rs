use rutter_engine::Action;

use super::several::IdArgs;
use crate::error::Result;
use crate::system;

/// Move local memories to the user store, so that they hold in all your projects
///
/// Each gets a new id.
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
        Action::Move,
        |id| memories.move_to_user(id),
        "Moved to the user store:",
        None,
    )
}
