//! The first release does not know every field of a [`Fix`], and its edits drop the others.

use super::{History, Version};
use crate::Fix;

impl History {
    /// The fix of `version`, with whatever an edit by the first release has dropped from it.
    pub(super) fn whole_fix(&self, version: &Version<'_>) -> Option<Fix> {
        let fix = version.content.fix.clone()?;
        // Every later release names the host.
        if fix.host.is_some() || version.replaces.is_empty() {
            return Some(fix);
        }
        let earlier = self.ancestors(version);
        let is_same_fix = |other: &Fix| other.host.is_some() && other.marks == fix.marks;
        let whole = self.latest(|other| {
            earlier.contains(other.digest) && other.content.fix.as_ref().is_some_and(is_same_fix)
        });
        let Some(whole) = whole.and_then(|whole| whole.content.fix.clone()) else {
            return Some(fix);
        };
        Some(Fix { score: fix.score, refuted: fix.refuted, tidied: fix.tidied, ..whole })
    }
}
