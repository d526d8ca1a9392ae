//! The names of hosts on the command line.

use rutter_core::settings::Settings;
use rutter_core::{HostId, InvalidHost};
use rutter_engine::LastRun;
use rutter_hosts::HOSTS;

use crate::error::{Error, Result};
use crate::system;

/// The host that a command is about unless it is told another.
pub(crate) fn default() -> HostId {
    HOSTS[0].id()
}

/// Reads the name or alias of a host, or a tool's own name.
pub(crate) fn parse(name: &str) -> Result<HostId, InvalidHost> {
    rutter_hosts::roster().identify(name)
}

/// The name of each host, separated by commas.
pub(crate) fn list() -> String {
    rutter_hosts::all().map(|host| host.id().to_string()).collect::<Vec<_>>().join(", ")
}

/// The help of an option that takes a host: `start`, and then the names.
pub(crate) fn help(start: &str) -> String {
    format!("{start}: {}, other, or a tool's own name", list())
}

/// Refuses a name that has no settings and has never run a hook, because it is likely a typo.
pub(crate) fn check(host: HostId, settings: &Settings) -> Result<HostId> {
    let is_known = settings.context_injection.tools.hosts().any(|known| known == host)
        || LastRun::new(&system::dirs()?.data, host).read().is_some();
    if is_known { Ok(host) } else { Err(Error::UnknownHost(host.to_string())) }
}
