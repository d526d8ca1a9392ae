//! Choosing the masked values that are then masked in the whole session.

use super::bytes::{ends_with_any, is_name};
use super::secret_file::is_ordinary;
use super::{Fingerprint, MASK, Span, literal, looks, pattern, private};

/// A text with more is data, such as a list of hashes. Those are still masked where they stand.
const MAX_VALUES: usize = 64;

const MIN_WORD_LEN: usize = 8;

/// A value of this length with a dash or a space in it is taken for a passphrase.
const MIN_PASSPHRASE_LEN: usize = 12;

/// Fingerprints of the values that [`Redactor::unasked`](super::Redactor::unasked) masks in `text`.
pub fn secrets_in(text: &str) -> Vec<Fingerprint> {
    let mut found = pattern::find(text.as_bytes());
    literal::find(text.as_bytes(), &mut found);
    let mut values = fingerprints(text.as_bytes(), found);
    values.extend(private::fingerprints(text));
    values
}

/// Like [`secrets_in`], but for text that is not stored, such as a file that a command printed. That
/// is full of code and of ids, so a value counts only if a pattern finds it and it looks the part.
pub fn likely_secrets_in(text: &str) -> Vec<Fingerprint> {
    let is_likely = |value: &[u8]| {
        looks::like_password(value)
            || value.len() >= MIN_PASSPHRASE_LEN && value.iter().any(|byte| b"- ".contains(byte))
    };
    let mut found = pattern::find(text.as_bytes());
    found.retain(|span| is_likely(&text.as_bytes()[span.clone()]));
    fingerprints(text.as_bytes(), found)
}

fn fingerprints(text: &[u8], found: Vec<Span>) -> Vec<Fingerprint> {
    let values = found.into_iter().filter(|span| !may_be_common(text, span));
    let values = values.filter_map(|span| str::from_utf8(&text[span]).ok());
    let values = values.filter(|value| !is_ordinary(value) && !value.contains(MASK));
    values.filter_map(|value| Fingerprint::of(value.as_bytes())).take(MAX_VALUES).collect()
}

/// Whether the value is a short word, or may be the variable of `token = lexer_token`. Masking that
/// where it stands costs little, but masking it everywhere would spoil the session's lessons.
fn may_be_common(text: &[u8], span: &Span) -> bool {
    let value = &text[span.clone()];
    let is_short_word = value.len() < MIN_WORD_LEN && value.iter().all(u8::is_ascii_alphabetic);
    is_short_word
        || ends_with_any(&text[..span.start], &["= ", ": "])
            && value.iter().all(|&byte| is_name(byte) && byte != b'-')
            && !looks::like_password(value)
}
