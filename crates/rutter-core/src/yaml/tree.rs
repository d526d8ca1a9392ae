//! YAML as a tree that knows its lines, for messages about a file that a person wrote.
//!
//! An alias is the index of the node that it names, so aliases cost nothing until they are followed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Number, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Tag};

/// Why a text cannot be read, and where.
#[derive(Debug)]
pub(crate) struct Error {
    pub(crate) line: usize,
    pub(crate) problem: String,
}

/// The position of a node in its [`Tree`].
pub(crate) type NodeId = usize;

/// All the documents of one text.
#[derive(Default)]
pub(crate) struct Tree<'a> {
    pub(crate) nodes: Vec<Node<'a>>,
    pub(crate) documents: Vec<NodeId>,
}

pub(crate) struct Node<'a> {
    pub(crate) line: usize,
    pub(crate) shape: Shape<'a>,
    /// The items of a list, or the keys and values of a mapping in turn.
    pub(crate) children: Vec<NodeId>,
    /// Whether it is a scalar that YAML probably reads otherwise than its writer meant.
    pub(crate) is_doubtful: bool,
}

pub(crate) enum Shape<'a> {
    /// A scalar that quotes or a tag make text.
    Text(Cow<'a, str>),
    /// A scalar whose type follows from its spelling.
    Plain(Cow<'a, str>),
    List,
    Mapping,
}

impl<'a> Tree<'a> {
    /// Parses `text`, which comes after `lines_before` lines of its file.
    pub(crate) fn parse(text: &'a str, lines_before: usize) -> Result<Self, Error> {
        let mut tree = Self::default();
        let mut anchors = BTreeMap::new();
        let mut open = Vec::new();
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| Error {
                line: lines_before + error.marker().line(),
                problem: format!("this is not valid YAML ({})", error.info()),
            })?;
            let line = lines_before + span.start.line();
            let anchor = event.anchor_id();
            let mut is_doubtful = false;
            let shape = match event {
                Event::Scalar { value, style, tag, .. } => {
                    let joins_lines =
                        span.end.line() > span.start.line() && value.contains([' ', '\n']);
                    is_doubtful = joins_lines || starts_like_syntax(&value, style, tag.as_deref());
                    scalar(value, style, tag.as_deref())
                }
                Event::SequenceStart { .. } => Shape::List,
                Event::MappingStart { .. } => Shape::Mapping,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    open.pop();
                    continue;
                }
                Event::Alias { anchor_id, .. } => {
                    let unknown = || Error { line, problem: "an alias has no anchor".to_owned() };
                    tree.attach(*anchors.get(&anchor_id).ok_or_else(unknown)?, open.last());
                    continue;
                }
                _ => continue,
            };
            let id = tree.nodes.len();
            tree.attach(id, open.last());
            anchors.extend(anchor.map(|anchor| (anchor, id)));
            if matches!(shape, Shape::List | Shape::Mapping) {
                open.push(id);
            }
            tree.nodes.push(Node { line, shape, children: Vec::new(), is_doubtful });
        }
        Ok(tree)
    }

    fn attach(&mut self, id: NodeId, parent: Option<&NodeId>) {
        match parent {
            Some(&parent) => self.nodes[parent].children.push(id),
            None => self.documents.push(id),
        }
    }
}

impl Node<'_> {
    /// A scalar as it is spelt.
    pub(crate) fn text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Text(text) | Shape::Plain(text) => Some(text),
            Shape::List | Shape::Mapping => None,
        }
    }

    /// Its value without its children, so a list or a mapping is empty.
    pub(crate) fn bare_value(&self) -> Value {
        match &self.shape {
            Shape::Text(text) => Value::from(&**text),
            Shape::Plain(text) => plain_value(text),
            Shape::List => Value::Array(Vec::new()),
            Shape::Mapping => Value::Object(serde_json::Map::new()),
        }
    }
}

fn scalar<'a>(text: Cow<'a, str>, style: ScalarStyle, tag: Option<&Tag>) -> Shape<'a> {
    let is_plain = match tag.and_then(Tag::core_suffix) {
        Some(name) => name != "str",
        None => matches!(style, ScalarStyle::Plain { .. }),
    };
    if is_plain { Shape::Plain(text) } else { Shape::Text(text) }
}

/// Whether a scalar is like `!a`, which is a tag and no text, or `-a`, which is text and no item.
fn starts_like_syntax(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> bool {
    match tag {
        Some(tag) => tag.core_suffix().is_none() || plain_value(text).is_null(),
        None => matches!(style, ScalarStyle::Plain { .. }) && text.starts_with('-'),
    }
}

/// The value that YAML 1.2 gives a scalar without quotes. There, `yes` and `no` are text.
fn plain_value(text: &str) -> Value {
    match text.to_ascii_lowercase().as_str() {
        "" | "~" | "null" => Value::Null,
        "true" => true.into(),
        "false" => false.into(),
        other => number(other).map_or_else(|| text.into(), Value::Number),
    }
}

fn number(text: &str) -> Option<Number> {
    if text.starts_with('_') {
        return None;
    }
    let text = text.replace('_', "");
    let whole = match text.split_at_checked(2) {
        Some(("0x", digits)) => i64::from_str_radix(digits, 16),
        Some(("0o", digits)) => i64::from_str_radix(digits, 8),
        _ => text.parse(),
    };
    whole.ok().map(Number::from).or_else(|| Number::from_f64(text.parse().ok()?))
}
