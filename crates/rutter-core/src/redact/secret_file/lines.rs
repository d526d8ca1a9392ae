//! The values on one line of dotenv, INI, YAML, JSON, netrc or pgpass.

use crate::redact::bytes::{is_name, is_word};
use crate::redact::looks;
use crate::redact::value::Value;

const NETRC_KEYWORDS: &[&str] = &["machine", "default", "login", "password", "account"];

pub(super) fn values(line: &str) -> Vec<&str> {
    let line = without_line_number(line.trim()).trim_start_matches(['\u{feff}', ' ', '\t']);
    if let Some(comment) = line.strip_prefix(['#', ';']) {
        // A value that is commented out is usually still valid.
        let comment = comment.trim_start().trim_start_matches("export ");
        let setting = comment.split_once('=').filter(|(name, _)| name.bytes().all(is_word));
        return setting.map_or_else(Vec::new, |(_, value)| scalars(value));
    }
    let line = line.strip_prefix("- ").unwrap_or(line);

    if line.starts_with(['{', '[', '"']) {
        strings(line)
    } else if let Some(password) = pgpass_password(line) {
        vec![password]
    } else if is_netrc(line) {
        let words: Vec<_> = line.split_whitespace().collect();
        let pairs = words.array_windows().filter(|[key, _]| matches!(*key, "password" | "account"));
        pairs.map(|[_, value]| value.trim_matches('"')).collect()
    } else if line.starts_with("==") {
        // This is a heading that a command printed between files.
        Vec::new()
    } else if let Some(value) = assigned(line) {
        scalars(value)
    } else if line.contains(' ') || line.ends_with(':') {
        Vec::new()
    } else {
        vec![line.trim_end_matches(['"', '\''])]
    }
}

/// Drops the `12<tab>` of `cat -n`, the `12:` and `file:12:` of `grep -n`, and a viewer's `12→`.
fn without_line_number(line: &str) -> &str {
    fn strip(line: &str) -> Option<&str> {
        let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_number = (1..=4).contains(&(line.len() - rest.len()));
        rest.strip_prefix(['\t', ':', '→']).filter(|_| is_number)
    }
    let after_file = || {
        let (file, rest) = line.split_once(':')?;
        strip(rest).filter(|_| super::is_secret_file(file))
    };
    strip(line).or_else(after_file).unwrap_or(line)
}

/// The last field of `host:port:database:user:password`.
fn pgpass_password(line: &str) -> Option<&str> {
    let fields: Vec<_> = line.splitn(5, ':').collect();
    let [host, port, _, _, password] = fields[..] else { return None };
    let is_port = port == "*" || port.parse::<u16>().is_ok();
    (is_port && !host.contains(['=', ' '])).then_some(password)
}

fn is_netrc(line: &str) -> bool {
    line.split_once([' ', '\t']).is_some_and(|(keyword, rest)| {
        NETRC_KEYWORDS.contains(&keyword) && !rest.trim_start().starts_with(['=', ':'])
    })
}

/// What follows the first `=` or `: `.
fn assigned(line: &str) -> Option<&str> {
    let colon = line.find(": ").unwrap_or(line.len());
    let (name, rest) = line.split_at(line[..colon].find('=').unwrap_or(colon));
    let value = rest.get(1..)?;
    // A trailing `=` on a lone base64 token is padding, not an assignment.
    let is_padding = value.bytes().all(|byte| byte == b'=')
        && (looks::like_random(name.as_bytes())
            || !name.bytes().all(is_name) && !name.contains(' '));
    (!is_padding).then_some(value)
}

/// The value on the right of a separator, without quotes or a comment.
fn scalars(text: &str) -> Vec<&str> {
    let bare = text.split(" #").next().unwrap_or(text).trim();
    let text = text.trim();
    if text.starts_with(['"', '\'', '`']) {
        Vec::from_iter(text.get(Value::at(text.as_bytes(), 0).span()))
    } else if text.starts_with(['{', '[']) && text.contains('"') {
        strings(text)
    } else {
        vec![bare]
    }
}

/// The JSON strings on a line that are not keys.
fn strings(mut line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some(quote) = line.find('"') {
        let span = Value::at(line.as_bytes(), quote).span();
        let rest = line.get(span.end + 1..).unwrap_or_default();
        if !rest.trim_start().starts_with([':', '=']) {
            found.extend(line.get(span));
        }
        line = rest;
    }
    found
}
