//! What this clone knows about how a record of a shared store came to it.
//!
//! Anyone who can push writes such a record, so its date and its author are only claims. A receipt
//! holds the facts. It is attached to the copy of the record that the index keeps, never to the one
//! in git.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Digest, Record};

/// When and how one record came to this clone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The digest of the record as it is in git. Other records refer to it by this, even if
    /// redaction has changed the copy.
    pub digest: Digest,
    /// When it came. No date in the record counts as later than this.
    pub at: Timestamp,
    /// Whether it was written in this clone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub written_here: bool,
}

impl Receipt {
    /// The receipt for the record in `text`, which was pulled at `at`.
    pub fn pulled(text: &str, at: Timestamp) -> Self {
        Self { digest: Record::digest(text), at, written_here: false }
    }

    /// The receipt for the record in `text`, which was written in this clone at `at`.
    pub fn written(text: &str, at: Timestamp) -> Self {
        Self { written_here: true, ..Self::pulled(text, at) }
    }

    /// Whether `record` claims a date after it came.
    pub fn corrects(&self, record: &Record) -> bool {
        record.at.max(record.first_written()) > self.at
    }

    /// The text of `record` with this receipt, in place of any that the record brought itself.
    pub fn attach_to(self, mut record: Record) -> String {
        record.limit_dates(self.at);
        record.receipt = Some(self);
        serde_json::to_string(&record).expect("a record is plain data")
    }
}
