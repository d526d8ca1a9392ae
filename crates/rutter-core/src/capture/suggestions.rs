//! Lessons that are plausible but not proven. They are not memories, and are never injected.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::quote::can_be_proven;
use super::{Gist, Lesson, Reason, wording};
use crate::{Content, Memory, MemoryId, Origin, words};

/// The most suggestions in a project. Beyond this, the oldest are dropped.
const MAX_SUGGESTIONS: usize = 300;

/// A suggestion is dropped if no session has shown it for this long.
const LIFETIME: SignedDuration = SignedDuration::from_hours(60 * 24);

/// Nobody types a longer sentence twice to the letter. It comes from a script, or from a copy of
/// the session.
const MAX_RETYPED_BYTES: usize = 100;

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

impl AskCounts {
    pub(super) fn count_ask(&mut self) {
        self.asked += 1;
        self.unanswered_in_a_row += 1;
    }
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
        let is_like = likeness_to(lesson);
        self.current(lesson.at).filter(move |suggestion| is_like(suggestion))
    }

    /// Notes an ask about the suggestion with this source and returns it, unless there was one before.
    pub(super) fn ask_once(&mut self, source: &str) -> Option<&Suggestion> {
        let suggestion = self.waiting.iter_mut().rfind(|it| it.lesson.source.as_str() == source)?;
        if std::mem::replace(&mut suggestion.was_asked, true) {
            return None;
        }
        self.asks.count_ask();
        Some(suggestion)
    }

    /// Removes the suggestions that are about the same thing as `lesson`, and returns them.
    pub(super) fn take_like(&mut self, lesson: &Lesson) -> Vec<Suggestion> {
        let is_like = likeness_to(lesson);
        self.waiting.extract_if(.., |suggestion| is_like(suggestion)).collect()
    }

    /// Adds `lesson`, and returns its suggestion. Each fix that sessions find for one error is a
    /// suggestion of its own, so that the one which comes again can be told.
    pub(super) fn add(&mut self, lesson: Lesson) -> &mut Suggestion {
        self.waiting.retain(|old| lesson.at.duration_since(old.lesson.at) <= LIFETIME);
        self.waiting.drain(..(self.waiting.len() + 1).saturating_sub(MAX_SUGGESTIONS));
        let is_same = |old: &Suggestion| {
            if old.lesson.is_quote() || lesson.is_quote() {
                return old.lesson.source == lesson.source;
            }
            old.lesson.origin() == lesson.origin()
                || old.shares_error_with(&lesson)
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

/// A test of whether a suggestion is about the same thing as `lesson`.
fn likeness_to(lesson: &Lesson) -> impl Fn(&Suggestion) -> bool {
    let gist = Gist::of_content(&lesson.content);
    move |suggestion| {
        let says_the_same = |gist: &Gist| gist.is_said_by(&suggestion.lesson.content);
        suggestion.shares_error_with(lesson) || gist.as_ref().is_some_and(says_the_same)
    }
}

impl Suggestion {
    fn shares_error_with(&self, lesson: &Lesson) -> bool {
        let errors = &self.lesson.content.cues.errors;
        self.lesson.source == lesson.source
            || lesson.content.cues.errors.iter().any(|signature| errors.contains(signature))
    }

    /// Whether `lesson`, which is like it, has the same fix or words from another session.
    pub(super) fn is_proven_by(&self, lesson: &Lesson) -> bool {
        let is_other_session = self.lesson.origin().session != lesson.origin().session;
        if self.lesson.reason == Reason::MayLast && lesson.reason == Reason::MayLast {
            let words = &lesson.content.body;
            let is_copy = words.len() > MAX_RETYPED_BYTES && *words == self.lesson.content.body;
            return is_other_session && !is_copy && can_be_proven(&self.lesson.content.body);
        }
        let is_plausible =
            |lesson: &Lesson| lesson.reason == Reason::Plausible && lesson.is_repeatable;
        is_plausible(&self.lesson)
            && is_plausible(lesson)
            && is_other_session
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
        if let Some(title) = title {
            content.title = title;
        }
        // The files belong to the guessed fix, unless the keeper names them too.
        let said = format!("{} {}", content.title, body.unwrap_or_default());
        content.paths.retain(|path| said.contains(crate::text::file_name(path)));
        if let Some(fix) = &mut content.fix {
            fix.marks.clear();
            fix.once = false;
        }
        content
    }
}
