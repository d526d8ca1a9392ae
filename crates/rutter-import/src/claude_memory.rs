//! Claude Code's own memory: a Markdown file for each topic, and `MEMORY.md` as their index.

use std::path::{Path, PathBuf};

use rutter_core::{Content, Link};

use crate::markdown::{self, Document};
use crate::{Entry, Error, Item, Places, Reach, Source};

pub(crate) fn folder(places: &Places<'_>, path: Option<&Path>) -> PathBuf {
    if let Some(path) = path {
        // The folder above also holds transcripts and their files.
        return Some(path.join("memory"))
            .filter(|inner| inner.is_dir())
            .unwrap_or_else(|| path.to_owned());
    }
    let root = places.project.main_root().unwrap_or(places.project.root()).to_string_lossy();
    let folder = |slug: String| places.claude_dir.join("projects").join(slug).join("memory");
    let usual = folder(root.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    Some(folder(root.replace('/', "-")))
        .filter(|plain| plain.is_dir() && !usual.is_dir())
        .unwrap_or(usual)
}

pub(crate) fn read(places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
    let folder = folder(places, path);
    if !folder.is_dir() {
        return Err(Source::ClaudeMemory.absent(&folder));
    }
    let listed =
        folder.canonicalize().and_then(|folder| Ok((markdown::files_in(&folder)?, folder)));
    let (files, folder) = listed.map_err(|error| Error::Io(folder, error))?;
    let item = |file: PathBuf| {
        let place = file.strip_prefix(&folder).unwrap_or(&file).to_string_lossy().into_owned();
        Item { entry: entry(&file, &place), place }
    };
    Ok(files.into_iter().map(item).collect())
}

fn entry(file: &Path, place: &str) -> Result<Entry, String> {
    let (mut document, stem) = (Document::read(file)?, markdown::stem(file));
    if stem.eq_ignore_ascii_case("memory") {
        // Earlier versions wrote their notes into the index itself.
        let is_link = |line: &&str| {
            line.trim_start_matches(['-', '*', ' ']).starts_with('[') && line.contains(".md)")
        };
        document.body =
            document.body.lines().filter(|line| !is_link(line)).collect::<Vec<_>>().join("\n");
        if document.body.lines().all(|line| line.trim().is_empty() || line.starts_with('#')) {
            return Err("it is the index of the others".into());
        }
    }
    let heading = document.heading();
    let Document { mut fields, body } = document;
    let (name, description) = (fields.text("name"), fields.text("description"));
    // A name is either a title or a slug.
    let (title, body, slug) = match (name.clone(), description) {
        (Some(name), Some(description)) if name.contains(' ') => {
            (name, format!("{description}\n\n{body}"), None)
        }
        (slug, Some(description)) => (description, body, slug),
        (name, None) => (name.or(heading).ok_or("it is empty")?, body, None),
    };
    let links = body.split("[[").skip(1).filter_map(|rest| rest.split_once("]]"));
    let links = links
        .filter(|(name, _)| !name.contains(char::is_whitespace))
        .map(|(name, _)| Link::named(name, None));
    let content = Content {
        title,
        links: links.collect(),
        body,
        tags: slug.into_iter().collect(),
        ..Content::default()
    };

    let mut entry = Entry::new(Source::ClaudeMemory, place, content);
    let nested = fields.lenient("metadata", |metadata| Some(metadata["type"].as_str()?.to_owned()));
    let kind = fields.text("type").or(nested).unwrap_or_default();
    entry.set_type(&kind);
    if kind.eq_ignore_ascii_case("user") {
        entry.reach = Reach::Private;
    }
    let names = [stem].into_iter().chain(name).collect();
    Entry { names, updated: markdown::modified(file), ignored: fields.rest(&[]), ..entry }.checked()
}
