//! Lessons that are plausible but not proven. They are not memories, and are never injected.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Lesson, Reason, wording};
use crate::{Content, Memory, MemoryId, Origin, words};

/// The most suggestions in a project. Beyond this, the oldest are dropped.
const MAX_SUGGESTIONS: usize = 300;

/// A suggestion is dropped if no session has shown it for this long.
const LIFETIME: SignedDuration = SignedDuration::from_hours(60 * 24);

/// A project's suggestions, the oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Suggestions {
    /// How the asks about them have gone.
    pub asks: AskCounts,
    waiting: Vec<Suggestion>,
}

/// How many asks there have been in a project.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AskCounts {
    /// All of them.
    pub asked: usize,
    /// Those that were answered with `keep`.
    pub answered: usize,
    /// Those since the last answer.
    pub(super) unanswered_in_a_row: usize,
}

/// One lesson that waits for an answer, or for another session to prove it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// Its id, which stays when a better account of the lesson replaces the first.
    pub id: MemoryId,
    /// The best account of it so far.
    pub lesson: Lesson,
    /// Whether the agent has been asked about it.
    pub was_asked: bool,
}

impl Suggestions {
    /// The suggestions that have not expired by `now`.
    pub fn current(&self, now: Timestamp) -> impl Iterator<Item = &Suggestion> {
        self.waiting.iter().filter(move |it| now.duration_since(it.lesson.at) <= LIFETIME)
    }

    /// Removes `kept`, which is a memory now, and the other suggestions about the same thing.
    pub fn answer(&mut self, kept: &Suggestion) {
        self.take_like(&kept.lesson);
        if kept.was_asked {
            self.asks.answered += 1;
            self.asks.unanswered_in_a_row = 0;
        }
    }

    /// Takes an answer whose `content` only a person may keep, and returns the suggestion as it now is.
    pub fn hold(&mut self, mut suggestion: Suggestion, content: Content) -> Memory {
        self.answer(&suggestion);
        suggestion.lesson.content = content;
        suggestion.lesson.reason = Reason::Unsafe;
        self.waiting.push_mut(suggestion).to_memory()
    }

    /// Removes the suggestions for which `is_unwanted` is true.
    pub fn remove_where(&mut self, is_unwanted: impl Fn(&Suggestion) -> bool) {
        self.waiting.retain(|suggestion| !is_unwanted(suggestion));
    }

    /// The suggestions that are about the same thing as `lesson`.
    pub(super) fn like<'a>(&'a self, lesson: &'a Lesson) -> impl Iterator<Item = &'a Suggestion> {
        self.current(lesson.at).filter(|suggestion| suggestion.is_like(lesson))
    }

    /// Removes the suggestions that are about the same thing as `lesson`, and returns them.
    pub(super) fn take_like(&mut self, lesson: &Lesson) -> Vec<Suggestion> {
        self.waiting.extract_if(.., |suggestion| suggestion.is_like(lesson)).collect()
    }

    /// Adds `lesson`, and returns its suggestion. Each fix that sessions find for one error is a
    /// suggestion of its own, so that the one which comes again can be told.
    pub(super) fn add(&mut self, lesson: Lesson) -> &mut Suggestion {
        self.waiting.retain(|old| lesson.at.duration_since(old.lesson.at) <= LIFETIME);
        self.waiting.drain(..(self.waiting.len() + 1).saturating_sub(MAX_SUGGESTIONS));
        let is_same = |old: &Suggestion| {
            old.lesson.origin() == lesson.origin()
                || old.is_like(&lesson)
                    && (old.lesson.marks().is_empty() || lesson.marks().is_empty())
        };
        let suggestion = match self.waiting.iter().position(is_same) {
            Some(index) => {
                let mut old = self.waiting.remove(index);
                let at = old.lesson.at.max(lesson.at);
                if old.lesson.origin() == lesson.origin()
                    || lesson.reason.score() > old.lesson.reason.score()
                {
                    old.lesson = lesson;
                }
                old.lesson.at = at;
                old
            }
            None => Suggestion { id: lesson.subject().id, lesson, was_asked: false },
        };
        self.waiting.push_mut(suggestion)
    }
}

impl Suggestion {
    fn is_like(&self, lesson: &Lesson) -> bool {
        let errors = &self.lesson.content.cues.errors;
        self.lesson.source == lesson.source
            || lesson.content.cues.errors.iter().any(|signature| errors.contains(signature))
    }

    /// Whether another session found the same fix as `lesson` did.
    pub(super) fn is_proven_by(&self, lesson: &Lesson) -> bool {
        let is_plausible =
            |lesson: &Lesson| lesson.reason == Reason::Plausible && lesson.is_repeatable;
        is_plausible(&self.lesson)
            && is_plausible(lesson)
            && self.lesson.origin().session != lesson.origin().session
            && self.lesson.marks().iter().any(|mark| lesson.marks().contains(mark))
    }

    /// The suggestion in the shape of a memory.
    pub fn to_memory(&self) -> Memory {
        Memory { id: self.id.clone(), ..self.lesson.to_memory() }
    }

    /// The content of its memory, if `keeper` keeps it. Their words take the place of the fix that
    /// Rutter guessed, and its cues and evidence stay. What the user said stays as it is.
    pub fn kept(&self, keeper: Origin, title: Option<String>, body: Option<&str>) -> Content {
        if self.lesson.content.said.is_some() {
            return words::kept(self.lesson.content.clone(), keeper, title, body);
        }
        let mut content = Content { origin: keeper, ..self.lesson.content.clone() };
        if title.is_none() && body.is_none() {
            return content;
        }
        let mut lines = Vec::from_iter(body);
        lines.extend(wording::only_evidence(&self.lesson.content.body));
        content.body = lines.join("\n");
        content.paths.clear();
        if let Some(title) = title {
            content.title = title;
        }
        if let Some(fix) = &mut content.fix {
            fix.marks.clear();
            fix.once = false;
        }
        content
    }
}
