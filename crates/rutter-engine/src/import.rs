//! Storing what a source holds, once, and accounting for all of it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rutter_core::record::{Change, Subject};
use rutter_core::redact::{Redacted, Redactor};
use rutter_core::{Content, History, Memory, MemoryId, Origin, Record, State, Store};
use rutter_import::{Entry, Item};
use rutter_store::{Index, IndexCheck};
use serde::Serialize;

use crate::write::{new_subject, seal_checked};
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
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    /// It is a new memory.
    Imported {
        /// Where it goes.
        store: Store,
    },
    /// It is a later state of a memory that is here.
    Updated {
        /// Where the change goes.
        store: Store,
    },
    /// It is here already, or earlier in the source.
    Duplicate,
    /// It is left out.
    Skipped {
        /// Why.
        reason: String,
    },
}

impl Outcome {
    fn skipped(reason: &str) -> Self {
        Self::Skipped { reason: reason.to_owned() }
    }
}

impl Engine {
    /// Imports `items`, into `store` if one is chosen. A dry run only tells what would become of them.
    pub fn import(
        &self,
        items: Vec<Item>,
        store: Option<Store>,
        is_dry_run: bool,
    ) -> Result<Imported> {
        // Two imports at once would give one memory two ids, and link to either.
        let _turn = (!is_dry_run).then(|| self.stores.lock_imports()).transpose()?;
        let (index, redactor) = (self.index(IndexCheck::Full)?, self.write_redactor());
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

        let (seen, records) = Default::default();
        let mut import =
            Import { engine: self, index: &index, redactor: &redactor, store, ids, seen, records };
        let (mut report, total, shown) =
            (Imported::default(), named.len(), |text: &str| redactor.text(text).into_owned());
        for (place, entry) in named {
            let title = entry.as_ref().ok().map(|(_, entry)| shown(&entry.content.title));
            let outcome = match entry {
                Ok((subject, entry)) => {
                    report.ignored_fields.extend(entry.ignored.iter().map(|name| shown(name)));
                    import.take(&subject, entry)?
                }
                Err(reason) => Outcome::Skipped { reason: shown(&reason) },
            };
            report.entries.push(Accounted { entry: shown(&place), outcome, title });
            self.stores.report("Redacting", report.entries.len(), total);
        }
        for (store, records) in import.records.into_iter().filter(|_| !is_dry_run) {
            self.append(store, &records)?;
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
    records: BTreeMap<Store, Vec<Redacted>>,
}

impl Import<'_> {
    fn take(&mut self, subject: &Subject, mut entry: Entry) -> Result<Outcome> {
        let history = self.index.history(subject.key())?;
        if history.is_forgotten() {
            return Ok(Outcome::skipped("it was forgotten here"));
        }
        if !self.seen.insert(subject.key().to_owned()) {
            return Ok(Outcome::Duplicate);
        }
        for link in &mut entry.content.links {
            link.id = link.id.take().or_else(|| self.ids.get(&link.name).cloned());
        }
        let memory = history.memory();
        let store = memory.as_ref().map_or_else(|| self.store_of(&entry), |memory| memory.store);
        if store == Store::Team {
            entry.content =
                self.engine.without_homes(Content { evidence: Vec::new(), ..entry.content });
        }
        Ok(match memory {
            None => self.add(subject, entry, store),
            Some(memory) => self.update(&history, &memory, entry),
        })
    }

    fn store_of(&self, entry: &Entry) -> Store {
        match entry.audience.store(self.store) {
            Store::Team if self.store.is_none() && !self.engine.project.is_in_git() => Store::Local,
            store => store,
        }
    }

    fn add(&mut self, subject: &Subject, entry: Entry, store: Store) -> Outcome {
        let Entry { content, created, updated, reviewed, .. } = entry;
        if store == Store::User
            && content.project_id.as_deref().is_some_and(|id| Some(id) != self.engine.project.id())
        {
            return Outcome::skipped("it is for another project");
        }
        let at = updated.or(created).unwrap_or(self.engine.env.now);
        let version = Change::Version {
            replaces: Vec::new(),
            created,
            accepted: false,
            content: Box::new(content),
        };
        let changes = [version].into_iter().chain(reviewed.then_some(Change::Review));
        self.keep(
            store,
            changes.map(|change| Record::new(subject.clone(), at, change)),
            Outcome::Imported { store },
        )
    }

    /// Takes the words of `entry` if they are new, and overwrite nothing that is newer or was written here.
    fn update(&mut self, history: &History, memory: &Memory, mut entry: Entry) -> Outcome {
        let said = |content: &Content| {
            let Content { kind, title, body, tags, paths, links, severity, rule, state, .. } =
                content;
            let links: Vec<_> = links.iter().map(|link| (&link.name, &link.relation)).collect();
            self.redactor.json(&(
                kind,
                title,
                body,
                tags,
                paths,
                links,
                severity,
                rule,
                *state == State::Retired,
            ))
        };
        let (words, versions, is_export) =
            (said(&entry.content), history.versions(), entry.id.is_some());
        let is_edited_here = memory.content.origin != Origin::Import;
        // Earlier words can come back in an export, or under a later date. The latest may be a rule's, that wait.
        let may_go_back = is_export || (!is_edited_here && entry.updated > Some(memory.updated));
        let mut known = versions.iter().rev().take(if may_go_back { 1 } else { usize::MAX });
        if words == said(&memory.content) || known.any(|(_, version)| said(version) == words) {
            return Outcome::Duplicate;
        }
        let at = entry.updated.unwrap_or(self.engine.env.now);
        if is_export && at < memory.updated {
            return Outcome::skipped("the memory here is newer");
        }
        if !is_export && is_edited_here {
            return Outcome::skipped("it has changed both there and here");
        }
        if !is_export && memory.content.state == State::Retired {
            entry.content.state = State::Retired;
            if said(&entry.content) == said(&memory.content) {
                return Outcome::Duplicate;
            }
        }
        // Only an export is edited by hand here. Another tool's words must not go to the team unseen.
        let store = if is_export { memory.store } else { memory.store.private() };
        self.keep(
            store,
            [Record::new(memory.subject(), at, history.revise(entry.content))],
            Outcome::Updated { store },
        )
    }

    fn keep(
        &mut self,
        store: Store,
        records: impl IntoIterator<Item = Record>,
        outcome: Outcome,
    ) -> Outcome {
        match records
            .into_iter()
            .map(|record| seal_checked(self.redactor, &record))
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(sealed) => {
                self.records.entry(store).or_default().extend(sealed);
                outcome
            }
            Err(invalid) => Outcome::skipped(&format!("with its secrets masked it has {invalid}")),
        }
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
