//! What changed between a command that failed and one that worked.

use std::collections::BTreeSet;

use crate::pack::Effect;
use crate::shell::{Command, Word};
use crate::text::file_name;

/// A flag's value with more words than this is a program or a message.
const MAX_FLAG_VALUE_WORDS: usize = 3;

/// How one command differs from another. Lists hold text as it was written.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Difference {
    /// Variables that are new or have a new value.
    pub(super) variables: Vec<String>,
    /// Variables that are gone or had another value.
    pub(super) dropped_variables: Vec<String>,
    /// The new words up to and including the program, if the wrapper or the program's path changed.
    pub(super) launch: Option<String>,
    /// The folder that it now runs in.
    pub(super) dir: Option<String>,
    /// New flags, each with its value.
    pub(super) added_flags: Vec<String>,
    /// Flags that are gone, each with its value.
    pub(super) dropped_flags: Vec<String>,
    pub(super) added_operands: Vec<String>,
    pub(super) dropped_operands: Vec<String>,
    /// Words that differ only in their quoting.
    pub(super) requoted: Vec<String>,
}

impl Difference {
    pub(super) fn between(old: &Command, new: &Command) -> Self {
        let old_items = items(old, new);
        let new_items = items(new, old);
        let missing = |items: &[Item<'_>], from: &[Item<'_>], want_flags: bool| -> Vec<String> {
            let wanted = items.iter().filter(|item| item.is_flag() == want_flags);
            let absent = wanted.filter(|item| !from.iter().any(|other| other.has_same_text(item)));
            absent.map(Item::written).collect()
        };
        let is_requoted = |word: &&Word| {
            old.words().iter().any(|other| other.text == word.text && other.written != word.written)
                && !old.words().contains(word)
        };
        let only_in = |command: &Command, other: &Command| {
            let absent =
                command.variables.iter().filter(|variable| !other.variables.contains(variable));
            absent
                .filter(|variable| !Effect::PrintsMore.is_of_variable(variable))
                .cloned()
                .collect()
        };
        Self {
            variables: only_in(new, old),
            dropped_variables: only_in(old, new),
            launch: Some(new.launch()).filter(|new| *new != old.launch()),
            dir: new.dir.clone().filter(|_| new.dir != old.dir),
            added_flags: missing(&new_items, &old_items, true),
            dropped_flags: missing(&old_items, &new_items, true),
            added_operands: missing(&new_items, &old_items, false),
            dropped_operands: missing(&old_items, &new_items, false),
            requoted: new.words().iter().filter(is_requoted).map(|w| w.written.clone()).collect(),
        }
    }

    /// Whether the change to `new` stops the program from waiting for file changes or for input.
    pub(super) fn ends_waiting(&self, new: &Command) -> bool {
        let added = self.added_flags.iter().chain(&self.added_operands).chain(&self.variables);
        first_words(added).any(|word| Effect::EndsWaiting.comes_from(word, new))
            || self.dropped_flags.iter().any(|flag| flag.starts_with("--watch"))
    }

    /// Whether the change from `old` to `new` makes other tests run.
    pub(super) fn selects_other_tests(&self, old: &Command, new: &Command) -> bool {
        let added = self.added_flags.iter().chain(&self.variables);
        first_words(added).any(|word| Effect::Selects.comes_from(word, new))
            || first_words(&self.dropped_flags).any(|word| Effect::Selects.comes_from(word, old))
    }

    pub(super) fn changes_flags(&self) -> bool {
        !self.added_flags.is_empty() || !self.dropped_flags.is_empty()
    }

    /// How many flags and operands were added or dropped.
    pub(super) fn size(&self) -> usize {
        let lists =
            [&self.added_flags, &self.dropped_flags, &self.added_operands, &self.dropped_operands];
        lists.iter().map(|list| list.len()).sum()
    }

    pub(super) fn changes_operands(&self) -> bool {
        !self.added_operands.is_empty() || !self.dropped_operands.is_empty()
    }
}

/// Each item without its value.
fn first_words<'a>(items: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = &'a str> {
    items.into_iter().filter_map(|words| words.split(' ').next())
}

/// An operand, or a flag with the word after it.
struct Item<'a> {
    words: &'a [Word],
    is_inline_code: bool,
}

impl Item<'_> {
    /// Whether this is a flag. One whose value is a program or a message counts as an operand.
    fn is_flag(&self) -> bool {
        self.words[0].is_flag()
            && !self.is_inline_code
            && self
                .words
                .iter()
                .all(|word| word.text.split_whitespace().count() <= MAX_FLAG_VALUE_WORDS)
    }

    fn has_same_text(&self, other: &Item<'_>) -> bool {
        self.words.iter().map(|word| &word.text).eq(other.words.iter().map(|word| &word.text))
    }

    fn written(&self) -> String {
        self.words.iter().map(|word| word.written.as_str()).collect::<Vec<_>>().join(" ")
    }
}

/// Groups the arguments of `command` into items. We cannot know whether a flag takes a value, so
/// the next word counts as its value unless `other` has that word too.
fn items<'a>(command: &'a Command, other: &Command) -> Vec<Item<'a>> {
    let mut rest = command.arguments();
    let mut items = Vec::new();
    let has = |word: &Word| other.arguments().iter().any(|theirs| theirs.text == word.text);
    while let [first, after @ ..] = rest {
        let is_separator = first.text == "--";
        if is_separator || first.is_flag() && Effect::PrintsMore.comes_from(&first.text, command) {
            rest = after;
            continue;
        }
        let is_value = |next: &Word| !next.is_flag() && !has(next);
        let takes_value = first.is_flag() && !first.text.contains('=');
        let length = if takes_value && after.first().is_some_and(is_value) { 2 } else { 1 };
        let is_inline_code = length == 2 && command.inline_code() == Some(&rest[1]);
        items.push(Item { words: &rest[..length], is_inline_code });
        rest = &rest[length..];
    }
    items
}

/// The share of the words in `old` that are also in `new`, with each word weighted by its length.
pub(super) fn likeness<'a>(
    old: impl IntoIterator<Item = &'a Command>,
    new: impl IntoIterator<Item = &'a Command>,
) -> f32 {
    let old: BTreeSet<&str> = old.into_iter().flat_map(pieces).collect();
    let new: BTreeSet<&str> = new.into_iter().flat_map(pieces).collect();
    let shared: usize = old.intersection(&new).map(|piece| piece.len()).sum();
    let total: usize = old.iter().map(|piece| piece.len()).sum();
    shared as f32 / total.max(1) as f32
}

fn pieces(command: &Command) -> impl Iterator<Item = &str> {
    // The folders of an absolute path are the same in most commands of a session.
    let words = command.words().iter().map(|word| {
        let is_rooted = crate::path_text::is_absolute(&word.text) || word.text.starts_with('~');
        if is_rooted { file_name(&word.text) } else { &word.text }
    });
    words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric()))
}
