//! Making a client of the configured daemon, with the token that is meant for it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use rutter_rpc::Client;
use rutter_store::{OwnDaemon, TokenFile};

use crate::{Error, Result, Workspace};

/// A client of the configured daemon, whose calls fail after `wait`. With no token configured, it
/// has the one that this user's own daemon made, if that is the daemon which it will reach.
pub(crate) fn client(workspace: &Workspace, wait: Duration) -> Result<Client<'_>> {
    let settings = &workspace.settings().daemon;
    let client = Client::new(settings, wait, workspace.redactor()).ok_or(Error::NoDaemon)?;
    if settings.token.is_some() {
        return Ok(client);
    }
    let mut stopped = None;
    for address in client.loopback_addresses() {
        for listening in [address, on_every_interface(address)] {
            match TokenFile::new(&workspace.env().data_dir, listening).read()? {
                OwnDaemon::Running(token) => return Ok(client.pinned_to(address, token)),
                OwnDaemon::Stopped => stopped = Some(address),
                OwnDaemon::Unknown => {}
            }
        }
    }
    // Another user may have taken the port, and the rules that they serve would bind.
    stopped.map_or(Ok(client), |address| Err(Error::DaemonStopped(address)))
}

/// The wildcard address whose listener also answers at `address`.
fn on_every_interface(address: SocketAddr) -> SocketAddr {
    let wildcard: IpAddr =
        if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    SocketAddr::new(wildcard, address.port())
}
