use std::net::{Ipv4Addr, SocketAddr};

use crate::error::Result;
use crate::ui;

/// Open a page on which to see the memory and put it right
///
/// It prints its address, which holds a token for this run, and serves until you press Ctrl-C.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// A loopback address and a port; port 0 takes any that is free
    #[arg(long, value_name = "ADDRESS", value_parser = loopback, default_value_t = (Ipv4Addr::LOCALHOST, 0).into())]
    listen: SocketAddr,
}

fn loopback(text: &str) -> Result<SocketAddr, &'static str> {
    let address = super::serve::address(text)?;
    if !address.ip().is_loopback() {
        return Err("the page listens only on loopback; from another machine, use `ssh -L`");
    }
    Ok(address)
}

pub(crate) fn run(args: &Args) -> Result {
    ui::serve(args.listen, !args.no_open)
}
