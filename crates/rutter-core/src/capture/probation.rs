//! Weak lessons, which wait for another session to show them again.

use super::score::HIGHEST;
use super::{Cause, Lesson, Setback};

/// What each further session that shows a lesson adds to its score.
const RECURRENCE: f32 = 0.25;

/// The oldest make way for more.
const MAX_WAITING: usize = 500;

/// The lessons on probation. They are not memories, and are never listed or injected.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Probation {
    waiting: Vec<Lesson>,
}

impl Probation {
    /// The lessons that wait, the oldest first.
    pub fn waiting(&self) -> &[Lesson] {
        &self.waiting
    }

    /// A waiting fix as another session would tell it, which met its failure and found none.
    pub fn retold(&self, setback: &Setback) -> Option<Lesson> {
        // These look alike whatever their reason.
        let is_vague = matches!(setback.cause, Cause::Missing | Cause::Silent);
        let mut waiting = self
            .waiting
            .iter()
            .filter(|lesson| !is_vague && lesson.content.cues.errors.contains(&setback.signature));
        let is_counted = waiting.clone().any(|lesson| lesson.session() == setback.evidence.session);
        let mut lesson =
            waiting.find(|lesson| lesson.content.fix.is_some() && !is_counted)?.clone();
        (lesson.content.evidence, lesson.content.fix, lesson.at) =
            (vec![setback.evidence.clone()], None, setback.at);
        Some(lesson)
    }

    /// Gives the best telling of `lesson`, with all its evidence, once its score and its
    /// recurrences reach `threshold`. One that a single recurrence would lift there waits.
    pub fn admit(&mut self, lesson: Lesson, threshold: f32) -> Option<Lesson> {
        let reaches = |score: f32| score.min(HIGHEST) + 1e-3 >= threshold;
        if !reaches(lesson.score + RECURRENCE) {
            return None;
        }
        let is_same = |other: &mut Lesson| other.source == lesson.source;
        let mut tellings: Vec<_> = self.waiting.extract_if(.., is_same).collect();
        tellings.retain(|earlier| earlier.session() != lesson.session());
        let bonus = RECURRENCE * tellings.len() as f32;
        tellings.push(lesson);
        let rank = |lesson: &&Lesson| (lesson.content.fix.is_some(), lesson.score.to_bits());
        let mut best = tellings.iter().max_by_key(rank)?.clone();
        if !reaches(best.score + bonus) {
            self.waiting.append(&mut tellings);
            self.waiting.drain(..self.waiting.len().saturating_sub(MAX_WAITING));
            return None;
        }
        let session = best.session().to_owned();
        for other in tellings.iter().filter(|other| other.session() != session) {
            best.content.evidence.extend_from_slice(&other.content.evidence);
            best.content.cues.absorb(&other.content.cues);
            best.at = best.at.max(other.at);
        }
        Some(best)
    }
}

impl FromIterator<Lesson> for Probation {
    fn from_iter<I: IntoIterator<Item = Lesson>>(lessons: I) -> Self {
        Self { waiting: lessons.into_iter().collect() }
    }
}
