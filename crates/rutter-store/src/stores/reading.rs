//! Reading the stores for the index. One that is damaged is noted, and does not silence the others.

use rutter_core::pulled;
use rutter_core::text::{counted, with_causes};

use super::{Stores, TimeBudget};
use crate::error::{Error, Result};
use crate::index::{Batch, Index, Tips};
use crate::notes::{Changes, ObjectId};
use crate::shelf::Shelf;

/// The most records that a hook indexes itself.
const HOOK_RECORDS: usize = 2000;

impl Stores {
    /// Reads every record from git, whatever the index has, and gives an error for each damaged store.
    pub fn verify(&self) -> Result<Vec<Error>> {
        Ok(self.everything(&self.tips()?, TimeBudget::Command)?.damage.errors())
    }

    /// Where the stores stand, with the null id for a ref whose damage is tolerated.
    pub fn tips(&self) -> Result<Tips> {
        let mut tips = Tips::default();
        for (shelf, notes) in &self.shelves {
            let tip = notes
                .tip()
                .or_else(|error| self.tolerate(error).map(|_| Some(ObjectId::null())))?;
            tips.0.extend(tip.map(|tip| (*shelf, tip)));
        }
        Ok(tips)
    }

    /// What the stores have gained between `from` and `to`, if that is known and they have lost nothing.
    pub(super) fn gained(
        &self,
        from: &Tips,
        to: &Tips,
        patience: TimeBudget,
    ) -> Result<Option<Batch>> {
        let changes = self.shelves.iter().map(|(shelf, notes)| {
            notes
                .changes(from.0.get(shelf), to.0.get(shelf))
                .ok()
                .filter(|changes| !changes.lost_any)
        });
        let changes: Option<Vec<_>> = changes.collect();
        changes.map(|changes| self.fill(Batch::default(), &changes, patience)).transpose()
    }

    /// Every record at `tips`. Of a damaged store the last index may have the only copy, which is kept.
    pub(super) fn everything(&self, tips: &Tips, patience: TimeBudget) -> Result<Batch> {
        let (mut batch, mut changes) = (Batch::default(), Vec::new());
        for (shelf, notes) in &self.shelves {
            let all = notes.tip().and_then(|_| notes.changes(None, tips.0.get(shelf)));
            changes.push(self.or_damage(all, *shelf, &mut batch)?.unwrap_or_default());
        }
        let mut batch = self.fill(batch, &changes, patience)?;
        if !batch.damage.is_empty()
            && let Some(index) = self.last_index().filter(Index::is_intact)
        {
            index.salvage(&mut batch)?;
        }
        Ok(batch)
    }

    /// Adds the records of `changes`, which has an item for each shelf.
    fn fill(&self, mut batch: Batch, changes: &[Changes], patience: TimeBudget) -> Result<Batch> {
        let records: usize = changes.iter().map(|store| store.added.len()).sum();
        if patience != TimeBudget::Command && records > HOOK_RECORDS {
            return Err(Error::TooMuchForAHook);
        }
        for ((&shelf, notes), Changes { added, .. }) in self.shelves.iter().zip(changes) {
            let Some(found) = self.or_damage(notes.records(added), shelf, &mut batch)? else {
                continue;
            };
            if let missing @ 1.. = added.len() - found.len() {
                let repository = notes.git().dir().display();
                batch
                    .damage
                    .note(shelf, format!("{repository} lacks {}", counted(missing, "record")));
            }
            for (_, text) in found {
                let text = if shelf.is_pulled() { pulled::check(&text).ok() } else { Some(text) };
                if let Some(text) = text {
                    batch.add(shelf, text);
                }
            }
        }
        Ok(batch)
    }

    fn or_damage<T>(&self, read: Result<T>, from: Shelf, batch: &mut Batch) -> Result<Option<T>> {
        read.map(Some).or_else(|error| {
            batch.damage.note(from, self.tolerate(error)?);
            Ok(None)
        })
    }

    /// Puts `error` into words, if there is a way to go on. A daemon has none: its clients would
    /// take a part of the rules for all.
    fn tolerate(&self, error: Error) -> Result<String> {
        if matches!(error, Error::NoGit(_)) || self.project.is_daemon() {
            return Err(error);
        }
        Ok(with_causes(&error))
    }
}
