//! Importing the objects that `export` writes, one a line.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use rutter_core::record::{Change, Subject};
use rutter_core::redact::Redactor;
use rutter_core::rules::Rule;
use rutter_core::{Content, Kind, Memory, MemoryId, Origin, Record, SourceKey, State, Store};
use rutter_store::{Index, Scrutiny};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::write::new_subject;
use crate::{Engine, Error, Result};

/// Fields of an export that say how a memory was stored or found, which an import decides anew.
const DERIVED: &[&str] =
    &["moved_from", "origin", "reviewed", "score", "stale", "stale_because", "store"];

/// What became of the lines of an import.
#[derive(Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Imported {
    /// New memories.
    pub imported: usize,
    /// Lines that changed a memory with their id.
    pub updated: usize,
    /// Lines that are in the store already, or earlier in the file.
    pub duplicates: usize,
    /// Lines whose memory was forgotten, and stays so.
    pub forgotten: usize,
    /// The names of fields that Rutter has no place for.
    pub ignored_fields: BTreeSet<String>,
}

impl Engine {
    /// Imports JSON lines into `store`: all of them, or none if one is not a memory.
    pub fn import(&self, text: &str, store: Store) -> Result<Imported> {
        let numbered = (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty());
        let parse =
            |(line, text)| Line::parse(text).map_err(|problem| Error::Import { line, problem });
        let lines: Vec<Line> = numbered.map(parse).collect::<Result<_>>()?;

        let (index, redactor) = (self.index(Scrutiny::Whole)?, self.write_redactor());
        let (mut report, mut seen) = (Imported::default(), HashSet::new());
        let mut records: Vec<Vec<Record>> = vec![Vec::new(); Store::ALL.len()];
        for line in lines {
            let subject = line.subject(&index)?;
            report.ignored_fields.extend(line.ignored.iter().cloned());
            let history = index.history(subject.key())?;
            let at = line.updated.or(line.created).unwrap_or(self.env.now);
            match history.memory() {
                _ if history.is_forgotten() => report.forgotten += 1,
                _ if !seen.insert(subject.key().to_owned()) => report.duplicates += 1,
                None => {
                    let content = Box::new(line.content);
                    let change = Change::Version {
                        replaces: Vec::new(),
                        created: line.created,
                        accepted: false,
                        content,
                    };
                    records[store as usize].push(Record::new(subject, at, change));
                    report.imported += 1;
                }
                Some(memory) if line.edits(&memory) => {
                    let change = history.revise(line.content);
                    records[memory.store as usize].push(Record::new(
                        memory.subject(),
                        self.env.now,
                        change,
                    ));
                    report.updated += 1;
                }
                Some(_) => report.duplicates += 1,
            }
        }
        for (&store, records) in
            Store::ALL.iter().zip(&records).filter(|(_, records)| !records.is_empty())
        {
            self.write(store, records, &redactor)?;
        }
        Ok(report)
    }
}

/// One line of the file.
struct Line {
    /// An id of Rutter's. Another tool's id only tells lines apart.
    id: Option<MemoryId>,
    /// The key of a line with no such id, made from all that it says.
    identity: SourceKey,
    ignored: Vec<String>,
    source: Option<SourceKey>,
    created: Option<Timestamp>,
    updated: Option<Timestamp>,
    content: Content,
}

impl Line {
    fn parse(text: &str) -> Result<Self, String> {
        let mut fields = match serde_json::from_str(text) {
            Ok(Value::Object(object)) => Fields::new(object),
            Ok(_) => return Err("expected one JSON object on the line".into()),
            Err(error) => {
                return Err(format!("not JSON: {}", error.to_string().replace("line 1 ", "")));
            }
        };
        // By pattern only, so that the key does not change with the project's `.env`.
        let identity = SourceKey::new("import", Redactor::default().seal(&fields.0).as_str());
        let mut content = Content {
            title: fields.take("title")?.ok_or("\"title\" is missing")?,
            kind: fields.take("kind")?.unwrap_or_default(),
            body: fields.take("body")?.unwrap_or_default(),
            tags: fields.take("tags")?.unwrap_or_default(),
            paths: fields.take("paths")?.unwrap_or_default(),
            project_id: fields.take("project_id")?,
            severity: fields.take("severity")?,
            origin: Origin::Import,
            commit: fields.take("commit")?,
            evidence: fields.take("evidence")?.unwrap_or_default(),
            cues: fields.take("cues")?.unwrap_or_default(),
            rule: None,
            fix: fields.take("fix")?,
            state: fields.take("state")?.unwrap_or_default(),
            unknown: Map::new(),
        };
        if content.kind == Kind::Rule {
            content.rule = Some(Rule {
                category: fields.take("category")?.unwrap_or_default(),
                authority: fields.take("authority")?.unwrap_or_default(),
                priority: fields.take("priority")?.unwrap_or(Rule::default().priority),
                scopes: fields.take("scopes")?.unwrap_or_default(),
            });
        }
        let written_id: Option<Value> = fields.take("id")?;
        let id = written_id.as_ref().and_then(|id| id.as_str()?.parse().ok());
        Ok(Self {
            // Other tools have a `source` too, which is no key.
            source: if id.is_some() { fields.take("source")? } else { None },
            id,
            identity,
            created: fields.time("created")?,
            updated: fields.time("updated")?,
            content: content.tidy().map_err(|invalid| invalid.to_string())?,
            ignored: fields
                .0
                .into_iter()
                .map(|(name, _)| name)
                .filter(|name| !DERIVED.contains(&name.as_str()))
                .collect(),
        })
    }

    /// The memory that the line is about. Without an id, that is the one made from the same text.
    fn subject(&self, index: &Index) -> Result<Subject> {
        let Some(id) = self.id.clone() else {
            return new_subject(Some(self.identity.clone()));
        };
        let known =
            index.histories_by_id(id.as_str(), 1)?.pop().and_then(|history| history.subject());
        Ok(known.unwrap_or(Subject { id, source: self.source.clone() }))
    }

    /// Whether the line is an export of `memory` that was changed by hand, and not an older one.
    fn edits(&self, memory: &Memory) -> bool {
        let said = |c: &Content| {
            (
                c.kind,
                c.state == State::Retired,
                c.rule.clone(),
                c.severity,
                c.title.clone(),
                c.body.clone(),
                c.tags.clone(),
                c.paths.clone(),
            )
        };
        self.id.is_some()
            && self.updated.is_none_or(|updated| updated >= memory.updated)
            && said(&self.content) != said(&memory.content)
    }
}

/// An object's fields by their names in lower case, without the null ones.
struct Fields(Map<String, Value>);

impl Fields {
    fn new(object: Map<String, Value>) -> Self {
        let present = object.into_iter().filter(|(_, value)| !value.is_null());
        Self(present.map(|(name, value)| (name.trim().to_lowercase(), value)).collect())
    }

    fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, String> {
        let value = self.0.remove(name).map(serde_json::from_value);
        value.transpose().map_err(|error| format!("{name:?}: {error}"))
    }

    fn time(&mut self, name: &str) -> Result<Option<Timestamp>, String> {
        let Some(text) = self.take::<String>(name)? else { return Ok(None) };
        let time = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse());
        time.map(Some)
            .map_err(|_| format!("{name:?}: {text:?} is not a time like 2026-01-31T09:30:00Z"))
    }
}
