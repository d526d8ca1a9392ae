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
    fates: AnchorChanges,
}

#[derive(Debug, Clone)]
struct Entry {
    record: Record,
    stores: BTreeSet<Store>,
    /// Whether it was written on this machine, and did not merely arrive.
    is_own: bool,
}

impl Entry {
    fn is_end(&self) -> bool {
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

    /// Adds a record that a remote has, and that is therefore nobody's consent.
    pub fn add_pulled(&mut self, store: Store, text: &str) {
        self.insert(store, text, false);
    }

    fn insert(&mut self, store: Store, text: &str, is_own: bool) {
        if let Some(record) = Record::parse(text) {
            let entry = Entry { record, stores: BTreeSet::new(), is_own };
            // A record is the same before it is stored as after, when a newline ends it.
            let digest = Digest::of(text.trim_end_matches('\n'));
            let entry = self.entries.entry(digest).or_insert(entry);
            entry.stores.insert(store);
            entry.is_own |= is_own;
        }
    }

    /// This history in a clone where its anchors have met `fates`.
    pub fn with_anchor_changes(self, fates: AnchorChanges) -> Self {
        Self { fates, ..self }
    }

    /// What has become of its anchors.
    pub fn anchor_changes(&self) -> &AnchorChanges {
        &self.fates
    }

    /// Every id that the memory has gone by.
    pub fn ids(&self) -> BTreeSet<&MemoryId> {
        self.records().map(|record| &record.subject.id).collect()
    }

    /// How further records refer to the memory, if there is any record of it.
    pub fn subject(&self) -> Option<Subject> {
        self.records().map(|record| &record.subject).min_by_key(|subject| &subject.id).cloned()
    }

    /// The stores that hold any of it.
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

    /// Whether it was forgotten, which nothing undoes. Others cannot forget a rule that binds here.
    pub fn is_forgotten(&self) -> bool {
        let mut ends = self.entries.values().filter(|entry| entry.is_end()).peekable();
        ends.peek().is_some() && (self.binding().is_none() || ends.any(|end| end.is_own))
    }

    /// The memory as it stands, unless it was forgotten or no version of it has arrived.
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
        // Clocks can be wrong, and a version is younger than all that it descends from.
        versions
            .sort_by_cached_key(|version| (self.ancestors(version).len(), version.entry.record.at));
        versions.into_iter().map(|version| (version.entry.record.at, version.content)).collect()
    }

    /// The change that puts `content` in place of every version that stands now, here and for the team.
    pub fn revise(&self, mut content: Content) -> Change {
        // The fold gathers the evidence of all records, so only the first needs repeating.
        let (known, first) = (self.evidence(&[]), content.evidence.first().cloned());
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
        // Edits follow the store, so words that were never shared must not pass for the team's.
        // The team's words are in an own store too, once they are accepted.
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
        content.rule =
            content.rule.or_else(|| Some(Rule::default())).filter(|_| content.kind == Kind::Rule);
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
        memory.apply_anchor_changes(&self.fates);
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

    /// Of the versions in the entries that count, those that none of them replaces.
    fn heads(&self, counts: fn(&Entry) -> bool) -> impl Iterator<Item = Version<'_>> {
        let versions = move || self.all_versions().filter(move |version| counts(version.entry));
        let replaced: HashSet<&Digest> = versions().flat_map(|version| version.replaces).collect();
        versions().filter(move |version| !replaced.contains(version.digest))
    }

    /// The versions that `version` replaces, and those that they do.
    fn ancestors<'a>(&'a self, version: &Version<'a>) -> HashSet<&'a Digest> {
        let (mut found, mut pending) = (HashSet::new(), Vec::from_iter(version.replaces));
        while let Some(digest) = pending.pop() {
            let change = self.entries.get(digest).map(|entry| &entry.record.change);
            if let (true, Some(Change::Version { replaces, .. })) = (found.insert(digest), change) {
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
