//! The HTTP client of commands. No hook uses it.

use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// A client that trusts the system's certificates, because a company's proxy is not among the
/// built-in ones.
pub(crate) fn client() -> ConfigBuilder<AgentScope> {
    #[expect(
        deprecated,
        reason = "the other provider is a large C build, and its gain is post-quantum keys"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    let timeout = Some(Duration::from_secs(5));
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
}
