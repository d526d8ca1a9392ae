//! Editing a host's files while keeping their comments, byte order mark, permissions and links.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};
use rutter_store::{Fsync, write_atomically};
use serde::de::IgnoredAny;

use super::MARK;
use crate::Error;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const EMPTY_OBJECT: &str = "{}\n";
const MAX_LINKS: usize = 40;

/// A settings file that holds one JSON object.
#[derive(Debug, Clone)]
pub(crate) struct JsonFile {
    pub(crate) path: PathBuf,
    pub(crate) syntax: Syntax,
}

/// What a host accepts in a JSON file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Strict,
    Comments,
    CommentsAndTrailingCommas,
}

impl JsonFile {
    pub(crate) fn strict(path: PathBuf) -> Self {
        Self { path, syntax: Syntax::Strict }
    }
}

/// A planned change to one file.
#[derive(Debug)]
pub struct Edit {
    /// The path as the host knows it, which may be a symbolic link.
    pub path: PathBuf,
    /// The current text, or `None` if the file does not exist.
    pub(super) old: Option<String>,
    pub(super) new: String,
}

impl Edit {
    /// Writes the change. If Rutter created the file and nothing is left in it, it is deleted.
    pub(super) fn apply(&self, was_created_by_rutter: bool) -> Result<(), Error> {
        let is_empty = self.new.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        let result = if is_empty && was_created_by_rutter {
            fs::remove_file(&self.path)
        } else {
            replace(&link_target(&self.path), &self.new)
        };
        result.map_err(|source| Error::Io { action: "write", path: self.path.clone(), source })
    }
}

/// The planned changes. A second change to the same file builds on the first.
#[derive(Default)]
pub(super) struct Edits(Vec<Edit>);

impl Edits {
    /// Plans a change to the text of a file. A missing file counts as empty, and `change` does not
    /// see a byte order mark.
    pub(super) fn text(
        &mut self,
        path: &Path,
        change: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<(), Error> {
        if self.0.iter().all(|edit| edit.path != path) {
            let old = match fs::read(path) {
                Ok(bytes) => Some(decode(path, bytes)?),
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                Err(source) => {
                    return Err(Error::Io { action: "read", path: path.to_owned(), source });
                }
            };
            self.0.push(Edit { path: path.to_owned(), new: old.clone().unwrap_or_default(), old });
        }
        let edit = self.0.iter_mut().find(|edit| edit.path == path).expect("it was just added");
        let text = edit.new.trim_start_matches(BYTE_ORDER_MARK);
        let changed =
            change(text).map_err(|problem| Error::Settings { path: path.to_owned(), problem })?;
        edit.new.replace_range(edit.new.len() - text.len().., &changed);
        Ok(())
    }

    /// Plans a change to the object in a JSON file. A missing or blank file counts as an empty object.
    pub(super) fn json(
        &mut self,
        file: &JsonFile,
        change: impl FnOnce(&CstObject) -> Result<(), String>,
    ) -> Result<(), Error> {
        self.text(&file.path, |saved| {
            let text = if saved.trim().is_empty() { EMPTY_OBJECT } else { saved };
            // `jsonc_parser` accepts trailing commas and other syntax that most hosts do not, so check the
            // text with a strict parser first.
            let plain = as_strict(text, file.syntax);
            serde_json::from_str::<IgnoredAny>(&plain)
                .map_err(|error| format!("it is not JSON: {error}"))?;
            let root = CstRootNode::parse(text, &ParseOptions::default())
                .map_err(|error| error.to_string())?;
            change(&root.object_value().ok_or("it is not a JSON object")?)?;
            let changed = root.to_string();
            Ok(if changed == text { saved.to_owned() } else { changed })
        })
    }

    /// Plans to replace a file that Rutter writes whole, unless the user has made it theirs.
    pub(super) fn own_file(
        &mut self,
        path: &Path,
        text: impl FnOnce(&str) -> String,
    ) -> Result<(), Error> {
        self.text(path, |old| {
            Ok(if old.is_empty() || old.contains(MARK) { text(old) } else { old.to_owned() })
        })
    }

    pub(super) fn into_changes(mut self) -> Vec<Edit> {
        self.0.retain(|edit| edit.old.as_deref().unwrap_or_default() != edit.new);
        self.0
    }
}

fn decode(path: &Path, bytes: Vec<u8>) -> Result<String, Error> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        Error::Settings { path: path.to_owned(), problem: format!("line {line} is not UTF-8") }
    })
}

/// Replaces what `syntax` allows beyond JSON with spaces, so that errors keep their line and column.
/// Everything after a syntax error is left as it is.
fn as_strict(text: &str, syntax: Syntax) -> String {
    use jsonc_parser::tokens::Token::{CloseBrace, CloseBracket, Comma, CommentBlock, CommentLine};
    let mut plain = text.to_owned();
    if syntax == Syntax::Strict {
        return plain;
    }
    let mut scanner = jsonc_parser::Scanner::new(text, &jsonc_parser::ScannerOptions::default());
    let mut comma_before = None;
    while let Ok(Some(token)) = scanner.scan() {
        let range = scanner.token_start()..scanner.token_end();
        let extra = match token {
            CommentBlock(_) | CommentLine(_) => Some(range),
            CloseBrace | CloseBracket => comma_before.take(),
            _ => {
                let may_trail = token == Comma && syntax == Syntax::CommentsAndTrailingCommas;
                comma_before = may_trail.then_some(range);
                None
            }
        };
        if let Some(range) = extra {
            let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
            plain.replace_range(range.clone(), &text[range].bytes().map(blank).collect::<String>());
        }
    }
    plain
}

/// Follows symbolic links from `path`. Unlike `canonicalize`, it works if the target does not exist yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}

/// Writes the file in one step, because the host may be reading it. Missing folders are created.
pub(super) fn replace(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    write_atomically(path, text.as_bytes(), Fsync::Yes)
}
