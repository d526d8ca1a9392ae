//! Reads Markdown files, with or without a front matter.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::front_matter::FrontMatter;
use rutter_core::text;
use serde_json::Value;

use crate::fields::Fields;

/// A larger file is skipped unread. It could not be a memory's body, even in UTF-16.
const MAX_FILE_BYTES: u64 = 4 << 20;

pub(crate) struct Document {
    /// The fields of the front matter. A document without one has no fields.
    pub(crate) fields: Fields,
    pub(crate) body: String,
}

impl Document {
    pub(crate) fn read(path: &Path) -> Result<Self, String> {
        Self::parse(&read_text(path, MAX_FILE_BYTES)?)
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let text = text::with_newlines(text);
        let (fields, body) = match FrontMatter::split(&text) {
            Some(FrontMatter { yaml, body, .. }) => {
                let body = body.ok_or("its front matter has no closing `---`")?;
                (parse_fields(yaml)?, body)
            }
            None => (Fields::default(), &*text),
        };
        let body: Vec<_> = body.lines().skip_while(|line| line.trim().is_empty()).collect();
        Ok(Self { fields, body: body.join("\n") })
    }

    /// The first line of the body, without any leading `#`.
    pub(crate) fn heading(&self) -> Option<String> {
        Some(self.body.lines().next()?.trim_start_matches('#').trim().to_owned())
    }
}

fn parse_fields(yaml: &str) -> Result<Fields, String> {
    let lines: Vec<_> = yaml.lines().collect();
    match rutter_core::yaml::parse(&quote_prose_fields(&lines)) {
        Ok(Value::Object(object)) => Ok(Fields::new(object)),
        Ok(Value::Null) => Ok(Fields::default()),
        Ok(_) => Err("its front matter is not a mapping of keys to values".into()),
        Err(problem) => Err(format!("its front matter is not YAML: {problem}")),
    }
}

/// Puts quotes around the values of `description`, `name` and `title`. People and models write these
/// as prose, in which YAML would reject a `: ` and treat a ` #` as the start of a comment.
fn quote_prose_fields(yaml: &[&str]) -> String {
    let quoted = |index: usize, line: &str| {
        let (key, value) = line.split_once(':')?;
        let value = value.trim();
        let is_prose = matches!(key.to_lowercase().as_str(), "description" | "name" | "title");
        let is_multiline =
            yaml.get(index + 1).is_some_and(|next| next.is_empty() || next.starts_with(' '));
        let is_quoted = value.starts_with(['"', '\'']) && rutter_core::yaml::parse(value).is_ok();
        let needs_quotes = is_prose && !is_multiline && !is_quoted && !value.is_empty();
        needs_quotes.then(|| format!("{key}: {}", Value::from(value)))
    };
    let lines = yaml
        .iter()
        .enumerate()
        .map(|(index, &line)| quoted(index, line).unwrap_or_else(|| line.to_owned()));
    lines.collect::<Vec<_>>().join("\n")
}

/// Reads a regular file as text. An error is worded as the reason for skipping the file.
pub(crate) fn read_text(path: &Path, max_bytes: u64) -> Result<String, String> {
    let unreadable = |error: io::Error| format!("it cannot be read: {error}");
    let metadata = fs::symlink_metadata(path).map_err(unreadable)?;
    // A link that came with a clone could point at any private file, and reading a pipe would block.
    if !metadata.is_file() {
        return Err("it is not a plain file".into());
    }
    if metadata.len() > max_bytes {
        return Err(format!("it is larger than {max_bytes} bytes"));
    }
    match encoding_rs::UTF_8.decode(&fs::read(path).map_err(unreadable)?) {
        (text, _, false) => Ok(text.into_owned()),
        (.., true) => Err("it is not UTF-8".into()),
    }
}

/// The Markdown files in `folder` and its subfolders, sorted by path.
pub(crate) fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    files_among(folder, usize::MAX)
}

/// Like [`files_in`], but fails once it has seen more than `max_entries` files and folders.
pub(crate) fn files_among(folder: &Path, max_entries: usize) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_owned()];
    let mut room = max_entries;
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            room = room.checked_sub(1).ok_or_else(|| io::Error::other("it has too many files"))?;
            let entry = entry?;
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")) {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn modified(path: &Path) -> Option<Timestamp> {
    fs::metadata(path).ok()?.modified().ok()?.try_into().ok()
}
