//! Tracking whether anchored files have been moved, rewritten or deleted.
//!
//! Git is only asked about an anchor whose file has changed since it was last checked.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rutter_core::anchor::{Anchor, AnchorChange, Sketch};
use rutter_core::redact::Redactor;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;
use crate::project::Project;
use crate::work_tree::MAX_COMPARED_BYTES;

/// A file's size and its modification time in microseconds.
type FileStat = (u64, u64);

/// The state of an anchor when it was last checked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct AnchorState {
    /// The result of [`stat`]. While it stays the same, the anchor needs no new check.
    #[serde(rename = "stamp")]
    stat: Option<FileStat>,
    /// The last commit at which the file was still in place. A rename is traced from here if the
    /// anchor's own commit does not have the file.
    head: Option<String>,
    #[serde(rename = "fate")]
    change: Option<AnchorChange>,
    /// A sketch of the file when the memory was written, if it had uncommitted changes then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    uncommitted: Option<Sketch>,
}

/// The files that are gone since a commit, each with its new path if it was renamed.
type Removals = BTreeMap<String, Option<String>>;

/// The last known state of each of a project's anchors.
#[derive(Debug, Default)]
pub(crate) struct AnchorTracker {
    path: PathBuf,
    states: BTreeMap<Anchor, AnchorState>,
}

impl AnchorTracker {
    pub(crate) fn load(project: &Project) -> Self {
        let path = project.state_dir().join("anchors.jsonl");
        let states = files::read_lines(&path).unwrap_or_default().into_iter().collect();
        Self { path, states }
    }

    /// Writes the states to disk. The caller holds the index's lock.
    pub(crate) fn save(&self) -> Result<()> {
        let lines: Vec<_> =
            self.states.iter().map(|entry| Redactor::default().json(&entry)).collect();
        files::replace(&self.path, &lines)
    }

    pub(crate) fn change(&self, anchor: &Anchor) -> Option<&AnchorChange> {
        self.states.get(anchor)?.change.as_ref()
    }

    /// Returns those of the sorted `anchors` that need a new check, and drops the state of every
    /// anchor that is not among `anchors`.
    pub(crate) fn stale(&mut self, project: &Project, mut anchors: Vec<Anchor>) -> Vec<Anchor> {
        self.states.retain(|anchor, _| anchors.binary_search(anchor).is_ok());
        anchors.retain(|anchor| match self.states.get(anchor) {
            Some(state) => state.stat != stat(project, anchor, state.change.as_ref()),
            None => !anchor.commit.is_empty() || stat(project, anchor, None).is_some(),
        });
        anchors
    }

    /// Checks `anchors`, and returns those whose anchor change is not what it was before.
    pub(crate) fn update(&mut self, project: &Project, anchors: Vec<Anchor>) -> Vec<Anchor> {
        let head = project.commit();
        let mut removals_by_commit = BTreeMap::new();
        let mut changed = Vec::new();
        for anchor in anchors {
            let mut state = self.states.remove(&anchor).unwrap_or_default();
            let change = if project.root().join(&anchor.path).exists() {
                state.head.clone_from(&head);
                change_in_place(project, &anchor, state.uncommitted.as_ref())
            } else {
                change_of_missing(project, &anchor, &state, &mut removals_by_commit)
            };
            if change != state.change {
                changed.push(anchor.clone());
            }
            state.stat = stat(project, &anchor, change.as_ref());
            state.change = change;
            self.states.insert(anchor, state);
        }
        changed
    }

    /// Marks `anchor` as unchanged, so that its file's current contents become the baseline.
    pub(crate) fn accept(&mut self, project: &Project, anchor: Anchor) {
        let state = AnchorState {
            stat: stat(project, &anchor, None),
            head: project.commit(),
            change: None,
            uncommitted: project.uncommitted(&anchor).as_deref().map(Sketch::of),
        };
        self.states.insert(anchor, state);
    }
}

