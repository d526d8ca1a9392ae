//! What has become of the files that a memory is anchored to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Content, Memory};

/// A file or folder as it was at some commit.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Anchor {
    /// The commit, or nothing if that is not known.
    pub commit: String,
    /// The path from the project's root.
    pub path: String,
}

impl Anchor {
    /// The anchors of `content` that name one place in the project: not globs, and not outside it.
    pub fn all_of(content: &Content) -> impl Iterator<Item = Self> {
        let is_id = |commit: &&str| {
            commit.len() >= 7 && commit.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let commit = content.commit.as_deref().filter(is_id).unwrap_or_default();
        let is_place = |path: &&String| {
            !path.contains(['*', '?', '{', '\0'])
                && !path.starts_with('/')
                && path.split('/').all(|part| part != "..")
        };
        content
            .paths
            .iter()
            .filter(is_place)
            .map(move |path| Self { commit: commit.to_owned(), path: path.clone() })
    }
}

/// What happened to an anchor that is no longer as it was.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// It is gone.
    Deleted,
    /// Most of its lines are gone.
    Rewritten,
    /// It is now at this path.
    Moved(String),
}

impl Fate {
    /// The fate of a file that now has `lines`, after `added` and `deleted` ones.
    pub fn of_change(lines: usize, added: usize, deleted: usize) -> Option<Self> {
        let before = (lines + deleted).saturating_sub(added);
        // In a file of a few lines, one small edit is most of it.
        (deleted >= 3 && deleted * 5 >= before * 3).then_some(Self::Rewritten)
    }
}

/// The fates of a memory's anchors, by path. They hold for this clone only, and are not records.
pub type Fates = BTreeMap<String, Fate>;

impl Memory {
    /// Follows the anchors that moved, and is stale if half of them or more are lost.
    pub fn meet(&mut self, fates: &Fates) {
        let mut losses = Vec::new();
        for path in &mut self.content.paths {
            match fates.get(path) {
                Some(Fate::Moved(to)) => {
                    drop(self.moved_from.insert(to.clone(), std::mem::replace(path, to.clone())));
                }
                Some(Fate::Deleted) => losses.push(format!("{path} was deleted")),
                Some(Fate::Rewritten) => losses.push(format!("{path} was largely rewritten")),
                None => {}
            }
        }
        self.stale = !losses.is_empty() && 2 * losses.len() >= self.content.paths.len();
        self.stale_because = self.stale.then(|| losses.join(", "));
    }
}
