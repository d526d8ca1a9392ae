//! Weak lessons, which wait for another session to show them again.

use super::score::MAX_SCORE;
use super::{Cause, Lesson, Setback};

/// What each further session that shows a lesson adds to its score.
const RECURRENCE_BONUS: f32 = 0.25;

/// Allows for rounding when a sum of scores is compared with the threshold.
const TOLERANCE: f32 = 1e-3;

/// The most lessons on probation. Beyond this, the oldest are dropped.
const MAX_WAITING: usize = 500;

/// The lessons on probation. They are not memories, and are never listed or injected.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Probation {
    waiting: Vec<Lesson>,
}

impl Probation {
    /// The lessons on probation, the oldest first.
    pub fn waiting(&self) -> &[Lesson] {
        &self.waiting
    }

    /// Counts a failure as a recurrence of a lesson on probation, even though its session found no
    /// fix. Returns a copy of that lesson with the new session's evidence and without the fix.
    pub fn retold(&self, setback: &Setback) -> Option<Lesson> {
        // Failures with these causes look alike whatever their reason, so a repeat proves nothing.
        if matches!(setback.cause, Cause::Missing | Cause::Silent) {
            return None;
        }
        let mut same_error = self
            .waiting
            .iter()
            .filter(|lesson| lesson.content.cues.errors.contains(&setback.signature));
        let is_counted =
            same_error.clone().any(|lesson| lesson.session() == setback.evidence.session);
        if is_counted {
            return None;
        }
        let mut lesson = same_error.find(|lesson| lesson.content.fix.is_some())?.clone();
        lesson.content.evidence = vec![setback.evidence.clone()];
        lesson.content.fix = None;
        lesson.at = setback.at;
        Some(lesson)
    }

    /// Returns the best occurrence of `lesson`, with the evidence of all of them, once its score
    /// and its recurrences reach `threshold`. Until then the lesson stays on probation if one
    /// recurrence would be enough, and is dropped otherwise.
    pub fn admit(&mut self, lesson: Lesson, threshold: f32) -> Option<Lesson> {
        let reaches = |score: f32| score.min(MAX_SCORE) + TOLERANCE >= threshold;
        if !reaches(lesson.score + RECURRENCE_BONUS) {
            return None;
        }
        let is_same = |other: &mut Lesson| other.source == lesson.source;
        let mut occurrences: Vec<_> = self.waiting.extract_if(.., is_same).collect();
        occurrences.retain(|earlier| earlier.session() != lesson.session());
        let bonus = RECURRENCE_BONUS * occurrences.len() as f32;
        occurrences.push(lesson);
        let rank = |lesson: &&Lesson| (lesson.content.fix.is_some(), lesson.score.to_bits());
        let mut best = occurrences.iter().max_by_key(rank)?.clone();
        if !reaches(best.score + bonus) {
            self.waiting.append(&mut occurrences);
            self.waiting.drain(..self.waiting.len().saturating_sub(MAX_WAITING));
            return None;
        }
        let session = best.session().to_owned();
        for other in occurrences.iter().filter(|other| other.session() != session) {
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
