//! Tracking whether anchored files have been moved, rewritten or deleted.
//!
//! Git is only asked about an anchor whose file has changed since it was last checked.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rutter_core::anchor::{Anchor, AnchorChange, Sketch};
use rutter_core::redact::Redactor;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;
use crate::notes::ObjectId;
use crate::project::Project;
use crate::removals::{Missing, Removal, RemovalSearch};
use crate::work_tree::MAX_COMPARED_BYTES;

const FILE: &str = "anchors.jsonl";

/// What the line of an anchor with no change contains.
const UNCHANGED: &str = r#""fate":null"#;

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
    /// The last commit that was found to lack the file, under any name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deleted_at: Option<String>,
}

impl AnchorState {
    fn missing<'a>(&'a self, anchor: &'a Anchor) -> Missing<'a> {
        let commit = Some(anchor.commit.as_str()).filter(|commit| !commit.is_empty());
        Missing {
            path: &anchor.path,
            commits: [commit, self.head.as_deref()],
            deleted_at: self.deleted_at.as_deref(),
        }
    }
}

/// The last known state of each of a project's anchors.
#[derive(Debug, Default)]
pub(crate) struct AnchorTracker {
    path: PathBuf,
    states: BTreeMap<Anchor, AnchorState>,
}

impl AnchorTracker {
    pub(crate) fn load(project: &Project) -> Self {
        let path = project.state_dir().join(FILE);
        let states = files::read_lines(&path).unwrap_or_default().into_iter().collect();
        Self { path, states }
    }

    /// Writes the states to disk. The caller holds the index's lock.
    pub(crate) fn save(&self) -> Result<()> {
        let lines: Vec<_> =
            self.states.iter().map(|entry| Redactor::default().json(&entry)).collect();
        files::replace(&self.path, &lines)
    }

    /// The anchors that have changed.
    pub(crate) fn changes(&self) -> BTreeMap<Anchor, AnchorChange> {
        let states = self.states.iter();
        states.filter_map(|(anchor, state)| Some((anchor.clone(), state.change.clone()?))).collect()
    }

    /// The same as [`Self::changes`] of the saved states. Every write asks this, so the many anchors
    /// with no change are not parsed.
    pub(crate) fn saved_changes(project: &Project) -> BTreeMap<Anchor, AnchorChange> {
        let lines = files::lines(&project.state_dir().join(FILE));
        let changed = lines.filter(|line| !line.contains(UNCHANGED));
        let states = changed.filter_map(|line| serde_json::from_str(&line).ok()).collect();
        Self { states, ..Self::default() }.changes()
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
    pub(crate) fn update(&mut self, project: &Project, mut anchors: Vec<Anchor>) -> Vec<Anchor> {
        let before = self.changes();
        let head = project.commit();
        let exists = |path: &str| project.root().join(path).exists();
        let mut in_place = Vec::new();
        let mut missing = Vec::new();
        for anchor in &anchors {
            let mut state = self.states.remove(anchor).unwrap_or_default();
            let destination = state.change.as_ref().and_then(AnchorChange::destination);
            if exists(&anchor.path) {
                in_place.push((anchor, state));
            } else if let Some(to) = destination.filter(|to| exists(to)) {
                state.change =
                    Some(change_of_moved(project, anchor, state.uncommitted.as_ref(), to));
                self.insert(project, anchor, state);
            } else {
                missing.push((anchor, state));
            }
        }
        self.update_in_place(project, head.as_deref(), in_place);
        self.update_missing(project, head.as_deref(), missing);
        anchors.retain(|anchor| self.states[anchor].change.as_ref() != before.get(anchor));
        anchors
    }

    fn update_in_place(
        &mut self,
        project: &Project,
        head: Option<&str>,
        anchors: Vec<(&Anchor, AnchorState)>,
    ) {
        // A name with no commit would stand for the file in git's index.
        let with_commit = anchors.iter().filter(|(anchor, _)| !anchor.commit.is_empty());
        let places: Vec<_> = with_commit
            .map(|&(anchor, _)| (anchor.commit.as_str(), anchor.path.as_str()))
            .collect();
        let blobs: BTreeMap<_, _> = places.iter().zip(project.object_ids(&places)).collect();
        for (anchor, mut state) in anchors {
            let blob = blobs.get(&(anchor.commit.as_str(), anchor.path.as_str()));
            let blob = blob.and_then(Option::as_ref);
            state.change = change_in_place(project, anchor, blob, state.uncommitted.as_ref());
            state.head = head.map(str::to_owned);
            state.deleted_at = None;
            self.insert(project, anchor, state);
        }
    }

    fn update_missing(
        &mut self,
        project: &Project,
        head: Option<&str>,
        anchors: Vec<(&Anchor, AnchorState)>,
    ) {
        let missing: Vec<_> = anchors.iter().map(|(anchor, state)| state.missing(anchor)).collect();
        let removals = head.map(|head| RemovalSearch::new(project, head).run(&missing));
        let mut removals = removals.unwrap_or_default().into_iter();
        for (anchor, mut state) in anchors {
            let removal = removals.next().flatten();
            state.deleted_at =
                head.filter(|_| removal == Some(Removal::Committed)).map(str::to_owned);
            state.change = match removal {
                Some(Removal::Other(AnchorChange::Moved(to))) => {
                    Some(change_of_moved(project, anchor, state.uncommitted.as_ref(), &to))
                }
                Some(_) => Some(AnchorChange::Deleted),
                // Git never had the file. It counts as deleted only if an earlier check saw it.
                None => state.stat.map(|_| AnchorChange::Deleted),
            };
            self.insert(project, anchor, state);
        }
    }

    /// Keeps `state` as the result of a check that has just been made.
    fn insert(&mut self, project: &Project, anchor: &Anchor, state: AnchorState) {
        let stat = stat(project, anchor, state.change.as_ref());
        self.states.insert(anchor.clone(), AnchorState { stat, ..state });
    }

    /// Marks `anchor` as unchanged, so that its file's current contents become the baseline.
    pub(crate) fn accept(&mut self, project: &Project, anchor: Anchor) {
        let state = AnchorState {
            stat: stat(project, &anchor, None),
            head: project.commit(),
            change: None,
            uncommitted: project.uncommitted(&anchor).as_deref().map(Sketch::of),
            deleted_at: None,
        };
        self.states.insert(anchor, state);
    }
}

/// When all anchors were last checked, and what git's index was then.
pub(crate) struct LastCheck {
    pub(crate) path: PathBuf,
    git_index: Option<FileStat>,
}

impl LastCheck {
    /// How long a check counts for. Until then, only a change that git knows of calls for another.
    const LIFETIME: Duration = Duration::from_mins(10);

