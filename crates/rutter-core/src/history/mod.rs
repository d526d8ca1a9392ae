//! Folding records into a memory.

mod consent;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;

pub use consent::Proposal;

use crate::anchor::AnchorChanges;
use crate::record::{Change, Subject};
use crate::rules::Rule;
use crate::text::listed;
use crate::{Content, Digest, Evidence, Kind, Memory, MemoryId, Record, State, Store};

/// All the records of one memory, from every store. It is a set: order and repeats do not matter.
#[derive(Debug, Clone, Default)]
pub struct History {
    entries: BTreeMap<Digest, Entry>,
    anchor_changes: AnchorChanges,
}

#[derive(Debug, Clone)]
struct Entry {
    record: Record,
    stores: BTreeSet<Store>,
    /// Whether it was written on this machine, as opposed to pulled.
    is_own: bool,
}

impl Entry {
    fn is_removal(&self) -> bool {
        matches!(self.record.change, Change::Forget | Change::Purge { .. })
    }
}

/// An entry that holds a version.
struct Version<'a> {
    digest: &'a Digest,
    entry: &'a Entry,
    replaces: &'a [Digest],
    content: &'a Content,
    is_accepted: bool,
}

impl History {
    /// Adds the record that `text` holds, unless this build does not understand it.
    pub fn add(&mut self, store: Store, text: &str) {
        self.insert(store, text, store != Store::Team);
    }

    /// Adds a record that came from a remote, and therefore does not count as the user's consent.
    pub fn add_pulled(&mut self, store: Store, text: &str) {
        self.insert(store, text, false);
    }

    fn insert(&mut self, store: Store, text: &str, is_own: bool) {
        if let Some(record) = Record::parse(text) {
            let entry = Entry { record, stores: BTreeSet::new(), is_own };
            // Storing a record appends a newline, which must not change its digest.
            let digest = Digest::of(text.trim_end_matches('\n'));
            let entry = self.entries.entry(digest).or_insert(entry);
            entry.stores.insert(store);
            entry.is_own |= is_own;
        }
    }

    /// Sets the changes that the memory's anchors have undergone in this clone.
    pub fn with_anchor_changes(self, anchor_changes: AnchorChanges) -> Self {
        Self { anchor_changes, ..self }
    }

    /// The changes to the memory's anchors in this clone.
    pub fn anchor_changes(&self) -> &AnchorChanges {
        &self.anchor_changes
    }

    /// Every id that the memory has had.
    pub fn ids(&self) -> BTreeSet<&MemoryId> {
        self.records().map(|record| &record.subject.id).collect()
    }

    /// The subject for new records about the memory, or `None` if the history is empty.
    pub fn subject(&self) -> Option<Subject> {
        self.records().map(|record| &record.subject).min_by_key(|subject| &subject.id).cloned()
    }

    /// The stores that hold any of its records.
    pub fn stores(&self) -> BTreeSet<Store> {
        self.entries.values().flat_map(|entry| &entry.stores).copied().collect()
    }

    /// The signature of every failure that it has ever been about.
    pub fn signatures(&self) -> BTreeSet<&str> {
        let of_record = self.records().flat_map(|record| match &record.change {
            Change::Version { content, .. } => content.cues.errors.as_slice(),
            _ => &[],
        });
        of_record.map(String::as_str).collect()
    }

    /// Whether the memory was forgotten, which cannot be undone. A rule that binds here can be
    /// forgotten only on this machine.
    pub fn is_forgotten(&self) -> bool {
        let mut removals = self.entries.values().filter(|entry| entry.is_removal()).peekable();
        removals.peek().is_some()
            && (self.binding().is_none() || removals.any(|removal| removal.is_own))
    }

    /// The current state of the memory, or `None` if it was forgotten or has no version yet.
    pub fn memory(&self) -> Option<Memory> {
        if self.is_forgotten() {
            return None;
        }
        if let Some(rule) = self.binding() {
            return self.memory_with(&rule, false);
        }
        // A second clone that captures or imports the memory anew must not undo an edit.
        let head = self.heads(|_| true).min_by_key(|head| head.replaces.is_empty())?;
        let version = self.before_promotion(&head).unwrap_or(head);
        self.memory_with(&version, version.content.is_live_rule())
    }

    /// Every version, the oldest first, each with when it was written.
    pub fn versions(&self) -> Vec<(Timestamp, &Content)> {
        let mut versions: Vec<_> = self.all_versions().collect();
        // Sort by the number of ancestors first, because clocks can be wrong.
        versions
            .sort_by_cached_key(|version| (self.ancestors(version).len(), version.entry.record.at));
        versions.into_iter().map(|version| (version.entry.record.at, version.content)).collect()
    }

