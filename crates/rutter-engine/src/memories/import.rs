//! Storing the entries of another tool or of an export, and reporting what became of each.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use rutter_core::instructions::ByWording;
use rutter_core::record::{Change, Subject};
use rutter_core::redact::{Redacted, Redactor};
use rutter_core::{Content, History, Memory, MemoryId, Origin, Record, SourceKey, State, Store};
use rutter_import::{Entry, Item, Source};
use rutter_store::{Index, IndexCheck, Lock, TimeBudget};
use serde::Serialize;

use super::checked::{new_subject, redact};
use super::write::ends_for_team;
use super::{Checked, Memories};
use crate::{Result, Workspace, rulebook};

/// What became of everything in a source.
#[derive(Debug, Default)]
pub struct ImportReport {
    /// Each entry, in the source's order.
    pub entries: Vec<ImportedEntry>,
    /// The names of fields that Rutter has no place for, or could not read.
    pub ignored_fields: BTreeSet<String>,
}

/// What became of one entry.
#[derive(Debug, Serialize)]
pub struct ImportedEntry {
    /// Where it is in the source.
    pub entry: String,
    /// What became of it.
    #[serde(flatten)]
    pub outcome: ImportOutcome,
    /// Its title, redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

/// What can become of an entry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum ImportOutcome {
    /// It is a new memory.
    Imported {
        /// The store that it goes into.
        store: Store,
    },
    /// It is a later version of a memory that is already here.
    Updated {
        /// The store that the new version goes into.
        store: Store,
    },
    /// It is already here, or came earlier in the source.
    Duplicate,
    /// It is left out.
    Skipped {
        /// Why it is left out.
        reason: String,
    },
}

impl ImportOutcome {
    fn skipped(reason: impl Into<String>) -> Self {
        Self::Skipped { reason: reason.into() }
    }
}

impl Memories<'_> {
    /// Imports `items`, into `store` if one is given. A dry run reports the same and stores nothing.
    pub fn import(
        &self,
        items: Vec<Item>,
        store: Option<Store>,
        is_dry_run: bool,
    ) -> Result<ImportReport> {
        let workspace = self.workspace;
        let _lock = if is_dry_run {
            None
        } else {
            Some(Lock::Importing.take(workspace.project(), TimeBudget::Command.wait())?)
        };
        let mut import = Import::new(workspace, workspace.index(IndexCheck::Full)?);
        import.chosen_store = store;
        import.is_agents = self.caller == Origin::Agent;
        let report = import.take_all(items)?;
        if !is_dry_run {
            import.store()?;
        }
        Ok(report)
    }
}

/// Marks a memory that was retired because its source lost it, and that returns if the source does.
const DELETED_TAG: &str = "deleted-at-source";

/// An import that is under way.
pub(super) struct Import<'a> {
    workspace: &'a Workspace,
    index: Index,
    redactor: Redactor,
    /// Whether nobody asked for it, so that it is redacted more strictly.
    is_unasked: bool,
    /// Whether an agent asked for it.
    is_agents: bool,
    chosen_store: Option<Store>,
    /// The memory that each name in the source stands for.
    ids: HashMap<String, MemoryId>,
    /// The keys of the memories that the source has had so far.
    seen: HashSet<String>,
    /// The rules that bind, which are read once an instruction is new.
    rules: Option<ByWording>,
    records: BTreeMap<Store, Vec<Redacted>>,
    /// The sources of `records`.
    written: Vec<SourceKey>,
}

impl<'a> Import<'a> {
    fn new(workspace: &'a Workspace, index: Index) -> Self {
        Self {
            workspace,
            index,
            redactor: workspace.redactor(),
            is_unasked: false,
            is_agents: false,
            chosen_store: None,
            ids: HashMap::new(),
            seen: HashSet::new(),
            rules: None,
            records: BTreeMap::new(),
            written: Vec::new(),
        }
    }

    /// An import that Rutter makes by itself.
    pub(super) fn unasked(workspace: &'a Workspace) -> Result<Self> {
        Ok(Self { is_unasked: true, ..Self::new(workspace, workspace.current_index()?) })
    }

    /// Works out what becomes of each of `items`.
    pub(super) fn take_all(&mut self, items: Vec<Item>) -> Result<ImportReport> {
        // A link can point to a later entry, so every entry gets its id first.
        let mut identified = Vec::new();
        for Item { place, entry } in items {
            identified.push(match entry {
                Ok(entry) => (place, Ok((self.identify(&entry)?, entry))),
                Err(reason) => (place, Err(reason)),
            });
        }

        let total = identified.len();
        let mut report = ImportReport::default();
        for (place, entry) in identified {
            let title = entry.as_ref().ok().map(|(_, entry)| self.masked(&entry.content.title));
            let outcome = match entry {
                Ok((subject, entry)) => {
                    report
                        .ignored_fields
                        .extend(entry.ignored.iter().map(|name| self.masked(name)));
                    self.take(&subject, entry)?
                }
                Err(reason) => ImportOutcome::skipped(self.masked(&reason)),
            };
            report.entries.push(ImportedEntry { entry: self.masked(&place), outcome, title });
            self.workspace.stores().report("Redacting", report.entries.len(), total);
        }
        Ok(report)
    }

