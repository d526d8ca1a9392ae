//! What `uninstall` cannot tell from the files alone: which of them Rutter made, and just what it
//! added to the others. None of their text is kept, for settings can hold secrets.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rutter_core::Digest;
use serde::{Deserialize, Serialize};

use super::files::{self, Edit};
use crate::Error;

/// A larger file is a host's own state, which will have changed by the time of `uninstall`.
const MAX_UNDO_BYTES: usize = 64 << 10;

/// Which way some edits go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// They put Rutter in.
    Install,
    /// They take it out.
    Uninstall,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Entry {
    is_created: bool,
    undo: Option<Undo>,
}

/// The way back from a file as Rutter left it. Editing alone would not give back a line that was
/// broken to add to it, or tell an empty list of the user's from one that Rutter made.
#[derive(Serialize, Deserialize)]
struct Undo {
    left_as: Digest,
    /// The places of the added characters, not counting white space.
    added: Vec<usize>,
    /// The original's white space, each character by its place.
    gaps: Vec<(usize, char)>,
}

impl Undo {
    /// There is none unless `changed` only adds to `original`, white space aside.
    fn between(original: &str, changed: &str) -> Option<Self> {
        let mut kept = ink(original).peekable();
        let added =
            ink(changed).enumerate().filter(|(_, character)| kept.next_if_eq(character).is_none());
        let added = added.map(|(place, _)| place).collect();
        let gaps = original.chars().enumerate().filter(|(_, character)| character.is_whitespace());
        (kept.next().is_none() && original.len() <= MAX_UNDO_BYTES).then(|| Self {
            left_as: Digest::of(changed),
            added,
            gaps: gaps.collect(),
        })
    }

    /// The original, if `text` is still as Rutter left it.
    fn original(&self, text: &str) -> Option<String> {
        let mut gaps = self.gaps.iter().peekable();
        let mut kept =
            ink(text).enumerate().filter(|(place, _)| self.added.binary_search(place).is_err());
        let next = |place| gaps.next_if(|(at, _)| *at == place).copied().or_else(|| kept.next());
        (Digest::of(text) == self.left_as)
            .then(|| (0..).map_while(next).map(|(_, character)| character).collect())
    }
}

fn ink(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|character| !character.is_whitespace())
}

/// Makes `edits`, with the ledger in the file at `path`.
pub fn apply(edits: Vec<Edit>, direction: Direction, path: &Path) -> Result<(), Error> {
    let saved = fs::read(path).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let mut ledger: BTreeMap<PathBuf, Entry> = saved.unwrap_or_default();
    for mut edit in edits {
        let entry = ledger.entry(edit.path.clone()).or_default();
        entry.is_created |= edit.old.is_none();
        let old = edit.old.as_deref().unwrap_or_default();
        let original = entry.undo.take().and_then(|undo| undo.original(old));
        match (direction, original) {
            (Direction::Install, original) => {
                entry.undo = Undo::between(original.as_deref().unwrap_or(old), &edit.new);
            }
            // An original can hold the entries of an earlier `init`.
            (Direction::Uninstall, Some(original)) if !original.contains("rutter") => {
                edit.new = original;
            }
            (Direction::Uninstall, _) => {}
        }
        edit.apply(entry.is_created)?;
        ledger.retain(|path, _| path.exists());
        // Without the ledger, `uninstall` only leaves an empty file or a line break behind.
        let _ = serde_json::to_string(&ledger).map(|json| files::replace(path, &json));
    }
    Ok(())
}
