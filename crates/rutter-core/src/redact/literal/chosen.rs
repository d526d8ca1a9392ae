//! Passwords that a person chose. They are made of words, so only their shape and the words near
//! them tell them from names.

use super::harmless;
use super::hint::Hint;
use crate::redact::bytes::{leading, trailing};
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
    let is_name = || looks::like_jargon(literal) || harmless::is_file_name(literal);
    match shape(literal).filter(|_| !is_name()) {
        Some(Shape::Typical) => true,
        Some(Shape::Likely) => matches!(hint(), Hint::Password | Hint::Secret | Hint::Account),
        Some(Shape::Possible) => hint() == Hint::Password,
        None => false,
    }
}

fn shape(literal: &[u8]) -> Option<Shape> {
    if !(MIN_LEN..=MAX_LEN).contains(&literal.len()) {
        return None;
    }
    if is_passphrase(literal) || literal.iter().all(u8::is_ascii_digit) {
        return Some(Shape::Possible);
    }
    let is_symbol = |byte: u8| b"!#$%&*@^".contains(&byte);
    let (words, ending) =
        literal.split_at(literal.len() - trailing(literal, |b| b.is_ascii_digit() || is_symbol(b)));
    let is_words = words.first().is_some_and(u8::is_ascii_alphabetic)
        && words.last().is_some_and(u8::is_ascii_alphabetic)
        && words.iter().any(u8::is_ascii_lowercase)
        && words.iter().all(|&byte| byte.is_ascii_alphanumeric() || is_symbol(byte) || byte == b'_');
    if !is_words || !literal.iter().any(u8::is_ascii_digit) {
        return None;
    }

    let is_capitalised = words[0].is_ascii_uppercase();
    let has_plain_words = leading(words, |byte| !byte.is_ascii_digit()) == words.len()
        && trailing(words, |byte| byte.is_ascii_lowercase()) >= MIN_WORD_LEN;
    let digits = ending.iter().filter(|byte| byte.is_ascii_digit()).count();
    let has_number = has_plain_words && (2..=MAX_NUMBER_LEN).contains(&digits);
    match ending {
        // `node@20` is a version, and `issue#12` is a reference.
        [b'@' | b'#', ..] if !is_capitalised => None,
        _ if has_number && digits < ending.len() && ending[0] != b'#' => Some(Shape::Typical),
        _ if has_number => Some(Shape::Likely),
        _ => (has_plain_words || !words.contains(&b'_')).then_some(Shape::Possible),
    }
}

fn is_passphrase(literal: &[u8]) -> bool {
    let mut words = literal.split(|&byte| byte == b'-');
    words.clone().count() >= MIN_PASSPHRASE_WORDS
        && words.all(|word| word.len() >= MIN_WORD_LEN && word.iter().all(u8::is_ascii_lowercase))
}
