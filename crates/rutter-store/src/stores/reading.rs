//! Reading records for the index. Damage to one store is recorded, and the others are still read.

use rutter_core::text::{counted, with_causes};

use super::Stores;
use crate::error::{Error, Result};
use crate::index::{Batch, Index, Tips};
use crate::notes::{Changes, Notes, ObjectId};
use crate::receipts::Receipts;
use crate::source::Source;
use crate::time_budget::TimeBudget;

/// The most records that a hook indexes itself.
const HOOK_RECORDS: usize = 2000;

impl Stores {
    /// Reads every record from git, bypassing the index, and returns an error for each damaged store.
    pub fn verify(&self) -> Result<Vec<Error>> {
        // The index may hide what this finds, so the next sync has to look for itself.
        self.sources.values().for_each(Notes::unsettle);
        Ok(self.all_records(&self.tips()?, TimeBudget::Command)?.damage.errors())
    }

    /// The current tip of each store. A ref that cannot be read gets the null id.
    pub fn tips(&self) -> Result<Tips> {
        let mut tips = Tips::default();
        for (source, notes) in &self.sources {
            let tip = match notes.tip() {
                Ok(Some(tip)) => tip,
                Ok(None) => continue,
                Err(error) => {
                    self.describe_damage(error)?;
                    ObjectId::null()
                }
            };
            tips.0.insert(*source, tip);
        }
        Ok(tips)
    }

    /// The records added between the tips `from` and `to`. Returns `None` if the tips cannot be
    /// compared or a record was removed, in which case the index must be rebuilt.
    pub(super) fn added_records(
        &self,
        from: &Tips,
        to: &Tips,
        budget: TimeBudget,
    ) -> Result<Option<Batch>> {
        let mut all_changes = Vec::new();
        for (source, notes) in &self.sources {
            match notes.changes(from.0.get(source), to.0.get(source)) {
                Ok(changes) if !changes.has_removals => all_changes.push(changes),
                _ => return Ok(None),
            }
        }
        self.fill(Batch::default(), &all_changes, budget).map(Some)
    }

    /// Every record at `tips`. The records that the last index has of a damaged store are included,
    /// because they may be the only copy.
    pub(super) fn all_records(&self, tips: &Tips, budget: TimeBudget) -> Result<Batch> {
        let mut batch = Batch::default();
        let mut changes = Vec::new();
        for (source, notes) in &self.sources {
            let all = notes.tip().and_then(|_| notes.changes(None, tips.0.get(source)));
            let all = self.ok_or_record_damage(all, *source, &mut batch)?;
            let salvaged = || notes.find_blobs().unwrap_or_default();
            changes
                .push(all.unwrap_or_else(|| Changes { added: salvaged(), ..Changes::default() }));
        }
        let mut batch = self.fill(batch, &changes, budget)?;
        if !batch.damage.is_empty()
            && let Some(index) = self.last_index().filter(Index::is_intact)
        {
            index.salvage(&mut batch)?;
        }
        Ok(batch)
    }

    /// Adds the records of `changes`, which has an item for each source.
    fn fill(&self, mut batch: Batch, changes: &[Changes], budget: TimeBudget) -> Result<Batch> {
        let records: usize = changes.iter().map(|store| store.added.len()).sum();
        if budget != TimeBudget::Command && records > HOOK_RECORDS {
            return Err(Error::TooMuchForAHook);
        }
        let mut receipts = None;
        for ((&source, notes), Changes { added, .. }) in self.sources.iter().zip(changes) {
            let Some(found) = self.ok_or_record_damage(notes.records(added), source, &mut batch)?
            else {
                continue;
            };
            let missing = added.len() - found.len();
            if missing > 0 {
                let repository = notes.git().dir().display();
                let problem =
                    format!("{} in {repository} cannot be read", counted(missing, "record"));
                batch.damage.insert(source, problem);
            }
            for (_, text) in found {
                if !source.is_pulled() {
                    batch.add(source, text);
                    continue;
                }
                let receipts = receipts.get_or_insert_with(|| Receipts::load(&self.project));
                if let Some(admitted) = receipts.admit(&text, self.now) {
                    batch.add(source, admitted);
                }
            }
        }
        // Where nothing can be written the records are still read, and count as having come now.
        let _ = receipts.map(Receipts::save);
        Ok(batch)
    }

    /// Returns the value that was read, or records the error in `batch` as damage.
    fn ok_or_record_damage<T>(
        &self,
        read: Result<T>,
        from: Source,
        batch: &mut Batch,
    ) -> Result<Option<T>> {
        match read {
            Ok(value) => Ok(Some(value)),
            Err(error) => {
                batch.damage.insert(from, self.describe_damage(error)?);
                Ok(None)
            }
        }
    }

    /// Describes `error` as damage that reading can continue past, or returns it if it is fatal.
    /// All damage is fatal in a daemon, because its clients would mistake some of the rules for all.
    fn describe_damage(&self, error: Error) -> Result<String> {
        if matches!(error, Error::NoGit(_) | Error::OldGit { .. }) || self.project.is_daemon() {
            return Err(error);
        }
        Ok(with_causes(&error))
    }
}
