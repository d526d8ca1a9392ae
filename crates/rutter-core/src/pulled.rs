//! Checking the records that were pulled from another clone before they are used.

use serde_json::Value;

use crate::limits::MAX_RECORD_BYTES;
use crate::record::Change;
use crate::redact::Redactor;
use crate::{Invalid, Record};

/// Why a pulled record is not used. It is still kept in git.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// It is larger than the size limit.
    #[error("it is larger than {MAX_RECORD_BYTES} bytes")]
    TooLarge,
    /// It does not parse.
    #[error("it is malformed, or from a newer version of Rutter")]
    NotUnderstood,
    /// Its content could not have been written here.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// Checks the record in `text` against the limits and returns it redacted. A record that needs no
/// redaction is returned byte for byte, because other records refer to it by its digest.
pub fn check(text: &str) -> Result<String, Rejection> {
    if text.len() > MAX_RECORD_BYTES {
        return Err(Rejection::TooLarge);
    }
    let record = Record::parse(text).ok_or(Rejection::NotUnderstood)?;
    if let Change::Version { content, .. } = record.change {
        content.checked()?;
    }
    let written: Value = serde_json::from_str(text).map_err(|_| Rejection::NotUnderstood)?;
    let redacted = Redactor::default().json(&written);
    let is_clean =
        serde_json::from_str::<Value>(redacted.as_str()).is_ok_and(|redacted| redacted == written);
    Ok(if is_clean { text } else { redacted.as_str() }.to_owned())
}
