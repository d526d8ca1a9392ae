//! Folding records into a memory.

mod conflict;
mod consent;
mod fix;
mod hiding;
mod news;
mod privacy;
mod standing;
#[cfg(test)]
mod tests;
mod versions;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;

pub use conflict::LostEdit;
pub use consent::Proposal;
pub use news::{Deed, News};
pub use versions::PastVersion;

use crate::anchor::AnchorChanges;
use crate::capture::current_signatures;
use crate::record::{Change, Subject};
use crate::rules::Rule;
use crate::text::listed;
use crate::{Content, Digest, Evidence, Kind, Memory, MemoryId, Origin, Record, State, Store};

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
    /// Those of its stores in which others can have written it.
    pulled_from: BTreeSet<Store>,
    /// Whether it is in a store that only this machine's user writes to.
    is_own: bool,
}

impl Entry {
    fn is_removal(&self) -> bool {
        matches!(self.record.change, Change::Forget | Change::Purge { .. })
    }

    fn was_written_here(&self) -> bool {
        self.is_own || self.record.receipt.as_ref().is_some_and(|receipt| receipt.written_here)
    }
}

/// An entry that holds a version.
#[derive(Clone, Copy)]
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
        let Some(record) = Record::parse(text) else { return };
        let digest = match &record.receipt {
            Some(receipt) => receipt.digest.clone(),
            None => Record::digest(text),
        };
        let entry = self.entries.entry(digest).or_insert_with(|| Entry {
            record,
            stores: BTreeSet::new(),
            pulled_from: BTreeSet::new(),
            is_own,
        });
        entry.stores.insert(store);
        entry.is_own |= is_own;
        if !is_own {
            entry.pulled_from.insert(store);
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
        lowest_subject(&self.related_entries())
    }

    /// The stores that hold any of its records.
    pub fn stores(&self) -> BTreeSet<Store> {
        self.entries.values().flat_map(|entry| &entry.stores).copied().collect()
    }

    /// The signature of every failure that it has ever been about.
    pub fn signatures(&self) -> BTreeSet<String> {
        self.all_versions().flat_map(|version| current_signatures(version.content)).collect()
    }

    /// Whether the memory was forgotten. A rule that binds here, or a version that this user has
    /// not shared, can be forgotten only on this machine.
    pub fn is_forgotten(&self) -> bool {
        let mut removals = self.entries.values().filter(|entry| entry.is_removal());
        removals.any(|removal| removal.is_own || self.binding().is_none() && self.has_say(removal))
    }

    /// Whether `store` holds a record that forgets or purges the memory.
    pub fn is_ended_in(&self, store: Store) -> bool {
        self.entries.values().any(|entry| entry.is_removal() && entry.stores.contains(&store))
    }

    /// Whether anyone has changed the memory by hand, as opposed to importing it again.
    pub fn was_edited_since_import(&self) -> bool {
        self.related_entries().iter().any(|entry| {
            matches!(&entry.record.change, Change::Version { edited, content, .. }
                if *edited || content.origin != Origin::Import)
        })
    }

    /// The current state of the memory, or `None` if it was forgotten or has no version yet.
    pub fn memory(&self) -> Option<Memory> {
        if self.is_forgotten() { None } else { self.latest_memory() }
    }

    /// The memory as it was when it was forgotten, or `None` if it was purged.
    pub fn before_forgetting(&self) -> Option<Memory> {
        let is_purge = |entry: &Entry| matches!(entry.record.change, Change::Purge { .. });
        let is_purged = self.entries.values().any(|entry| is_purge(entry) && self.has_say(entry));
        if is_purged { None } else { self.latest_memory() }
    }

    /// The record of a person keeping the memory as it is shown now.
    pub fn review(&self) -> Change {
        let shown = self.binding().or_else(|| self.winner());
        let original = shown.map(|shown| self.copied_by(&shown).unwrap_or(shown));
        Change::Review { version: original.map(|version| version.digest.clone()) }
    }

    fn latest_memory(&self) -> Option<Memory> {
        if let Some(rule) = self.binding() {
            return self.memory_with(&rule, false);
        }
        let winner = self.winner()?;
        let memory = self.memory_with(&winner, winner.content.is_live_rule())?;
        Some(Memory { conflicts: self.edits_lost_to(&winner), ..memory })
    }

    /// The version in use, if no rule binds.
    fn winner(&self) -> Option<Version<'_>> {
        // A second clone that captures or imports the memory anew must not undo an edit, and nor
        // must this user's copy of the words from before that edit.
        let weakness =
            |head: &Version<'_>| (head.replaces.is_empty(), self.copied_by(head).is_some());
        let head = self.eligible_heads().min_by_key(weakness)?;
        Some(self.before_promotion(&head).unwrap_or(head))
    }

    /// Whether `store` has a version that says all that `content` says.
    pub fn has_version_in(&self, store: Store, content: &Content) -> bool {
        let mut held = self.all_versions().filter(|version| version.entry.stores.contains(&store));
        held.any(|Version { content: held, .. }| {
            let evidence = held.evidence.clone();
            *held == Content { origin: held.origin, evidence, ..content.clone() }
        })
    }

    /// The change that replaces every current version with `content`, both here and in the team's
    /// store.
    pub fn revise(&self, mut content: Content) -> Change {
        // The fold gathers the evidence of all records, so only the first needs repeating.
        let known = evidence(&self.related_entries(), &[]);
        let first = content.evidence.first().cloned();
        content.evidence.retain(|seen| first.as_ref() == Some(seen) || !known.contains(seen));
        let heads =
            self.heads(|_| true).chain(self.heads(|entry| entry.stores.contains(&Store::Team)));
        let replaces: BTreeSet<_> = heads.map(|head| head.digest.clone()).collect();
        let created = first_written(&self.related_entries());
        Change::Version {
            replaces: replaces.into_iter().collect(),
            created,
            accepted: false,
            edited: false,
            content: Box::new(content),
        }
    }

    /// Like [`Self::revise`], for a change that someone made by hand.
    pub fn edit(&self, content: Content) -> Change {
        let looks_imported = content.origin == Origin::Import;
        let mut change = self.revise(content);
        if let Change::Version { edited, .. } = &mut change {
            *edited = looks_imported;
        }
        change
    }

    fn memory_with(&self, version: &Version<'_>, is_pending: bool) -> Option<Memory> {
        let Version { content, entry, .. } = *version;
        // An edit goes to the store that the memory reports, so a version that was never shared
        // must not be reported as the team's. An accepted copy of the team's text is the exception,
        // although it is kept in the user's own store.
        let copied = self.copied_by(version);
        let related = self.related_entries();
        let is_in_team = if content.kind == Kind::Rule || version.is_accepted && copied.is_some() {
            related.iter().any(|entry| entry.stores.contains(&Store::Team))
        } else {
            entry.stores.contains(&Store::Team)
        };
        let store = if is_in_team { Store::Team } else { *entry.stores.last()? };
        let mut content =
            Content { evidence: evidence(&related, &content.evidence), ..content.clone() };
        if content.kind == Kind::Rule {
            content.rule.get_or_insert_with(Rule::default);
        } else {
            content.rule = None;
            content.guard = None;
        }
        content.unknown.retain(|name, _| !listed(Memory::OWN_FIELDS, name));
        content.said = self.said(version);
        content.fix = self.whole_fix(version);
        if is_pending {
            content.state = State::Pending;
        }
        let original = copied.unwrap_or(*version);
        let is_unvetted = !version.is_accepted && !self.is_vetted(&original);
        let is_review = |entry: &&Entry| matches!(entry.record.change, Change::Review { .. });
        let is_dating = |entry: &&&Entry| !matches!(entry.record.change, Change::Hide { .. });
        let mut memory = Memory {
            hidden: self.is_hidden_as(content.kind),
            author: original.entry.record.shown_author(),
            updated: related.iter().filter(is_dating).map(|entry| entry.record.at).max()?,
            reviewed: if is_unvetted {
                self.all_versions().any(|earlier| self.is_vetted(&earlier))
            } else {
                related.iter().any(is_review)
            },
            version: self.all_versions().count() as u64,
            is_pulled: store == Store::Team || !original.entry.is_own,
            is_unvetted,
            is_users_words: self.is_users_words(version),
            ..Memory::new(lowest_subject(&related)?, content, store, first_written(&related)?)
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
        self.with_ancestors(version.replaces)
    }

    /// `digests`, and the records that those replace, directly or indirectly.
    fn with_ancestors<'a>(&'a self, digests: &'a [Digest]) -> HashSet<&'a Digest> {
        let mut found = HashSet::new();
        let mut pending = Vec::from_iter(digests);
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
}

/// The winning version's evidence, which is `first`, then what `entries` add, the oldest first.
fn evidence(entries: &[&Entry], first: &[Evidence]) -> Vec<Evidence> {
    let mut records: Vec<_> = entries.iter().map(|entry| &entry.record).collect();
    records.sort_by_key(|record| record.at);
    let others = records.into_iter().flat_map(|record| match &record.change {
        Change::Version { content, .. } => content.evidence.as_slice(),
        Change::Confirm { evidence } => evidence,
        _ => &[],
    });
    let mut seen = HashSet::new();
    first.iter().chain(others).filter(|evidence| seen.insert(*evidence)).cloned().collect()
}

fn lowest_subject(entries: &[&Entry]) -> Option<Subject> {
    entries.iter().map(|entry| &entry.record.subject).min_by_key(|subject| &subject.id).cloned()
}

fn first_written(entries: &[&Entry]) -> Option<Timestamp> {
    entries.iter().map(|entry| entry.record.first_written()).min()
}
