//! The values in a secret file that are plainly not secret.

use crate::redact::bytes::is_any;
use crate::redact::looks;

/// Common settings and well-known defaults. Even if such a word is a password, it is masked only
/// where a pattern finds it. Masking `test` in `cargo test` would ruin the command and reveal the
/// password.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    // Log levels and formats.
    "critical", "debug", "error", "fatal", "full", "info", "json", "notice", "pretty", "quiet",
    "silent", "text", "trace", "utf-8", "utf8", "verbose", "warn", "warning",
    // Environments and modes.
    "always", "auto", "default", "demo", "development", "disable", "file", "local", "main",
    "master", "memory", "never", "preview", "prod", "production", "public", "release", "require",
    "sandbox", "stage", "staging", "strict", "test", "testing",
    // Services and their stock accounts.
    "admin", "database", "docker", "guest", "http", "https", "mariadb", "mongo", "mongodb", "mysql",
    "node", "password", "postgres", "postgresql", "project", "python", "redis", "root", "secret",
    "smtp", "sqlite", "user",
    // Keywords of `.envrc`, kubeconfig and Kubernetes files.
    "config", "dotenv", "opaque", "source_up",
];

const LOCAL_HOSTS: &[&str] =
    &["localhost", "127.0.0.1", "0.0.0.0", "[::1]", "host.docker.internal"];

/// The longest `-----BEGIN …-----` line. A longer one has key material in it.
const MAX_PEM_LINE_LEN: usize = 47;

/// The last words of names whose values are configuration and grant no access.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "backend", "database", "db", "dir", "driver", "engine", "env", "environment", "flags", "format",
    "lang", "language", "level", "locale", "mode", "model", "module", "options", "opts", "path",
    "profile", "region", "status", "timezone", "tz", "version", "zone",
];

/// Whether a line is `NAME=value`, where the name ends in one of [`SETTINGS`] and the value is not
/// random.
pub(super) fn is_setting(line: &str) -> bool {
    line.split_once('=').is_some_and(|(name, value)| {
        let last_word = name.trim_end().rsplit(['_', ' ', '\t']).next().unwrap_or(name);
        is_any(last_word.as_bytes(), SETTINGS) && !looks::like_random(value.trim().as_bytes())
    })
}

pub(in crate::redact) fn is_ordinary(value: &str) -> bool {
    is_any(value.as_bytes(), WORDS)
        || looks::like_placeholder(value.as_bytes())
        || looks::like_stock_value(value.as_bytes())
        || is_quantity(value)
        || is_local_address(value)
        || is_log_filter(value)
        || value.starts_with("-----") && value.ends_with("-----") && value.len() <= MAX_PEM_LINE_LEN
}

/// Whether `value` is a number such as `8080`, `30s`, `512mb`, `1.2.3` or `2024-06-01`. A longer
/// run of digits may be a PIN.
fn is_quantity(value: &str) -> bool {
    const UNITS: &[&str] = &["", "d", "g", "gb", "h", "k", "kb", "m", "mb", "ms", "s"];
    const MAX_DIGITS: usize = 5;
    const MAX_NUMBER_LEN: usize = 12;
    let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let is_small =
        |part: &str| part.len() <= MAX_DIGITS && part.bytes().all(|byte| byte.is_ascii_digit());
    is_any(&value.as_bytes()[number.len()..], UNITS)
        && number.len() <= MAX_NUMBER_LEN
        && number.trim_start_matches('v').split(['.', '-']).all(is_small)
}

/// Whether `value` is an address on this machine, with no credentials and no query.
fn is_local_address(value: &str) -> bool {
    let address = value.split_once("://").map_or(value, |(_, address)| address);
    let rest = LOCAL_HOSTS.iter().find_map(|host| address.strip_prefix(host));
    rest.is_some_and(|rest| {
        (rest.is_empty() || rest.starts_with([':', '/']))
            && !rest.contains(['@', '?'])
            && !looks::like_random(rest.as_bytes())
    })
}

/// Whether `value` is a log filter such as `info,hyper=warn`.
fn is_log_filter(value: &str) -> bool {
    const LEVELS: &[&str] = &["debug", "error", "info", "off", "trace", "warn"];
    value.split(',').all(|part| LEVELS.contains(&part.rsplit_once('=').map_or(part, |it| it.1)))
}
