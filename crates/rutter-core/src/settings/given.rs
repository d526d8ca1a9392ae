//! The values that a layer gives, each under the one spelling of its key.
//!
//! Dots, nesting, letter case, aliases and merges are all resolved here, so that the checks of
//! trust and the merging of layers see the same keys.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::keys::{self, PRIVATE_PATHS};
use crate::yaml::tree::{Error, Node, NodeId, Shape, Tree};

/// How many nodes and bytes of text one reading may visit. Only aliases can take a file beyond it.
const MAX_WORK: usize = 1 << 20;

/// What a layer sets, before it is validated.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Given {
    /// The known keys that have a value, spelt as in the table of keys.
    pub(super) entries: BTreeMap<String, Entry>,
    /// The names of the tools that have settings, in lower case.
    pub(super) tools: BTreeSet<String>,
    pub(super) faults: Vec<Fault>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Entry {
    pub(super) value: Value,
    /// The line of its key. A variable has none.
    pub(super) line: Option<usize>,
}

/// A part of a file that could not be used as it is written.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Fault {
    pub(super) line: usize,
    pub(super) problem: String,
    /// The keys and sections whose values may have been lost with it.
    pub(super) lost: Vec<String>,
}

impl Given {
    /// What a variable gives.
    pub(super) fn one(key: String, value: Value) -> Self {
        let tools = keys::tool_in(&key).map(str::to_owned).into_iter().collect();
        Self { entries: [(key, Entry { value, line: None })].into(), tools, faults: Vec::new() }
    }

    /// What `yaml` gives, which comes after `lines_before` lines of its file. If it cannot be read
    /// whole, each top-level key is read alone, so that a mistake costs only the key that it is under.
    pub(super) fn read(yaml: &str, mut lines_before: usize) -> Self {
        let mut reader = Reader::default();
        if reader.read(yaml, lines_before).is_ok() {
            return reader.given;
        }
        let mut reader = Reader::default();
        for block in top_level_blocks(yaml) {
            let line_count = block.lines().count();
            if let Err(Error { line, problem }) = reader.read(block, lines_before) {
                reader.given.faults.push(Fault {
                    // An error at the end of a block is reported on the line after it.
                    line: line.min(lines_before + line_count),
                    problem: format!("{problem}; the top-level key that it is under is ignored"),
                    lost: keys_named_in(block),
                });
            }
            lines_before += line_count;
        }
        reader.given
    }

    /// The value of `key`, if it has one.
    pub(super) fn get(&self, key: &str) -> Option<&Value> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    /// Records a value. If its key has one already, private paths add up, a merged value yields, a
    /// switch that is off stays off, and otherwise the later value wins.
    fn set(&mut self, key: String, value: Value, field: Field) {
        let Field { line, is_merged, .. } = field;
        let Some(earlier) = self.entries.get_mut(&key) else {
            self.entries.insert(key, Entry { value, line: Some(line) });
            return;
        };
        if key == PRIVATE_PATHS {
            let mut globs = into_list(earlier.value.take());
            globs.extend(into_list(value));
            earlier.value = globs.into();
        } else if !is_merged && earlier.value != value {
            if !keys::is_off_switch(&key) || keys::means_on(&earlier.value) {
                *earlier = Entry { value, line: Some(line) };
            }
            let used = earlier.line.unwrap_or(line);
            let problem = format!("{key} is set twice; using the value on line {used}");
            self.faults.push(Fault { line, problem, lost: Vec::new() });
        }
    }
}

/// A key of a mapping, with its value.
#[derive(Clone, Copy)]
struct Field {
    line: usize,
    value: NodeId,
    /// Whether it came through a merge key, `<<`.
    is_merged: bool,
}

#[derive(Default)]
struct Reader {
    given: Given,
    work: usize,
}

impl Reader {
    fn read(&mut self, yaml: &str, lines_before: usize) -> Result<(), Error> {
        let tree = Tree::parse(yaml, lines_before)?;
        for &value in &tree.documents {
            let node @ &Node { line, .. } = &tree.nodes[value];
            if matches!(node.shape, Shape::Mapping) {
                self.read_section(&tree, "", Field { line, value, is_merged: false })?;
            } else if !node.bare_value().is_null() {
                return Err(Error { line, problem: "this is not `key: value`".to_owned() });
            }
        }
        Ok(())
    }

