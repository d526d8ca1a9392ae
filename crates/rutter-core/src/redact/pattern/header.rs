//! The `Authorization` and `Cookie` headers, whose values have a structure of their own.

use memchr::memchr;

use crate::redact::bytes::{head, is_any, is_name, is_newline, is_quote, leading, skip_blanks};
use crate::redact::value::Value;
use crate::redact::{Span, looks};

const SCHEMES: &[&str] = &["apikey", "basic", "bearer", "bot", "key", "negotiate", "ntlm", "token"];

/// What follows a scheme in prose about the header.
const PROSE: &[&str] = &["and", "auth", "header", "in", "is", "or", "scheme", "token", "with"];

/// The credentials of an `Authorization` header. The scheme is not masked, because using the right
/// one is often the fix.
pub(super) fn authorization(text: &[u8], value: Value) -> Option<Span> {
    let scheme = &value.preview[..leading(value.preview, is_name)];
    let scheme_end = value.start + scheme.len();
    if text.get(scheme_end) == Some(&b' ') && !looks::like_random(scheme) {
        let credentials = Value::at(text, skip_blanks(text, scheme_end));
        if has_literal_pair(text, credentials) && !looks::like_random(credentials.preview) {
            return Some(rest_of_header(text, credentials.start));
        }
        let is_secret = if is_any(scheme, SCHEMES) {
            !is_any(credentials.preview, PROSE)
        } else {
            looks::like_password(credentials.preview)
        };
        if is_secret {
            return credentials.is_literal().then(|| credentials.span());
        }
    }
    let is_secret = value.is_literal() && looks::like_password(head(value.preview, scheme.len()));
    is_secret.then(|| value.span())
}

/// All the pairs of a `Cookie` or `Set-Cookie` header, since any of them may be a credential.
pub(super) fn cookies(text: &[u8], value: Value) -> Option<Span> {
    if has_literal_pair(text, value) {
        Some(rest_of_header(text, value.start))
    } else {
        (value.is_literal() && looks::like_random(value.preview)).then(|| value.span())
    }
}

/// Whether the value opens with `name=literal`, or with a reference and then more pairs.
fn has_literal_pair(text: &[u8], value: Value) -> bool {
    memchr(b'=', value.preview).is_some_and(|equals| {
        let first = Value::at(text, value.start + equals + 1);
        let is_pair = equals > 0 && leading(value.preview, is_name) == equals;
        is_pair && (first.is_literal() || first.after().starts_with(b"; "))
    })
}

/// The span from `start` to the end of the line, or of the string that contains the header.
fn rest_of_header(text: &[u8], start: usize) -> Span {
    let mut at = start;
    loop {
        match text[at..] {
            // The quotes of `name="value"` are part of the header.
            [b'=', b'"', next, ..] | [b'=', b'\\', b'"', next, ..] if is_name(next) => {
                let end = Value::at(text, at + 1).span().end;
                at = end + leading(&text[end..], |byte| byte == b'\\');
                at += usize::from(text.get(at) == Some(&b'"'));
            }
            [byte, ..] if !is_newline(byte) && !is_quote(byte) && byte != b'\\' => at += 1,
            _ => return start..at,
        }
    }
}
