//! Memories as Markdown to paste into an instruction file.

use std::collections::BTreeMap;

use super::Wording;
use crate::text::printable;
use crate::{Content, Kind, Memory, rules};

/// One list item for each of `memories`, under a heading that says its kind and where it applies.
/// Rules come first, by rank. The others keep their order.
pub fn markdown(memories: &[Memory]) -> String {
    let mut ranked = Vec::from_iter(memories);
    ranked.sort_by_key(|memory| rules::rank(memory));
    let mut sections = BTreeMap::<_, String>::new();
    for Memory { content, .. } in ranked {
        let key = (content.kind != Kind::Rule, heading(content));
        sections.entry(key).or_default().push_str(&item(content));
    }
    let section = |((_, heading), items)| format!("## {heading}\n\n{items}");
    sections.into_iter().map(section).collect::<Vec<_>>().join("\n")
}

fn heading(content: &Content) -> String {
    let kind = content.kind.as_str();
    let kinds = format!("{}{}s", kind[..1].to_uppercase(), &kind[1..]);
    let scopes = content.rule.iter().flat_map(|rule| &rule.scopes);
    let is_global = |place: &str| rules::scope_key(place, crate::Roster::default()) == "*";
    let places = content.paths.iter().chain(scopes).filter(|it| !is_global(it));
    let places: Vec<_> =
        places.map(|place| format!("`{}`", printable(place.trim_start_matches("path:")))).collect();
    if places.is_empty() { kinds } else { format!("{kinds} for {}", places.join(", ")) }
}

fn item(content: &Content) -> String {
    let is_all_in_body = !content.body.is_empty()
        && Wording::of_content(content) == Wording::of(&content.body)
        && !content.tags.iter().any(|tag| content.title.starts_with(&format!("{tag}: ")));
    let text = if is_all_in_body {
        content.body.clone()
    } else {
        let gap = if content.body.starts_with("- ") { "\n" } else { "\n\n" };
        [as_paragraph(&content.title), content.body.clone()].join(gap)
    };
    // The indentation ends a body's own headings and open code fences where its item ends.
    let indented = |(number, line)| {
        let line = format!("{} {}", if number == 0 { '-' } else { ' ' }, printable(line));
        format!("{}\n", line.trim_end())
    };
    text.trim().lines().enumerate().map(indented).collect()
}

/// Escapes the first character of `title` if Markdown would take it for the start of a block.
fn as_paragraph(title: &str) -> String {
    let marks = ["#", ">", "<", "- ", "+ ", "* ", "```", "~~~", "---"];
    let escape = if marks.iter().any(|mark| title.starts_with(mark)) { "\\" } else { "" };
    format!("{escape}{title}")
}
