//! Which records the purges in a set of records remove.

use std::borrow::Borrow;
use std::collections::HashSet;

use rutter_core::Record;
use rutter_core::record::Change;

/// The keys of purged memories.
#[derive(Debug)]
pub(crate) struct Purged(HashSet<String>);

impl Purged {
    /// The memories that any of `records` purges.
    pub(crate) fn by<'a>(records: impl IntoIterator<Item = &'a String>) -> Self {
        Self::by_parsed(records.into_iter().filter_map(|text| Record::parse(text)))
    }

    pub(crate) fn by_parsed(records: impl IntoIterator<Item: Borrow<Record>>) -> Self {
        let purges = records.into_iter().filter(|record| is_purge(record.borrow()));
        purges.map(|purge| purge.borrow().subject.key().to_owned()).collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `record` has to go. The purges themselves stay, to keep the memory from coming back.
    pub(crate) fn removes(&self, record: &str) -> bool {
        !self.is_empty() && Record::parse(record).is_some_and(|record| self.removes_parsed(&record))
    }

    pub(crate) fn removes_parsed(&self, record: &Record) -> bool {
        self.0.contains(record.subject.key()) && !is_purge(record)
    }
}

impl FromIterator<String> for Purged {
    fn from_iter<I: IntoIterator<Item = String>>(keys: I) -> Self {
        Self(keys.into_iter().collect())
    }
}

pub(crate) fn is_purge(record: &Record) -> bool {
    matches!(record.change, Change::Purge { .. })
}