    /// Retires the memory that the source no longer has, unless it was edited or shared here. For a
    /// rule that binds, this is a proposal.
    pub(super) fn retire(&mut self, source: &SourceKey) -> Result<()> {
        let history = self.index.history(source.as_str())?;
        let is_copy = |known: &Memory| {
            known.store == Store::Local
                && known.content.state != State::Retired
                && !history.was_edited_since_import()
        };
        let Some(known) = history.memory().filter(is_copy) else { return Ok(()) };
        let mut content = Content { state: State::Retired, ..known.content.clone() };
        content.tags.push(DELETED_TAG.to_owned());
        let record = self.record(known.store, &known.subject(), None, history.revise(content));
        self.queue(known.store, &[record], ImportOutcome::Updated { store: known.store });
        Ok(())
    }

    /// Stores what was worked out, and returns the sources that were written to.
    pub(super) fn store(self) -> Result<Vec<SourceKey>> {
        for (store, records) in self.records {
            self.workspace.append(store, &records)?;
        }
        Ok(self.written)
    }

    fn masked(&self, text: &str) -> String {
        self.redactor.text(text).into_owned()
    }

    /// Masks what merely looks like a secret, if the import is unasked.
    fn mask_if_unasked(&self, content: &mut Content) {
        if !self.is_unasked {
            return;
        }
        let links = content.links.iter_mut().map(|link| &mut link.name);
        let texts = [&mut content.title, &mut content.body].into_iter().chain(&mut content.tags);
        for text in texts.chain(links) {
            *text = self.redactor.unasked(text).into_owned();
        }
    }

    /// The memory that `entry` is about: one that is already here, or a new one.
    fn identify(&mut self, entry: &Entry) -> Result<Subject> {
        let known = match (&entry.id, &entry.source) {
            (Some(id), _) => self.index.histories_by_id(id.as_str(), 1)?.pop(),
            (None, Some(source)) => Some(self.index.history(source.as_str())?),
            (None, None) => None,
        };
        let subject = match (known.and_then(|history| history.subject()), entry.id.clone()) {
            (Some(known), _) => known,
            (None, Some(id)) => Subject { id, source: entry.source.clone() },
            (None, None) => new_subject(entry.source.clone())?,
        };
        for name in &entry.names {
            self.ids.entry(name.clone()).or_insert_with(|| subject.id.clone());
        }
        Ok(subject)
    }

    fn take(&mut self, subject: &Subject, mut entry: Entry) -> Result<ImportOutcome> {
        let history = self.index.history(subject.key())?;
        if history.is_forgotten() {
            return Ok(ImportOutcome::skipped("it was forgotten here"));
        }
        if !self.seen.insert(subject.key().to_owned()) {
            return Ok(ImportOutcome::Duplicate);
        }
        for link in entry.content.links.iter_mut().filter(|link| link.id.is_none()) {
            link.id = self.ids.get(&link.name).cloned();
        }
        self.mask_if_unasked(&mut entry.content);
        let known = history.memory();
        if known.is_none() && self.repeats_rule(&entry)? {
            return Ok(ImportOutcome::Duplicate);
        }
        let store = known.as_ref().map_or_else(|| self.store_for(&entry), |known| known.store);
        entry.content = match Checked::new(entry.content, store, self.workspace) {
            Ok(checked) => checked.into_content(),
            Err(invalid) => return Ok(ImportOutcome::skipped(format!("it has {invalid}"))),
        };
        Ok(match known {
            None => self.create(subject, entry, store),
            Some(known) => self.update(&history, &known, entry),
        })
    }

    /// Whether `entry` is an instruction that a rule has already, as after an export was pasted.
    fn repeats_rule(&mut self, entry: &Entry) -> Result<bool> {
        if !entry.source.as_ref().is_some_and(|key| Source::Instructions.made(key)) {
            return Ok(false);
        }
        let rules = match &mut self.rules {
            Some(rules) => rules,
            unread => unread.insert(ByWording::new(rulebook::all_rules(&self.index)?)),
        };
        Ok(rules.include(&entry.content))
    }

    fn store_for(&self, entry: &Entry) -> Store {
        let store = entry.audience.store(self.chosen_store);
        let has_no_team = self.chosen_store.is_none() && !self.workspace.project().is_in_git();
        if store == Store::Team && has_no_team { Store::Local } else { store }
    }

