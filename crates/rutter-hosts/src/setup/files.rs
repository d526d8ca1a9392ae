//! Changing a host's files and nothing else about them.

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
    /// Where it is.
    pub path: PathBuf,
    /// Whether its host allows comments in it.
    pub(crate) has_comments: bool,
}

impl JsonFile {
    pub(crate) fn strict(path: PathBuf) -> Self {
        Self { path, has_comments: false }
    }
}

/// A change to one file.
#[derive(Debug)]
pub struct Edit {
    /// The file.
    pub path: PathBuf,
    /// What it holds, if it exists.
    pub(super) old: Option<String>,
    pub(super) new: String,
}

impl Edit {
    /// Makes the change at once. A file that is left with nothing in it goes, if Rutter made it.
    pub(super) fn apply(&self, is_rutters_file: bool) -> Result<(), Error> {
        let is_empty = self.new.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        let result = if is_empty && is_rutters_file {
            remove(&self.path)
        } else {
            replace(&link_target(&self.path), &self.new)
        };
        result.map_err(|source| Error::Io { action: "write", path: self.path.clone(), source })
    }
}

/// Changes that are not made yet. A file can be changed more than once.
#[derive(Default)]
pub(super) struct Edits(Vec<Edit>);

impl Edits {
    /// Changes the text of a file, which is empty if it does not exist.
    pub(super) fn text(
        &mut self,
        path: &Path,
        change: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<(), Error> {
        if self.0.iter().all(|edit| edit.path != path) {
            let old = match fs::read_to_string(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                read => Some(read.map_err(|source| Error::Io {
                    action: "read",
                    path: path.to_owned(),
                    source,
                })?),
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

    /// Changes the object in a file. A missing or blank file is an empty object.
    pub(super) fn json(
        &mut self,
        file: &JsonFile,
        change: impl FnOnce(&CstObject) -> Result<(), String>,
    ) -> Result<(), Error> {
        self.text(&file.path, |saved| {
            let text = if saved.trim().is_empty() { EMPTY_OBJECT } else { saved };
            // The editor also takes trailing commas and the like, which no host does.
            let plain = if file.has_comments { &without_comments(text) } else { text };
            serde_json::from_str::<IgnoredAny>(plain)
                .map_err(|error| format!("it is not JSON: {error}"))?;
            let root = CstRootNode::parse(text, &ParseOptions::default())
                .map_err(|error| error.to_string())?;
            change(&root.object_value().ok_or("it is not a JSON object")?)?;
            Ok(Some(root.to_string())
                .filter(|changed| changed != text)
                .unwrap_or_else(|| saved.to_owned()))
        })
    }

    pub(super) fn into_changes(mut self) -> Vec<Edit> {
        self.0.retain(|edit| edit.old.as_deref().unwrap_or_default() != edit.new);
        self.0
    }
}

/// `text` with its comments blanked out, on the same lines. What cannot be scanned stays as it is.
fn without_comments(text: &str) -> String {
    use jsonc_parser::tokens::Token::{CommentBlock, CommentLine};
    let (mut scanner, mut plain) = (
        jsonc_parser::Scanner::new(text, &jsonc_parser::ScannerOptions::default()),
        text.to_owned(),
    );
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

/// Removes a file, and the two folders above it if that empties them and they are not the host's own.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)?;
    let is_inner = |folder: &&Path| {
        folder.file_name().is_some_and(|name| {
            ["commands", "policies", "rutter", "skills"]
                .iter()
                .any(|own| name.to_string_lossy().starts_with(own))
        })
    };
    let _ = path.ancestors().skip(1).take(2).take_while(is_inner).try_for_each(fs::remove_dir);
    Ok(())
}

/// The file that `path` leads to, which need not exist yet.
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
