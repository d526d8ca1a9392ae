use std::collections::BTreeSet;

use rutter_core::text::printable;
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
    say_what_stays()?;
    if rutter_hosts::all().any(|host| host.setup(&user).has_hooks(&user))
        || setup::is_still_named(&binary::copy_path()?, &hosts::ledger_path()?)
    {
        return Ok(());
    }
    binary::remove_copy()
}

fn say_what_stays() -> Result {
    let dirs = system::dirs()?;
    let project = system::project()?;
    let mut places = vec![
        (dirs.data, "the user and machine stores, backups of each project's memories, and logs"),
        (dirs.cache, "the model for search"),
        (dirs.config, "your configuration"),
    ];
    let mut projects = project.known_clones();
    projects.push(project);
    for project in &projects {
        places.push((project.local_store(), "a project's local memories"));
        places.push((project.state_dir(), "its past conversations, hand-offs and index"));
    }
    let mut seen = BTreeSet::new();
    places.retain(|(path, _)| path.exists() && seen.insert(path.clone()));
    if places.is_empty() {
        return Ok(());
    }
    output::say("Your data stays until you delete it:")?;
    for (path, what) in places {
        output::say(format_args!("  {}: {what}", printable(&path.to_string_lossy())))?;
    }
    Ok(output::say(
        "A team's memories are in refs/notes/rutter/memories, in each clone and on its remote.",
    )?)
}
