use rutter_hosts::setup::{self, Direction};

use super::hosts::{self, HostArgs};
use crate::binary::{self, Binary};
use crate::error::Result;
use crate::{output, system};

/// Take Rutter out of your agents' settings; memories stay
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    hosts: HostArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    let user = system::user()?;
    let program = Binary::for_hosts()?.program(&user)?;
    args.hosts.for_each(|host| {
        let is_changed =
            hosts::apply(host.setup(&user).uninstalling(&program)?, Direction::Uninstall)?;
        let done = if is_changed { "Rutter removed from" } else { "nothing of Rutter's in" };
        Ok(output::say(format_args!("{}: {done} {}", host.title(), host.dir(&user).display()))?)
    })?;
    if rutter_hosts::all().any(|host| host.setup(&user).has_hooks(&user))
        || setup::is_still_named(&binary::copy_path()?, &hosts::ledger_path()?)
    {
        return Ok(());
    }
    binary::remove_copy()
}
