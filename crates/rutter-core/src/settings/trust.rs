//! How far a source of settings is trusted.

/// Who could have written a layer, which limits the keys that it may set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// The user's own `config.yaml` or environment. It may set every key.
    Own,
    /// A file in the project that git does not track. It could have come in an archive, so it may
    /// not name a daemon or a remote.
    Untracked,
    /// A file that came with a clone. It also may not send memories elsewhere, hold back rules or
    /// have them written to a file.
    Cloned,
}

/// Whether a URL, or a bare host with an optional port, points at this machine.
pub fn is_loopback(url: &str) -> bool {
    let without_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = without_scheme.trim_end_matches('/');
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => authority,
    };
    matches!(host, "localhost" | "127.0.0.1" | "[::1]")
}
