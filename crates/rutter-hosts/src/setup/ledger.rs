//! A record of what `init` changed, so that `uninstall` can restore each file exactly.
//!
//! It says which files and folders Rutter created, and which characters it added to the others. It holds none of
//! their text, because settings can contain secrets.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rutter_core::Digest;
use serde::{Deserialize, Serialize};

use super::files::{self, Edit};
use crate::Error;

/// No undo is recorded for a larger file. Such a file is a host's own state, which will have changed
/// by the time of `uninstall` anyway.
const MAX_UNDO_BYTES: usize = 64 << 10;

/// Whether a set of edits installs Rutter or removes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// The edits come from [`Setup::installing`](super::Setup::installing).
    Install,
    /// The edits come from [`Setup::uninstalling`](super::Setup::uninstalling).
    Uninstall,
}

/// What the ledger knows about one file or folder.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Entry {
    /// Whether it did not exist before Rutter wrote it.
    is_created: bool,
    undo: Option<Undo>,
}

/// How to get the original text back from a file that is still as Rutter left it.
///
/// Removing Rutter's entries is not enough. That would not rejoin a line that was split to add them,
/// and it cannot tell an empty list that the user wrote from one that Rutter created.
#[derive(Serialize, Deserialize)]
struct Undo {
    /// The digest of the file after Rutter's edit.
    left_as: Digest,
    /// The indices of the added characters, counting only characters that are not whitespace.
    added: Vec<usize>,
    /// Each whitespace character of the original, with its index there.
    gaps: Vec<(usize, char)>,
}

impl Undo {
    /// Returns `None` unless `changed` only adds characters to `original`, ignoring whitespace.
    fn between(original: &str, changed: &str) -> Option<Self> {
        if original.len() > MAX_UNDO_BYTES {
            return None;
        }
        let mut unmatched = non_whitespace(original).peekable();
        let mut added = Vec::new();
        for (index, character) in non_whitespace(changed).enumerate() {
            if unmatched.next_if_eq(&character).is_none() {
                added.push(index);
            }
        }
        if unmatched.next().is_some() {
            return None;
        }
        let gaps = original.chars().enumerate().filter(|(_, character)| character.is_whitespace());
        Some(Self { left_as: Digest::of(changed), added, gaps: gaps.collect() })
    }

    /// Rebuilds the original text, or returns `None` if `text` has changed since Rutter wrote it.
    fn original(&self, text: &str) -> Option<String> {
        if Digest::of(text) != self.left_as {
            return None;
        }
        let mut gaps = self.gaps.iter().peekable();
        let mut kept = non_whitespace(text)
            .enumerate()
            .filter(|(index, _)| self.added.binary_search(index).is_err())
            .map(|(_, character)| character);
        let character_at = |index| match gaps.next_if(|(gap_index, _)| *gap_index == index) {
            Some(&(_, whitespace)) => Some(whitespace),
            None => kept.next(),
        };
        Some((0..).map_while(character_at).collect())
    }
}

fn non_whitespace(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|character| !character.is_whitespace())
}

fn mentions(text: &str) -> usize {
    text.matches("rutter").count()
}

fn read(path: &Path) -> BTreeMap<PathBuf, Entry> {
    fs::read(path).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
}

/// Whether `program` is named in any file of the ledger at `path`. That includes the files of a
/// host's other profiles, which the current environment does not lead to.
pub fn is_still_named(program: &Path, path: &Path) -> bool {
    // JSON doubles the backslashes of a Windows path, and a line for Git Bash turns them round.
    let with_slashes = |text: &str| text.replace(r"\\", "/").replace('\\', "/");
    let program = with_slashes(&program.to_string_lossy());
    let mut texts = read(path).into_keys().filter_map(|file| fs::read_to_string(file).ok());
    texts.any(|text| with_slashes(&text).contains(&program))
}

/// Writes `edits`, and updates the ledger in the file at `path` after each one.
pub fn apply(edits: Vec<Edit>, direction: Direction, path: &Path) -> Result<(), Error> {
    let mut ledger = read(path);
    for mut edit in edits {
        for folder in edit.path.ancestors().skip(1).take_while(|folder| !folder.exists()) {
            ledger.insert(folder.to_owned(), Entry { is_created: true, undo: None });
        }
        let entry = ledger.entry(edit.path.clone()).or_default();
        entry.is_created |= edit.old.is_none();
        let old = edit.old.as_deref().unwrap_or_default();
        let original = entry.undo.take().and_then(|undo| undo.original(old));
        match (direction, original) {
            (Direction::Install, original) => {
                entry.undo = Undo::between(original.as_deref().unwrap_or(old), &edit.new);
            }
            // An original that mentions Rutter more often holds the entries of an earlier `init`,
            // and restoring it would bring those back.
            (Direction::Uninstall, Some(original))
                if mentions(&original) <= mentions(&edit.new) =>
            {
                edit.new = original;
            }
            (Direction::Uninstall, _) => {}
        }
        edit.apply(entry.is_created)?;
        for folder in edit.path.ancestors().skip(1) {
            let is_rutters = ledger.contains_key(folder)
                || folder.file_name().is_some_and(|name| mentions(&name.to_string_lossy()) > 0);
            // `remove_dir` fails on a folder that still holds something.
            if !is_rutters || fs::remove_dir(folder).is_err() {
                break;
            }
        }
        ledger.retain(|path, _| path.exists());
        // A failure to save the ledger is ignored. Without it, `uninstall` at worst leaves an empty
        // file or an extra line break behind.
        let _ = serde_json::to_string(&ledger).map(|json| files::replace(path, &json));
    }
    Ok(())
}
