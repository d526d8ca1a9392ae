//! Credentials before the `@` of a URL. Those in its query are assignments like any other.

use memchr::{memchr, memchr_iter, memrchr};

use super::scan;
use crate::redact::bytes::{head, is_quote, leading, tail, trailing};
use crate::redact::{Span, looks};

/// Limits the search for the `@`. It is large because cloud databases take signed tokens as
/// passwords.
const MAX_USERINFO_LEN: usize = 2048;

/// A user name this long with no password may be a token, as in `https://TOKEN@github.com`.
const MIN_LONE_TOKEN_LEN: usize = 12;

/// How far to look back for `user:password` when there is no scheme to mark its start.
const MAX_SCHEMELESS_LEN: usize = 128;

pub(super) fn find(text: &[u8], found: &mut Vec<Span>) {
    for colon in memchr_iter(b':', text).filter(|&colon| text[colon..].starts_with(b"://")) {
        let start = colon + "://".len();
        let Some(userinfo) = userinfo(&text[start..]) else { continue };
        let user_len = memchr(b':', userinfo).unwrap_or(userinfo.len());
        let is_lone_token = user_len == userinfo.len()
            && user_len >= MIN_LONE_TOKEN_LEN
            && text[..colon].ends_with(b"https")
            && looks::like_password(userinfo);
        if (is_lone_token || looks::like_random(&userinfo[..user_len]))
            && !looks::like_placeholder(userinfo)
        {
            found.push(start..start + user_len);
        }
        found.extend(password(start, userinfo));
    }
    scan(memchr_iter(b'@', text), found, |at| schemeless_password(text, at));
}

/// What precedes the host in `text`, which starts after `://`.
fn userinfo(text: &[u8]) -> Option<&[u8]> {
    let text = head(text, MAX_USERINFO_LEN);
    let is_end = |at: usize| !is_url(text[at]) || text[at..].starts_with(b"://");
    let url = &text[..(0..text.len()).find(|&at| is_end(at)).unwrap_or(text.len())];
    let authority = &url[..leading(url, |byte| !b"/?#".contains(&byte))];

    // Take the last `@`, because a password can contain one.
    let at = memrchr(b'@', authority).or_else(|| {
        // A colon with no port after it began a password, which has a `/`, `?` or `#` in it.
        let port = &authority[memchr(b':', authority)? + 1..];
        let is_port = port.iter().all(u8::is_ascii_digit) || authority.starts_with(b"[");
        memrchr(b'@', url).filter(|_| !is_port)
    })?;
    // `docker://image:tag@sha256:…` pins an image.
    (!url[at..].starts_with(b"@sha256:")).then_some(&url[..at])
}

/// The password of the `user:password` found at `start`.
fn password(start: usize, userinfo: &[u8]) -> Option<Span> {
    let offset = memchr(b':', userinfo)? + 1;
    let is_literal = !looks::like_placeholder(&userinfo[offset..]) && !userinfo.starts_with(b"${");
    is_literal.then_some(start + offset..start + userinfo.len())
}

/// Go's database drivers take `user:password@tcp(host)/name`.
fn schemeless_password(text: &[u8], at: usize) -> Option<Span> {
    if !text[at..].starts_with(b"@tcp(") {
        return None;
    }
    let start =
        at - trailing(tail(&text[..at], MAX_SCHEMELESS_LEN), |byte| is_url(byte) && byte != b'/');
    password(start, &text[start..at])
}

fn is_url(byte: u8) -> bool {
    byte > b' ' && !is_quote(byte)
}
