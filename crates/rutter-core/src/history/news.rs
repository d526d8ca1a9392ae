//! Who did what to a memory, according to the records that a sync carries.

use std::collections::HashSet;

use serde::Serialize;

use super::History;
use crate::record::Change;
use crate::{Digest, MemoryId, Record, State, Store};

/// One thing that someone did to a shared memory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct News {
    /// What they did.
    pub action: Deed,
    /// The memory.
    pub id: MemoryId,
    /// Its title, unless it was purged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The git identity that the record claims. Nothing has verified it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
}

/// What can be done to a shared memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    /// It is new to the store.
    Added,
    /// It has a new version.
    Changed,
    /// Its new version is out of use.
    Retired,
    /// It was forgotten.
    Forgot,
    /// It was purged.
    Purged,
}

impl History {
    /// What the records with the digests `carried` did in `store`. One author's edits count as one.
    pub fn news(&self, store: Store, carried: &HashSet<Digest>) -> Vec<News> {
        let in_store = || self.all_versions().filter(|it| it.entry.stores.contains(&store));
        let is_new = in_store().all(|version| carried.contains(version.digest));
        let mut entries: Vec<_> =
            self.entries.iter().filter(|(digest, _)| carried.contains(*digest)).collect();
        entries.sort_by_key(|(_, entry)| entry.record.at);

        let mut all: Vec<News> = Vec::new();
        for (_, entry) in entries {
            let record: &Record = &entry.record;
            let (action, title) = match &record.change {
                Change::Version { replaces, content, .. } => {
                    let action = if is_new && !replaces.iter().any(|it| carried.contains(it)) {
                        Deed::Added
                    } else if content.state == State::Retired {
                        Deed::Retired
                    } else {
                        Deed::Changed
                    };
                    (action, Some(content.title.clone()))
                }
                // This user's own lesson can have the same key, and its title is not the one meant.
                Change::Forget => {
                    let last = in_store().max_by_key(|version| self.ancestors(version).len());
                    (Deed::Forgot, last.map(|version| version.content.title.clone()))
                }
                Change::Purge { .. } => (Deed::Purged, None),
                Change::Confirm { .. } | Change::Review { .. } | Change::Hide { .. } => continue,
            };
            let author = record.shown_author();
            all.retain(|earlier| earlier.action != action || earlier.author != author);
            all.push(News { action, id: record.subject.id.clone(), title, author });
        }
        all.sort_by_key(|news| news.action);
        all
    }
}
