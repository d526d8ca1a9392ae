//! Passwords that a person chose. They are made of words, so only their shape and the words near
//! them tell them from names.

use super::hint::Hint;
use super::{harmless, randomness};
use crate::redact::bytes::{ends_with_any, is_quote, leading, trailing};
use crate::redact::{Span, looks};

const MIN_LEN: usize = 7;
const MAX_LEN: usize = 48;
const MIN_WORD_LEN: usize = 4;
const MIN_PASSPHRASE_WORDS: usize = 4;
const MAX_NUMBER_LEN: usize = 4;

/// How much a literal looks like a password, the least first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// `harbor9`, `Tig3r73`, `mango-tiger-violet-comet` or a PIN.
    Possible,
    /// `guitar1015`, which is a word and a number.
    Likely,
    /// `Comet1993!` or `Willow@24`, which is what a site's rules for passwords lead to.
    Typical,
}

/// Whether the literal at `span` is a chosen password.
pub(super) fn is_password(text: &[u8], span: &Span, hint: impl Fn() -> Hint) -> bool {
    let literal = &text[span.clone()];
    let is_name = || {
        looks::like_jargon(literal)
            || harmless::is_file_name(literal)
            || randomness::hexadecimal(literal) == Some(literal)
    };
    let is_before_host = ends_with_any(&text[..span.start], &[":", "/"])
        && matches!(text[span.end..], [b'@', next, ..] if !next.is_ascii_digit());
    match shape(literal).filter(|_| !is_name()) {
        Some(Shape::Typical) => true,
        Some(Shape::Likely) if is_before_host => true,
        Some(Shape::Likely) => matches!(hint(), Hint::Password | Hint::Secret | Hint::Account),
        Some(Shape::Possible) => hint() == Hint::Password,
        None => false,
    }
}

/// Finds passphrases with spaces in them, which count only in quotes or alone after a colon.
pub(super) fn find_spaced_passphrases(text: &[u8], found: &mut Vec<Span>) {
    for opening in memchr::memchr3_iter(b'"', b'\'', b':', text) {
        let start = opening + 1 + leading(&text[opening + 1..], |byte| byte == b' ');
        let end = start + leading(&text[start..], |byte| byte.is_ascii_lowercase() || byte == b' ');
        let is_closed = text.get(end).is_none_or(|&byte| is_quote(byte) || byte == b'\n');
        let words = &text[start..end];
        // After a colon, words of different lengths are more likely the rest of an error message.
        let is_even = || words.split(|&byte| byte == b' ').all(|word| word.len() == MIN_WORD_LEN);
        if is_closed
            && is_passphrase(words, b' ')
            && (text[opening] != b':' || is_even())
            && Hint::near(text, start..end) == Hint::Password
        {
            found.push(start..end);
        }
    }
}

fn shape(literal: &[u8]) -> Option<Shape> {
    if !(MIN_LEN..=MAX_LEN).contains(&literal.len()) {
        return None;
    }
    if is_passphrase(literal, b'-') || literal.iter().all(u8::is_ascii_digit) {
        return Some(Shape::Possible);
    }
    let is_symbol = |byte: u8| b"!#$%&*@^".contains(&byte);
    let (words, ending) =
        literal.split_at(literal.len() - trailing(literal, |b| b.is_ascii_digit() || is_symbol(b)));
    let is_words = words.first().is_some_and(u8::is_ascii_alphabetic)
        && words.last().is_some_and(u8::is_ascii_alphabetic)
        && words.iter().any(u8::is_ascii_lowercase)
        && words
            .iter()
            .all(|&byte| byte.is_ascii_alphanumeric() || is_symbol(byte) || byte == b'_');
    if !is_words || !literal.iter().any(u8::is_ascii_digit) {
        return None;
    }

    let is_capitalised = words[0].is_ascii_uppercase();
    let has_digits_for_letters = words.iter().any(u8::is_ascii_digit);
    let ends_in_word = trailing(words, |byte| byte.is_ascii_lowercase()) >= MIN_WORD_LEN;
    let digits = ending.iter().filter(|byte| byte.is_ascii_digit()).count();
    let has_number = (2..=MAX_NUMBER_LEN).contains(&digits);
    let is_word_and_number = ends_in_word && !has_digits_for_letters && has_number;
    match ending {
        // `node@20` is a version, `issue#12` is a reference and `size*256` is a product.
        [b'@' | b'#' | b'*' | b'%' | b'^' | b'&', ..] if !is_capitalised => None,
        [b'#', ..] => Some(Shape::Possible),
        _ if is_word_and_number && digits < ending.len() => Some(Shape::Typical),
        _ if is_word_and_number => Some(Shape::Likely),
        // These are names such as `use_utf8` and `json2yaml`.
        _ if words.contains(&b'_') || ending.is_empty() && !is_capitalised => None,
        _ if is_capitalised && has_digits_for_letters && has_number => Some(Shape::Likely),
        _ => Some(Shape::Possible),
    }
}

fn is_passphrase(literal: &[u8], separator: u8) -> bool {
    let mut words = literal.split(|&byte| byte == separator);
    words.clone().count() >= MIN_PASSPHRASE_WORDS
        && words.all(|word| word.len() >= MIN_WORD_LEN && word.iter().all(u8::is_ascii_lowercase))
}
