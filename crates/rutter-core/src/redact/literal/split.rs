//! Splitting text into literals, without knowing whether it is a command, output or prose.

use std::iter;

use super::randomness;
use crate::redact::Span;
use crate::redact::bytes::{is_name, leading, trailing};

/// A run of text that could be one value.
pub(super) struct Literal {
    pub(super) span: Span,
    pub(super) place: Place,
}

/// What a literal is a part of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// It is a word, an argument or the value of an assignment.
    Alone,
    /// It is a segment of a URL's path, which is all that guards a webhook.
    Url,
    /// It is a segment of a file's path, or a host's name.
    Path,
}

/// The literals of `text`, in order.
pub(super) fn literals(text: &[u8]) -> impl Iterator<Item = Literal> {
    let mut at = 0;
    let words = iter::from_fn(move || {
        at += leading(&text[at..], |byte| !is_in_word(byte));
        let start = at + escape_len(text, at);
        at += leading(&text[at..], is_in_word);
        (start < text.len()).then_some(start..at.max(start))
    });
    words.flat_map(|word| values(text, word)).flat_map(|value| segments(text, trimmed(text, value)))
}

/// Passwords have symbols in them, so only quotes, brackets and separators end a word.
fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'`()[]{}<>,;:|\\".contains(&byte)
}

/// How many bytes at `at` are the end of an escape such as `\n`, or of a terminal colour.
fn escape_len(text: &[u8], at: usize) -> usize {
    let digits = leading(&text[at..], |byte| byte.is_ascii_digit());
    match (&text[..at], &text[at + digits..]) {
        ([.., b'\\'], [b'n' | b'r' | b't', ..]) if digits == 0 => 1,
        ([.., 0x1b, b'['] | [.., b'0'..=b'9', b';'], [b'm', ..]) => digits + 1,
        _ => 0,
    }
}

/// The parts of a word that remain without each `name=`, `?name=` and `&name=`.
fn values(text: &[u8], word: Span) -> impl Iterator<Item = Span> {
    let mut start = word.start;
    iter::from_fn(move || {
        let rest = text.get(start..word.end).filter(|rest| !rest.is_empty())?;
        // A password can have `?name=` in it by chance, but then no path or other pair precedes that.
        let may_be_query = start > word.start || rest.contains(&b'/');
        let mut names =
            memchr::memchr_iter(b'=', rest).filter_map(|equals| name_before(rest, equals));
        let next_name = names.find(|name| may_be_query || name.start == 0);
        let name = next_name.unwrap_or(rest.len()..rest.len());
        let value = start..start + name.start;
        start += name.end;
        Some(value)
    })
}

/// The span of the `name=` whose sign is at `equals`, unless the sign is padding or part of a value.
fn name_before(word: &[u8], equals: usize) -> Option<Span> {
    let start = equals - trailing(&word[..equals], is_name);
    let name = &word[start..equals];
    let is_named = !name.is_empty() && randomness::evidence(name).is_none();
    let is_hex = randomness::hexadecimal(name).is_some_and(|digits| digits.len() == name.len());
    match word[..start] {
        _ if !is_named || is_hex => None,
        [] => Some(0..equals + 1),
        [.., b'?' | b'&'] => Some(start - 1..equals + 1),
        _ => None,
    }
}

/// `span` without the punctuation of a sentence or of Markdown around it.
fn trimmed(text: &[u8], span: Span) -> Span {
    let start = span.start + leading(&text[span.clone()], |byte| byte == b'*');
    start..span.end - trailing(&text[start..span.end], |byte| b".?*".contains(&byte))
}

/// The segments of a path or a URL, or else the value itself.
fn segments(text: &[u8], span: Span) -> impl Iterator<Item = Literal> {
    let value = &text[span.clone()];
    let is_split = is_path(value);
    let is_url = value.starts_with(b"//") || starts_with_host(value) || starts_with_port(value);
    let is_windows_path = text[..span.start].ends_with(b"\\");
    let mut start = span.start;
    let mut has_host = !is_url;
    value.split(move |&byte| is_split && byte == b'/').map(move |segment| {
        let place = match (is_split, is_url && has_host) {
            (false, _) if !is_windows_path => Place::Alone,
            (true, true) => Place::Url,
            _ => Place::Path,
        };
        has_host |= !segment.is_empty();
        let span = start..start + segment.len();
        start = span.end + 1;
        // What comes before the `@` of `user/password@host` is no part of a path.
        match memchr::memrchr(b'@', segment).filter(|_| is_split) {
            Some(at @ 1..) => Literal { span: span.start..span.start + at, place: Place::Alone },
            _ => Literal { span, place },
        }
    })
}

/// Whether `value` is a path or a URL. Base64 has slashes too, but hardly ever starts with a word or
/// has two.
fn is_path(value: &[u8]) -> bool {
    let mut segments = value.split(|&byte| byte == b'/').filter(|segment| !segment.is_empty());
    value.contains(&b'/')
        && (value.contains(&b'.')
            || value.contains(&b'@') && segments.clone().next().is_some_and(is_lower)
            || segments.next().is_some_and(is_path_segment)
            || segments.filter(|segment| is_path_segment(segment)).nth(1).is_some())
}

fn is_path_segment(segment: &[u8]) -> bool {
    let is_word = |word: &[u8]| match word {
        [first, rest @ ..] if first.is_ascii_uppercase() => rest.len() >= 4 && is_lower(rest),
        _ => word.len() >= 3 && is_lower(word),
    };
    matches!(segment, b"~" | [b'$', b'A'..=b'Z', b'A'..=b'Z', ..])
        || segment.split(|byte| b"-_@".contains(byte)).any(is_word)
}

fn is_lower(word: &[u8]) -> bool {
    word.iter().all(u8::is_ascii_lowercase)
}

fn starts_with_host(value: &[u8]) -> bool {
    let host = &value[..leading(value, is_name)];
    !host.starts_with(b".") && host.contains(&b'.')
}

/// A colon ends a word, so what follows the host of `host:8080/path` starts with the port.
fn starts_with_port(value: &[u8]) -> bool {
    let digits = leading(value, |byte| byte.is_ascii_digit());
    digits > 1 && value.get(digits) == Some(&b'/')
}
