//! Keeps secrets off the disk.
//!
//! A secret is recognised by its form or its surroundings (`pattern`), or because it was seen in a
//! file of secrets or masked earlier in the session (`secret_file`, `spread`, `fingerprint`). What the
//! user has marked is masked too (`private`).
//!
//! That is all for text that someone asked Rutter to keep, where a random id is often the point. In
//! text that Rutter takes unasked, looking random is enough (`literal`). To store such text:
//!
//! 1. Add its [`secrets_in`] to the session's fingerprints, and make a [`Redactor`] with those.
//! 2. Pass it through [`Redactor::unasked`] before it is cut, and write it with [`Redactor::json`].
//! 3. If there were new fingerprints, pass what the session stored through [`Redactor::again`].
//!
//! This runs in every hook, in a cold process. Hence no regular expressions: the tables are
//! constants, and each scanner is one linear pass over bytes.

mod again;
mod bytes;
mod fingerprint;
mod json;
mod label;
mod literal;
mod looks;
mod pattern;
mod private;
mod secret_file;
mod spread;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::ops::Range;

pub use fingerprint::Fingerprint;
use fingerprint::Known;
pub use json::Redacted;
pub use private::without_private;
pub use secret_file::{fingerprints, is_secret_file, likely_fingerprints};
pub use spread::{likely_secrets_in, secrets_in};

/// The text that replaces a secret.
pub const MASK: &str = "[REDACTED]";

/// A mask changes the context of its neighbours, so masking repeats until it finds nothing. Real
/// text settles in two passes; the limit keeps contrived text linear.
const MAX_PASSES: usize = 6;

/// Byte offsets into the text being scanned.
type Span = Range<usize>;

/// Finds and masks secrets. The default redactor uses patterns only.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    known: Known,
}

impl Redactor {
    /// Also masks these exact values wherever they appear.
    pub fn with_fingerprints(values: impl IntoIterator<Item = Fingerprint>) -> Self {
        Self { known: Known::new(values) }
    }

    /// Whether it masks the value that has this fingerprint.
    pub fn knows(&self, value: &Fingerprint) -> bool {
        self.known.contains(value)
    }

    /// Replaces each secret with [`MASK`]. Redacting the result again changes nothing.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.masked(text, private::find)
    }

    /// Like [`Self::text`], for a command, an output or prose that nobody asked Rutter to keep. It
    /// also masks each literal that looks random or like a password, unless that is plainly harmless.
    pub fn unasked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.masked(text, |text, found| {
            literal::find(text, found);
            private::find_unclosed_too(text, found);
        })
    }

    fn masked<'a>(&self, text: &'a str, find_more: fn(&[u8], &mut Vec<Span>)) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MAX_PASSES {
            let mut secrets = pattern::find(text.as_bytes());
            self.known.find(text.as_bytes(), &mut secrets);
            find_more(text.as_bytes(), &mut secrets);
            if secrets.is_empty() {
                return text;
            }
            text = Cow::Owned(mask(&text, secrets));
        }
        Cow::Borrowed(MASK)
    }
}

/// Replaces each span with [`MASK`]. Spans that touch or overlap share one mask.
fn mask(text: &str, mut secrets: Vec<Span>) -> String {
    secrets.sort_by_key(|span| span.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for span in secrets {
        let start = text.floor_char_boundary(span.start);
        if start > done || masked.is_empty() {
            masked.push_str(&text[done..start]);
            masked.push_str(MASK);
        }
        done = done.max(text.ceil_char_boundary(span.end));
    }
    masked + &text[done..]
}
