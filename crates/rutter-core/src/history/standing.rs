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
        let is_in_line = |other: &Version<'_>| {
            other.digest == version.digest || ancestors.contains(other.digest)
        };
        let line = || self.all_versions().filter(is_in_line);
        line().all(|other| other.entry.was_written_here())
            && line().any(|other| other.entry.is_own && is_quote(&other))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A quote as release `13ed5c6` stored it.
    fn first_release_quote() -> String {
        let content = json!({
            "title": "Remember: use pnpm", "body": "The user said: \"Remember: use pnpm\"",
            "origin": "capture", "tags": ["user-said"],
        });
        let record = json!({
            "v": 1, "id": "qvbtflunqvbtflunqvbtflunqs", "source": "lesson:00", "type": "version",
            "at": "2026-01-02T03:04:05Z", "content": content,
        });
        record.to_string()
    }

    #[test]
    fn a_quote_of_the_first_release_counts_only_where_its_capture_wrote() {
        for (store, expected) in [(Store::Local, true), (Store::Team, false), (Store::User, false)]
        {
            let mut history = History::default();
            history.add(store, &first_release_quote());
            let memory = history.memory().unwrap();
            assert_eq!(memory.is_users_words, expected, "{store}");
            assert_eq!(memory.content.said, expected.then_some(memory.created));
            assert_eq!(words::of(&memory.content), expected.then_some("Remember: use pnpm"));
            assert!(memory.content.body.starts_with("The user said"));
        }
    }
}
