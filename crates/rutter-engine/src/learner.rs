//! Comparing what a journal teaches with the memories there are, and storing the difference.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rutter_core::capture::reconcile::{self, Verdict};
use rutter_core::capture::{Findings, Lesson, Probation};
use rutter_core::recall::Key;
use rutter_core::record::Change;
use rutter_core::redact::{Fingerprint, Redacted, Redactor};
use rutter_core::session::journal::Entry;
use rutter_core::{Content, History, Kind, Memory, Origin, Record, State, Store, limits};
use rutter_store::{Index, ProbationFile};
use tracing::debug;

use crate::memories::{Checked, new_subject};
use crate::{Result, Workspace, secrets};

/// What was learned.
#[derive(Debug, Default, serde::Serialize)]
pub struct Learned {
    /// The new memories.
    pub kept: Vec<Memory>,
    /// How many known memories were confirmed, improved or retired.
    pub updated: usize,
    /// The keys of all the memories that were written to.
    #[serde(skip)]
    pub keys: Vec<String>,
}

/// The index, overlaid with records that are not stored yet. So each journal sees what the ones
/// before it taught, and a dry run is simply never [saved](Self::save).
pub(crate) struct Learner<'a> {
    workspace: &'a Workspace,
    index: Index,
    redactor: Redactor,
    probation: Probation,
    /// Every history that has been looked at, by its key. A lesson with thousands of confirmations
    /// is slow to read and to fold, and one journal can meet it hundreds of times.
    known: BTreeMap<String, Known>,
    /// The key of the history that the index files under each cue that has been looked up.
    filed_in_index: BTreeMap<Key, Option<String>>,
    /// The keys of the histories that have unsaved records, each with the cues that it has now.
    changed: BTreeMap<String, BTreeSet<Key>>,
    /// The keys of those that are new.
    created: Vec<String>,
    unsaved: BTreeMap<Store, Vec<Redacted>>,
}

/// A history, and the memory that it folds into.
#[derive(Default)]
struct Known {
    history: History,
    memory: Option<Memory>,
}

impl<'a> Learner<'a> {
    /// Unless this is a dry run, the caller holds `Lock::Learning` from here until it has saved.
    pub(crate) fn new(workspace: &'a Workspace, known: &[Fingerprint]) -> Result<Self> {
        Ok(Self {
            workspace,
            index: workspace.current_index()?,
            redactor: secrets::redactor(workspace.project().root(), known),
            probation: ProbationFile::new(workspace.project()).read()?,
            known: BTreeMap::new(),
            filed_in_index: BTreeMap::new(),
            changed: BTreeMap::new(),
            created: Vec::new(),
            unsaved: BTreeMap::new(),
        })
    }

    /// Learns from entries of one session's journal.
    pub(crate) fn learn(&mut self, entries: &[Entry]) -> Result<()> {
        let root = self.workspace.project().root().to_string_lossy();
        // If some entry makes capture panic, every later hook would meet it again. The panic is
        // logged, and these entries teach nothing.
        let findings = std::panic::catch_unwind(|| Findings::of(entries, &root));
        let Findings { lessons, setbacks } = findings.unwrap_or_default();
        debug!(lessons = lessons.len(), failures = setbacks.len(), "read the journal");

        // A fix that failed is refuted first, so that the fix which then worked can replace it.
        for setback in setbacks.iter().filter(|setback| !setback.despite.is_empty()) {
            if let Some(key) = self.filed_under(Key::Error(setback.signature.clone()))? {
                self.judge(&key, setback.at, |memory| {
                    let verdict = reconcile::recurred(memory, setback);
                    verdict.filter(|verdict| matches!(verdict, Verdict::Revise(_)))
                })?;
            }
        }
        for lesson in lessons {
            self.learn_lesson(lesson)?;
        }
        for setback in &setbacks {
            if let Some(lesson) = self.probation.retold(setback) {
                self.learn_lesson(lesson)?;
            }
            if let Some(key) = self.filed_under(Key::Error(setback.signature.clone()))? {
                self.judge(&key, setback.at, |memory| reconcile::recurred(memory, setback))?;
            }
        }
        self.close_blockers(entries)
    }

    /// What has been learned so far.
    pub(crate) fn learned(&self) -> Learned {
        let created = self.created.iter().filter_map(|key| self.known.get(key)?.memory.clone());
        Learned {
            kept: created.filter(|memory| memory.content.state == State::Active).collect(),
            updated: self.changed.len() - self.created.len(),
            keys: self.changed.keys().cloned().collect(),
        }
    }

    /// Stores what has been learned.
    pub(crate) fn save(self) -> Result<Learned> {
        for (&store, records) in &self.unsaved {
            self.workspace.append(store, records)?;
        }
        let file = ProbationFile::new(self.workspace.project());
        if file.read()? != self.probation {
            file.write(&self.probation, &self.redactor)?;
        }
        Ok(self.learned())
    }

    fn learn_lesson(&mut self, lesson: Lesson) -> Result<()> {
        #[expect(clippy::cast_possible_truncation, reason = "it is between 0 and 1")]
        let threshold = self.workspace.settings().capture.threshold as f32;
        let source = lesson.source.as_str().to_owned();
        let score = lesson.score;
        if let Some(key) = self.key_of(&lesson)? {
            debug!(source, score, "the lesson is known already");
            // A weak fix only shows that the failure came again, and that is recorded separately.
            if score >= threshold || lesson.content.fix.is_none() {
                self.judge(&key, lesson.at, |memory| reconcile::relearned(memory, &lesson))?;
            }
        } else if let Some(lesson) = self.probation.admit(lesson, threshold) {
            debug!(source, score, "the lesson is kept");
            self.create(lesson)?;
        } else {
            debug!(source, score, threshold, "the lesson is too weak to keep yet");
        }
        Ok(())
    }

