//! Weighing what sessions show against what is known, and keeping the difference.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rutter_core::capture::reconcile::{self, Verdict};
use rutter_core::capture::{Findings, Lesson, Probation, Step};
use rutter_core::recall::Key;
use rutter_core::record::Change;
use rutter_core::redact::{Redacted, Redactor};
use rutter_core::{Content, History, Kind, Memory, Origin, Record, State, Store};
use rutter_store::{Index, Queue};

use crate::write::new_subject;
use crate::{Engine, Result};

/// What was learned.
#[derive(Debug, Default, serde::Serialize)]
pub struct Learned {
    /// The new memories.
    pub kept: Vec<Memory>,
    /// How many known ones were confirmed, improved or retired.
    pub updated: usize,
}

/// The index, with records laid over it that are not stored yet. So one session sees what those
/// before it taught, and a dry run is a run that is never [saved](Self::save).
pub(crate) struct Learner<'a> {
    engine: &'a Engine,
    index: Index,
    redactor: Redactor,
    probation: Probation,
    touched: BTreeMap<String, History>,
    records: BTreeMap<Store, Vec<Redacted>>,
    new: Vec<String>,
}

impl<'a> Learner<'a> {
    /// The caller holds the queue's lock from here until it has saved.
    pub(crate) fn new(engine: &'a Engine) -> Result<Self> {
        Ok(Self {
            engine,
            index: engine.current_index()?,
            redactor: engine.redactor(&[]),
            probation: Queue::new(&engine.project).probation()?,
            touched: BTreeMap::new(),
            records: BTreeMap::new(),
            new: Vec::new(),
        })
    }

    /// Learns from the steps of one session.
    pub(crate) fn learn(&mut self, steps: &[Step]) -> Result<()> {
        let Findings { lessons, setbacks } =
            Findings::of(steps, &self.engine.project.root().to_string_lossy());
        // A fix that failed is discredited first, so that the one which then worked replaces it.
        for setback in setbacks.iter().filter(|setback| !setback.despite.is_empty()) {
            let history = self.with_key(&Key::Error(setback.signature.clone()))?;
            let refutation = |memory: &_| {
                reconcile::recurred(memory, setback).filter(|v| matches!(v, Verdict::Revise(_)))
            };
            self.judge(history, setback.at, refutation);
        }
        for lesson in lessons {
            self.learn_lesson(lesson)?;
        }
        for setback in &setbacks {
            if let Some(lesson) = self.probation.retold(setback) {
                self.learn_lesson(lesson)?;
            }
            let history = self.with_key(&Key::Error(setback.signature.clone()))?;
            self.judge(history, setback.at, |memory| reconcile::recurred(memory, setback));
        }
        self.close_blockers(steps)
    }

    /// What was learned so far.
    pub(crate) fn outcome(&self) -> Learned {
        let kept = self.new.iter().filter_map(|key| self.touched.get(key)?.memory());
        Learned {
            kept: kept.filter(|memory| memory.content.state == State::Active).collect(),
            updated: self.touched.len() - self.new.len(),
        }
    }

    pub(crate) fn save(self) -> Result<()> {
        for (&store, records) in &self.records {
            self.engine.append(store, records)?;
        }
        let queue = Queue::new(&self.engine.project);
        if queue.probation()? != self.probation {
            let waiting = self.probation.waiting().iter().map(|lesson| self.redactor.json(lesson));
            queue.set_probation(&waiting.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn learn_lesson(&mut self, lesson: Lesson) -> Result<()> {
        #[expect(clippy::cast_possible_truncation, reason = "it is between 0 and 1")]
        let threshold = self.engine.env.settings.capture.threshold as f32;
        if let Some(history) = self.known_as(&lesson)? {
            // A weak telling says that the failure came again, and its setback records that.
            if lesson.score >= threshold || lesson.content.fix.is_none() {
                self.judge(Some(history), lesson.at, |memory| {
                    reconcile::relearned(memory, &lesson)
                });
            }
        } else if let Some(Lesson { source, content, at, .. }) =
            self.probation.admit(lesson, threshold)
        {
            let commit = self.engine.project.commit().filter(|_| self.engine.is_hook);
            let change = Change::first(Content { commit, ..content });
            self.new.push(source.as_str().to_owned());
            self.record(
                History::default(),
                Store::Local,
                &Record::new(new_subject(Some(source))?, at, change),
            );
        }
        Ok(())
    }

    /// The history that `lesson` belongs to: by its source, its failure or the fix that it undoes.
    fn known_as(&self, lesson: &Lesson) -> Result<Option<History>> {
        let by_source = self.history(lesson.source.as_str())?;
        if by_source.subject().is_some() {
            return Ok(Some(by_source));
        }
        let errors = lesson.content.cues.errors.iter().cloned().map(Key::Error);
        let mut keys = errors.chain(lesson.undone.iter().cloned().map(Key::Fix));
        keys.find_map(|key| self.with_key(&key).transpose()).transpose()
    }

    fn close_blockers(&mut self, steps: &[Step]) -> Result<()> {
        let mut keys = self.new.clone();
        let captured = self
            .index
            .active()
            .filter(|(_, facts)| facts.kind == Kind::Blocker && facts.origin == Origin::Capture);
        for (address, _) in captured {
            keys.extend(
                self.index.memory(address)?.map(|memory| memory.subject().key().to_owned()),
            );
        }
        let passes = std::cell::LazyCell::new(|| Findings::passes(steps).collect::<Vec<_>>());
        for key in keys {
            let at = steps.last().map_or(self.engine.env.now, |step| step.at);
            self.judge(Some(self.history(&key)?), at, |memory| {
                let is_open =
                    (memory.content.kind, memory.content.state) == (Kind::Blocker, State::Active);
                is_open.then(|| reconcile::passed(memory, &passes)).flatten()
            });
        }
        Ok(())
    }

    /// Records the verdict on a history's memory, if it has one. What capture adds to a
    /// `team` memory stays in this clone.
    fn judge(
        &mut self,
        history: Option<History>,
        at: Timestamp,
        verdict: impl FnOnce(&Memory) -> Option<Verdict>,
    ) {
        let Some((memory, history)) =
            history.and_then(|history| Some((history.memory()?, history)))
        else {
            return;
        };
        // To copy a pulled rule into this clone's store would be to consent to it.
        let change = match verdict(&memory).filter(|_| memory.content.kind != Kind::Rule) {
            Some(Verdict::Confirm(evidence)) => Change::Confirm { evidence },
            Some(Verdict::Revise(content)) => history.revise(*content),
            None => return,
        };
        self.record(history, memory.store.private(), &Record::new(memory.subject(), at, change));
    }

    fn record(&mut self, mut history: History, store: Store, record: &Record) {
        let sealed = self.redactor.json(record);
        history.add(store, sealed.as_str());
        self.touched.insert(record.subject.key().to_owned(), history);
        self.records.entry(store).or_default().push(sealed);
    }

    fn history(&self, key: &str) -> Result<History> {
        self.touched
            .get(key)
            .map_or_else(|| Ok(self.index.history(key)?), |history| Ok(history.clone()))
    }

    fn with_key(&self, key: &Key) -> Result<Option<History>> {
        let has_key = |history: &&History| {
            history.memory().is_some_and(|memory| Key::all_of(&memory.content).contains(key))
        };
        if let Some(history) = self.touched.values().find(has_key) {
            return Ok(Some(history.clone()));
        }
        let stored =
            self.index.histories_with_key(key)?.pop().and_then(|history| history.subject());
        stored.map(|subject| self.history(subject.key())).transpose()
    }
}
