//! What has become of the files that a memory is anchored to.

use std::collections::{BTreeMap, BTreeSet};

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
pub enum AnchorChange {
    /// It is gone.
    Deleted,
    /// Most of its lines are gone.
    Rewritten,
    /// It is now at this path.
    Moved(String),
    /// It is now at this path, and most of its lines are gone.
    MovedAndRewritten(String),
}

impl AnchorChange {
    /// The fate of a file that now has `lines`, after `added` and `deleted` ones.
    pub fn from_line_counts(lines: usize, added: usize, deleted: usize) -> Option<Self> {
        let before = (lines + deleted).saturating_sub(added);
        // In a file of a few lines, one small edit is most of it.
        (deleted >= 3 && deleted * 5 >= before * 3).then_some(Self::Rewritten)
    }

    /// Where it is now, if it moved.
    pub fn destination(&self) -> Option<&str> {
        match self {
            Self::Moved(to) | Self::MovedAndRewritten(to) => Some(to),
            Self::Deleted | Self::Rewritten => None,
        }
    }
}

/// Hashes of some of a file's lines: enough to see it rewritten where git has nothing to compare
/// it with, and too short to give a line away.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch(Vec<u16>);

impl Sketch {
    const MAX_LINES: usize = 64;

    /// Samples `text` evenly.
    pub fn of(text: &[u8]) -> Self {
        let hashes: Vec<_> = line_hashes(text).collect();
        let stride = hashes.len().div_ceil(Self::MAX_LINES).max(1);
        Self(hashes.into_iter().step_by(stride).collect())
    }

    /// Whether `text` has lost most of the lines.
    pub fn is_rewritten_in(&self, text: &[u8]) -> bool {
        let present: BTreeSet<_> = line_hashes(text).collect();
        let kept = self.0.iter().filter(|hash| present.contains(hash)).count();
        AnchorChange::from_line_counts(kept, 0, self.0.len() - kept).is_some()
    }
}

/// FNV-1a of each line with a word in it, whatever its spacing. Blank lines and lone brackets
/// survive any rewrite.
fn line_hashes(text: &[u8]) -> impl Iterator<Item = u16> {
    let is_wordy = |line: &&[u8]| line.iter().any(|b| b.is_ascii_alphanumeric() || !b.is_ascii());
    text.split(|byte| *byte == b'\n').filter(is_wordy).map(|line| {
        let bytes = line.iter().filter(|byte| !byte.is_ascii_whitespace());
        let hash = bytes.fold(0x811c_9dc5_u32, |hash, byte| {
            (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193)
        });
        let [a, b, c, d] = hash.to_le_bytes();
        u16::from_le_bytes([a ^ c, b ^ d])
    })
}

/// The fates of a memory's anchors, by path. They hold for this clone only, and are not records.
pub type AnchorChanges = BTreeMap<String, AnchorChange>;

impl Memory {
    /// Follows the anchors that moved, and is stale if half of them or more are lost.
    pub fn apply_anchor_changes(&mut self, fates: &AnchorChanges) {
        let mut losses = Vec::new();
        for path in &mut self.content.paths {
            let Some(fate) = fates.get(path) else { continue };
            if let Some(to) = fate.destination() {
                self.moved_from.insert(to.to_owned(), std::mem::replace(path, to.to_owned()));
            }
            match fate {
                AnchorChange::Moved(_) => {}
                AnchorChange::Deleted => losses.push(format!("{path} was deleted")),
                AnchorChange::Rewritten | AnchorChange::MovedAndRewritten(_) => {
                    losses.push(format!("{path} was largely rewritten"));
                }
            }
        }
        self.stale = !losses.is_empty() && 2 * losses.len() >= self.content.paths.len();
        self.stale_because = self.stale.then(|| losses.join(", "));
    }
}
