use rutter_hosts::setup::Direction;

use super::hosts::{self, HostArgs};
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
    let program = system::program()?;
    args.hosts.for_each(|host| {
        let is_changed =
            hosts::apply(host.setup(&user).uninstalling(&program)?, Direction::Uninstall)?;
        let done = if is_changed { "Rutter removed from" } else { "nothing of Rutter's in" };
        Ok(output::say(format_args!("{}: {done} {}", host.title(), host.dir(&user).display()))?)
    })
}
