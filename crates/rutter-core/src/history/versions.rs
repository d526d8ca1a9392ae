//! The versions of a memory in order, as people look back through them.

use jiff::Timestamp;
use serde::Serialize;

use super::{History, Version};
use crate::Content;

/// One version of a memory, which may be the latest.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PastVersion {
    /// Its place among the versions, from 1.
    pub number: u64,
    /// When it was written.
    pub at: Timestamp,
    /// The git identity that it claims, if it was written to the team's store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// What it says.
    #[serde(flatten)]
    pub content: Content,
}

impl History {
    /// Every version, the oldest first, each with when it was written.
    pub fn versions(&self) -> Vec<(Timestamp, &Content)> {
        let versions = self.versions_in_order().into_iter();
        versions.map(|version| (version.entry.record.at, version.content)).collect()
    }

    /// Like [`Self::versions`], with their numbers and authors.
    pub fn numbered_versions(&self) -> Vec<PastVersion> {
        let numbered = (1..).zip(self.versions_in_order());
        numbered
            .map(|(number, Version { entry, content, .. })| PastVersion {
                number,
                at: entry.record.at,
                author: entry.record.shown_author(),
                content: content.clone(),
            })
            .collect()
    }

    /// The latest version that this user wrote or kept, with which a pulled one is compared.
    pub fn last_vetted(&self) -> Option<&Content> {
        let mut versions = self.versions_in_order().into_iter();
        versions.rfind(|version| self.is_vetted(version)).map(|version| version.content)
    }

    fn versions_in_order(&self) -> Vec<Version<'_>> {
        let mut versions: Vec<_> = self.all_versions().collect();
        // Sort by the number of ancestors first, because clocks can be wrong.
        versions
            .sort_by_cached_key(|version| (self.ancestors(version).len(), version.entry.record.at));
        versions
    }
}
