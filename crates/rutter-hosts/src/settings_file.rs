//! Changing a host's JSON settings and nothing else about them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};
use serde::de::IgnoredAny;

use crate::Error;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const MAX_LINKS: usize = 40;

/// What an edit came to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// The file was written.
    Changed,
    /// It already was as it should be.
    Unchanged,
}

/// Applies `change` to the object in the file at `path`, keeping the order, spacing and line ends
/// of all that it does not touch. A missing or blank file is an empty object.
pub(crate) fn edit(
    path: &Path,
    change: impl FnOnce(&CstObject) -> Result<(), String>,
) -> Result<Outcome, Error> {
    let io_error = |action| move |source| Error::Io { action, path: path.to_owned(), source };
    let refusal = |problem| Error::Settings { path: path.to_owned(), problem };
    let saved = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.map_err(io_error("read"))?,
    };
    let text = saved.trim_start_matches(BYTE_ORDER_MARK);
    let mark = &saved[..saved.len() - text.len()];
    let text = if text.trim().is_empty() { "{}\n" } else { text };

    // The editor would also take comments and trailing commas, which the host does not.
    serde_json::from_str::<IgnoredAny>(text)
        .map_err(|e| refusal(format!("it is not JSON: {e}")))?;
    let root =
        CstRootNode::parse(text, &ParseOptions::default()).map_err(|e| refusal(e.to_string()))?;
    let settings = root.object_value().ok_or_else(|| refusal("it is not a JSON object".into()))?;
    change(&settings).map_err(refusal)?;

    let changed = root.to_string();
    if changed == text {
        return Ok(Outcome::Unchanged);
    }
    replace(&link_target(path), &format!("{mark}{changed}")).map_err(io_error("write"))?;
    Ok(Outcome::Changed)
}

/// The file that `path` leads to, which need not exist yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}

/// Writes beside `path` and renames, so that the host never reads half a file.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}
