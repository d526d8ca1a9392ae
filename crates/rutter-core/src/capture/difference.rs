//! What changed between a command that failed and one that worked.

use super::blame;
use crate::shell::{Command, Word};

/// How one command differs from another. Lists hold text as it was written.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Difference {
    /// Variables that are new or have a new value.
    pub(super) variables: Vec<String>,
    /// Another wrapper, or another path to the program: the new words up to the program.
    pub(super) launch: Option<String>,
    /// The folder that it now runs in.
    pub(super) dir: Option<String>,
    /// New flags, each with its value.
    pub(super) added_flags: Vec<String>,
    /// Flags that are gone, each with its value.
    pub(super) dropped_flags: Vec<String>,
    pub(super) added_operands: Vec<String>,
    pub(super) dropped_operands: Vec<String>,
    /// Words that are the same but for their quoting.
    pub(super) requoted: Vec<String>,
}

impl Difference {
    pub(super) fn between(old: &Command, new: &Command) -> Self {
        let (old_items, new_items) = (items(old, new), items(new, old));
        let missing = |items: &[Item<'_>], from: &[Item<'_>], flags: bool| -> Vec<String> {
            let wanted = items.iter().filter(|item| item.words[0].is_flag() == flags);
            wanted
                .filter(|item| !from.iter().any(|other| other.says(item)))
                .map(Item::written)
                .collect()
        };
        let is_requoted = |word: &&Word| {
            old.words().iter().any(|other| other.text == word.text && other.written != word.written)
                && !old.words().contains(word)
        };
        Self {
            variables: new
                .variables
                .iter()
                .filter(|v| !old.variables.contains(v))
                .cloned()
                .collect(),
            launch: Some(launch(new)).filter(|new| *new != launch(old)),
            dir: new.dir.clone().filter(|_| new.dir != old.dir),
            added_flags: missing(&new_items, &old_items, true),
            dropped_flags: missing(&old_items, &new_items, true),
            added_operands: missing(&new_items, &old_items, false),
            dropped_operands: missing(&old_items, &new_items, false),
            requoted: new.words().iter().filter(is_requoted).map(|w| w.written.clone()).collect(),
        }
    }

    pub(super) fn changes_flags(&self) -> bool {
        !self.added_flags.is_empty() || !self.dropped_flags.is_empty()
    }

    pub(super) fn changes_operands(&self) -> bool {
        !self.added_operands.is_empty() || !self.dropped_operands.is_empty()
    }
}

/// An operand, or a flag with the word after it.
struct Item<'a> {
    words: &'a [Word],
}

impl Item<'_> {
    fn says(&self, other: &Item<'_>) -> bool {
        self.words.iter().map(|word| &word.text).eq(other.words.iter().map(|word| &word.text))
    }

    fn written(&self) -> String {
        self.words.iter().map(|word| word.written.as_str()).collect::<Vec<_>>().join(" ")
    }
}

/// The arguments of `command`. Whether a flag takes a value is unknown, so the word after it counts
/// as one unless `other` has that word without the flag.
fn items<'a>(command: &'a Command, other: &Command) -> Vec<Item<'a>> {
    let (mut rest, mut items) = (command.arguments(), Vec::new());
    let has = |word: &Word| other.arguments().iter().any(|theirs| theirs.text == word.text);
    while let [first, after @ ..] = rest {
        let is_value = |next: &Word| !next.is_flag() && !has(next);
        let takes_value = first.is_flag() && !first.text.contains('=') && first.text != "--";
        let length = if takes_value && after.first().is_some_and(is_value) { 2 } else { 1 };
        items.push(Item { words: &rest[..length] });
        rest = &rest[length..];
    }
    items
}

fn launch(command: &Command) -> String {
    let words = command.wrapper.iter().chain(&command.words()[..1]);
    words.map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// The share of `old`'s words that `new` has too, each weighed by its length.
pub(super) fn likeness<'a>(old: &Command, new: impl IntoIterator<Item = &'a Command>) -> f32 {
    let pieces = |command: &'_ Command| -> Vec<String> {
        let parts = command.words().iter().flat_map(blame::parts);
        let pieces = parts.flat_map(|part| part.split(|c: char| !c.is_alphanumeric()));
        pieces.filter(|piece| !piece.is_empty()).map(str::to_owned).collect()
    };
    let (old, new): (_, Vec<_>) = (pieces(old), new.into_iter().flat_map(pieces).collect());
    let shared: usize = old.iter().filter(|piece| new.contains(piece)).map(String::len).sum();
    shared as f32 / old.iter().map(String::len).sum::<usize>().max(1) as f32
}
