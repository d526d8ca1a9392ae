//! The limits on a record and on each of its fields. `docs/storage.md` states them.
//!
//! Format 1 was released with limits on only some fields. The others are limited where content
//! first comes in, and not where a stored record is read, edited or shared.

use crate::guard::Guard;
use crate::record::Change;
use crate::{Content, Evidence, Invalid, Link, Record, SourceKey};

/// This leaves room for a record with the largest allowed body, even if every byte is escaped.
pub const MAX_RECORD_BYTES: usize = 8 << 20;
/// The limit for a memory's body.
pub const MAX_BODY_BYTES: usize = 1 << 20;

/// The limit for one tag, path, scope, link, commit, source or project id.
const MAX_ITEM_BYTES: usize = 1024;
/// The limit for one cue, mark or item of evidence, which a host's text goes into.
const MAX_CAPTURED_BYTES: usize = 64 << 10;
/// A longer identity is not written, and is cut where one is pulled.
pub const MAX_AUTHOR_BYTES: usize = 256;
const MAX_LINKS: usize = 1000;
const MAX_EVIDENCE: usize = 10_000;
const MAX_UNKNOWN_BYTES: usize = 1 << 20;

/// Checks the limits that every version in format 1 keeps to.
pub(crate) fn check_stored(content: &Content) -> Result<(), Invalid> {
    let Content { title, body, tags, paths, links, project_id, evidence, rule, .. } = content;
    let scopes = rule.as_ref().map_or(&[][..], |rule| &rule.scopes);
    let patterns: Vec<_> = content.guard.iter().flat_map(Guard::patterns).collect();
    check([
        ("characters in the title", title.chars().count(), Content::MAX_TITLE),
        ("bytes in the body", body.len(), MAX_BODY_BYTES),
        ("bytes in the summary", longest(&content.summary), MAX_BODY_BYTES),
        ("tags", tags.len(), Content::MAX_ITEMS),
        ("bytes in a tag", longest(tags), MAX_ITEM_BYTES),
        ("paths", paths.len(), Content::MAX_ITEMS),
        ("bytes in a path", longest(paths), MAX_ITEM_BYTES),
        ("scopes", scopes.len(), Content::MAX_ITEMS),
        ("bytes in a scope", longest(scopes), MAX_ITEM_BYTES),
        ("commands and paths in the guard", patterns.len(), Content::MAX_ITEMS),
        ("bytes in a forbidden command or path", longest(patterns), MAX_ITEM_BYTES),
        ("bytes in the project's id", longest(project_id), MAX_ITEM_BYTES),
        ("links", links.len(), MAX_LINKS),
        ("bytes in a link", longest(links.iter().map(Link::to_string)), MAX_ITEM_BYTES),
        ("items of evidence", evidence.len(), MAX_EVIDENCE),
    ])
}

/// Checks the limits on the fields that [`Content::checked`] leaves out, for a memory that is coming in.
pub fn check_new(content: &Content, source: Option<&SourceKey>) -> Result<(), Invalid> {
    let Content { commit, evidence, cues, fix, unknown, .. } = content;
    let marks = fix.as_ref().map_or(&[][..], |fix| &fix.marks);
    let refuted = fix.as_ref().map_or(&[][..], |fix| &fix.refuted);
    let needless = fix.as_ref().map_or(&[][..], |fix| &fix.needless);
    let labels = fix.iter().flat_map(|fix| [&fix.rule, &fix.folder, &fix.host]).flatten();
    let id_bytes = |Evidence { session, call }: &Evidence| session.len() + call.len();
    let longest_evidence =
        evidence.iter().chain(refuted).chain(needless).map(id_bytes).max().unwrap_or(0);
    let unknown_bytes = serde_json::to_string(unknown).expect("it was read from JSON").len();
    check([
        ("bytes in the source", longest(source.map(SourceKey::as_str)), MAX_ITEM_BYTES),
        ("bytes in the commit", longest(commit), MAX_ITEM_BYTES),
        ("bytes in an item of evidence", longest_evidence, MAX_CAPTURED_BYTES),
        ("cues", cues.errors.len() + cues.commands.len(), Content::MAX_ITEMS),
        ("bytes in a cue", longest(cues.errors.iter().chain(&cues.commands)), MAX_CAPTURED_BYTES),
        ("marks of a fix", marks.len(), MAX_EVIDENCE),
        ("bytes in a mark", longest(marks), MAX_CAPTURED_BYTES),
        ("bytes in a fix's rule, folder or host", longest(labels), MAX_CAPTURED_BYTES),
        ("calls that speak against a fix", refuted.len() + needless.len(), MAX_EVIDENCE),
        ("bytes in unknown fields", unknown_bytes, MAX_UNKNOWN_BYTES),
    ])
}

/// Checks that the record in `text` can be read from any store, here and in other clones.
pub fn check_readable(text: &str) -> Result<(), Invalid> {
    // It is stored with a newline after it.
    check([("bytes in the record", text.len() + 1, MAX_RECORD_BYTES)])?;
    match Record::parse(text).ok_or(Invalid::Unreadable)?.change {
        Change::Version { content, .. } => content.checked().map(drop),
        _ => Ok(()),
    }
}

/// Each row says what is counted, how many there are and how many are allowed.
fn check<const N: usize>(rows: [(&'static str, usize, usize); N]) -> Result<(), Invalid> {
    match rows.into_iter().find(|(_, size, limit)| size > limit) {
        Some((what, size, limit)) => Err(Invalid::TooLarge { what, size, limit }),
        None => Ok(()),
    }
}

fn longest(items: impl IntoIterator<Item = impl AsRef<str>>) -> usize {
    items.into_iter().map(|item| item.as_ref().len()).max().unwrap_or(0)
}
