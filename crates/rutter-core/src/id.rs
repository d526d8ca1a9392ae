//! The identifiers of memories, records and sources.

use std::fmt;
use std::str::FromStr;

use data_encoding::{BASE32_DNSSEC, HEXLOWER};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// A memory's identity: 128 random or hashed bits in lower-case base32. It survives edits and sharing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct MemoryId(String);

impl MemoryId {
    const LEN: usize = 26;
    /// The length of the prefix that is enough to tell memories apart.
    pub const SHORT_LEN: usize = 8;

    /// Encodes random bytes as an id.
    pub fn from_random(bytes: [u8; 16]) -> Self {
        Self(BASE32_DNSSEC.encode(&bytes))
    }

    /// The id that is derived from `seed`, which must tell its memory from all others.
    pub fn derived(seed: &str) -> Self {
        Self(BASE32_DNSSEC.encode(&Sha256::digest(seed)[..Digest::BYTES]))
    }

    /// Whether `text` could start an id, and is long enough to tell it from others.
    pub fn is_long_enough_prefix(text: &str) -> bool {
        (Self::SHORT_LEN..=Self::LEN).contains(&text.len()) && text.bytes().all(is_digit)
    }

    /// The whole id.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The prefix by which people and agents refer to the memory.
    pub fn short(&self) -> &str {
        &self.0[..Self::SHORT_LEN]
    }

    /// The 40 bits of the [short](Self::short) prefix, as a number.
    pub fn short_number(&self) -> u64 {
        u64::from_str_radix(self.short(), 32).expect("an id is in base 32")
    }
}

fn is_digit(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'v')
}

/// Text that is not a whole [`MemoryId`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a memory id")]
pub struct InvalidId(String);

impl TryFrom<String> for MemoryId {
    type Error = InvalidId;

    fn try_from(text: String) -> Result<Self, InvalidId> {
        if text.len() == Self::LEN && text.bytes().all(is_digit) {
            Ok(Self(text))
        } else {
            Err(InvalidId(text))
        }
    }
}

impl FromStr for MemoryId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        text.to_ascii_lowercase().try_into()
    }
}

impl fmt::Display for MemoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The first half of a SHA-256, in hex.
///
/// Records name each other by digest rather than by git object id, so that a record means the same
/// in SHA-1 and SHA-256 repositories.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    const BYTES: usize = 16;

    /// The digest of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(HEXLOWER.encode(&Sha256::digest(bytes)[..Self::BYTES]))
    }

    /// Parses the output of [`Self::as_str`].
    pub fn from_hex(hex: &str) -> Option<Self> {
        let bytes = HEXLOWER.decode(hex.as_bytes()).ok()?;
        (bytes.len() == Self::BYTES).then(|| Self(hex.to_owned()))
    }

    /// The 32 hex digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Identifies what a captured or imported memory was made from. Records with the same source belong
/// to the same memory.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceKey(String);

impl SourceKey {
    /// The key of `identity` within a namespace such as `lesson` or `import`.
    pub fn new(namespace: &str, identity: &str) -> Self {
        Self(format!("{namespace}:{}", Digest::of(identity).as_str()))
    }

    /// The key as it is stored.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_reads_back_in_any_letter_case() {
        let id = MemoryId::from_random([0xd7; 16]);
        assert_eq!(id.as_str(), "qvbtflunqvbtflunqvbtflunqs");
        assert_eq!(id.as_str().to_uppercase().parse::<MemoryId>().unwrap(), id);
        assert_eq!(id.short(), "qvbtflun");
    }

    #[test]
    fn other_text_is_no_id() {
        for text in ["", "qvbtflun", "../../../../../../etc/hosts", &"é".repeat(13)] {
            assert!(text.parse::<MemoryId>().is_err(), "{text}");
        }
    }
}
