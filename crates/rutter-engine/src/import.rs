//! Storing what a source holds, once, and accounting for all of it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rutter_core::record::{Change, Subject};
use rutter_core::redact::Redactor;
use rutter_core::{Content, Memory, MemoryId, Record, State, Store};
use rutter_import::{Entry, Item};
use rutter_store::{Index, Scrutiny};
use serde::Serialize;

use crate::write::new_subject;
use crate::{Engine, Result};

/// What became of everything in a source.
#[derive(Debug, Default)]
pub struct Imported {
    /// Each thing, in the source's order.
    pub entries: Vec<Accounted>,
    /// The names of fields that Rutter has no place for, or could not read.
    pub ignored_fields: BTreeSet<String>,
}

/// What became of one thing.
#[derive(Debug, Serialize)]
pub struct Accounted {
    /// Where it is in the source.
    pub entry: String,
    /// What became of it.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Its title, redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

/// What can become of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "outcome", content = "reason", rename_all = "snake_case")]
pub enum Outcome {
    /// It is a new memory.
    Imported,
    /// It is a later state of a memory that is here.
    Updated,
    /// It is here already, or earlier in the source.
    Duplicate,
    /// It is left out.
    Skipped(String),
}

impl Engine {
    /// Imports `items`, into `store` if one is chosen. A dry run only tells what would become of them.
    pub fn import(
        &self,
        items: Vec<Item>,
        store: Option<Store>,
        is_dry_run: bool,
    ) -> Result<Imported> {
        let (index, redactor) = (self.index(Scrutiny::Whole)?, self.write_redactor());
        // A link can lead to an entry that comes later.
        let (mut ids, mut named) = (HashMap::new(), Vec::new());
        for Item { place, entry } in items {
            let entry = match entry {
                Ok(entry) => Ok((subject(&entry, &index)?, entry)),
                Err(reason) => Err(reason),
            };
            if let Ok((subject, entry)) = &entry {
                for name in &entry.names {
                    ids.entry(name.clone()).or_insert_with(|| subject.id.clone());
                }
            }
            named.push((place, entry));
        }

        let mut import = Import {
            engine: self,
            index: &index,
            redactor: &redactor,
            store,
            ids,
            seen: HashSet::new(),
            records: BTreeMap::new(),
        };
        let mut report = Imported::default();
        for (place, entry) in named {
            let title = entry
                .as_ref()
                .ok()
                .map(|(_, entry)| redactor.text(&entry.content.title).into_owned());
            let outcome = match entry {
                Ok((subject, mut entry)) => {
                    report.ignored_fields.append(&mut entry.ignored);
                    import.take(&subject, entry)?
                }
                Err(reason) => Outcome::Skipped(redactor.text(&reason).into_owned()),
            };
            report.entries.push(Accounted { entry: place, outcome, title });
        }
        for (store, records) in import.records.into_iter().filter(|_| !is_dry_run) {
            self.write(store, &records, &redactor)?;
        }
        Ok(report)
    }
}

struct Import<'a> {
    engine: &'a Engine,
    index: &'a Index,
    redactor: &'a Redactor,
    store: Option<Store>,
    /// The memory that each name in the source stands for.
    ids: HashMap<String, MemoryId>,
    seen: HashSet<String>,
    records: BTreeMap<Store, Vec<Record>>,
}

impl Import<'_> {
    fn take(&mut self, subject: &Subject, mut entry: Entry) -> Result<Outcome> {
        let (history, now) = (self.index.history(subject.key())?, self.engine.env.now);
        for link in &mut entry.content.links {
            link.id = link.id.take().or_else(|| self.ids.get(&link.name).cloned());
        }
        Ok(match history.memory() {
            _ if history.is_forgotten() => Outcome::Skipped("it was forgotten here".into()),
            _ if !self.seen.insert(subject.key().to_owned()) => Outcome::Duplicate,
            None => {
                let (at, store) =
                    (entry.updated.or(entry.created).unwrap_or(now), self.store_of(&entry));
                if store == Store::User
                    && entry
                        .content
                        .project_id
                        .as_deref()
                        .is_some_and(|id| Some(id) != self.engine.project.id())
                {
                    return Ok(Outcome::Skipped("it is for another project".into()));
                }
                let content = Box::new(entry.content);
                let version = Change::Version {
                    replaces: Vec::new(),
                    created: entry.created,
                    accepted: false,
                    content,
                };
                let changes = [version].into_iter().chain(entry.reviewed.then_some(Change::Review));
                self.records
                    .entry(store)
                    .or_default()
                    .extend(changes.map(|change| Record::new(subject.clone(), at, change)));
                Outcome::Imported
            }
            Some(memory) if self.is_later(&entry, &memory) => {
                let at = entry.updated.filter(|_| entry.id.is_none()).unwrap_or(now);
                // Only an export is edited by hand here. Another tool's words must not go to the team unseen.
                let store = if entry.id.is_some() { memory.store } else { memory.store.private() };
                self.records.entry(store).or_default().push(Record::new(
                    memory.subject(),
                    at,
                    history.revise(entry.content),
                ));
                Outcome::Updated
            }
            Some(_) => Outcome::Duplicate,
        })
    }

    fn store_of(&self, entry: &Entry) -> Store {
        match entry.reach.store(self.store) {
            Store::Team if self.store.is_none() && !self.engine.project.is_in_git() => Store::Local,
            store => store,
        }
    }

    /// Whether `entry` is `memory` as it was changed in its source, or in an export by hand.
    fn is_later(&self, entry: &Entry, memory: &Memory) -> bool {
        let said = |content: &Content| {
            let Content { kind, title, body, tags, paths, severity, rule, state, .. } = content;
            self.redactor.seal(&(
                kind,
                title,
                body,
                tags,
                paths,
                severity,
                rule,
                *state == State::Retired,
            ))
        };
        let is_newer = match entry.id {
            Some(_) => entry.updated.is_none_or(|updated| updated >= memory.updated),
            None => entry.updated.is_some_and(|updated| updated > memory.updated),
        };
        is_newer && said(&entry.content) != said(&memory.content)
    }
}

/// The memory that `entry` is about: one that is here, or a new one.
fn subject(entry: &Entry, index: &Index) -> Result<Subject> {
    let known = match (&entry.id, &entry.source) {
        (Some(id), _) => index.histories_by_id(id.as_str(), 1)?.pop(),
        (None, source) => {
            source.as_ref().map(|source| index.history(source.as_str())).transpose()?
        }
    };
    match (known.and_then(|history| history.subject()), entry.id.clone()) {
        (Some(known), _) => Ok(known),
        (None, Some(id)) => Ok(Subject { id, source: entry.source.clone() }),
        (None, None) => new_subject(entry.source.clone()),
    }
}
