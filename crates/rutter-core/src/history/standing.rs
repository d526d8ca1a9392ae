//! Only what this user said on this machine counts as [their words](crate::words).
//!
//! Any record can claim a date on which something was said, so the claim alone decides nothing.

use jiff::Timestamp;

use super::{History, Version};
use crate::record::Change;
use crate::{Kind, Origin, Store, words};

impl History {
    /// When the user last said what `version` quotes.
    pub(super) fn said(&self, version: &Version<'_>) -> Option<Timestamp> {
        if !words::is_undated_quote(version.content) {
            return version.content.said;
        }
        // The first release wrote a quote to the `local` store, and confirmed it when it came again.
        let is_captured = |other: &Version<'_>| {
            let Version { entry, replaces, content, .. } = other;
            entry.stores.contains(&Store::Local)
                && entry.record.subject.source.is_some()
                && replaces.is_empty()
                && words::is_undated_quote(content)
        };
        let first = self.all_versions().find(is_captured)?.entry.record.first_written();
        let confirmations = (self.entries.values())
            .filter(|entry| entry.is_own && matches!(entry.record.change, Change::Confirm { .. }));
        confirmations.map(|entry| entry.record.at).chain([first]).max()
    }

    /// Whether `version` has words that were captured here, and comes from no teammate's version.
    /// Sharing one's own words does not take their standing.
    pub(super) fn is_users_words(&self, version: &Version<'_>) -> bool {
        let is_quote = |version: &Version<'_>| {
            matches!(version.content.origin, Origin::Capture | Origin::Person)
                && version.content.kind != Kind::Rule
                && self.said(version).is_some()
        };
        if !is_quote(version) || !version.entry.was_written_here() {
            return false;
        }
        let ancestors = self.ancestors(version);
        let is_in_line =
            |other: &Version<'_>| other.digest == version.digest || ancestors.contains(other.digest);
        let line = || self.all_versions().filter(is_in_line);
        line().all(|other| other.entry.was_written_here())
            && line().any(|other| other.entry.is_own && is_quote(&other))
    }
}
