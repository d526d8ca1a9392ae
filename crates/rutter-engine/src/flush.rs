//! Turning the queue into memories.

use std::collections::BTreeMap;

use rutter_core::capture::{self, Lesson, Step};
use rutter_core::record::Change;
use rutter_core::{Content, Kind, Record, Store};
use rutter_store::{Journal, Queue};

use crate::write::new_subject;
use crate::{Engine, Result};

/// How many new memories of each kind a flush kept.
pub(crate) type Kept = BTreeMap<Kind, usize>;

impl Engine {
    /// Learns from every journal that has steps waiting, whichever session wrote it.
    pub(crate) fn flush(&self) -> Result<Kept> {
        let (queue, mut kept) = (Queue::new(&self.project), Kept::new());
        if !queue.is_waiting() {
            return Ok(kept);
        }
        let _lock = queue.lock()?;
        for journal in queue.waiting()? {
            let mut lessons = capture::lessons(&steps(&journal));
            lessons.retain(|lesson| lesson.score >= self.env.settings.capture_threshold);
            if !lessons.is_empty() {
                self.keep(lessons, &mut kept)?;
            }
            journal.settle()?;
        }
        Ok(kept)
    }

    fn keep(&self, lessons: Vec<Lesson>, kept: &mut Kept) -> Result<()> {
        let (index, commit) = (self.current_index()?, self.project.commit());
        let mut records = Vec::new();
        for Lesson { source, content, at, .. } in lessons {
            let history = index.history(source.as_str())?;
            match history.memory() {
                _ if history.is_forgotten() => {}
                None => {
                    *kept.entry(content.kind).or_default() += 1;
                    let content = Content { commit: commit.clone(), ..content };
                    records.push(Record::new(
                        new_subject(Some(source))?,
                        at,
                        Change::first(content),
                    ));
                }
                Some(memory) => {
                    let is_news = |seen: &_| content.evidence.iter().all(|e| e.session != *seen);
                    if memory.content.evidence.iter().all(|known| is_news(&known.session)) {
                        records.push(Record::new(
                            memory.subject(),
                            at,
                            Change::Confirm { evidence: content.evidence },
                        ));
                    }
                }
            }
        }
        self.write(Store::Local, &records, &self.redactor(&[])).map(drop)
    }
}

/// A line that a crash cut short is skipped.
fn steps(journal: &Journal) -> Vec<Step> {
    let lines = journal.flushed.lines().chain(journal.waiting.lines());
    lines.filter_map(|line| serde_json::from_str(line).ok()).collect()
}
