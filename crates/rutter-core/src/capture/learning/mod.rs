//! Comparing what sessions teach with the memories there are, and working out what to store.

mod quotes;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;
use tracing::debug;

use super::findings::Occurrence;
use super::reconcile::{self, Update};
use super::{Ask, Findings, Lesson, Reason, Setting, Suggestions};
use crate::recall::Key;
use crate::record::{Change, Subject};
use crate::redact::{Redacted, Redactor};
use crate::{Content, History, Kind, Memory, Record, State, Store, limits};

/// The memories that findings may be about, with the records that are still to be stored. So each
/// session sees what the ones before it taught, and a dry run simply stores nothing.
pub struct Learning {
    /// The project's suggestions, as they are now.
    pub suggestions: Suggestions,
    /// What became of each lesson so far.
    pub decisions: Vec<Decision>,
    threshold: f32,
    redactor: Redactor,
    /// The commit that is checked out, if that is where the lessons were learned.
    commit: Option<String>,
    /// Each history by its key, with the memory that it folds into.
    known: BTreeMap<String, (History, Option<Memory>)>,
    /// The keys of the histories that are filed under each cue.
    filed: BTreeMap<Key, BTreeSet<String>>,
    /// The keys of the histories that have new records, each with whether it is new itself.
    changed: BTreeMap<String, bool>,
    records: BTreeMap<Store, Vec<Redacted>>,
}

/// What became of one lesson.
#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    /// The lesson, with its reason.
    pub lesson: Lesson,
    /// Where it went.
    pub outcome: Outcome,
}

/// Where a lesson can go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It is a new memory.
    Kept,
    /// It is a suggestion.
    Suggested,
    /// There is a memory of it already, or one was forgotten.
    Known,
    /// It is worth nothing.
    Dropped,
}

impl Learning {
    /// Starts with no memories. Lessons whose score reaches `threshold` become memories.
    pub fn new(
        suggestions: Suggestions,
        threshold: f32,
        redactor: Redactor,
        commit: Option<String>,
    ) -> Self {
        Self {
            suggestions,
            decisions: Vec::new(),
            threshold,
            redactor,
            commit,
            known: BTreeMap::new(),
            filed: BTreeMap::new(),
            changed: BTreeMap::new(),
            records: BTreeMap::new(),
        }
    }

    /// Adds a stored history, unless it is here already. The caller loads those under
    /// [`Findings::keys`] and under the lessons' sources.
    pub fn load(&mut self, history: History) {
        if let Some(subject) = history.subject().filter(|it| !self.known.contains_key(it.key())) {
            self.file(subject.key(), history);
        }
    }

    /// Takes in what one session shows.
    pub fn learn(&mut self, findings: Findings, setting: &Setting<'_>) {
        let Findings { lessons, failures, passes } = findings;
        // A fix that failed is refuted first, so that the fix which then worked can replace it.
        for failure in failures.iter().filter(|failure| !failure.despite.is_empty()) {
            for key in self.lessons_for(failure, setting) {
                self.update(&key, failure.at, |memory| reconcile::refuted(memory, failure));
            }
        }
        for failure in &failures {
            let other_fixes: Vec<_> = lessons.iter().filter(|it| fixes(it, failure)).collect();
            for key in self.lessons_for(failure, setting) {
                self.update(&key, failure.at, |memory| {
                    let agrees =
                        |lesson: &&Lesson| reconcile::has_same_fix(&memory.content, lesson);
                    let is_confirmed = other_fixes.is_empty() || other_fixes.iter().any(agrees);
                    reconcile::recurred(memory, failure, setting).filter(|_| is_confirmed)
                });
            }
        }
        for lesson in lessons {
            let decision = self.decide(lesson, setting);
            debug!(reason = decision.lesson.reason.id(), ?decision.outcome, "judged a lesson");
            self.decisions.push(decision);
        }
        for pass in &passes {
            for key in self.filed_under(&Key::Command(pass.shape.clone()), setting) {
                self.update(&key, pass.at, |memory| reconcile::passed(memory, pass, setting));
            }
        }
    }