    fn create(&mut self, lesson: Lesson) -> Result<()> {
        // Only a hook knows which commit was checked out when the lesson was learned.
        let commit = self.workspace.is_hook().then(|| self.workspace.project().commit()).flatten();
        let content = Content { commit, origin: Origin::Capture, ..lesson.content };
        let Some(content) = checked(content, Store::Local, self.workspace) else { return Ok(()) };
        self.created.push(lesson.source.as_str().to_owned());
        let subject = new_subject(Some(lesson.source))?;
        let record = Record::new(subject, lesson.at, Change::first(content));
        self.add_record(Store::Local, &record);
        Ok(())
    }

    /// Retires each captured blocker whose command passed in `entries`.
    fn close_blockers(&mut self, entries: &[Entry]) -> Result<()> {
        let mut keys = self.created.clone();
        for (address, metadata) in self.index.active() {
            if metadata.kind == Kind::Blocker && metadata.origin == Origin::Capture {
                let blocker = self.index.memory(address)?;
                keys.extend(blocker.map(|blocker| blocker.subject().key().to_owned()));
            }
        }
        let Some(last) = entries.last().filter(|_| !keys.is_empty()) else { return Ok(()) };
        let passes = Findings::passes(entries);
        for key in keys {
            self.judge(&key, last.at, |memory| reconcile::passed(memory, &passes))?;
        }
        Ok(())
    }

    /// Records the verdict on the memory with this key, if there is one. What capture adds to a
    /// memory of the team stays in this clone.
    fn judge(
        &mut self,
        key: &str,
        at: Timestamp,
        verdict: impl FnOnce(&Memory) -> Option<Verdict>,
    ) -> Result<()> {
        let workspace = self.workspace;
        let Known { history, memory } = self.load(key)?;
        // Copying a pulled rule into this clone's own store would amount to accepting it.
        let Some(memory) = memory.as_ref().filter(|memory| memory.content.kind != Kind::Rule)
        else {
            return Ok(());
        };
        let store = memory.store.private();
        let change = match verdict(memory) {
            Some(Verdict::Confirm(evidence)) => Some(Change::Confirm { evidence }),
            // A new version would replace the edit that lost, before anyone has seen it.
            Some(Verdict::Revise(_)) if !memory.conflicts.is_empty() => None,
            Some(Verdict::Revise(content)) => {
                checked(*content, store, workspace).map(|content| history.revise(content))
            }
            None => None,
        };
        if let Some(change) = change {
            debug!(id = memory.id.short(), "updated a known memory");
            let record = Record::new(memory.subject(), at, change);
            self.add_record(store, &record);
        }
        Ok(())
    }

    fn add_record(&mut self, store: Store, record: &Record) {
        let key = record.subject.key();
        let redacted = self.redactor.json(record);
        let known = self.known.entry(key.to_owned()).or_default();
        known.history.add(store, redacted.as_str());
        known.memory = known.history.memory();
        let cues = known.memory.as_ref().map(|memory| Key::all_of(&memory.content));
        self.changed.insert(key.to_owned(), cues.unwrap_or_default());
        self.unsaved.entry(store).or_default().push(redacted);
    }

    /// The key of the history that `lesson` belongs to: by its source, by its failure, or by the fix
    /// that it undoes.
    fn key_of(&mut self, lesson: &Lesson) -> Result<Option<String>> {
        let source = lesson.source.as_str();
        if self.load(source)?.history.subject().is_some() {
            return Ok(Some(source.to_owned()));
        }
        let errors = lesson.content.cues.errors.iter().cloned().map(Key::Error);
        let mut cues = errors.chain(lesson.undone.iter().cloned().map(Key::Fix));
        cues.find_map(|cue| self.filed_under(cue).transpose()).transpose()
    }

    /// The key of a history that is filed under `cue`.
    fn filed_under(&mut self, cue: Key) -> Result<Option<String>> {
        if let Some((key, _)) = self.changed.iter().find(|(_, cues)| cues.contains(&cue)) {
            return Ok(Some(key.clone()));
        }
        if let Some(key) = self.filed_in_index.get(&cue) {
            return Ok(key.clone());
        }
        let history = self.index.histories_with_key(&cue)?.pop();
        let key = history.and_then(|history| Some(history.subject()?.key().to_owned()));
        self.filed_in_index.insert(cue, key.clone());
        Ok(key)
    }

    /// The history with this key, which is empty if there is none.
    fn load(&mut self, key: &str) -> Result<&Known> {
        if !self.known.contains_key(key) {
            let history = self.index.history(key)?;
            self.known.insert(key.to_owned(), Known { memory: history.memory(), history });
        }
        Ok(&self.known[key])
    }
}

/// Content that is past a limit is dropped, since nobody is there to shorten it.
fn checked(content: Content, store: Store, workspace: &Workspace) -> Option<Content> {
    let checked =
        limits::check_new(&content, None).and_then(|()| Checked::new(content, store, workspace));
    checked.inspect_err(|error| debug!(%error, "not stored")).ok().map(Checked::into_content)
}
