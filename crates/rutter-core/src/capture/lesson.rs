//! From a session's steps to what they teach.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use super::repair::{self, Repair};
use super::score::{self, Remedy};
use super::timeline::Entry;
use super::{Step, shape, wording};
use crate::{Content, Cues, Kind, Origin, SourceKey};

/// Something that a session shows, and that may be worth a memory.
#[derive(Debug, Clone, PartialEq)]
pub struct Lesson {
    /// What makes it the same lesson in another session or clone.
    pub source: SourceKey,
    /// The memory that it would be.
    pub content: Content,
    /// How likely it is to be worth keeping, from 0 to 1.
    pub score: f32,
    /// When it was learned.
    pub at: Timestamp,
}

/// The lessons in the steps of one session, each once.
pub fn lessons(steps: &[Step]) -> Vec<Lesson> {
    let mut agents = BTreeMap::<_, Vec<_>>::new();
    for step in steps {
        agents.entry(&step.agent).or_default().push(Entry::new(step));
    }
    let mut lessons: Vec<Lesson> = Vec::new();
    for entries in agents.values() {
        let mut explained = HashSet::new();
        for (number, entry) in entries.iter().enumerate() {
            if entry.step.failure.is_none() || explained.contains(&std::ptr::from_ref(entry.step)) {
                continue;
            }
            let Some(repair) = repair::find(entry, &entries[number + 1..]) else { continue };
            explained.extend(repair.repeats.iter().map(|step| std::ptr::from_ref(*step)));
            let Some(lesson) = lesson(entry.step, &repair) else { continue };
            match lessons.iter_mut().find(|known| known.source == lesson.source) {
                Some(known) if known.score < lesson.score => *known = lesson,
                Some(_) => {}
                None => lessons.push(lesson),
            }
        }
    }
    lessons
}

fn lesson(failed: &Step, repair: &Repair<'_>) -> Option<Lesson> {
    let remedy = Remedy::of(repair)?;
    let content = Content {
        kind: Kind::Gotcha,
        title: wording::title(repair, remedy),
        body: wording::body(repair, remedy),
        severity: Some(repair.failure.severity()),
        origin: Origin::Capture,
        evidence: vec![failed.evidence(), repair.success.step.evidence()],
        cues: Cues {
            errors: vec![repair.failure.signature.clone()],
            commands: vec![shape(repair.failed)],
        },
        ..Content::default()
    };
    Some(Lesson {
        source: SourceKey::new("lesson", &repair.failure.signature),
        content,
        score: score::score(repair, remedy),
        at: repair.success.step.at,
    })
}
