//! What `init` and `uninstall` share: which hosts, and changing their files.

use std::path::PathBuf;

use rutter_hosts::setup::{self, Direction, Edit};
use rutter_hosts::{HOSTS, Host};

use crate::error::Result;
use crate::{host_names, output, system};

#[derive(Debug, clap::Args)]
pub(super) struct HostArgs {
    #[arg(help = format!("One of {} (repeatable); by default, each that is installed", host_names::list()))]
    #[arg(long = "host", value_name = "HOST", value_parser = host)]
    hosts: Vec<rutter_core::HostId>,
}

fn host(name: &str) -> Result<rutter_core::HostId, String> {
    let known = host_names::parse(name).ok().filter(|&id| rutter_hosts::host(id).is_some());
    known.ok_or_else(|| format!("expected one of {}", host_names::list()))
}

impl HostArgs {
    /// Whether no host was named, and none is installed.
    pub(super) fn finds_none(&self) -> Result<bool> {
        let user = system::user()?;
        Ok(self.hosts.is_empty() && !rutter_hosts::all().any(|host| system::has(host, &user)))
    }

    /// Does `work` for each host that was named, or else is installed, or else for the first.
    /// One that fails does not keep the others from their turn.
    pub(super) fn for_each(&self, work: impl Fn(&dyn Host) -> Result) -> Result {
        let user = system::user()?;
        let is_wanted = |host: &&dyn Host| match self.hosts.as_slice() {
            [] => system::has(*host, &user),
            named => named.contains(&host.id()),
        };
        let wanted: Vec<_> = rutter_hosts::all().filter(is_wanted).collect();
        let wanted = if wanted.is_empty() { &HOSTS[..1] } else { &wanted };
        let mut errors: Vec<_> = wanted.iter().filter_map(|host| work(*host).err()).collect();
        let last = errors.pop();
        for error in errors {
            error.report();
        }
        last.map_or(Ok(()), Err)
    }
}

/// Makes `edits`, and tells whether there were any.
pub(super) fn apply(edits: Vec<Edit>, direction: Direction) -> Result<bool> {
    let is_change = !edits.is_empty();
    setup::apply(edits, direction, &ledger_path()?)?;
    Ok(is_change)
}

/// The file that records what `init` has changed.
pub(super) fn ledger_path() -> Result<PathBuf> {
    Ok(system::dirs()?.data.join("setup.json"))
}

/// Warns of each host in which an earlier release's hooks would leave a guard without effect.
pub(super) fn warn_of_missing_hooks() -> Result {
    let user = system::user()?;
    for host in rutter_hosts::all().filter(|host| host.setup(&user).is_outdated(&user)) {
        let title = host.title();
        output::warn(&format!(
            "{title} lacks a hook that guards may need; run `rutter init` again"
        ));
    }
    Ok(())
}
