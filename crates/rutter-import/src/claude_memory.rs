//! Claude Code's own memory: a Markdown file for each topic, and `MEMORY.md` as their index.

use std::path::{Path, PathBuf};

use rutter_core::{Content, Link};

use crate::markdown::{self, Document};
use crate::{Audience, Entry, Error, Item, Places, Source};

/// The memory folder at `path`, or else the one that Claude Code keeps for the project.
pub(crate) fn folder(places: &Places<'_>, path: Option<&Path>) -> PathBuf {
    if let Some(path) = path {
        // If `path` is Claude Code's folder for a project, skip the transcripts beside `memory`.
        let inner = path.join("memory");
        return if inner.is_dir() { inner } else { path.to_owned() };
    }
    let root = places.project.main_root().unwrap_or(places.project.root()).to_string_lossy();
    let folder_named = |slug: String| places.claude_dir.join("projects").join(slug).join("memory");
    let usual = folder_named(root.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    let fallback = folder_named(root.replace('/', "-"));
    if fallback.is_dir() && !usual.is_dir() { fallback } else { usual }
}

pub(crate) fn read(places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
    let folder = folder(places, path);
    if !folder.is_dir() {
        return Err(Source::ClaudeMemory.absent(&folder));
    }
    let unreadable = |error| Error::Io(folder.clone(), error);
    let real_folder = folder.canonicalize().map_err(unreadable)?;
    let files = markdown::files_in(&real_folder).map_err(unreadable)?;
    let item = |file: PathBuf| {
        let place = file.strip_prefix(&real_folder).unwrap_or(&file).to_string_lossy().into_owned();
        Item { entry: entry(&file, &place), place }
    };
    Ok(files.into_iter().map(item).collect())
}

fn entry(file: &Path, place: &str) -> Result<Entry, String> {
    let mut document = Document::read(file)?;
    let stem = markdown::stem(file);
    if stem.eq_ignore_ascii_case("memory") {
        document.body = notes_in_index(&document.body).ok_or("it is the index of the others")?;
    }
    let heading = document.heading();
    let Document { mut fields, body } = document;
    let name = fields.text("name");
    let description = fields.text("description");
    // A name with a space in it is a title. Any other name is a slug, and is kept as a tag.
    let (title, body, slug) = match (name.clone(), description) {
        (Some(name), Some(description)) if name.contains(' ') => {
            (name, format!("{description}\n\n{body}"), None)
        }
        (slug, Some(description)) => (description, body, slug),
        (name, None) => (name.or(heading).ok_or("it is empty")?, body, None),
    };
    let content = Content {
        title,
        links: wiki_links(&body),
        body,
        tags: slug.into_iter().collect(),
        ..Content::default()
    };

    let mut entry = Entry::new(Source::ClaudeMemory, place, content);
    let nested_type =
        fields.lenient("metadata", |metadata| Some(metadata["type"].as_str()?.to_owned()));
    let kind = fields.text("type").or(nested_type).unwrap_or_default();
    entry.set_type(&kind);
    if kind.eq_ignore_ascii_case("user") {
        entry.audience = Audience::Private;
    }
    entry.names = [stem].into_iter().chain(name).collect();
    entry.updated = markdown::modified(file);
    entry.ignored = fields.unread(&[]);
    entry.checked()
}

/// The text of `MEMORY.md` without its links to other files, or `None` if only headings remain.
/// Earlier versions of Claude Code wrote their notes into the index itself.
fn notes_in_index(index: &str) -> Option<String> {
    let is_link = |line: &str| {
        line.trim_start_matches(['-', '*', ' ']).starts_with('[') && line.contains(".md)")
    };
    let lines: Vec<_> = index.lines().filter(|line| !is_link(line)).collect();
    let has_notes = lines.iter().any(|line| !line.trim().is_empty() && !line.starts_with('#'));
    has_notes.then(|| lines.join("\n"))
}

/// The links of the form `[[name]]` in `body`.
fn wiki_links(body: &str) -> Vec<Link> {
    let bracketed = body.split("[[").skip(1).filter_map(|rest| rest.split_once("]]"));
    bracketed
        .filter(|(name, _)| !name.contains(char::is_whitespace))
        .map(|(name, _)| Link::named(name, None))
        .collect()
}
