//! Telling random characters from words and numbers.
//!
//! A literal is spelled out twice: as words and numbers, and as characters drawn by chance. The bits
//! that the second spelling saves are the evidence that it is random.

use std::iter;

use super::letter_pairs;
use crate::redact::bytes::{leading, trailing};

/// The least length for each strength of evidence, and the least saving in bits. Random letters and
/// digits save about two bits each.
const MIN_WEAK_LEN: usize = 8;
const MIN_WEAK_SAVING: f32 = 3.0;
const MIN_STRONG_LEN: usize = 12;
const MIN_STRONG_SAVING: f32 = 12.0;

/// With fewer letters, a literal is numbers and punctuation.
const MIN_LETTERS: usize = 3;

/// What it costs in bits to say what kind of piece comes next in a name.
const PIECE_BITS: f32 = 4.0;
/// What it costs to say that a piece is a number or an abbreviation, and how long it is.
const LENGTH_BITS: f32 = 2.5;
const MAX_ABBREVIATION_LEN: usize = 4;
const DIGIT_BITS: f32 = 3.3;
const LETTER_BITS: f32 = 4.7;

/// Names are joined by `-`, `_` and `.` far more often than chance would have it, and hardly ever by
/// the symbols of a password.
const SEPARATOR_SAVING: f32 = -2.0;
const SYMBOL_SAVING: f32 = 4.0;

/// Programs have names such as `pydocstyle`, which are further from words than identifiers are.
const UNBROKEN_NAME_BITS: f32 = 10.0;

/// How sure it is that a literal is random.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// Some names look as random, so it counts only where a secret is expected.
    Weak,
    Strong,
}

/// The evidence that some stretch of `literal` is random, if there is any.
pub(super) fn evidence(literal: &[u8]) -> Option<Evidence> {
    let letters = || literal.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    if literal.len() < MIN_WEAK_LEN || letters() < MIN_LETTERS {
        return None;
    }
    let mut best = None;
    // The stretch that ends here and saves the most, as in Kadane's algorithm.
    let mut len = 0;
    let mut saving = 0.0;
    for run in
        literal.chunk_by(|a, b| a == b || a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric())
    {
        len += run.len();
        saving += saving_of(run);
        if len >= MIN_STRONG_LEN && saving >= MIN_STRONG_SAVING {
            return Some(Evidence::Strong);
        } else if len >= MIN_WEAK_LEN && saving >= MIN_WEAK_SAVING {
            best = Some(Evidence::Weak);
        } else if saving < 2.0 * SEPARATOR_SAVING {
            len = 0;
            saving = 0.0;
        }
    }
    best
}

/// The hexadecimal digits that `literal` ends with, if it is nothing else or has a prefix such as
/// `0x` or `key-`.
pub(super) fn hexadecimal(literal: &[u8]) -> Option<&[u8]> {
    let (prefix, digits) =
        literal.split_at(literal.len() - trailing(literal, |byte| byte.is_ascii_hexdigit()));
    (is_hexadecimal(digits) && evidence(prefix).is_none()).then_some(digits)
}

fn is_hexadecimal(run: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| run.iter().any(class);
    run.iter().all(u8::is_ascii_hexdigit)
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_lowercase) != has(u8::is_ascii_uppercase)
}

/// The bits saved by spelling `run`, which is letters and digits or one repeated symbol, as random characters.
fn saving_of(run: &[u8]) -> f32 {
    match run {
        [b'!' | b'#' | b'$' | b'%' | b'&' | b'*' | b'+' | b'?' | b'@' | b'^' | b'='] => {
            SYMBOL_SAVING
        }
        [symbol, ..] if !symbol.is_ascii_alphanumeric() => SEPARATOR_SAVING,
        [first, rest @ ..] if rest.iter().all(|byte| byte == first) => 0.0,
        // Whether hexadecimal digits are a hash or a key does not show in the digits themselves.
        _ if is_hexadecimal(run) || run.iter().all(u8::is_ascii_digit) => 0.0,
        _ if is_camel_case(run) => 0.0_f32.min(bits_as_words(run) - bits_as_random(run)),
        _ if run.len() > MAX_ABBREVIATION_LEN && piece_len(run) == run.len() => {
            bits_as_words(run) - UNBROKEN_NAME_BITS - bits_as_random(run)
        }
        _ => bits_as_words(run) - bits_as_random(run),
    }
}

fn bits_as_random(run: &[u8]) -> f32 {
    let size_if =
        |class: fn(&u8) -> bool, size: f32| if run.iter().any(class) { size } else { 0.0 };
    let alphabet = size_if(u8::is_ascii_lowercase, 26.0)
        + size_if(u8::is_ascii_uppercase, 26.0)
        + size_if(u8::is_ascii_digit, 10.0);
    PIECE_BITS + LENGTH_BITS + run.len() as f32 * alphabet.log2()
}

/// Whether `run` is short words such as those of `getEnvApiKey`, which cost as much as chance does.
fn is_camel_case(run: &[u8]) -> bool {
    let count = pieces(run).count();
    let is_word = |piece: &[u8]| matches!(piece, [_, .., last] if last.is_ascii_lowercase());
    count >= 3 && count * 3 <= run.len() && pieces(run).all(is_word)
}

fn bits_as_words(run: &[u8]) -> f32 {
    let mut bits = 0.0;
    for piece in pieces(run) {
        let spelled_out = |each: f32| LENGTH_BITS + piece.len() as f32 * each;
        bits += PIECE_BITS;
        bits += if piece[0].is_ascii_digit() {
            spelled_out(DIGIT_BITS)
        } else if piece.len() <= MAX_ABBREVIATION_LEN {
            letter_pairs::bits(piece).min(spelled_out(LETTER_BITS))
        } else {
            letter_pairs::bits(piece)
        };
    }
    bits
}

/// The words and numbers of `run`. `parseHTTPReply2` has four.
fn pieces(mut run: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || run.split_off(..piece_len(run)).filter(|piece| !piece.is_empty()))
}

fn piece_len(run: &[u8]) -> usize {
    let capitals = leading(run, |byte| byte.is_ascii_uppercase());
    let small = leading(&run[capitals..], |byte| byte.is_ascii_lowercase());
    match (capitals, small) {
        (0, 0) => leading(run, |byte| byte.is_ascii_digit()),
        (0 | 1, _) | (_, 0) => capitals + small,
        _ => capitals - 1,
    }
}
