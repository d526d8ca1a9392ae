//! What another clone wrote is checked before it is used.

use serde_json::Value;

use crate::record::Change;
use crate::redact::Redactor;
use crate::{Invalid, Record};

/// A record with the largest body, all of it escaped, is smaller.
const MAX_RECORD_BYTES: usize = 8 << 20;

/// Why a record that arrived is not used. It stays in git all the same.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// It is past the limit of size.
    #[error("it is larger than {MAX_RECORD_BYTES} bytes")]
    TooLarge,
    /// It does not parse.
    #[error("it is malformed, or from a newer version of Rutter")]
    NotUnderstood,
    /// Its content could not have been written here.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// The record in `text` as it may be used: within the limits, and redacted. One that needs no
/// redaction keeps its very text, by whose digest other records name it.
pub fn check(text: &str) -> Result<String, Rejection> {
    if text.len() > MAX_RECORD_BYTES {
        return Err(Rejection::TooLarge);
    }
    if let Change::Version { content, .. } =
        Record::parse(text).ok_or(Rejection::NotUnderstood)?.change
    {
        content.checked()?;
    }
    let written: Value = serde_json::from_str(text).map_err(|_| Rejection::NotUnderstood)?;
    let sealed = Redactor::default().json(&written);
    let is_clean =
        serde_json::from_str::<Value>(sealed.as_str()).is_ok_and(|sealed| sealed == written);
    Ok(if is_clean { text } else { sealed.as_str() }.to_owned())
}
