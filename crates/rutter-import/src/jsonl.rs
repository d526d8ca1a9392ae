//! Reads JSON Lines, the format that `rutter export` writes.

use jiff::Timestamp;
use rutter_core::redact::Redactor;
use rutter_core::rules::Rule;
use rutter_core::{Content, Invalid, Kind, SourceKey, limits, text};
use serde_json::Value;

use crate::fields::{self, Fields};
use crate::{Audience, Entry, Error, Item};

/// The fields of an export that Rutter computes itself, and so does not import.
const DERIVED: &[&str] = &[
    "author",
    "conflicts",
    "ended",
    "explanation",
    "files",
    "moved_from",
    "origin",
    "replaced_by",
    "score",
    "stale",
    "stale_because",
];

/// Reads every line that is not blank. It fails at the first line that is not a valid memory.
pub fn read(text: &str) -> Result<Vec<Item>, Error> {
    let text = text::with_newlines(text);
    let numbered = (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty());
    let item = |(line, text)| match entry(text).and_then(within_limits) {
        Ok(entry) => Ok(Item { place: format!("line {line}"), entry: Ok(entry) }),
        Err(problem) => Err(Error::Line { line, problem }),
    };
    numbered.map(item).collect()
}

fn within_limits(entry: Entry) -> Result<Entry, String> {
    let checked = limits::check_new(&entry.content, entry.source.as_ref());
    checked.map(|()| entry).map_err(|invalid| invalid.to_string())
}

fn entry(line: &str) -> Result<Entry, String> {
    let mut fields = match serde_json::from_str(line) {
        Ok(Value::Object(object)) => Fields::new(object),
        Ok(_) => return Err("expected one JSON object on the line".into()),
        Err(error) => {
            return Err(format!("not JSON: {}", error.to_string().replace("line 1 ", "")));
        }
    };
    // Redact by pattern only. With the project's known secrets, the key would change with its `.env`.
    let identity = SourceKey::new("import", Redactor::default().json(&fields.0).as_str());
    let mut entry = Entry::with_key(identity, content(&mut fields)?);
    entry.created = time(&mut fields, "created")?;
    entry.updated = time(&mut fields, "updated")?;
    // Other tools write `id` and `source` fields too. Only an id in Rutter's format marks the line
    // as an export of Rutter's.
    entry.id = fields.take::<Value>("id")?.and_then(|id| id.as_str()?.parse().ok());
    if entry.id.is_none() {
        return Ok(Entry { ignored: fields.unread(DERIVED), ..entry });
    }
    entry.source = fields.take("source")?;
    entry.content.said = time(&mut fields, "said")?;
    entry.content.summary = fields.take("summary")?;
    entry.content.until = time(&mut fields, "until")?;
    entry.reviewed = fields.take("reviewed")?.unwrap_or_default();
    entry.audience = fields.take("store")?.map_or(Audience::Project, Audience::Exported);
    // Any other field of an export comes from a newer version of Rutter, so it is kept.
    entry.content.unknown =
        fields.0.into_iter().filter(|(name, _)| !DERIVED.contains(&name.as_str())).collect();
    Ok(entry)
}

fn content(fields: &mut Fields) -> Result<Content, String> {
    let mut content = Content {
        title: fields.take("title")?.ok_or("\"title\" is missing")?,
        kind: fields.take("kind")?.unwrap_or_default(),
        body: fields.take("body")?.unwrap_or_default(),
        tags: fields.take("tags")?.unwrap_or_default(),
        paths: fields.take("paths")?.unwrap_or_default(),
        links: fields.take("links")?.unwrap_or_default(),
        project_id: fields.take("project_id")?,
        severity: fields.take("severity")?,
        commit: fields.take("commit")?,
        evidence: fields.take("evidence")?.unwrap_or_default(),
        cues: fields.take("cues")?.unwrap_or_default(),
        fix: fields.take("fix")?,
        state: fields.take("state")?.unwrap_or_default(),
        ..Content::default()
    };
    if content.kind == Kind::Rule {
        content.rule = Some(Rule {
            category: fields.take("category")?.unwrap_or_default(),
            authority: fields.take("authority")?.unwrap_or_default(),
            priority: fields.take("priority")?.unwrap_or(Rule::default().priority),
            scopes: fields.take("scopes")?.unwrap_or_default(),
        });
    }
    content.guard = fields.take("guard")?;
    if content.guard.is_some() && content.kind != Kind::Rule {
        return Err(Invalid::NotARule(content.kind).to_string());
    }
    content.checked().map_err(|invalid| invalid.to_string())
}

fn time(fields: &mut Fields, name: &str) -> Result<Option<Timestamp>, String> {
    let read = |text: String| {
        fields::time(&text)
            .ok_or_else(|| format!("{name:?}: {text:?} is not a time like 2026-01-31T09:30:00Z"))
    };
    fields.take(name)?.map(read).transpose()
}
