//! cs-memory and git-notes-memory: many entries in each git note, and each entry in many notes.

use std::collections::HashMap;
use std::path::Path;

use rutter_core::{Content, Link, State, text};
use rutter_store::{Note, Project};

use crate::markdown::{Document, is_fence};
use crate::{Entry, Error, Item, Places, Source};

pub(crate) const REFS: &[&str] = &["refs/notes/cs/", "refs/notes/mem/"];

/// The statuses of what no longer holds.
const CLOSED: &str = "archived resolved superseded tombstone";

pub(crate) fn read(places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
    if let Some(path) = path.filter(|path| !path.is_dir()) {
        return Err(Source::CsMemory.absent(path));
    }
    let project = path.map_or_else(|| places.project.clone(), |path| Project::discover(path, path));
    let (refs, mut items) = (project.note_refs(REFS)?, Vec::new());
    if refs.is_empty() {
        return Err(Source::CsMemory.absent(project.root()));
    }
    for name in refs {
        for Note { object, text } in project.notes(&name)? {
            let place = format!("{name} {}", text::head(&object, 12));
            let Some(text) = text else {
                items.push(Item { place, entry: Err("it is not UTF-8".into()) });
                continue;
            };
            let entries = parse(&object, &text).into_iter();
            items.extend(
                entries.map(|item| Item { place: format!("{place} {}", item.place), ..item }),
            );
        }
    }
    gather(&mut items);
    Ok(items)
}

/// The entries of the note on `object`.
pub fn parse(object: &str, note: &str) -> Vec<Item> {
    let item = |(number, text): (usize, String)| Item {
        place: format!("#{number}"),
        entry: entry(&text, object),
    };
    (1..).zip(split(note)).map(item).collect()
}

/// A body can hold `---` too, so an entry starts at one that is followed by a type and a summary.
fn split(note: &str) -> Vec<String> {
    let note = text::with_newlines(note.trim_start_matches('\u{feff}'));
    let lines: Vec<_> = note.lines().collect();
    let starts_entry = |&at: &usize| {
        let mut head = lines[at + 1..].iter().take_while(|line| !is_fence(line));
        is_fence(lines[at])
            && head.next().is_some_and(|line| line.starts_with("type:"))
            && head.any(|line| line.starts_with("summary:"))
    };
    let edges: Vec<_> =
        [0].into_iter().chain((1..lines.len()).filter(starts_entry)).chain([lines.len()]).collect();
    edges
        .windows(2)
        .map(|edges| lines[edges[0]..edges[1]].join("\n"))
        .filter(|text| !text.trim().is_empty())
        .collect()
}

fn entry(text: &str, object: &str) -> Result<Entry, String> {
    let Document { mut fields, body } = Document::parse(text)?;
    let title =
        text::one_line(&fields.text("summary").ok_or("it has no summary in a front matter")?);
    let mut tags = fields.list("tags");
    tags.extend(
        ["spec", "phase"]
            .into_iter()
            .filter_map(|name| Some(format!("{name}:{}", fields.text(name)?))),
    );
    let is_closed =
        fields.text("status").is_some_and(|status| text::listed(CLOSED, &status.to_lowercase()));
    let content = Content {
        title: title.clone(),
        body,
        tags,
        links: fields.list("relates_to").iter().map(|name| Link::named(name, None)).collect(),
        commit: Some(object.to_owned()),
        state: if is_closed { State::Retired } else { State::Active },
        ..Content::default()
    };
    let (mut entry, time) =
        (Entry::new(Source::CsMemory, &title, content), fields.time("timestamp"));
    entry.set_type(&fields.text("type").unwrap_or_default());
    entry.anchor_by_tags("");
    Entry { created: time, updated: time, ignored: fields.rest(&[]), ..entry }.checked()
}

/// Gives the first entry with each summary whatever the others add, so that they are duplicates of it.
fn gather(items: &mut [Item]) {
    let mut firsts = HashMap::<_, &mut Entry>::new();
    for entry in items.iter_mut().filter_map(|item| item.entry.as_mut().ok()) {
        let Some(first) = firsts.get_mut(&entry.source) else {
            firsts.insert(entry.source.clone(), entry);
            continue;
        };
        let mut both = first.clone();
        if !both.content.body.contains(&entry.content.body) {
            let gap = if both.content.body.is_empty() { "" } else { "\n\n" };
            both.content.body.extend([gap, &entry.content.body]);
        }
        both.content.tags.extend_from_slice(&entry.content.tags);
        both.content.paths.extend_from_slice(&entry.content.paths);
        both.content.links.extend_from_slice(&entry.content.links);
        if entry.updated > both.updated {
            (both.updated, both.content.state) = (entry.updated, entry.content.state);
        }
        both.created = both.created.into_iter().chain(entry.created).min();
        match both.checked() {
            Ok(both) => **first = both,
            // Together they are past a limit, so this one stands alone.
            Err(_) => {
                entry.source =
                    Entry::new(Source::CsMemory, &entry.content.text(), Content::default()).source;
            }
        }
    }
}
