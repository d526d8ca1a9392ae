//! What `uninstall` cannot tell from the files alone: which of them Rutter made, and how the others
//! were laid out. None of their text is kept, for settings can hold secrets.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rutter_core::Digest;
use serde::{Deserialize, Serialize};

use super::files::{self, Edit};
use crate::Error;

/// A larger file was laid out by a program, in a way that editing keeps.
const MAX_LAYOUT_BYTES: usize = 64 << 10;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Entry {
    is_created: bool,
    /// The file as Rutter last left it.
    left_as: Option<Digest>,
    /// The file before Rutter's first change. Adding to JSON that is on one line breaks that line.
    layout: Option<Layout>,
}

/// The white space of a text, and a digest of the rest.
#[derive(Serialize, Deserialize)]
struct Layout {
    ink: Digest,
    /// Each character of white space, by its place among all characters.
    gaps: Vec<(usize, char)>,
}

impl Layout {
    fn of(text: &str) -> Self {
        let gaps = text.chars().enumerate().filter(|(_, character)| character.is_whitespace());
        Self { ink: Digest::of(ink(text).collect::<String>()), gaps: gaps.collect() }
    }

    /// The text that this is the layout of, if `text` differs from it in white space alone.
    fn restore(&self, text: &str) -> Option<String> {
        let (mut gaps, mut ink) = (self.gaps.iter().peekable(), ink(text));
        let next = |place| {
            gaps.next_if(|(at, _)| *at == place).map(|(_, gap)| *gap).or_else(|| ink.next())
        };
        (Self::of(text).ink == self.ink).then(|| (0..).map_while(next).collect())
    }
}

fn ink(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|character| !character.is_whitespace())
}

/// Makes `edits`, with the ledger in the file at `path`.
pub fn apply(edits: Vec<Edit>, path: &Path) -> Result<(), Error> {
    let saved = fs::read(path).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let mut ledger: BTreeMap<PathBuf, Entry> = saved.unwrap_or_default();
    for mut edit in edits {
        let entry = ledger.entry(edit.path.clone()).or_default();
        match &edit.old {
            None => *entry = Entry { is_created: true, ..Entry::default() },
            Some(old) if entry.left_as != Some(Digest::of(old)) => {
                entry.layout = (old.len() <= MAX_LAYOUT_BYTES).then(|| Layout::of(old));
            }
            Some(_) => {}
        }
        let restored = entry.layout.as_ref().and_then(|layout| layout.restore(&edit.new));
        edit.new = restored.unwrap_or(edit.new);
        entry.left_as = Some(Digest::of(&edit.new));
        edit.apply(entry.is_created)?;
        // Without the ledger, `uninstall` only leaves an empty file or a line break behind.
        let _ = serde_json::to_string(&ledger).map(|json| files::replace(path, &json));
    }
    Ok(())
}