    /// Makes `lesson` a suggestion and returns the ask about it, unless it is known, will be kept
    /// anyway, or has been asked about before.
    pub fn ask(&mut self, lesson: &Lesson, setting: &Setting<'_>) -> Option<Ask> {
        let mut ask = Ask::about(lesson)?;
        let is_settled = lesson.reason.is_kept_at(self.threshold)
            || self.key_of(lesson, setting).is_some()
            || self.suggestions.like(lesson).any(|it| it.was_asked || it.is_proven_by(lesson));
        if is_settled {
            return None;
        }
        let suggestion = self.suggestions.add(lesson.clone());
        suggestion.was_asked = true;
        ask.id = suggestion.id.clone();
        self.suggestions.asks.count_ask();
        Some(ask)
    }

    /// The records to store, for each store.
    pub fn records(&self) -> &BTreeMap<Store, Vec<Redacted>> {
        &self.records
    }

    /// The new memories that are in use, the oldest first.
    pub fn kept(&self) -> Vec<Memory> {
        let new = self.changed.iter().filter(|(_, is_new)| **is_new);
        let mut kept: Vec<_> = new.filter_map(|(key, _)| self.known[key].1.clone()).collect();
        kept.retain(|memory| memory.content.state == State::Active);
        kept.sort_by_key(|memory| memory.created);
        kept
    }

    /// The keys of the memories that have new records.
    pub fn changed_keys(&self) -> Vec<String> {
        self.changed.keys().cloned().collect()
    }

    /// The redactor that it writes records with.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// How many stored memories were confirmed, improved or retired.
    pub fn updated(&self) -> usize {
        self.changed.values().filter(|is_new| !**is_new).count()
    }

    fn decide(&mut self, lesson: Lesson, setting: &Setting<'_>) -> Decision {
        if !lesson.reason.is_suggested() {
            // An earlier reading of the journal may have taken it for more.
            self.suggestions
                .remove_where(|it| !it.was_asked && it.lesson.origin() == lesson.origin());
            return Decision { lesson, outcome: Outcome::Dropped };
        }
        if lesson.content.said.is_some() {
            return self.decide_quote(lesson);
        }
        let lesson = self.with_proof(lesson);
        let is_proven = lesson.reason.is_kept_at(self.threshold);
        let outcome = match self.key_of(&lesson, setting) {
            Some(key) => {
                if is_proven {
                    self.update(&key, lesson.at, |memory| reconcile::relearned(memory, &lesson));
                }
                Outcome::Known
            }
            None if is_proven => self.create(&lesson),
            None => {
                self.suggestions.add(lesson.clone());
                Outcome::Suggested
            }
        };
        Decision { lesson, outcome }
    }

    /// The first account of `lesson`, now proven, if another session has suggested the same.
    fn with_proof(&self, mut lesson: Lesson) -> Lesson {
        let Some(earlier) =
            self.suggestions.like(&lesson).find(|it| it.is_proven_by(&lesson)).cloned()
        else {
            return lesson;
        };
        let mut first = earlier.lesson.because(Reason::Repeated);
        first.content.evidence.append(&mut lesson.content.evidence);
        first.content.cues.absorb(&lesson.content.cues);
        first.content.said = first.content.said.max(lesson.content.said);
        Lesson { at: lesson.at, ..first }
    }

    fn create(&mut self, lesson: &Lesson) -> Outcome {
        let commit = self.commit.clone().filter(|_| lesson.store != Store::Machine);
        let Some(content) = within_limits(Content { commit, ..lesson.content.clone() }) else {
            return Outcome::Dropped;
        };
        // The agent may know the lesson by the id of its suggestion.
        let suggestions = self.suggestions.take_like(lesson);
        let id = suggestions.into_iter().max_by_key(|it| it.was_asked).map(|it| it.id);
        let subject = lesson.subject();
        let subject = Subject { id: id.unwrap_or(subject.id), ..subject };
        self.changed.insert(subject.key().to_owned(), true);
        self.add_record(lesson.store, &Record::new(subject, lesson.at, Change::first(content)));
        Outcome::Kept
    }

    /// Records the update of the memory with this key, if there is one. What capture adds to a
    /// memory of the team stays in this clone.
    fn update(&mut self, key: &str, at: Timestamp, update: impl FnOnce(&Memory) -> Option<Update>) {
        let (history, memory) = &self.known[key];
        // Copying a pulled rule into this clone's own store would amount to accepting it.
        let Some(memory) = memory.as_ref().filter(|memory| memory.content.kind != Kind::Rule)
        else {
            return;
        };
        let change = match update(memory) {
            Some(Update::Confirm(evidence)) => Change::Confirm { evidence },
            // A new version would replace an edit that lost, before anyone has seen it.
            Some(Update::Revise(content)) if memory.conflicts.is_empty() => {
                let Some(content) = within_limits(*content) else { return };
                history.revise(content)
            }
            _ => return,
        };
        debug!(id = memory.id.short(), "updated a known memory");
        let record = Record::new(memory.subject(), at, change);
        self.add_record(memory.store.private(), &record);
    }

