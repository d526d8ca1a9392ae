use rutter_engine::Action;

use super::several::IdArgs;
use crate::error::Result;
use crate::system;

/// Bring back forgotten memories, under new ids, or show hidden ones again
///
/// One that was forgotten for the team comes back for the team with the next `rutter sync`.
/// A purge cannot be undone.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    ids: IdArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    args.ids.for_each(&memories, Action::Restore, |id| memories.restore(id), "Restored", None)
}
