//! Mending damaged stores, and finding out whether they can be written.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use jiff::Timestamp;
use rutter_core::{Record, Store};
use serde_json::Value;

use super::Stores;
use crate::clones::KnownClone;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::index::Index;
use crate::source::Source;
use crate::time_budget::TimeBudget;

/// What became of a damaged store.
#[derive(Debug)]
pub struct Repaired {
    /// The store.
    pub store: Store,
    /// How many records it has now.
    pub kept: usize,
    /// How many records it listed that neither git, the index nor the backup could give.
    pub lost: usize,
}

impl Stores {
    /// Points the ref of a private store back at its last commit, if it has been lost. While the
    /// refs are sound, this takes no lock and starts no process.
    pub fn mend_lost_refs(&self, at: Timestamp, budget: TimeBudget) -> Result<()> {
        for (_, notes) in self.sources.iter().filter(|(source, _)| !source.is_pulled()) {
            notes.mend_lost_ref(at, budget.wait())?;
        }
        Ok(())
    }

    /// Builds each damaged store anew, from every record that is still to be had, and gives the
    /// backup what it has lost.
    pub fn repair(&self, at: Timestamp) -> Result<Vec<Repaired>> {
        let repaired = self.sources.keys().map(|&source| self.repair_if_damaged(source, at));
        let repaired = repaired.filter_map(Result::transpose).collect::<Result<_>>()?;
        self.compare_all_with_backup(at)?;
        Ok(repaired)
    }

    pub(super) fn repair_if_damaged(
        &self,
        source: Source,
        at: Timestamp,
    ) -> Result<Option<Repaired>> {
        let notes = &self.sources[&source];
        if notes.is_sound()? {
            return Ok(None);
        }
        let mut spare = BTreeSet::new();
        if let Some(index) = self.last_index().filter(Index::is_intact) {
            spare = index.records_from(source)?;
        }
        if source.is_pulled() {
            spare = spare.iter().filter_map(|copy| original_of(copy)).collect();
        }
        if source == Source::Local
            && let Some(backup) = KnownClone::read(&self.project).and_then(|it| self.backup_of(&it))
        {
            spare.append(&mut backup.records_from(0)?);
        }
        let (kept, lost) = notes.rebuild(spare, at)?;
        self.log_local_tip();
        Ok(Some(Repaired { store: source.store(), kept, lost }))
    }

    /// An error for each of Rutter's folders in which it cannot lock or write a file.
    pub fn check_writing(&self) -> Vec<Error> {
        let own_stores = self.sources.iter().filter(|(source, _)| **source != Source::Team);
        let mut folders = vec![self.project.state_dir(), self.project.data_dir().to_owned()];
        folders.extend(
            own_stores.map(|(_, notes)| notes.git().dir().to_owned()).filter(|it| it.exists()),
        );
        folders.iter().filter_map(|folder| try_writing(folder).err()).collect()
    }
}

/// A pulled record as git had it, from the index's `copy`. There is none if the checks changed it.
fn original_of(copy: &str) -> Option<String> {
    let Some(receipt) = Record::parse(copy)?.receipt else { return Some(copy.to_owned()) };
    let mut fields: BTreeMap<String, Value> = serde_json::from_str(copy).ok()?;
    fields.remove("receipt");
    let original = serde_json::to_string(&fields).ok()?;
    (Record::digest(&original) == receipt.digest).then_some(original)
}

fn try_writing(folder: &Path) -> Result<()> {
    files::create_dir(folder)?;
    let mut file = tempfile::tempfile_in(folder).io_context("write in", folder)?;
    file.write_all(b"test").io_context("write in", folder)?;
    file.lock().io_context("lock a file in", folder)
}
