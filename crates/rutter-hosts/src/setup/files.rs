//! Editing a host's files while keeping their comments, byte order mark, permissions and links.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};
use rutter_store::{Fsync, write_atomically};
use serde::de::IgnoredAny;

use crate::Error;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const EMPTY_OBJECT: &str = "{}\n";
const MAX_LINKS: usize = 40;

/// A settings file that holds one JSON object.
#[derive(Debug, Clone)]
pub(crate) struct JsonFile {
    pub(crate) path: PathBuf,
    /// Whether its host allows comments in it.
    pub(crate) has_comments: bool,
}

impl JsonFile {
    pub(crate) fn strict(path: PathBuf) -> Self {
        Self { path, has_comments: false }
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
            remove(&self.path)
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
            let old = match fs::read_to_string(path) {
                Ok(text) => Some(text),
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
            // `jsonc_parser` accepts trailing commas and other syntax that no host does, so check the
            // text with a strict parser first.
            let plain = if file.has_comments { &without_comments(text) } else { text };
            serde_json::from_str::<IgnoredAny>(plain)
                .map_err(|error| format!("it is not JSON: {error}"))?;
            let root = CstRootNode::parse(text, &ParseOptions::default())
                .map_err(|error| error.to_string())?;
            change(&root.object_value().ok_or("it is not a JSON object")?)?;
            let changed = root.to_string();
            Ok(if changed == text { saved.to_owned() } else { changed })
        })
    }

    pub(super) fn into_changes(mut self) -> Vec<Edit> {
        self.0.retain(|edit| edit.old.as_deref().unwrap_or_default() != edit.new);
        self.0
    }
}

/// Replaces the comments in `text` with spaces, so that errors keep their line and column.
/// Everything after a syntax error is left as it is.
fn without_comments(text: &str) -> String {
    use jsonc_parser::tokens::Token::{CommentBlock, CommentLine};
    let mut scanner = jsonc_parser::Scanner::new(text, &jsonc_parser::ScannerOptions::default());
    let mut plain = text.to_owned();
    while let Ok(Some(token)) = scanner.scan() {
        if matches!(token, CommentBlock(_) | CommentLine(_)) {
            let range = scanner.token_start()..scanner.token_end();
            let blank: String = text[range.clone()]
                .bytes()
                .map(|byte| if byte == b'\n' { '\n' } else { ' ' })
                .collect();
            plain.replace_range(range, &blank);
        }
    }
    plain
}

/// Removes a file, and up to two folders above it that Rutter may have created and that are now empty.
fn remove(path: &Path) -> io::Result<()> {
    const FOLDER_PREFIXES: [&str; 4] = ["commands", "policies", "rutter", "skills"];

    fs::remove_file(path)?;
    for folder in path.ancestors().skip(1).take(2) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let may_be_rutters = FOLDER_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        // `remove_dir` fails on a folder that still holds something.
        if !may_be_rutters || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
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