    fn create(&mut self, subject: &Subject, entry: Entry, store: Store) -> ImportOutcome {
        let Entry { content, created, updated, reviewed, .. } = entry;
        let is_other_project = |id: &str| Some(id) != self.workspace.project().id();
        if store == Store::User && content.project_id.as_deref().is_some_and(is_other_project) {
            return ImportOutcome::skipped("it is for another project");
        }
        let mut changes = vec![Change::first_since(created, content)];
        if reviewed {
            changes.push(Change::Review { version: None });
        }
        let at = updated.or(created);
        let records: Vec<_> =
            changes.into_iter().map(|change| self.record(store, subject, at, change)).collect();
        self.queue(store, &records, ImportOutcome::Imported { store })
    }

    /// Takes `entry` as a new version of `known`, unless that would overwrite something newer or
    /// something that was written here.
    fn update(&mut self, history: &History, known: &Memory, mut entry: Entry) -> ImportOutcome {
        let is_export = entry.id.is_some();
        let is_edited_here = history.was_edited_since_import();
        let versions = history.versions();
        let was_deleted = versions.last().is_some_and(|(_, latest)| {
            latest.state == State::Retired && latest.tags.iter().any(|tag| tag == DELETED_TAG)
        });
        if was_deleted && !is_export && !is_edited_here {
            let record =
                self.record(known.store, &known.subject(), None, history.revise(entry.content));
            return self.queue(
                known.store,
                &[record],
                ImportOutcome::Updated { store: known.store },
            );
        }
        // Earlier words may return in a dated export, or under a later date. Otherwise they are a
        // repeat. A date in the future would be later than every edit, so it does not count.
        let date = entry.updated.filter(|date| *date <= self.workspace.now());
        let may_revert = match date {
            Some(date) => is_export || (!is_edited_here && date > known.updated),
            None => !is_edited_here && entry.updated.is_some(),
        };
        // The latest version is not the memory's own if it is a proposed change to a rule.
        let compared = versions.iter().rev().take(if may_revert { 1 } else { usize::MAX });
        let gist = self.gist(&entry.content);
        let mut contents = compared.map(|(_, content)| *content).chain([&known.content]);
        if contents.any(|content| self.gist(content) == gist) {
            return ImportOutcome::Duplicate;
        }

        let at = entry.updated.unwrap_or(self.workspace.now());
        if is_export && at < known.updated {
            return ImportOutcome::skipped("the memory here is newer");
        }
        if is_export && self.is_agents && ends_for_team(known, &entry.content, self.workspace.now())
        {
            return ImportOutcome::skipped("only a person can retire a memory for the team");
        }
        if !is_export && is_edited_here {
            return ImportOutcome::skipped("it has changed both there and here");
        }
        if !is_export && known.content.state == State::Retired {
            entry.content.state = State::Retired;
            if self.gist(&entry.content) == self.gist(&known.content) {
                return ImportOutcome::Duplicate;
            }
        }
        // The user edits an export on purpose. Another tool's words must not reach the team unseen.
        let store = if is_export { known.store } else { known.store.private() };
        let record = self.record(store, &known.subject(), Some(at), history.revise(entry.content));
        self.queue(store, &[record], ImportOutcome::Updated { store })
    }

    /// A record that has the date `at` from the source, unless that is missing or in the future.
    fn record(
        &self,
        store: Store,
        subject: &Subject,
        at: Option<Timestamp>,
        change: Change,
    ) -> Record {
        let mut record = self.workspace.record(store, subject.clone(), change);
        record.at = at.unwrap_or(record.at);
        record.limit_dates(self.workspace.now());
        record
    }

    /// What `content` says, as it would be stored, without the fields that Rutter fills in itself.
    fn gist(&self, content: &Content) -> Redacted {
        let mut content = content.clone();
        self.mask_if_unasked(&mut content);
        let Content { kind, title, body, tags, paths, links, severity, rule, state, .. } = &content;
        let links: Vec<_> = links.iter().map(|link| (&link.name, &link.relation)).collect();
        let is_retired = *state == State::Retired;
        let rule = (rule, &content.guard);
        let end = (is_retired, content.until);
        self.redactor.json(&(kind, title, body, tags, paths, links, severity, rule, end))
    }

    /// Adds `records` to those that will be stored, and returns `outcome` unless they cannot be.
    fn queue(&mut self, store: Store, records: &[Record], outcome: ImportOutcome) -> ImportOutcome {
        let redacted: Result<Vec<_>, _> =
            records.iter().map(|record| redact(record, &self.redactor)).collect();
        match redacted {
            Ok(redacted) => {
                self.written.extend(records.first().and_then(|it| it.subject.source.clone()));
                self.records.entry(store).or_default().extend(redacted);
                outcome
            }
            Err(invalid) => ImportOutcome::skipped(format!(
                "as it would be stored, with any secrets masked, it has {invalid}"
            )),
        }
    }
}
