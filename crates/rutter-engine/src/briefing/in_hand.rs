//! Finding the memories about the work in hand, which the brief prefers.

use std::collections::{BTreeMap, BTreeSet};

use rutter_core::recall::{Cue, Key, Metadata, brief, relevance};
use rutter_store::{Address, Index, WorkInHand};

use crate::search::Searcher;
use crate::{Result, Workspace};

/// With more anchored paths than this, a start has no time to look at them.
const MAX_PLACES: usize = 500;

/// The most memories that are read to see whether they are about a changed file.
const MAX_READ: usize = 3 * brief::MAX_MEMORIES;

/// The lowest score of a memory that is about the branch. The brief is sent anyway, so a weak
/// match is better than none.
const BRANCH_THRESHOLD: f32 = 0.1;

/// The memories that are anchored to a file that is being changed, or match the branch's name.
pub(super) fn find(workspace: &Workspace, index: &Index) -> Result<BTreeMap<Address, Metadata>> {
    let Some(work) = WorkInHand::of(workspace.project()) else { return Ok(BTreeMap::new()) };
    let places = index.anchored_places(MAX_PLACES)?.unwrap_or_default();
    let mut found = about_files(index, &work.changed_files(places))?;
    if let Some(branch) = work.branch() {
        let cue = Cue::branch(branch);
        let admits = |_, metadata: &Metadata| !metadata.is_background;
        let searcher = Searcher::new(workspace, index, &cue, &admits);
        for (address, candidate) in searcher.addressed_candidates(brief::MAX_MEMORIES)? {
            if candidate.signals.keywords >= BRANCH_THRESHOLD {
                found.insert(address, Metadata::of(&candidate.memory));
            }
        }
    }
    Ok(found)
}

fn about_files(index: &Index, files: &[String]) -> Result<BTreeMap<Address, Metadata>> {
    let mut nearby = BTreeMap::new();
    for key in files.iter().flat_map(|file| Key::for_path(file)).collect::<BTreeSet<_>>() {
        nearby.extend(index.with_key(&key)?);
    }
    let mut nearby: Vec<_> = nearby.into_iter().filter(|(_, it)| !it.is_background).collect();
    nearby.sort_by_key(|(_, it)| (it.is_unvetted, it.severity, std::cmp::Reverse(it.updated)));

    // A memory that is filed under the folder of a glob need not match the glob.
    let is_changed = |anchor: &str| files.iter().any(|file| relevance::overlaps(anchor, file));
    let mut found = BTreeMap::new();
    for (address, metadata) in nearby.into_iter().take(MAX_READ) {
        if index.memory(address)?.is_some_and(|it| it.content.anchors().any(is_changed)) {
            found.insert(address, metadata);
        }
    }
    Ok(found)
}
