//! Keeping the words of a purged memory out of the turns that came before the purge.
//!
//! The hosts' transcripts still have those words, so a later backfill must recognise them, and they
//! cannot be stored for that. Hence short hashes.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Turn;
use crate::Traces;
use crate::redact::MASK;
use crate::session::journal::{Call, Entry, Item, Outcome};

/// A hash is so short that many words share it, and so long that a text rarely has two of them.
const HASH_BITS: u32 = 24;

/// The [`Traces`] of one purged memory, in a form that can be stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PurgedWords {
    at: Timestamp,
    hashes: BTreeSet<u32>,
}

impl PurgedWords {
    /// The `traces` of a memory that was purged `at` that time.
    pub fn new(traces: &Traces, at: Timestamp) -> Self {
        Self { at, hashes: traces.keys().map(hash).collect() }
    }

    /// Masks the words in `turn`, unless it began after the purge.
    pub fn mask_if_earlier(&self, turn: &mut Turn) {
        if turn.at <= self.at {
            self.mask(turn);
        }
    }

    /// Masks the words in `turn`. The rest stays, because most of a memory's words are no secret,
    /// and to drop every turn with one of them would empty the history.
    pub fn mask(&self, turn: &mut Turn) {
        for text in turn.texts_mut() {
            *text = self.masked(text);
        }
    }

    /// Masks the words in an `entry` that was read from a transcript, unless it came after the purge.
    pub fn mask_entry(&self, entry: &mut Entry) {
        match &mut entry.item {
            _ if entry.at > self.at => {}
            Item::Remark { text, .. }
            | Item::Call(Call { outcome: Outcome::Denied { comment: text }, .. }) => {
                *text = self.masked(text);
            }
            Item::Todos { change } => *change = change.map_texts(|text| self.masked(text)),
            _ => {}
        }
    }

    fn masked(&self, text: &str) -> String {
        text.split(MASK).map(|part| self.masked_between_masks(part)).collect::<Vec<_>>().join(MASK)
    }

    fn masked_between_masks(&self, text: &str) -> String {
        let is_gap = |character: char| !character.is_alphanumeric();
        let mut masked = String::with_capacity(text.len());
        for word_and_gap in text.split_inclusive(is_gap) {
            let word = word_and_gap.trim_end_matches(is_gap);
            let is_purged =
                Traces::keys_in(&word.to_lowercase()).any(|key| self.hashes.contains(&hash(key)));
            masked.push_str(if is_purged { MASK } else { word });
            masked.push_str(&word_and_gap[word.len()..]);
        }
        masked
    }
}

/// Fibonacci hashing of a key, which has at most six bytes.
fn hash(key: &[u8]) -> u32 {
    let number = key.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let hash = number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - HASH_BITS);
    u32::try_from(hash).expect("it has 24 bits")
}
