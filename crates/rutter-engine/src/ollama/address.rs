//! Where Ollama listens, in any of the forms that its own `OLLAMA_HOST` takes.

use std::net::{IpAddr, Ipv6Addr};

const DEFAULT_PORT: &str = "11434";

/// The URL for `address`, in which the scheme, the host and the port may each be left out.
pub(super) fn url(address: &str) -> String {
    let address = address.trim().trim_matches(['"', '\'']).trim().trim_end_matches('/');
    let (scheme, rest, default_port) = match address.split_once("://") {
        Some(("https", rest)) => ("https", rest, "443"),
        Some((scheme, rest)) => (scheme, rest, "80"),
        None => ("http", address, DEFAULT_PORT),
    };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let is_port = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if is_port(port) && authority.parse::<Ipv6Addr>().is_err() => {
            (host, port)
        }
        _ => (authority, ""),
    };
    let host = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        // The server reads the same variable, and takes this to mean every address of the machine.
        Ok(ip) if ip.is_unspecified() => "localhost".to_owned(),
        Ok(IpAddr::V6(ip)) => format!("[{ip}]"),
        _ if host.is_empty() => "localhost".to_owned(),
        _ => host.to_owned(),
    };
    let port = if port.is_empty() { default_port } else { port };
    format!("{scheme}://{host}:{port}{path}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_ollama_host_is_read() {
        for (address, expected) in [
            ("", "http://localhost:11434"),
            (":1234", "http://localhost:1234"),
            ("0.0.0.0", "http://localhost:11434"),
            ("[::]:1234", "http://localhost:1234"),
            ("::1", "http://[::1]:11434"),
            ("[::1]", "http://[::1]:11434"),
            (" \"example.com:1234/\" ", "http://example.com:1234"),
            ("example.com/ollama", "http://example.com:11434/ollama"),
            ("http://example.com", "http://example.com:80"),
            ("https://user:word@example.com/ollama/", "https://user:word@example.com:443/ollama"),
        ] {
            assert_eq!(url(address), expected, "{address}");
        }
    }
}