/// The size and time of the anchored file, at its new path if it was moved. For a deleted file they
/// are those of git's index, because staging the file under a new name shows that it was moved.
fn stat(project: &Project, anchor: &Anchor, change: Option<&AnchorChange>) -> Option<FileStat> {
    let of = |path: &Path| {
        let metadata = fs::metadata(path).ok()?;
        let written = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some((metadata.len(), written.as_micros().try_into().ok()?))
    };
    of(&project.root().join(&anchor.path)).or_else(|| match change? {
        AnchorChange::Moved(to) | AnchorChange::MovedAndRewritten(to) => {
            of(&project.root().join(to))
        }
        AnchorChange::Deleted | AnchorChange::Rewritten => {
            project.git_index().and_then(|index| of(&index)).or(Some((0, 0)))
        }
    })
}

/// The change of an anchor whose file is still in place, which is a rewrite or nothing.
fn change_in_place(
    project: &Project,
    anchor: &Anchor,
    uncommitted: Option<&Sketch>,
) -> Option<AnchorChange> {
    let file = project.root().join(&anchor.path);
    if let Some(sketch) = uncommitted {
        let current = project.current_file(&anchor.path)?;
        return sketch.is_rewritten_in(&current).then_some(AnchorChange::Rewritten);
    }
    if anchor.commit.is_empty() || !file.is_file() {
        return None;
    }
    let (added, deleted) = project.lines_changed_since(&anchor.commit, &anchor.path)?;
    let lines = memchr::memchr_iter(b'\n', &project.current_file(&anchor.path)?).count();
    AnchorChange::from_line_counts(lines, added, deleted)
}

/// The change of an anchor whose file is not in place. `removals_by_commit` caches git's answers,
/// because many anchors share a commit.
fn change_of_missing(
    project: &Project,
    anchor: &Anchor,
    state: &AnchorState,
    removals_by_commit: &mut BTreeMap<String, Removals>,
) -> Option<AnchorChange> {
    let uncommitted = state.uncommitted.as_ref();
    if let Some(to) = state.change.as_ref().and_then(AnchorChange::destination)
        && project.root().join(to).exists()
    {
        return Some(change_of_moved(project, anchor, uncommitted, to));
    }
    let commits = std::iter::once(&anchor.commit).chain(&state.head);
    for commit in commits.filter(|commit| !commit.is_empty()) {
        let removals = removals_by_commit
            .entry(commit.clone())
            .or_insert_with(|| project.removals_since(commit));
        match find_removal(removals, &anchor.path) {
            Some(AnchorChange::Moved(to)) => {
                return Some(change_of_moved(project, anchor, uncommitted, &to));
            }
            Some(change) => return Some(change),
            None => {}
        }
    }
    // Git never had the file. It counts as deleted only if an earlier check saw it.
    state.stat.map(|_| AnchorChange::Deleted)
}

/// The change of an anchor whose file is now at `to`.
fn change_of_moved(
    project: &Project,
    anchor: &Anchor,
    uncommitted: Option<&Sketch>,
    to: &str,
) -> AnchorChange {
    let committed = || {
        let text = project.file_at(&anchor.commit, &anchor.path, MAX_COMPARED_BYTES)?;
        Some(Sketch::of(&text))
    };
    let is_rewritten = project.current_file(to).is_some_and(|current| {
        let baseline = uncommitted.cloned().or_else(committed);
        baseline.is_some_and(|baseline| baseline.is_rewritten_in(&current))
    });
    if is_rewritten {
        AnchorChange::MovedAndRewritten(to.to_owned())
    } else {
        AnchorChange::Moved(to.to_owned())
    }
}

/// Whether `removals` show that the file or folder at `path` was moved or deleted.
fn find_removal(removals: &Removals, path: &str) -> Option<AnchorChange> {
    let path = path.trim_end_matches('/');
    let mut change = None;
    for (from, to) in removals {
        let Some(rest) = from.strip_prefix(path) else { continue };
        if !rest.is_empty() && !rest.starts_with('/') {
            continue;
        }
        // A folder has moved if one of its files has the same relative path under another folder.
        if let Some(new_path) = to.as_ref().and_then(|to| to.strip_suffix(rest)) {
            return Some(AnchorChange::Moved(new_path.to_owned()));
        }
        change = Some(AnchorChange::Deleted);
    }
    change
}
