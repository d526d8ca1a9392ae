//! Keeping track of what becomes of anchored files.
//!
//! Git is only asked about an anchor whose file has changed since it was last looked at.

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

/// The size of a file and when it was written.
type Stamp = (u64, u64);

/// An anchor as it was last seen.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Seen {
    /// Of its present file, if there is one.
    stamp: Option<Stamp>,
    /// The last commit at which it was seen in place, for a file that its memory's commit lacks.
    head: Option<String>,
    fate: Option<AnchorChange>,
    /// Its file as the memory's writer saw it, if the memory's commit has it otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    uncommitted: Option<Sketch>,
}

/// What is known of a project's anchors.
#[derive(Debug, Default)]
pub(crate) struct Watch {
    path: PathBuf,
    seen: BTreeMap<Anchor, Seen>,
}

impl Watch {
    pub(crate) fn load(project: &Project) -> Self {
        let path = project.state_dir().join("anchors.jsonl");
        Self { seen: files::read_lines(&path).unwrap_or_default().into_iter().collect(), path }
    }

    /// The caller holds the index's lock.
    pub(crate) fn save(&self) -> Result<()> {
        let lines: Vec<_> =
            self.seen.iter().map(|entry| Redactor::default().json(&entry)).collect();
        files::replace(&self.path, &lines)
    }

    pub(crate) fn fate(&self, anchor: &Anchor) -> Option<&AnchorChange> {
        self.seen.get(anchor)?.fate.as_ref()
    }

    /// Those of `anchors` that may have met a new fate. Others than `anchors` are forgotten.
    pub(crate) fn due(&mut self, project: &Project, mut anchors: Vec<Anchor>) -> Vec<Anchor> {
        self.seen.retain(|anchor, _| anchors.binary_search(anchor).is_ok());
        anchors.retain(|anchor| match self.seen.get(anchor) {
            Some(seen) => seen.stamp != stamp(project, anchor, seen.fate.as_ref()),
            None => !anchor.commit.is_empty() || stamp(project, anchor, None).is_some(),
        });
        anchors
    }

    /// Finds the fates of `anchors`, and returns those whose fate has changed.
    pub(crate) fn update(&mut self, project: &Project, anchors: Vec<Anchor>) -> Vec<Anchor> {
        let (head, mut removals) = (project.commit(), BTreeMap::new());
        let mut changed = Vec::new();
        for anchor in anchors {
            let before = self.seen.remove(&anchor).unwrap_or_default();
            let exists = |path: &&str| project.root().join(path).exists();
            let is_there = exists(&anchor.path.as_str());
            let uncommitted = before.uncommitted.as_ref();
            let fate = if is_there {
                rewritten(project, &anchor, uncommitted)
            } else if let Some(to) =
                before.fate.as_ref().and_then(AnchorChange::destination).filter(exists)
            {
                Some(moved(project, &anchor, uncommitted, to))
            } else {
                let mut bases = [Some(&anchor.commit), before.head.as_ref()]
                    .into_iter()
                    .flatten()
                    .filter(|base| !base.is_empty());
                let removal = bases.find_map(|base| {
                    removed(
                        removals
                            .entry(base.clone())
                            .or_insert_with(|| project.removals_since(base)),
                        &anchor.path,
                    )
                });
                match removal {
                    Some(AnchorChange::Moved(to)) => {
                        Some(moved(project, &anchor, uncommitted, &to))
                    }
                    removal => removal.or_else(|| before.stamp.map(|_| AnchorChange::Deleted)),
                }
            };
            if fate != before.fate {
                changed.push(anchor.clone());
            }
            let head = if is_there { head.clone() } else { before.head };
            self.seen.insert(
                anchor.clone(),
                Seen { stamp: stamp(project, &anchor, fate.as_ref()), head, fate, ..before },
            );
        }
        changed
    }

    /// Takes `anchor` to be right for its file as that is now.
    pub(crate) fn accept(&mut self, project: &Project, anchor: Anchor) {
        let seen = Seen {
            stamp: stamp(project, &anchor, None),
            head: project.commit(),
            fate: None,
            uncommitted: project.uncommitted(&anchor).as_deref().map(Sketch::of),
        };
        self.seen.insert(anchor, seen);
    }
}

/// What to compare to tell that an anchor needs another look. A file that seems deleted can turn
/// out to be moved, once git is told of its new name.
fn stamp(project: &Project, anchor: &Anchor, fate: Option<&AnchorChange>) -> Option<Stamp> {
    let of = |path: &Path| {
        let metadata = fs::metadata(path).ok()?;
        let written = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some((metadata.len(), written.as_micros().try_into().ok()?))
    };
    of(&project.root().join(&anchor.path)).or_else(|| match fate? {
        AnchorChange::Moved(to) | AnchorChange::MovedAndRewritten(to) => {
            of(&project.root().join(to))
        }
        AnchorChange::Deleted | AnchorChange::Rewritten => {
            project.git_index().and_then(|index| of(&index)).or(Some((0, 0)))
        }
    })
}

fn rewritten(
    project: &Project,
    anchor: &Anchor,
    uncommitted: Option<&Sketch>,
) -> Option<AnchorChange> {
    let file = project.root().join(&anchor.path);
    if let Some(sketch) = uncommitted {
        return sketch
            .is_rewritten_in(&project.file_now(&anchor.path)?)
            .then_some(AnchorChange::Rewritten);
    }
    if anchor.commit.is_empty() || !file.is_file() {
        return None;
    }
    let (added, deleted) = project.lines_changed_since(&anchor.commit, &anchor.path)?;
    AnchorChange::from_line_counts(
        memchr::memchr_iter(b'\n', &fs::read(file).ok()?).count(),
        added,
        deleted,
    )
}

/// The fate of an anchor that is now at `to`.
fn moved(
    project: &Project,
    anchor: &Anchor,
    uncommitted: Option<&Sketch>,
    to: &str,
) -> AnchorChange {
    let committed = || {
        let text = project.file_at(&anchor.commit, &anchor.path, MAX_COMPARED_BYTES)?;
        Some(Sketch::of(&text))
    };
    let is_rewritten = project.file_now(to).is_some_and(|text| {
        uncommitted.cloned().or_else(committed).is_some_and(|was| was.is_rewritten_in(&text))
    });
    if is_rewritten {
        AnchorChange::MovedAndRewritten(to.to_owned())
    } else {
        AnchorChange::Moved(to.to_owned())
    }
}

/// The fate of the file or folder at `path`, given the files that went and where to.
fn removed(removals: &BTreeMap<String, Option<String>>, path: &str) -> Option<AnchorChange> {
    let path = path.trim_end_matches('/');
    let inside = removals.iter().filter_map(|(from, to)| {
        Some((from.strip_prefix(path).filter(|rest| rest.is_empty() || rest.starts_with('/'))?, to))
    });
    let mut inside = inside.peekable();
    inside.peek()?;
    let moved = inside.find_map(|(rest, to)| to.as_ref()?.strip_suffix(rest));
    Some(moved.map_or(AnchorChange::Deleted, |to| AnchorChange::Moved(to.to_owned())))
}
