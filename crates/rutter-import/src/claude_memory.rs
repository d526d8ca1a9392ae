//! Claude Code's own memory: a Markdown file for each topic, and `MEMORY.md` as their index.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use rutter_core::instructions::{self, Instruction, Wording};
use rutter_core::path_text::with_slashes;
use rutter_core::redact::Redactor;
use rutter_core::{Content, Digest, Kind, Link, SourceKey};
use rutter_store::real_path;

use crate::fields::Fields;
use crate::markdown::{self, Document};
use crate::{Audience, Entry, Error, Item, Places, Source};

/// Hooks list the folder, and a setting can point it at any tree. One with more files and subfolders
/// than this is read only on request.
const MAX_LISTED_ENTRIES: usize = 2000;

/// The files of a memory folder, as they were when it was listed.
#[derive(Debug)]
pub struct ClaudeMemory {
    folder: PathBuf,
    /// Each file's path from the folder, in order.
    files: Vec<(String, Metadata)>,
}

impl ClaudeMemory {
    /// Lists `folder` without opening its files. Returns `None` if it is missing, cannot be read or
    /// is too large for a hook.
    pub fn list(folder: &Path) -> Option<Self> {
        Self::list_up_to(folder, MAX_LISTED_ENTRIES).ok()
    }

    fn list_up_to(folder: &Path, max_entries: usize) -> io::Result<Self> {
        let folder = real_path(folder)?;
        let mut files = Vec::new();
        for file in markdown::files_among(&folder, max_entries)? {
            let place = with_slashes(file.strip_prefix(&folder).unwrap_or(&file));
            files.push((place, fs::symlink_metadata(file)?));
        }
        Ok(Self { folder, files })
    }

    /// The folder's real path.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// Whether it has no files.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The size of all its files.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|(_, metadata)| metadata.len()).sum()
    }

    /// A digest that changes whenever a file is added, written or removed.
    pub fn stamp(&self) -> Digest {
        let files =
            self.files.iter().map(|(place, file)| (place, file.len(), file.modified().ok()));
        Digest::of(format!("{:?}", (&self.folder, files.collect::<Vec<_>>())))
    }

    /// The source of the memory that each topic file becomes.
    pub fn topics(&self) -> BTreeSet<SourceKey> {
        self.files.iter().map(|(place, _)| Entry::key(Source::ClaudeMemory, place)).collect()
    }

    /// Reads each topic, and each note in the index.
    pub fn read(&self) -> Vec<Item> {
        let mut items = Vec::new();
        for (place, _) in &self.files {
            let file = self.folder.join(place);
            let entries = if markdown::stem(&file).eq_ignore_ascii_case("memory") {
                notes_in_index(&file).unwrap_or_else(|reason| vec![Err(reason)])
            } else {
                vec![topic(&file, place)]
            };
            items.extend(entries.into_iter().map(|entry| Item { place: place.clone(), entry }));
        }
        items
    }
}

pub(crate) fn read(places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
    // If `path` is Claude Code's folder for a project, skip the transcripts beside `memory`.
    let inner = path.map(|path| path.join("memory")).filter(|inner| inner.is_dir());
    let folder = inner.as_deref().or(path).unwrap_or(&places.claude_memory_dir);
    if !folder.is_dir() {
        return Err(Source::ClaudeMemory.absent(folder));
    }
    let listed = ClaudeMemory::list_up_to(folder, usize::MAX);
    Ok(listed.map_err(|error| Error::Io(folder.to_owned(), error))?.read())
}

fn topic(file: &Path, place: &str) -> Result<Entry, String> {
    let document = Document::read(file)?;
    let stem = markdown::stem(file);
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
    let metadata = fields.lenient("metadata", |metadata| metadata.as_object().cloned());
    let mut metadata = Fields::new(metadata.unwrap_or_default());
    let kind = fields.text("type").or(metadata.text("type")).unwrap_or_default();
    entry.set_type(&kind);
    // Feedback is what the user has told Claude to do or to stop doing.
    if kind.trim().eq_ignore_ascii_case("feedback") {
        entry.content.kind = Kind::Rule;
    }
    if kind.eq_ignore_ascii_case("user") {
        entry.audience = Audience::Private;
    }
    entry.names = [stem].into_iter().chain(name).collect();
    // Copying a file changes its time, so the date that Claude Code wrote into it comes first.
    let written = metadata.time("modified").or(fields.time("modified"));
    entry.updated = written.or_else(|| markdown::modified(file));
    entry.ignored = fields.unread(&[]);
    entry.checked()
}

/// An entry for each paragraph or list item of `MEMORY.md` that is not a link to a topic. Earlier
/// versions of Claude Code wrote their notes into the index itself.
fn notes_in_index(file: &Path) -> Result<Vec<Result<Entry, String>>, String> {
    let is_link = |line: &str| {
        line.trim_start_matches(['-', '*', '+', ' ']).starts_with('[') && line.contains(".md)")
    };
    let index = Document::read(file)?.body;
    let lines: Vec<_> = index.lines().filter(|line| !is_link(line)).collect();
    let notes = instructions::split(&lines.join("\n"));
    if notes.is_empty() {
        return Err("it is the index of the others".into());
    }
    let updated = markdown::modified(file);
    let entry = |note: &Instruction| {
        // A note has no name, so it is known by its words.
        let words = Wording::of(&Redactor::default().unasked(&note.text())).to_line();
        let entry = Entry::new(Source::ClaudeMemory, &format!("note\n{words}"), note.content());
        Entry { updated, ..entry }.checked()
    };
    Ok(notes.iter().map(entry).collect())
}

/// The links of the form `[[name]]` in `body`.
fn wiki_links(body: &str) -> Vec<Link> {
    let bracketed = body.split("[[").skip(1).filter_map(|rest| rest.split_once("]]"));
    bracketed
        .filter(|(name, _)| !name.contains(char::is_whitespace))
        .map(|(name, _)| Link::named(name, None))
        .collect()
}
