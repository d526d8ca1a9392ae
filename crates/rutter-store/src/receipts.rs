//! The file of [receipts](Receipt) for the records of the shared stores.

use std::collections::HashMap;
use std::path::PathBuf;

use jiff::Timestamp;
use rutter_core::redact::Redacted;
use rutter_core::{Digest, Receipt, Record, pulled};

use crate::error::Result;
use crate::files;
use crate::project::Project;

/// The receipts that could not be worked out again: those of records that were written here, and of
/// records that were dated in the future when they came.
pub(crate) struct Receipts {
    path: PathBuf,
    known: HashMap<Digest, Receipt>,
    new: Vec<Receipt>,
}

impl Receipts {
    /// Notes that `records` are about to be written to the team's store by this clone.
    pub(crate) fn note_written(
        project: &Project,
        records: &[Redacted],
        at: Timestamp,
    ) -> Result<()> {
        let receipts = records.iter().map(|record| Receipt::written(record.as_str(), at));
        files::append_values(&path(project), &receipts.collect::<Vec<_>>())
    }

    /// Reads the file. Without it, records count as pulled just now, which is the safe side.
    pub(crate) fn load(project: &Project) -> Self {
        let path = path(project);
        let receipts: Vec<Receipt> = files::read_lines(&path).unwrap_or_default();
        let known = receipts.into_iter().map(|receipt| (receipt.digest.clone(), receipt)).collect();
        Self { path, known, new: Vec::new() }
    }

    /// The copy of the pulled record in `text` that is to be indexed, unless it fails the checks.
    pub(crate) fn admit(&mut self, text: &str, now: Timestamp) -> Option<String> {
        let checked = pulled::check(text).ok()?;
        let record = Record::parse(&checked)?;
        let receipt = Receipt::pulled(text, now);
        if let Some(known) = self.known.get(&receipt.digest) {
            return Some(known.clone().attach_to(record));
        }
        if receipt.corrects(&record) {
            self.new.push(receipt.clone());
        } else if checked == text && record.receipt.is_none() {
            return Some(checked);
        }
        Some(receipt.attach_to(record))
    }

    /// Stores the new receipts, so that the dates stay the same when the index is rebuilt.
    pub(crate) fn save(self) -> Result<()> {
        if self.new.is_empty() { Ok(()) } else { files::append_values(&self.path, &self.new) }
    }
}

fn path(project: &Project) -> PathBuf {
    project.state_dir().join("receipts.jsonl")
}
