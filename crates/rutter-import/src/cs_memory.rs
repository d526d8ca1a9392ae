//! cs-memory and git-notes-memory, which keep memories in git notes. One note can hold many entries,
//! and the same entry can be repeated in many notes.

use std::collections::HashMap;
use std::path::Path;

use rutter_core::{Content, Link, State, text};
use rutter_store::Note;

use crate::markdown::Document;
use crate::{Entry, Error, Item, Places, Source};

pub(crate) const REFS: &[&str] = &["refs/notes/cs/", "refs/notes/mem/"];

/// An entry with one of these statuses is imported as retired.
const CLOSED_STATUSES: [&str; 4] = ["archived", "resolved", "superseded", "tombstone"];

pub(crate) fn read(places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
    if let Some(path) = path.filter(|path| !path.is_dir()) {
        return Err(Source::CsMemory.absent(path));
    }
    let project =
        path.map_or_else(|| places.project.clone(), |path| places.project.discover_other(path));
    let refs = project.note_refs(REFS)?;
    if refs.is_empty() {
        return Err(Source::CsMemory.absent(project.root()));
    }
    let mut items = Vec::new();
    for name in refs {
        for Note { object, text } in project.notes(&name)? {
            let place = format!("{name} {}", text::head(&object, 12));
            let Some(text) = text else {
                items.push(Item { place, entry: Err("it is not UTF-8".into()) });
                continue;
            };
            for item in parse(&object, &text) {
                items.push(Item { place: format!("{place} {}", item.place), ..item });
            }
        }
    }
    merge_duplicates(&mut items);
    Ok(items)
}

/// Parses the entries in one note. `object` is the id of the commit that the note is attached to.
pub fn parse(object: &str, note: &str) -> Vec<Item> {
    let item = |(number, text): (usize, String)| Item {
        place: format!("#{number}"),
        entry: entry(&text, object),
    };
    (1..).zip(split(note)).map(item).collect()
}

/// Splits a note into the text of its entries. A body can contain `---` too, so an entry only starts
/// at a `---` that is followed by a `type` and a `summary`.
fn split(note: &str) -> Vec<String> {
    let note = text::with_newlines(note.trim_start_matches('\u{feff}'));
    let lines: Vec<_> = note.lines().collect();
    let is_fence = |line: &str| line.trim_end() == "---";
    let starts_entry = |&index: &usize| {
        let mut fields = lines[index + 1..].iter().take_while(|line| !is_fence(line));
        is_fence(lines[index])
            && fields.next().is_some_and(|line| line.starts_with("type:"))
            && fields.any(|line| line.starts_with("summary:"))
    };
    let mut boundaries = vec![0];
    boundaries.extend((1..lines.len()).filter(starts_entry));
    boundaries.push(lines.len());
    boundaries
        .windows(2)
        .map(|pair| lines[pair[0]..pair[1]].join("\n"))
        .filter(|text| !text.trim().is_empty())
        .collect()
}

fn entry(text: &str, object: &str) -> Result<Entry, String> {
    let Document { mut fields, body } = Document::parse(text)?;
    let summary = fields.text("summary").ok_or("it has no summary in a front matter")?;
    let title = text::one_line(&summary);
    let mut tags = fields.list("tags");
    for name in ["spec", "phase"] {
        if let Some(value) = fields.text(name) {
            tags.push(format!("{name}:{value}"));
        }
    }
    let status = fields.text("status").unwrap_or_default().to_lowercase();
    let is_closed = CLOSED_STATUSES.contains(&status.as_str());
    let content = Content {
        title: title.clone(),
        body,
        tags,
        links: fields.list("relates_to").iter().map(|name| Link::named(name, None)).collect(),
        commit: Some(object.to_owned()),
        state: if is_closed { State::Retired } else { State::Active },
        ..Content::default()
    };
    let mut entry = Entry::new(Source::CsMemory, &title, content);
    entry.set_type(&fields.text("type").unwrap_or_default());
    entry.anchor_by_tags("");
    entry.created = fields.time("timestamp");
    entry.updated = entry.created;
    entry.ignored = fields.unread(&[]);
    entry.checked()
}

/// Merges each later entry into the first one with the same summary. The import then stores the
/// first, and skips the later ones as duplicates.
fn merge_duplicates(items: &mut [Item]) {
    let mut firsts = HashMap::<_, &mut Entry>::new();
    for entry in items.iter_mut().filter_map(|item| item.entry.as_mut().ok()) {
        let Some(first) = firsts.get_mut(&entry.source) else {
            firsts.insert(entry.source.clone(), entry);
            continue;
        };
        let mut merged = first.clone();
        if !merged.content.body.contains(&entry.content.body) {
            let gap = if merged.content.body.is_empty() { "" } else { "\n\n" };
            merged.content.body.extend([gap, &entry.content.body]);
        }
        merged.content.tags.extend_from_slice(&entry.content.tags);
        merged.content.paths.extend_from_slice(&entry.content.paths);
        merged.content.links.extend_from_slice(&entry.content.links);
        if entry.updated > merged.updated {
            merged.updated = entry.updated;
            merged.content.state = entry.content.state;
        }
        merged.created = merged.created.into_iter().chain(entry.created).min();
        match merged.checked() {
            Ok(merged) => **first = merged,
            // The merged entry would exceed a limit. Give this one its own key, so that it is imported separately.
            Err(_) => {
                entry.source =
                    Entry::new(Source::CsMemory, &entry.content.text(), Content::default()).source;
            }
        }
    }
}
