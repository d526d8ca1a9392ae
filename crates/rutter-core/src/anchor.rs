//! Anchors tie a memory to files. Anchor changes record what has happened to those files since.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::recall::terms;
use crate::text::listed;
use crate::{Content, Kind, Memory, path_text};

/// The length of git's shortest default abbreviation of a commit id.
const MIN_COMMIT_ID_LEN: usize = 7;

/// A file is rewritten once it has lost this share of its lines, and at least this many. Without
/// the minimum, one small edit would count as a rewrite of a short file.
const REWRITTEN_PERCENT: usize = 60;
const MIN_REWRITTEN_LINES: usize = 3;

/// A decision that names more files than this is about none of them in particular.
const MAX_NAMED_FILES: usize = 3;

/// The stems of a sentence whose files may be meant to go. Their going would make it stale.
const REMOVING_STEMS: &str = "delet deprec drop instead rather remov renam replac retir rewrit rid";

const FNV_OFFSET_BASIS: u32 = 0x811c_9dc5;
const FNV_PRIME: u32 = 0x0100_0193;

/// A file or folder as it was at some commit.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Anchor {
    /// The commit's id, which is empty if it is not known.
    pub commit: String,
    /// The path from the project's root.
    pub path: String,
}

impl Anchor {
    /// The anchors of `content` that name one file or folder in the project. Globs and paths
    /// outside the project are left out.
    pub fn all_of(content: &Content) -> impl Iterator<Item = Self> {
        let is_id = |commit: &&str| {
            commit.len() >= MIN_COMMIT_ID_LEN && commit.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let commit = content.commit.as_deref().filter(is_id).unwrap_or_default();
        let is_place = |path: &&String| {
            !path.contains(['*', '?', '{', '\0'])
                && !path_text::is_absolute(path)
                && path.split('/').all(|part| part != "..")
        };
        content
            .paths
            .iter()
            .filter(is_place)
            .map(move |path| Self { commit: commit.to_owned(), path: path.clone() })
    }
}

/// Anchors a decision that has no anchors to the files that it names. `is_file` tells whether the
/// project has a file at a path from its root.
pub fn to_named_files(decision: &mut Content, is_file: impl Fn(&str) -> bool) {
    if decision.kind != Kind::Decision || !decision.paths.is_empty() {
        return;
    }
    let lines = decision.title.lines().chain(decision.body.lines());
    let sentences = lines.flat_map(|line| line.split(". "));
    let is_removal = |text: &&str| terms::of(text).iter().any(|it| listed(REMOVING_STEMS, it));
    let words = sentences
        .filter(|sentence| !is_removal(sentence))
        .flat_map(|it| it.split(|c: char| c.is_whitespace() || "`'\"(),;:".contains(c)));
    let paths = words.map(|word| word.trim_end_matches(['.', '?', '!']).trim_start_matches("./"));
    let is_inside = |path: &str| !path.starts_with('/') && !path.contains("..");
    // A plain word such as "build" is rarely meant as the script of that name.
    let is_path = |path: &str| path.contains(['/', '.']) || path.ends_with("file");
    let files: BTreeSet<_> =
        paths.filter(|it| is_path(it) && is_inside(it) && is_file(it)).collect();
    if files.len() <= MAX_NAMED_FILES {
        decision.paths = files.into_iter().map(str::to_owned).collect();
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
    /// The change to a file that has `lines` lines now, after `added` were added and `deleted` were
    /// deleted. Returns `None` if that is not a rewrite.
    pub fn from_line_counts(lines: usize, added: usize, deleted: usize) -> Option<Self> {
        let before = (lines + deleted).saturating_sub(added);
        let is_rewritten =
            deleted >= MIN_REWRITTEN_LINES && deleted * 100 >= before * REWRITTEN_PERCENT;
        is_rewritten.then_some(Self::Rewritten)
    }

    /// Where it is now, if it moved.
    pub fn destination(&self) -> Option<&str> {
        match self {
            Self::Moved(to) | Self::MovedAndRewritten(to) => Some(to),
            Self::Deleted | Self::Rewritten => None,
        }
    }
}

/// Hashes of a sample of a file's lines. They detect a rewrite when git has no earlier version to
/// compare with, and are too short to reveal a line.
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

/// The FNV-1a hash of each line that has a word in it, ignoring white space. Blank lines and lone
/// brackets are skipped because they survive any rewrite.
fn line_hashes(text: &[u8]) -> impl Iterator<Item = u16> {
    let has_word = |line: &&[u8]| line.iter().any(|b| b.is_ascii_alphanumeric() || !b.is_ascii());
    text.split(|byte| *byte == b'\n').filter(has_word).map(|line| {
        let bytes = line.iter().filter(|byte| !byte.is_ascii_whitespace());
        let hash = bytes
            .fold(FNV_OFFSET_BASIS, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(FNV_PRIME));
        let [a, b, c, d] = hash.to_le_bytes();
        u16::from_le_bytes([a ^ c, b ^ d])
    })
}

/// The changes to a memory's anchors, by path. They apply only to this clone, so they are not
/// stored as records.
pub type AnchorChanges = BTreeMap<String, AnchorChange>;

impl Memory {
    /// Updates the paths of anchors that moved, and marks the memory stale if at least half of its
    /// anchors were deleted or rewritten.
    pub fn apply_anchor_changes(&mut self, changes: &AnchorChanges) {
        let mut losses = Vec::new();
        for path in &mut self.content.paths {
            let Some(change) = changes.get(path) else { continue };
            if let Some(to) = change.destination() {
                let old_path = std::mem::replace(path, to.to_owned());
                self.moved_from.insert(to.to_owned(), old_path);
            }
            match change {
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
