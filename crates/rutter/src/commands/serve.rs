use std::fs;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use jiff::Timestamp;
use rutter_core::redact::Redactor;
use rutter_engine::model;
use rutter_server::{DEFAULT_PORT, Options};

use crate::error::{Error, Result};
use crate::{output, system};

/// Run the daemon: the gRPC service rutter.v1.Memory, with health and reflection
///
/// It serves your user store, or Qdrant if `qdrant.url` is set. Every call needs a token:
/// `daemon.token`, or else one that it makes, which your own clients on this machine find.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The address and port; port 0 takes any that is free
    #[arg(long, value_name = "ADDRESS", value_parser = address, default_value_t = (Ipv4Addr::LOCALHOST, DEFAULT_PORT).into())]
    listen: SocketAddr,
    /// Speak TLS, with the certificate chain in this PEM file
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

pub(super) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|mut all| all.next());
    found.ok_or("expected a host and a port, like 127.0.0.1:7341")
}

pub(crate) fn run(args: Args) -> Result {
    let config = system::config()?;
    if let Some(problem) = config.why_unread("daemon.token") {
        return Err(Error::UnreadToken(problem.to_owned()));
    }
    config.warnings.iter().for_each(|warning| output::warn(warning));
    let settings = config.settings;
    let env = system::environment()?;
    let read =
        |path: PathBuf| fs::read(&path).map_err(Error::io(format!("read {}", path.display())));
    let tls = match args.tls_cert.zip(args.tls_key) {
        Some((certificate, key)) => Some([read(certificate)?, read(key)?]),
        None => None,
    };
    let warnings = [
        (tls.is_none() && !args.listen.ip().is_loopback())
            .then_some("without TLS, the token and the memories cross the network in the clear"),
        (!model::is_ready(&env.cache_dir))
            .then_some("there is no model, so search uses keywords alone"),
    ];
    let store = match &settings.qdrant.url {
        Some(url) => format!("Qdrant at {}", Redactor::default().text(url)),
        None => "the user store".to_owned(),
    };
    let scheme = if tls.is_some() { "https" } else { "http" };
    let clock = || system::now().unwrap_or_else(|_| Timestamp::now());
    let options = Options { listen: args.listen, tls, env, settings, clock, warn: output::warn };
    Ok(rutter_server::serve(options, |address, token_file| {
        warnings.into_iter().flatten().for_each(output::warn);
        // A daemon whose output nobody reads serves all the same.
        let _ = output::say(format_args!("Serving {store} on {scheme}://{address}"));
        if let Some(file) = token_file {
            let _ = output::say(format_args!("Its token is in {}", file.display()));
        }
    })?)
}
