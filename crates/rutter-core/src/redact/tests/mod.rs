//! Random-looking samples are drawn at run time, so that no scanner mistakes this code for a leak.

mod context;
mod formats;
mod json;
mod known;
mod ordinary;
mod properties;
mod unasked;

use fastrand::Rng;

use super::{MASK, Redactor};

const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const HEX: &str = "0123456789abcdef";

fn redact(text: &str) -> String {
    Redactor::default().text(text).into_owned()
}

fn draw(rng: &mut Rng, alphabet: &str, len: usize) -> String {
    (0..len).map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())])).collect()
}

/// Describes the mistake, or returns `None` if exactly `secret` is masked where `template` has `§`.
fn mistake(template: &str, secret: &str) -> Option<String> {
    let text = template.replace('§', secret);
    let redacted = redact(&text);
    (redacted != template.replace('§', MASK)).then(|| format!("{text}  =>  {redacted}"))
}

#[track_caller]
fn assert_none(mistakes: impl IntoIterator<Item = String>) {
    let mistakes = Vec::from_iter(mistakes);
    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n"));
}
