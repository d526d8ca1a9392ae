//! The values that a layer gives, each under the one spelling of its key.
//!
//! Dots, nesting, letter case, aliases and merges are all resolved here, so that the checks of
//! trust and the merging of layers see the same keys.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::blocks::Block;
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

impl Fault {
    fn in_block(block: Block<'_>, Error { line, problem }: Error) -> Self {
        Self {
            // An error at the end of a block is reported on the line after it.
            line: line.min(block.lines_before + block.text.lines().count()),
            problem: format!("{problem}; the top-level key that it is under is ignored"),
            lost: block.keys(),
        }
    }
}

impl Given {
    /// What a variable gives.
    pub(super) fn one(key: String, value: Value) -> Self {
        let tools = keys::tool_in(&key).map(str::to_owned).into_iter().collect();
        Self { entries: [(key, Entry { value, line: None })].into(), tools, faults: Vec::new() }
    }

    /// What `yaml` gives, which comes after `lines_before` lines of its file. A mistake costs only
    /// the top-level key that it is under.
    pub(super) fn read(yaml: &str, lines_before: usize) -> Self {
        Self::read_whole(yaml, lines_before)
            .unwrap_or_else(|_| Self::read_around_mistakes(yaml, lines_before))
    }

    fn read_whole(yaml: &str, lines_before: usize) -> Result<Self, Error> {
        let mut reader = Reader::default();
        reader.read(yaml, lines_before).map(|()| reader.given)
    }

    /// Blanks the blocks that do not parse, and reads the rest together so that aliases still work.
    fn read_around_mistakes(yaml: &str, lines_before: usize) -> Self {
        let mut rest = String::new();
        let mut sound = Vec::new();
        let mut faults = Vec::new();
        let mut work = 0;
        for block in Block::split(yaml, lines_before) {
            let mut outcome = parse(block.text, block.lines_before).map(drop);
            // An alias needs the anchors that come before it.
            if outcome.is_err() && block.text.contains('*') && work < MAX_WORK {
                work += rest.len();
                outcome = parse(&[&rest, block.text].concat(), lines_before).map(drop);
            }
            if let Err(error) = outcome {
                rest.extend(block.text.matches('\n'));
                faults.push(Fault::in_block(block, error));
            } else {
                rest.push_str(block.text);
                sound.push(block);
            }
        }
        let mut given =
            Self::read_whole(&rest, lines_before).unwrap_or_else(|_| Self::read_apart(&sound));
        given.faults.extend(faults);
        given.faults.sort_by_key(|fault| fault.line);
        given
    }

    /// Reads blocks that do not fit together, as when only the first of them is indented.
    fn read_apart(blocks: &[Block<'_>]) -> Self {
        let mut reader = Reader::default();
        for &block in blocks {
            if let Err(error) = reader.read(block.text, block.lines_before) {
                reader.given.faults.push(Fault::in_block(block, error));
            }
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
        let tree = parse(yaml, lines_before)?;
        for &value in &tree.documents {
            let line = tree.nodes[value].line;
            self.read_section(&tree, "", Field { line, value, is_merged: false })?;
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

    /// Reads the value at `path`. An unknown key sets nothing, and an empty one is unset.
    fn read_field(&mut self, tree: &Tree<'_>, path: String, field: Field) -> Result<(), Error> {
        let node = &tree.nodes[field.value];
        self.given.tools.extend(keys::tool_in(&path).map(str::to_owned));
        self.note_misplaced(tree, &path, field)?;
        if let Some(key) = keys::spelling(&path) {
            let value = self.value_of(tree, node)?;
            let mut scalars = node.children.iter().map(|&item| &tree.nodes[item]).chain([node]);
            if key == PRIVATE_PATHS && scalars.any(|it| it.is_doubtful) {
                let problem = format!(
                    "{key} has a glob that spans lines, or starts with `!` or `-` and has no quotes"
                );
                self.given.faults.push(Fault {
                    line: field.line,
                    problem,
                    lost: vec![key.clone()],
                });
            }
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

    /// Records a fault if `field`, or a key directly in it, protects the user but is indented under
    /// another key. That is valid YAML, and would otherwise pass for an unknown key.
    fn note_misplaced(&mut self, tree: &Tree<'_>, path: &str, field: Field) -> Result<(), Error> {
        let node = &tree.nodes[field.value];
        let mut places = vec![(path.to_owned(), field.line, node)];
        if matches!(node.shape, Shape::Mapping) && !keys::is_section(path) {
            for &[key, value] in node.children.as_chunks::<2>().0 {
                let key = &tree.nodes[key];
                self.work += path.len() + 1;
                self.count(key)?;
                let name = key.text().unwrap_or_default().to_ascii_lowercase();
                places.push((format!("{path}.{name}"), key.line, &tree.nodes[value]));
            }
        }
        for (path, line, node) in places {
            if let Some(key) = keys::misplaced(&path)
                && !keys::means_on(&node.bare_value())
            {
                let problem = format!("{key} is under another key, and is ignored");
                self.given.faults.push(Fault { line, problem, lost: vec![key.to_owned()] });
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

/// Parses `yaml`, in which each document must be a mapping or empty.
fn parse(yaml: &str, lines_before: usize) -> Result<Tree<'_>, Error> {
    let tree = Tree::parse(yaml, lines_before)?;
    for node in tree.documents.iter().map(|&id| &tree.nodes[id]) {
        if !matches!(node.shape, Shape::Mapping) && !node.bare_value().is_null() {
            return Err(Error { line: node.line, problem: "this is not `key: value`".to_owned() });
        }
    }
    Ok(tree)
}