    /// Reads a mapping and those that it merges. Its keys start with `prefix`.
    fn read_section(&mut self, tree: &Tree<'_>, prefix: &str, section: Field) -> Result<(), Error> {
        let mut names = BTreeSet::new();
        let mut visited = BTreeSet::new();
        let mut pending = vec![section.value];
        while let Some(id) = pending.pop() {
            let node = &tree.nodes[id];
            if !visited.insert(id) {
                continue;
            }
            self.count(node)?;
            if matches!(node.shape, Shape::List) {
                pending.extend(node.children.iter().rev());
                continue;
            }
            let is_own = id == section.value;
            for &[key, value] in node.children.as_chunks::<2>().0 {
                let key = &tree.nodes[key];
                self.count(key)?;
                if matches!(&key.shape, Shape::Plain(text) if text == "<<") {
                    pending.push(value);
                } else if let Some(name) = key.text()
                    && (names.insert(name) || is_own)
                {
                    let is_merged = section.is_merged || !is_own;
                    let path = format!("{prefix}{}", name.trim().to_ascii_lowercase());
                    self.read_field(tree, path, Field { line: key.line, value, is_merged })?;
                }
            }
        }
        Ok(())
    }

    /// Reads the value at `path`. An unknown key is never looked into, and an empty one is unset.
    fn read_field(&mut self, tree: &Tree<'_>, path: String, field: Field) -> Result<(), Error> {
        let node = &tree.nodes[field.value];
        self.given.tools.extend(keys::tool_in(&path).map(str::to_owned));
        if let Some(key) = keys::spelling(&path) {
            let value = self.value_of(tree, node)?;
            if !value.is_null() {
                self.given.set(key, value, field);
            }
        } else if keys::is_section(&path) {
            if matches!(node.shape, Shape::Mapping) {
                return self.read_section(tree, &format!("{path}."), field);
            }
            let value = self.value_of(tree, node)?;
            if !value.is_null() {
                let problem = format!("{path} is not a mapping of keys to values, and is ignored");
                let lost = if keys::means_on(&value) { Vec::new() } else { vec![path] };
                self.given.faults.push(Fault { line: field.line, problem, lost });
            }
        }
        Ok(())
    }

    /// No key takes more than a list of scalars, so nothing deeper is read.
    fn value_of(&mut self, tree: &Tree<'_>, node: &Node<'_>) -> Result<Value, Error> {
        self.count(node)?;
        if !matches!(node.shape, Shape::List) {
            return Ok(node.bare_value());
        }
        let items = node.children.iter().map(|&item| &tree.nodes[item]);
        items.map(|item| self.count(item).map(|()| item.bare_value())).collect()
    }

    fn count(&mut self, node: &Node<'_>) -> Result<(), Error> {
        self.work += node.children.len() + node.text().map_or(0, str::len);
        if self.work > MAX_WORK {
            return Err(Error { line: node.line, problem: "aliases repeat too much".to_owned() });
        }
        Ok(())
    }
}

fn into_list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        item => vec![item],
    }
}

/// Splits `yaml` before each line that starts a top-level key or a document.
fn top_level_blocks(yaml: &str) -> Vec<&str> {
    let mut blocks = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for line in yaml.split_inclusive('\n') {
        if line.starts_with("---") || !line.starts_with([' ', '\t', '\n', '#', '-', ']', '}']) {
            blocks.push(&yaml[start..end]);
            start = end;
        }
        end += line.len();
    }
    blocks.push(&yaml[start..]);
    blocks
}

/// What a `block` that cannot be parsed may have set: the key or section that it starts with, or
/// else each one that it mentions.
fn keys_named_in(block: &str) -> Vec<String> {
    let block = block.to_ascii_lowercase();
    let is_known = |word: &&str| keys::spelling(word).is_some() || keys::is_section(word);
    let mut words = block.split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '_' | '.'));
    match words.next().filter(is_known) {
        Some(first) => vec![first.to_owned()],
        None => words.filter(is_known).map(str::to_owned).collect(),
    }
}
