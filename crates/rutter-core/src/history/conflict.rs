//! Edits that were made at the same time as the one in use, and lost to it.

use jiff::Timestamp;
use serde::Serialize;

use super::{History, Version};
use crate::{Content, Origin, Store};

/// An edit that no later version has replaced, and that is not the one in use.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LostEdit {
    /// The git identity that it claims, if it was written to the team's store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// When it was made.
    pub at: Timestamp,
    /// The memory as that edit left it.
    #[serde(flatten)]
    pub content: Content,
}

impl History {
    /// The edits that lost to `winner`. Any later edit replaces them all.
    pub(super) fn edits_lost_to(&self, winner: &Version<'_>) -> Vec<LostEdit> {
        let is_lost = |head: &Version<'_>| {
            head.digest != winner.digest
                && self.is_work_beside(head, winner)
                && differs(head.content, winner.content)
        };
        let lost = self.heads(|_| true).filter(is_lost);
        lost.map(|head| LostEdit {
            author: head.entry.record.shown_author(),
            at: head.entry.record.at,
            content: head.content.clone(),
        })
        .collect()
    }

    /// Whether someone worked on `version`, as opposed to a program that wrote the same thing twice.
    fn is_work_beside(&self, version: &Version<'_>, winner: &Version<'_>) -> bool {
        // A change to a rule is shown as a proposal instead.
        if version.replaces.is_empty()
            || version.content.is_live_rule()
            || self.copied_by(version).is_some()
        {
            return false;
        }
        // Capture never writes to the team's store, so there someone has changed a lesson's labels.
        let is_relabelled = || {
            version.entry.stores.contains(&Store::Team)
                && !self.ancestors(version).is_disjoint(&self.ancestors(winner))
        };
        version.content.origin != Origin::Capture || is_relabelled()
    }
}

/// Whether the two differ in anything that an edit can change.
fn differs(a: &Content, b: &Content) -> bool {
    (a.kind, &a.title, &a.body, &a.tags, &a.paths, a.severity, a.state, a.until)
        != (b.kind, &b.title, &b.body, &b.tags, &b.paths, b.severity, b.state, b.until)
}
