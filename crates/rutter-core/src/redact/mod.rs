//! Keeps secrets off the disk.
//!
//! A secret is recognised by its form or its surroundings (`pattern`), or because it was seen in a
//! file of secrets (`secret_file`, `fingerprint`). Randomness alone is never enough: hashes and ids
//! look just as random, and are often the point of a memory.
//!
//! This runs in every hook, in a cold process. Hence no regular expressions: the tables are
//! constants, and each scanner is one linear pass over bytes.

mod bytes;
mod fingerprint;
mod json;
mod label;
mod looks;
mod pattern;
mod secret_file;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::ops::Range;

pub use fingerprint::Fingerprint;
use fingerprint::Known;
pub use json::Redacted;
pub use secret_file::{fingerprints, is_secret_file, likely_fingerprints};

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

    /// Replaces each secret with [`MASK`]. Redacting the result again changes nothing.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MAX_PASSES {
            let mut secrets = pattern::find(text.as_bytes());
            self.known.find(text.as_bytes(), &mut secrets);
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
