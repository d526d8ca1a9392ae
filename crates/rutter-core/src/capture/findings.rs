//! From a session's steps to what they teach.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use super::lesson::{self, Lesson};
use super::timeline::Entry;
use super::{Cause, Deed, Step, repair, shape, tools};
use crate::Evidence;

/// What one session shows.
#[derive(Debug, Default)]
pub struct Findings {
    /// Its lessons, each once.
    pub lessons: Vec<Lesson>,
    /// Its failures, which bear on what is already known.
    pub setbacks: Vec<Setback>,
}

/// One failure.
#[derive(Debug, Clone, PartialEq)]
pub struct Setback {
    /// Its signature.
    pub signature: String,
    /// What kind of thing went wrong.
    pub cause: Cause,
    /// Where it happened.
    pub evidence: Evidence,
    /// When.
    pub at: Timestamp,
    /// The [marks](crate::Fix::marks) of every fix that it happened in spite of.
    pub despite: Vec<String>,
}

impl Findings {
    /// Reads the steps of one session in the project at `root`.
    pub fn of(steps: &[Step], root: &str) -> Self {
        let mut agents = BTreeMap::<_, Vec<_>>::new();
        for step in steps {
            agents.entry(&step.agent).or_default().push(Entry::new(step));
        }
        let mut findings = Self::default();
        for entries in agents.values() {
            findings.read(entries, root);
        }
        findings
    }

    /// The [shapes](shape) of the commands that passed in `steps`, each with when and where.
    pub fn passes(steps: &[Step]) -> impl Iterator<Item = (String, &Step)> {
        steps.iter().flat_map(|step| {
            let shapes: Vec<_> = Entry::new(step).passed().iter().map(shape).collect();
            shapes.into_iter().map(move |shape| (shape, step))
        })
    }

    fn read<'a>(&mut self, entries: &'a [Entry<'a>], root: &str) {
        let mut followed = HashSet::new();
        for (number, entry) in entries.iter().enumerate() {
            let (earlier, later) = (&entries[..number], &entries[number + 1..]);
            self.setbacks.extend(setback(entry, earlier, later));
            let lesson = match &entry.step.deed {
                Deed::Quoted(quote) => Some(quote.lesson(entry.step)),
                Deed::Ran(_) if followed.contains(&std::ptr::from_ref(entry.step)) => None,
                Deed::Ran(_) => repair::follow(entry, later).and_then(|sequel| {
                    followed.extend(sequel.repeats.iter().map(|step| std::ptr::from_ref(*step)));
                    let (failed, failure) = entry.culprit()?;
                    match &sequel.repair {
                        Some(repair) => Lesson::of_repair(repair, root),
                        None => Lesson::of_impasse(
                            entry.step,
                            failed,
                            failure,
                            1 + sequel.repeats.len(),
                        ),
                    }
                }),
                _ => tools::lesson(entry.step, later.iter().map(|entry| entry.step)),
            };
            self.extend(lesson);
        }
    }
}

/// Of two tellings of one lesson the better stays, and learns the other's cues.
impl Extend<Lesson> for Findings {
    fn extend<I: IntoIterator<Item = Lesson>>(&mut self, lessons: I) {
        for mut lesson in lessons {
            let Some(known) = self.lessons.iter_mut().find(|known| known.source == lesson.source)
            else {
                self.lessons.push(lesson);
                continue;
            };
            if (lesson.content.fix.is_some(), lesson.score)
                > (known.content.fix.is_some(), known.score)
            {
                std::mem::swap(known, &mut lesson);
            }
            known.content.cues.absorb(&lesson.content.cues);
        }
    }
}

fn setback(entry: &Entry<'_>, earlier: &[Entry<'_>], later: &[Entry<'_>]) -> Option<Setback> {
    let failure = entry.step.failure.as_ref()?;
    // A command that passes later as it is was not let down by its fix.
    let is_lasting = |(failed, _): &(&_, _)| {
        !matches!(failure.cause, Cause::Transient | Cause::Missing)
            && !later
                .iter()
                .any(|next| next.line() == entry.line() && next.passed().contains(failed))
    };
    let despite = entry.culprit().filter(is_lasting).map(|(failed, _)| {
        let just_before = earlier.last().filter(|last| !last.edits());
        let steps = just_before.into_iter().chain([entry]).flat_map(Entry::preparations);
        lesson::marks_of(failed, &steps.map(|step| step.written).collect::<Vec<_>>())
    });
    Some(Setback {
        signature: failure.signature.clone(),
        cause: failure.cause,
        evidence: entry.step.evidence(),
        at: entry.step.at,
        despite: despite.unwrap_or_default(),
    })
}
