//! Helpers for scanning bytes. Every syntax of interest is ASCII, so the scanners need not decode.

/// The length of the run of accepted bytes at the start of `text`.
pub(super) fn leading(text: &[u8], accept: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| accept(byte)).count()
}

/// The length of the run of accepted bytes at the end of `text`.
pub(super) fn trailing(text: &[u8], accept: impl Fn(u8) -> bool) -> usize {
    text.iter().rev().take_while(|&&byte| accept(byte)).count()
}

/// At most the first `len` bytes.
pub(super) fn head(text: &[u8], len: usize) -> &[u8] {
    &text[..len.min(text.len())]
}

/// At most the last `len` bytes.
pub(super) fn tail(text: &[u8], len: usize) -> &[u8] {
    &text[text.len().saturating_sub(len)..]
}

/// `text` without the run of accepted bytes at its end.
pub(super) fn trim_end(text: &[u8], accept: impl Fn(u8) -> bool) -> &[u8] {
    &text[..text.len() - trailing(text, accept)]
}

/// The offset of the first byte from `at` on that is not a space or a tab.
pub(super) fn skip_blanks(text: &[u8], at: usize) -> usize {
    let at = at + leading(&text[at..], is_blank);
    // A backslash continues a command on the next line.
    let continued = text[at..].strip_prefix(b"\\\n");
    continued.map_or(at, |rest| text.len() - rest.len() + leading(rest, is_blank))
}

/// Whether `word` is in `list`, in any letter case.
pub(super) fn is_any(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|entry| word.eq_ignore_ascii_case(entry.as_bytes()))
}

/// Whether `text` starts with an entry of `list`, in any letter case.
pub(super) fn starts_with_any(text: &[u8], list: &[&str]) -> bool {
    list.iter().any(|entry| head(text, entry.len()).eq_ignore_ascii_case(entry.as_bytes()))
}

/// Whether `text` ends with an entry of `list`, in any letter case.
pub(super) fn ends_with_any(text: &[u8], list: &[&str]) -> bool {
    list.iter().any(|entry| tail(text, entry.len()).eq_ignore_ascii_case(entry.as_bytes()))
}

/// Whether `text` ends with an escape such as `\n`, `%3D` or a terminal colour. The last byte of
/// these looks like a part of the next word, but is not.
pub(super) fn ends_with_escape(text: &[u8]) -> bool {
    match tail(text, 16) {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', high, low] => high.is_ascii_hexdigit() && low.is_ascii_hexdigit(),
        [colour @ .., b'm'] => {
            trim_end(colour, |byte| byte.is_ascii_digit() || byte == b';').ends_with(b"\x1b[")
        }
        _ => false,
    }
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(super) fn is_newline(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// A byte of an identifier.
pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// A byte of the name of a variable, key, header, flag or program.
pub(super) fn is_name(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'-' | b'.')
}

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
