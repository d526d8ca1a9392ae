//! Private keys in PEM, OpenSSH, PGP and `PuTTY` form, whole or cut off at either end.

use memchr::{memchr_iter, memmem};

use super::scan;
use crate::redact::Span;
use crate::redact::bytes::{head, is_base64, is_newline, leading, tail, trailing};

/// A run of base64 this long is key material, not a word.
const MIN_RUN: usize = 20;
/// Room for the headers of an encrypted or PGP key before the first line of base64.
const MAX_HEADER_LEN: usize = 200;
/// Room for a line break and whatever decorates it: indentation, quotes, a line number.
const MAX_BREAK_LEN: usize = 32;
/// The number of dashes on each side of a `-----BEGIN …-----` line.
const DASHES: usize = 5;
/// How far before `PRIVATE KEY` the `BEGIN` or `END` of its line may be.
const LOOK_BACK: usize = 32;
/// Room for the words of such a line.
const MAX_TITLE_LEN: usize = 40;

pub(super) fn find(text: &[u8], found: &mut Vec<Span>) {
    scan(memchr_iter(b'P', text), found, |at| {
        if text[at..].starts_with(b"PRIVATE KEY") {
            armoured(text, at)
        } else if text[at..].starts_with(b"Private-Lines:") {
            material(text, at + "Private-Lines:".len())
        } else {
            None
        }
    });
}

/// The key whose `BEGIN` or `END` line has `PRIVATE KEY` at `at`. Prose that only mentions such a
/// line is not masked.
fn armoured(text: &[u8], at: usize) -> Option<Span> {
    let before = tail(&text[..at], LOOK_BACK);
    let line_start = |word: &[u8]| {
        let word_start = at - before.len() + memmem::rfind(before, word)?;
        Some(word_start - trailing(tail(&text[..word_start], DASHES), |byte| byte == b'-'))
    };
    if let Some(start) = line_start(b"BEGIN ") {
        let end = material(text, armour_end(text, at))?.end;
        let closing = memmem::find(head(&text[end..], 4 * MAX_BREAK_LEN), b"-----END ");
        Some(start..closing.map_or(end, |closing| armour_end(text, end + closing + DASHES)))
    } else {
        let end = line_start(b"END ")?;
        let is_material = |byte| is_base64(byte) || is_newline(byte) || byte == b'\\';
        let len = trailing(&text[..end], is_material);
        (len >= MIN_RUN).then(|| end - len..armour_end(text, at))
    }
}

/// The offset after the closing dashes of the `BEGIN` or `END` line whose words include `at`.
fn armour_end(text: &[u8], at: usize) -> usize {
    let is_title = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ';
    let end = at + leading(head(&text[at..], MAX_TITLE_LEN), is_title);
    end + leading(head(&text[end..], DASHES), |byte| byte == b'-')
}

/// The lines of base64 that follow `from`, however they are broken, escaped or numbered.
fn material(text: &[u8], from: usize) -> Option<Span> {
    let first = next_run(text, from, MAX_HEADER_LEN)?;
    let mut end = first.end;
    // The first run may be the salt in a header.
    let mut reach = MAX_HEADER_LEN;
    while let Some(run) = next_run(text, end, reach) {
        end = run.end;
        reach = MAX_BREAK_LEN;
    }
    Some(first.start..end + short_last_line(&text[end..]))
}

fn next_run(text: &[u8], from: usize, reach: usize) -> Option<Span> {
    let mut at = from;
    while at < text.len().min(from + reach) {
        let len = leading(&text[at..], is_base64);
        if len >= MIN_RUN {
            return Some(at..at + len);
        }
        at += len + 1;
    }
    None
}

/// The length of a line break and a line of only base64, or 0 if `text` does not start with them.
fn short_last_line(text: &[u8]) -> usize {
    let gap = leading(head(text, MAX_BREAK_LEN), |byte| byte <= b' ' || byte == b'\\');
    let len = leading(&text[gap..], is_base64);
    let ends_line = text.get(gap + len).is_none_or(|byte| b"\r\n\\\"".contains(byte));
    if len > 0 && ends_line { gap + len } else { 0 }
}
