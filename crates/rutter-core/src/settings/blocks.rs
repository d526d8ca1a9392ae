//! The top-level blocks of a file that is not valid YAML, and what is lost with one of them.

use super::keys::{self, KEYS, PRIVATE_PATHS};

/// A top-level key, with the lines under it.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub(super) text: &'a str,
    /// How many lines of its file come before it.
    pub(super) lines_before: usize,
    /// The text of the block before it.
    previous: &'a str,
}

impl<'a> Block<'a> {
    /// Splits `yaml` before each line that starts a top-level key or a document.
    pub(super) fn split(yaml: &'a str, lines_before: usize) -> Vec<Self> {
        let mut blocks = Vec::new();
        let mut block = Self { text: "", lines_before, previous: "" };
        let (mut start, mut end) = (0, 0);
        for (index, line) in yaml.split_inclusive('\n').enumerate() {
            if line.starts_with("---") || !line.starts_with([' ', '\t', '\n', '#', '-', ']', '}']) {
                blocks.push(block);
                block = Self { text: "", lines_before: lines_before + index, previous: block.text };
                start = end;
            }
            end += line.len();
            block.text = &yaml[start..end];
        }
        blocks.push(block);
        blocks
    }

    /// The keys and sections that it may have set.
    pub(super) fn keys(&self) -> Vec<String> {
        let mut named = keys_named_in(self.text);
        // A line without a key may be a glob that lost its indentation.
        let has_key = self.text.lines().next().is_some_and(|line| line.contains(':'));
        if !has_key && words(self.previous).next().is_some_and(|first| first == PRIVATE_PATHS) {
            named.push(PRIVATE_PATHS.to_owned());
        }
        named
    }
}

/// What a `text` that cannot be parsed may have set. If it starts with a key or section, that is
/// the one, and any that protects the user and may have slipped under it. Otherwise it is each
/// one that the text mentions.
pub(super) fn keys_named_in(text: &str) -> Vec<String> {
    let is_known = |word: &String| keys::spelling(word).is_some() || keys::is_section(word);
    let lines =
        text.lines().filter(|line| !matches!(line.trim_start().chars().next(), None | Some('#')));
    let Some(first) = words(text).next().filter(is_known) else {
        return lines.flat_map(words).filter(is_known).collect();
    };
    // Many sections have an `enabled` of their own. It is the top-level one only if it stands
    // further left than the first key in the section.
    let has_own_switch = keys::tool_in(&first).is_some()
        || KEYS
            .iter()
            .any(|(key, _)| keys::below(&first, key).is_some() && key.ends_with(".enabled"));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let section_indent = lines.clone().nth(1).map_or(0, indent);
    let mut named = vec![first];
    for (index, line) in lines.enumerate() {
        let is_in_section = has_own_switch && (index == 0 || indent(line) >= section_indent);
        let is_own = |word: &str| is_in_section && word == "enabled";
        named.extend(words(line).filter(|word| keys::protects(word) && !is_own(word)));
    }
    named
}

/// The parts of `text` that could be keys, in lower case.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '_' | '.'))
        .map(str::to_ascii_lowercase)
}
