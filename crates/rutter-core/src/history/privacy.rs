//! Nothing that is pulled can end, hide or outrank what this user has kept to themselves.
//!
//! Clones that learn the same lesson, or import the same file, write records with the same source.
//! So a history can hold a teammate's records about a memory that this user never shared.
//!
//! A pulled version cannot replace a private one, because it would have to name its digest. That
//! leaves removals, the contest between versions that nothing replaces, and dates and evidence.

use std::collections::BTreeSet;

use super::{Entry, History, Version};
use crate::Store;
use crate::record::Change;

impl History {
    /// Whether the memory began in this user's own stores, and was never given to `store`.
    pub fn was_kept_from(&self, store: Store) -> bool {
        let mut own_firsts = self
            .all_versions()
            .filter(|version| version.entry.is_own && version.replaces.is_empty());
        own_firsts.any(|first| !self.was_given_to(store, &first))
    }

    /// Whether this user has written any of its records, as opposed to pulling them.
    pub fn has_own_records(&self) -> bool {
        self.entries.values().any(|entry| entry.is_own)
    }

    /// The stores that hold this memory. The team's is left out if all that it has under the same
    /// source is a teammate's own memory, which has another id and other words.
    pub fn holders(&self) -> BTreeSet<Store> {
        let is_in_team = |entry: &Entry| entry.stores.contains(&Store::Team);
        let own_ids: BTreeSet<_> = (self.entries.values())
            .filter(|entry| entry.is_own)
            .map(|entry| &entry.record.subject.id)
            .collect();
        let has_id = (self.entries.values())
            .any(|entry| is_in_team(entry) && own_ids.contains(&entry.record.subject.id));
        let has_words = self.heads(|entry| entry.is_own).any(|own| {
            (self.all_versions())
                .any(|other| is_in_team(other.entry) && other.content.text() == own.content.text())
        });
        let mut holders = self.stores();
        if !own_ids.is_empty() && !has_id && !has_words {
            holders.remove(&Store::Team);
        }
        holders
    }

    /// The current versions that may be shown: all but those from a store that has not seen this
    /// user's own.
    pub(super) fn eligible_heads(&self) -> impl Iterator<Item = Version<'_>> {
        self.heads(|_| true).filter(|head| self.has_say(head.entry))
    }

    /// Whether `entry` counts against this user's own versions.
    pub(super) fn has_say(&self, entry: &Entry) -> bool {
        entry.is_own || entry.pulled_from.iter().any(|&store| !self.has_head_kept_from(store))
    }

    /// The entries whose dates, evidence and ids belong to the memory as it is shown.
    pub(super) fn related_entries(&self) -> Vec<&Entry> {
        let is_unrelated = |store: Store| {
            self.entries.values().any(|entry| entry.pulled_from.contains(&store))
                && self.was_kept_from(store)
                && self.has_head_kept_from(store)
        };
        let unrelated: Vec<_> =
            [Store::Team, Store::User].into_iter().filter(|&store| is_unrelated(store)).collect();
        let is_related = |entry: &&Entry| {
            entry.is_own || entry.pulled_from.iter().any(|store| !unrelated.contains(store))
        };
        self.entries.values().filter(is_related).collect()
    }

    /// The pulled version whose words `version` repeats, if `version` only adds this user's consent
    /// or capture's notes to them.
    pub(super) fn copied_by<'a>(&'a self, version: &Version<'a>) -> Option<Version<'a>> {
        if !version.entry.is_own || self.entries.values().all(|entry| entry.is_own) {
            return None;
        }
        let earlier = self.ancestors(version);
        self.all_versions().find(|other| {
            !other.entry.is_own
                && earlier.contains(other.digest)
                && other.content.text() == version.content.text()
                && !other.entry.pulled_from.iter().any(|&store| self.was_kept_from(store))
        })
    }

    /// Whether this user wrote the pulled `version` in this clone, or kept it in a review.
    pub(super) fn is_vetted(&self, version: &Version<'_>) -> bool {
        let keeps_it = |entry: &Entry| {
            matches!(&entry.record.change, Change::Review { version: Some(kept) }
                if entry.is_own && kept == version.digest)
        };
        version.entry.was_written_here() || self.entries.values().any(keeps_it)
    }

    fn has_head_kept_from(&self, store: Store) -> bool {
        self.heads(|_| true).any(|head| {
            head.entry.is_own && !self.was_given_to(store, &head) && self.copied_by(&head).is_none()
        })
    }

    /// Whether `store` has `version`, or has a record that can only have been made from it.
    fn was_given_to(&self, store: Store, version: &Version<'_>) -> bool {
        let is_in_store = |entry: &Entry| entry.pulled_from.contains(&store);
        let named_by = |entry: &Entry| match &entry.record.change {
            Change::Version { replaces: named, .. } | Change::Purge { blobs: named, .. } => {
                self.with_ancestors(named).contains(version.digest)
            }
            _ => false,
        };
        is_in_store(version.entry)
            || self.entries.values().filter(|entry| is_in_store(entry)).any(named_by)
    }
}