    pub(crate) fn of(project: &Project) -> Self {
        let git_index = project.git_index().as_deref().and_then(file_stat);
        Self { path: project.state_dir().join("anchors.checked"), git_index }
    }

    pub(crate) fn is_recent(&self) -> bool {
        let checked_at = files::read_lines(&self.path).unwrap_or_default().pop();
        checked_at == Some(self.git_index) && files::age(&self.path) < Self::LIFETIME
    }

    /// Notes that a check is about to begin. If this fails, the check is only repeated.
    pub(crate) fn renew(&self) {
        let _ = files::replace(&self.path, &[Redactor::default().json(&self.git_index)]);
    }
}

fn file_stat(path: &Path) -> Option<FileStat> {
    let metadata = fs::metadata(path).ok()?;
    let written = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some((metadata.len(), written.as_micros().try_into().ok()?))
}

/// The size and time of the anchored file, at its new path if it was moved. For a deleted file they
/// are those of git's index, because staging the file under a new name shows that it was moved.
fn stat(project: &Project, anchor: &Anchor, change: Option<&AnchorChange>) -> Option<FileStat> {
    file_stat(&project.root().join(&anchor.path)).or_else(|| match change? {
        AnchorChange::Moved(to) | AnchorChange::MovedAndRewritten(to) => {
            file_stat(&project.root().join(to))
        }
        AnchorChange::Deleted | AnchorChange::Rewritten => {
            project.git_index().as_deref().and_then(file_stat).or(Some((0, 0)))
        }
    })
}

/// The change of an anchor whose file is still in place, which is a rewrite or nothing.
fn change_in_place(
    project: &Project,
    anchor: &Anchor,
    committed: Option<&ObjectId>,
    uncommitted: Option<&Sketch>,
) -> Option<AnchorChange> {
    if let Some(sketch) = uncommitted {
        let current = project.current_file(&anchor.path)?;
        return sketch.is_rewritten_in(&current).then_some(AnchorChange::Rewritten);
    }
    let committed = committed?;
    let current = project.current_file(&anchor.path)?;
    if committed.is_id_of_blob(&current) {
        return None;
    }
    let (added, deleted) = project.lines_changed_since(committed, &anchor.path)?;
    let lines = memchr::memchr_iter(b'\n', &current).count();
    AnchorChange::from_line_counts(lines, added, deleted)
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
