//! What an index knows of stores that could not be read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Batch, Index, schema};
use crate::error::{Error, Result};
use crate::shelf::Shelf;

/// What went wrong with each shelf that was not read whole.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Damage(BTreeMap<Shelf, String>);

impl Damage {
    pub(crate) fn note(&mut self, damaged: Shelf, problem: String) {
        self.0.insert(damaged, problem);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn errors(&self) -> Vec<Error> {
        let error = |(shelf, problem): (&Shelf, &String)| Error::Damaged {
            store: shelf.store(),
            problem: problem.clone(),
        };
        self.0.iter().map(error).collect()
    }

    pub(super) fn and(&self, later: Self) -> Self {
        Self(self.0.clone().into_iter().chain(later.0).collect())
    }
}

impl Index {
    /// An error for each store whose memories may not all be here.
    pub fn damage(&self) -> Vec<Error> {
        self.damage.errors()
    }

    /// Adds to `batch` what this index has of the shelves that were found damaged.
    pub(crate) fn salvage(&self, batch: &mut Batch) -> Result<()> {
        for address in self.addresses() {
            for (shelf, text) in schema::records(&self.document(address)?) {
                if batch.damage.0.contains_key(&shelf) {
                    batch.add(shelf, text);
                }
            }
        }
        Ok(())
    }
}
