//! The HTTP client of commands. No hook uses it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rutter_core::redact::Redactor;
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Proxy, ProxyProtocol};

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

/// `url` as a message may show it, without the parts that can hold a credential. It need not be
/// valid, since a password with a `/` or an `@` in it is just what makes a request fail.
pub(crate) fn shown(url: &str) -> String {
    let scheme = ["http://", "https://"].into_iter().find(|scheme| url.starts_with(scheme));
    let scheme = scheme.unwrap_or_default();
    let place = url[scheme.len()..].rsplit('@').next().unwrap_or_default();
    let place = place.split(['?', '#']).next().unwrap_or_default();
    Redactor::default().text(&format!("{scheme}{place}")).into_owned()
}

/// The cause of a failed request, without the URL that ureq quotes in some.
pub(crate) fn cause(error: ureq::Error) -> io::Error {
    match error {
        ureq::Error::BadUri(_) => io::Error::other("that is not an http or https URL"),
        other => other.into_io(),
    }
}

/// The proxy that the environment names for `url`. As with curl, the variable of the URL's scheme
/// comes before `all_proxy`, where ureq has the opposite order. A proxy that cannot be used is an
/// error, because going around it may be what its user wants least.
pub(crate) fn proxy_for(
    url: &str,
    variable: &dyn Fn(&str) -> Option<String>,
) -> io::Result<Option<Proxy>> {
    let read = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
    let own = if url.starts_with("http:") { "http_proxy" } else { "https_proxy" };
    let found = [own, "all_proxy"].into_iter().find_map(|name| Some((name, read(name)?)));
    let Some((name, address)) = found else { return Ok(None) };
    // The address can hold a password, so no message shows it.
    let proxy = with_exceptions(address.trim(), &read("no_proxy").unwrap_or_default())
        .map_err(|_| io::Error::other(format!("{name} is not the URL of a proxy")))?;
    if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) {
        Ok(Some(proxy))
    } else if url.parse::<Uri>().is_ok_and(|uri| proxy.is_no_proxy(&uri)) {
        Ok(None)
    } else {
        Err(io::Error::other(format!("{name} is a SOCKS proxy; set {own} to an HTTP one")))
    }
}

/// The proxy at `address`, which is not used for the domains in `no_proxy` or for those below them.
fn with_exceptions(address: &str, no_proxy: &str) -> Result<Proxy, ureq::Error> {
    let parsed = Proxy::new(address)?;
    let mut proxy = Proxy::builder(parsed.protocol()).host(parsed.host()).port(parsed.port());
    if let Some(username) = parsed.username() {
        proxy = proxy.username(username).password(parsed.password().unwrap_or_default());
    }
    for domain in no_proxy.split([',', ' ']).filter(|domain| !domain.is_empty()) {
        let domain = domain.trim_start_matches('.');
        proxy = proxy.no_proxy(domain).no_proxy(&format!(".{domain}"));
    }
    proxy.build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_is_chosen_as_curl_chooses_it() {
        const URL: &str = "https://hub.example.com";
        for (variables, expected) in [
            ("", "direct"),
            ("http_proxy=http://a:1", "direct"),
            ("all_proxy=socks5://a:1;HTTPS_PROXY=http://user:word@b:2", "b"),
            ("ALL_PROXY=a:1", "a"),
            ("https_proxy=a:1;no_proxy=localhost, example.com", "direct"),
            ("all_proxy=socks5://a:1;NO_PROXY=*", "direct"),
            (
                "all_proxy=socks5://a:1",
                "all_proxy is a SOCKS proxy; set https_proxy to an HTTP one",
            ),
            ("https_proxy=ftp://user:word@a", "https_proxy is not the URL of a proxy"),
        ] {
            let variable = |name: &str| {
                let value =
                    |pair: &str| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned());
                variables.split(';').find_map(value)
            };
            let chosen = match proxy_for(URL, &variable) {
                Ok(Some(proxy)) if !proxy.is_no_proxy(&URL.parse().unwrap()) => {
                    proxy.host().to_owned()
                }
                Ok(_) => "direct".to_owned(),
                Err(error) => error.to_string(),
            };
            assert_eq!(chosen, expected, "{variables}");
        }
    }
}
