//! Recognising a secret value without storing it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Span;
use super::bytes::{ends_with_escape, head};

/// Shorter values occur everywhere by chance.
const MIN_LEN: usize = 4;
/// Shorter values count only as whole words: `shop` is not in `workshop`.
const MIN_EMBEDDED_LEN: usize = 8;
/// Bounds the hashing that one position of the text can cost.
const MAX_LEN: usize = 4096;
const SIEVE_BITS: u32 = 12;

/// The length and two short hashes of a secret value.
///
/// It serialises as numbers, which [`Redactor::json`](super::Redactor::json) does not change. It
/// holds too little to recover a strong secret, but like any hash it can confirm a guess at a weak
/// one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A hash of the first bytes only, which is cheap enough to compute at every position.
    sieve: u32,
    len: usize,
    digest: u32,
}

impl Fingerprint {
    /// Returns `None` if the value is too short to tell apart from ordinary text.
    pub(super) fn of(value: &[u8]) -> Option<Self> {
        let value = head(value, MAX_LEN);
        Some(Self { sieve: sieve(*value.first_chunk()?), len: value.len(), digest: digest(value) })
    }

    fn is_at(self, text: &[u8], start: usize) -> bool {
        let (before, rest) = text.split_at(start);
        let Some((value, after)) = rest.split_at_checked(self.len) else { return false };
        let stands_alone = || {
            (!before.last().is_some_and(u8::is_ascii_alphanumeric) || ends_with_escape(before))
                && !after.first().is_some_and(u8::is_ascii_alphanumeric)
        };
        (self.len >= MIN_EMBEDDED_LEN || stands_alone()) && digest(value) == self.digest
    }
}

/// Fingerprints, arranged for searching a text for all of them at once.
#[derive(Debug, Clone, Default)]
pub(super) struct Known {
    sorted: Vec<Fingerprint>,
    /// For each possible sieve, whether any fingerprint has it.
    sieves: Vec<bool>,
}

impl Known {
    pub(super) fn new(values: impl IntoIterator<Item = Fingerprint>) -> Self {
        let mut sorted = Vec::from_iter(values);
        // Fingerprints are read back from a file, which may be damaged.
        sorted.retain(|it| (MIN_LEN..=MAX_LEN).contains(&it.len) && it.sieve < 1 << SIEVE_BITS);
        sorted.sort_unstable();
        sorted.dedup();
        let mut sieves = vec![false; 1 << SIEVE_BITS];
        for fingerprint in &sorted {
            sieves[fingerprint.sieve as usize] = true;
        }
        Self { sorted, sieves }
    }

    pub(super) fn contains(&self, value: &Fingerprint) -> bool {
        self.sorted.binary_search(value).is_ok()
    }

    pub(super) fn find(&self, text: &[u8], found: &mut Vec<Span>) {
        if self.sorted.is_empty() {
            return;
        }
        for (start, &opening) in text.array_windows().enumerate() {
            let sieve = sieve(opening);
            if self.sieves[sieve as usize] {
                let first = self.sorted.partition_point(|it| it.sieve < sieve);
                let candidates = self.sorted[first..].iter().take_while(|it| it.sieve == sieve);
                let matches = candidates.filter(|it| it.is_at(text, start));
                found.extend(matches.map(|it| start..start + it.len));
            }
        }
    }
}

/// Hashes the first bytes of a value by Fibonacci hashing.
fn sieve(opening: [u8; MIN_LEN]) -> u32 {
    u32::from_le_bytes(opening).wrapping_mul(0x9E37_79B9) >> (u32::BITS - SIEVE_BITS)
}

fn digest(value: &[u8]) -> u32 {
    let hash = Sha256::digest(value);
    u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]])
}