    /// The change that replaces every current version with `content`, both here and in the team's
    /// store.
    pub fn revise(&self, mut content: Content) -> Change {
        // The fold gathers the evidence of all records, so only the first needs repeating.
        let known = self.evidence(&[]);
        let first = content.evidence.first().cloned();
        content.evidence.retain(|seen| first.as_ref() == Some(seen) || !known.contains(seen));
        let heads =
            self.heads(|_| true).chain(self.heads(|entry| entry.stores.contains(&Store::Team)));
        let replaces: BTreeSet<_> = heads.map(|head| head.digest.clone()).collect();
        let created = self.records().map(first_written).min();
        Change::Version {
            replaces: replaces.into_iter().collect(),
            created,
            accepted: false,
            content: Box::new(content),
        }
    }

    fn memory_with(&self, version: &Version<'_>, is_pending: bool) -> Option<Memory> {
        let Version { content, entry, .. } = *version;
        // An edit goes to the store that the memory reports, so a version that was never shared
        // must not be reported as the team's. An accepted copy of the team's text is the exception,
        // although it is kept in the user's own store.
        let is_copy = || {
            version.is_accepted
                && self.all_versions().any(|other| {
                    other.entry.stores.contains(&Store::Team)
                        && other.content.text() == content.text()
                })
        };
        let stores =
            if content.kind == Kind::Rule || is_copy() { &self.stores() } else { &entry.stores };
        let store = *stores.get(&Store::Team).or(stores.last())?;
        let mut content = Content { evidence: self.evidence(&content.evidence), ..content.clone() };
        if content.kind == Kind::Rule {
            content.rule.get_or_insert_with(Rule::default);
        } else {
            content.rule = None;
        }
        content.unknown.retain(|name, _| !listed(Memory::OWN_FIELDS, name));
        if is_pending {
            content.state = State::Pending;
        }
        let created = self.records().map(first_written).min()?;
        let mut memory = Memory {
            updated: self.records().map(|record| record.at).max()?,
            reviewed: self.records().any(|record| record.change == Change::Review),
            version: self.all_versions().count() as u64,
            is_pulled: store == Store::Team || !entry.is_own,
            ..Memory::new(self.subject()?, content, store, created)
        };
        memory.apply_anchor_changes(&self.anchor_changes);
        Some(memory)
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.entries.values().map(|entry| &entry.record)
    }

    /// Every version, the lowest digest first.
    fn all_versions(&self) -> impl Iterator<Item = Version<'_>> {
        self.entries.iter().filter_map(|(digest, entry)| match &entry.record.change {
            Change::Version { replaces, content, accepted, .. } => {
                Some(Version { digest, entry, replaces, content, is_accepted: *accepted })
            }
            _ => None,
        })
    }

    /// Of the versions in the entries that `include` accepts, returns those that none of the others
    /// replaces.
    fn heads(&self, include: fn(&Entry) -> bool) -> impl Iterator<Item = Version<'_>> {
        let versions = move || self.all_versions().filter(move |version| include(version.entry));
        let replaced: HashSet<&Digest> = versions().flat_map(|version| version.replaces).collect();
        versions().filter(move |version| !replaced.contains(version.digest))
    }

    /// The records that `version` replaces, directly or indirectly.
    fn ancestors<'a>(&'a self, version: &Version<'a>) -> HashSet<&'a Digest> {
        let mut found = HashSet::new();
        let mut pending = Vec::from_iter(version.replaces);
        while let Some(digest) = pending.pop() {
            let change = self.entries.get(digest).map(|entry| &entry.record.change);
            if found.insert(digest)
                && let Some(Change::Version { replaces, .. }) = change
            {
                pending.extend(replaces);
            }
        }
        found
    }

    /// The winning version's evidence, then what other records add, the oldest first.
    fn evidence(&self, first: &[Evidence]) -> Vec<Evidence> {
        let mut records: Vec<_> = self.records().collect();
        records.sort_by_key(|record| record.at);
        let others = records.into_iter().flat_map(|record| match &record.change {
            Change::Version { content, .. } => content.evidence.as_slice(),
            Change::Confirm { evidence } => evidence,
            _ => &[],
        });
        let mut seen = HashSet::new();
        first.iter().chain(others).filter(|evidence| seen.insert(*evidence)).cloned().collect()
    }
}

fn first_written(record: &Record) -> Timestamp {
    match record.change {
        Change::Version { created: Some(created), .. } => created,
        _ => record.at,
    }
}
