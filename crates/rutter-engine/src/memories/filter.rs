//! Which memories a list or a search is about.

use jiff::Timestamp;
use rutter_core::recall::{Metadata, relevance};
use rutter_core::{Kind, Memory, Origin, Review, Store};

/// Which memories are wanted. The default is all that are in use, and an empty list narrows nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    /// Any of these kinds.
    pub kinds: Vec<Kind>,
    /// Any of these stores. A list includes the daemon only if it is named here.
    pub stores: Vec<Store>,
    /// Any of these origins.
    pub origins: Vec<Origin>,
    /// In a list, only those that wait for this kind of review.
    pub review: Option<Review>,
    /// All of these tags.
    pub tags: Vec<String>,
    /// Anchored at, above or below any of these paths, which are relative to the project's root.
    pub paths: Vec<String>,
    /// Last written or confirmed at this time or later.
    pub since: Option<Timestamp>,
    /// Last written or confirmed at this time or earlier.
    pub until: Option<Timestamp>,
    /// In a search, only memories for this project or for every project.
    pub project_id: Option<String>,
    /// In a list, also memories that are retired, hidden or past their date, and rules that wait for acceptance.
    pub includes_inactive: bool,
}

impl Filter {
    /// Every memory of the stores in git, in use or not.
    pub fn everything() -> Self {
        Self { includes_inactive: true, ..Self::default() }
    }

    /// Whether `memory` is wanted.
    pub fn admits(&self, memory: &Memory) -> bool {
        let content = &memory.content;
        let has_tag = |wanted: &String| {
            content.tags.iter().any(|tag| tag.to_lowercase() == wanted.to_lowercase())
        };
        let is_anchored_near =
            |path: &String| content.anchors().any(|anchor| relevance::overlaps(anchor, path));
        self.admits_metadata(&Metadata::of(memory))
            && (self.includes_inactive || memory.is_in_use())
            && self.review.is_none_or(|review| memory.review_due() == Some(review))
            && self.tags.iter().all(has_tag)
            && (self.paths.is_empty() || self.paths.iter().any(is_anchored_near))
    }

    /// Whether a memory with this metadata may be wanted.
    pub(super) fn admits_metadata(&self, metadata: &Metadata) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&metadata.kind))
            && (self.stores.is_empty() || self.stores.contains(&metadata.store))
            && (self.origins.is_empty() || self.origins.contains(&metadata.origin))
            && self.since.is_none_or(|since| metadata.updated >= since.as_second())
            && self.until.is_none_or(|until| metadata.updated <= until.as_second())
    }

    /// Whether a memory has to be read to tell if it is wanted, because its metadata is not enough.
    pub(super) fn needs_content(&self) -> bool {
        !self.tags.is_empty() || !self.paths.is_empty()
    }
}