    fn add_record(&mut self, store: Store, record: &Record) {
        let key = record.subject.key();
        let redacted = self.redactor.json(record);
        let (mut history, _) = self.known.remove(key).unwrap_or_default();
        history.add(store, redacted.as_str());
        self.file(key, history);
        self.changed.entry(key.to_owned()).or_insert(false);
        self.records.entry(store).or_default().push(redacted);
    }

    fn file(&mut self, key: &str, history: History) {
        let memory = history.memory();
        let mut cues = memory.as_ref().map(|it| Key::all_of(&it.content)).unwrap_or_default();
        // A lesson that was forgotten must be recognised when it is learned again.
        if memory.is_none() {
            cues.extend(history.signatures().into_iter().map(Key::Error));
        }
        let last = memory.clone().or_else(|| history.before_forgetting());
        cues.extend(last.iter().flat_map(|it| Key::of_words(&it.content)));
        for cue in cues {
            self.filed.entry(cue).or_default().insert(key.to_owned());
        }
        self.known.insert(key.to_owned(), (history, memory));
    }

    /// The keys of the histories under `cue`, without those about the machine in another host.
    fn filed_under(&self, cue: &Key, setting: &Setting<'_>) -> Vec<String> {
        let holds = |key: &&String| {
            let (history, memory) = &self.known[*key];
            let memory = memory.clone().or_else(|| history.before_forgetting());
            memory.and_then(|it| it.only_host()).is_none_or(|host| host == setting.host)
        };
        self.filed.get(cue).into_iter().flatten().filter(holds).cloned().collect()
    }

    /// The keys of the lessons for `failure`. If some are for its folder, the others are left out.
    fn lessons_for(&self, failure: &Occurrence, setting: &Setting<'_>) -> Vec<String> {
        let mut keys = self.filed_under(&Key::Error(failure.signature.clone()), setting);
        if keys.iter().any(|key| self.folder_of(key) == failure.folder.as_ref()) {
            keys.retain(|key| self.folder_of(key) == failure.folder.as_ref());
        }
        keys
    }

    fn folder_of(&self, key: &str) -> Option<&String> {
        self.known[key].1.as_ref()?.content.fix.as_ref()?.folder.as_ref()
    }

    /// The key of the history that `lesson` belongs to: by its source, or by one of its
    /// [keys](Lesson::keys). A lesson with another fix for another folder is a new one.
    fn key_of(&self, lesson: &Lesson, setting: &Setting<'_>) -> Option<String> {
        let cues = lesson.keys().into_iter();
        let folder = lesson.content.fix.as_ref().and_then(|fix| fix.folder.as_ref());
        let is_rival = |key: &String| match &self.known[key].1 {
            Some(memory) => {
                self.folder_of(key) == folder
                    || lesson.marks().is_empty()
                    || reconcile::has_same_fix(&memory.content, lesson)
            }
            None => true,
        };
        let source =
            Some(lesson.source.as_str().to_owned()).filter(|it| self.known.contains_key(it));
        let by_cue = cues.flat_map(|cue| self.filed_under(&cue, setting)).filter(is_rival);
        // A memory that was restored takes the place of the forgotten one.
        source.into_iter().chain(by_cue).min_by_key(|key| self.known[key].1.is_none())
    }
}

/// Content that is past a limit is dropped, since nobody is there to shorten it.
fn within_limits(content: Content) -> Option<Content> {
    limits::check_new(&content, None).and_then(|()| content.checked()).ok()
}

/// Whether `lesson` has a fix for `failure`.
fn fixes(lesson: &Lesson, failure: &Occurrence) -> bool {
    let is_proven =
        lesson.reason.score() > Reason::Plausible.score() || lesson.reason == Reason::Unsafe;
    is_proven
        && !lesson.marks().is_empty()
        && lesson.content.cues.errors.contains(&failure.signature)
}
