//! Listing suggestions, keeping them and turning them down.

use jiff::Timestamp;
use rutter_core::capture::hazard::{self, Hazard};
use rutter_core::capture::{Lesson, Reason, Suggestion, Suggestions};
use rutter_core::record::{Change, Subject};
use rutter_core::{Content, History, Link, Memory, MemoryId, Origin, words};
use rutter_store::{IndexCheck, Lock, SuggestionsFile, TimeBudget};

use super::read::normalise_prefix;
use super::replace::{Reach, is_programs_own};
use super::{Checked, Cursor, Fate, Filter, Memories, Replaced};
use crate::{Error, Result};

/// What someone says of a suggestion that they keep.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    /// One sentence of their own.
    pub title: Option<String>,
    /// Their details.
    pub body: Option<String>,
    /// The ids of the memories that it replaces, or the starts of them.
    pub replaces: Vec<String>,
    /// The last moment at which it holds.
    pub until: Option<Timestamp>,
}

impl Answer {
    /// The hazard of a command in its words. One that the user spoke of, perhaps to forbid it, is
    /// not the answer's advice.
    fn hazard(&self, suggested: &Content) -> Option<Hazard> {
        let users = words::of(suggested).and_then(hazard::in_words);
        let texts = self.title.iter().chain(&self.body);
        texts.filter_map(|text| hazard::in_words(text)).find(|&hazard| Some(hazard) != users)
    }
}

/// What became of a suggestion that someone wanted to keep.
#[derive(Debug)]
pub struct Kept {
    /// The memory, or the suggestion in the shape of one if it is held.
    pub memory: Memory,
    /// The unsafe command in an agent's words, for which it stays a suggestion until a person keeps it.
    pub held_for: Option<Hazard>,
    /// What became of each memory that it was to replace.
    pub replaced: Vec<Replaced>,
}

impl Memories<'_> {
    /// The suggestions that `filter` admits, in the shape of memories, the latest first.
    pub fn suggestions(&self, filter: &Filter) -> Result<Vec<Memory>> {
        let suggestions = self.suggestions_file().read()?;
        let current = suggestions.current(self.workspace.now()).map(Suggestion::to_memory);
        let mut memories: Vec<_> = current.filter(|memory| filter.admits(memory)).collect();
        memories.sort_by_cached_key(Cursor::at);
        Ok(memories)
    }

    /// The one memory, or else the one suggestion, whose id starts with `prefix`.
    pub fn get_or_suggested(&self, prefix: &str) -> Result<Memory> {
        match self.get(prefix) {
            Err(error @ (Error::NotFound(_) | Error::Daemon(_))) => {
                let suggestion = self.find_suggestion(&self.suggestions_file().read()?, prefix)?;
                suggestion.map(|suggestion| suggestion.to_memory()).ok_or(error)
            }
            found => found,
        }
    }

    /// Makes a suggestion a memory under the same id, in the caller's words if it gives any. If it
    /// is a memory already, its words stay, and it takes only the end and what it replaces.
    ///
    /// Hosts let agents do this without asking the user. So an agent's unsafe advice waits for a
    /// person, and an agent changes or retires only what a program wrote for this user.
    pub fn keep(&self, prefix: &str, answer: Answer) -> Result<Kept> {
        let _lock = Lock::Learning.take(self.workspace.project(), TimeBudget::Command.wait())?;
        let old = self.to_replace(&answer.replaces)?;
        let mut suggestions = self.suggestions_file().read()?;
        let Some(suggestion) = self.find_suggestion(&suggestions, prefix)? else {
            return self.keep_again(self.get(prefix)?, old, answer.until);
        };
        let is_person = self.caller == Origin::Person;
        self.check_suggestion(&suggestion)?;
        let held_for = answer.hazard(&suggestion.lesson.content).filter(|_| !is_person);
        let mut content = suggestion.kept(self.caller, answer.title, answer.body.as_deref());
        content.until = answer.until.or(content.until);
        self.anchor_decision(&mut content, suggestion.lesson.store.into());
        let (memory, replaced) = if held_for.is_some() {
            let content = Checked::new(content, suggestion.lesson.store, self.workspace)?;
            (suggestions.hold(suggestion, content.into_content()), Vec::new())
        } else {
            let memory = self.store_kept(&suggestion, self.linked_to(&old, content))?;
            suggestions.answer(&suggestion);
            let replaced = self.retire_for(&memory, old, Reach::Unasked)?;
            (memory, replaced)
        };
        self.suggestions_file().write(&suggestions, &self.workspace.redactor())?;
        Ok(Kept { memory, held_for, replaced })
    }

    /// The id of what [`Self::keep`] would keep for `prefix`, if the caller may keep it.
    pub(super) fn check_keep(&self, prefix: &str) -> Result<MemoryId> {
        match self.find_suggestion(&self.suggestions_file().read()?, prefix)? {
            Some(suggestion) => self.check_suggestion(&suggestion).map(|()| suggestion.id.clone()),
            None => Ok(self.get(prefix)?.id),
        }
    }

    fn check_suggestion(&self, suggestion: &Suggestion) -> Result<()> {
        if suggestion.lesson.reason == Reason::Unsafe {
            self.require_person("keep advice that is unsafe")?;
        }
        Ok(())
    }

    fn keep_again(
        &self,
        memory: Memory,
        old: Vec<Memory>,
        until: Option<Timestamp>,
    ) -> Result<Kept> {
        if old.is_empty() && until.is_none() {
            return Ok(Kept { memory, held_for: None, replaced: Vec::new() });
        }
        let id = || memory.id.short().to_owned();
        if old.iter().any(|old| old.id == memory.id) {
            return Err(Error::ReplacesItself(id()));
        }
        if !old.is_empty() && !memory.is_in_use() {
            return Err(Error::NotInUse(id()));
        }
        if !is_programs_own(&memory) {
            self.require_person("change a rule, a shared memory or a person's own with `keep`")?;
        }
        let content = Content { until: until.or(memory.content.until), ..memory.content.clone() };
        if memory.is_users_words && content.has_ended(self.workspace.now()) {
            self.require_person("end the user's words at once with `keep`")?;
        }
        let memory = self.edit(&memory, self.linked_to(&old, content))?;
        let replaced = self.retire_for(&memory, old, Reach::Unasked)?;
        Ok(Kept { memory, held_for: None, replaced })
    }

    /// `content` with a link to each of `old` that it may replace.
    fn linked_to(&self, old: &[Memory], mut content: Content) -> Content {
        for old in old {
            if self.fate(old, &content, Reach::Unasked) != Fate::Left {
                content.links.push(Link::replacing(old.id.clone()));
            }
        }
        content
    }

    /// Turns down the suggestion whose id starts with `prefix`, if there is one, and returns it. It
    /// is forgotten as a memory would be, so that it is never suggested or captured again.
    pub(super) fn forget_suggestion(&self, prefix: &str) -> Result<Option<Memory>> {
        let _lock = Lock::Learning.take(self.workspace.project(), TimeBudget::Command.wait())?;
        let mut suggestions = self.suggestions_file().read()?;
        let Some(suggestion) = self.find_suggestion(&suggestions, prefix)? else { return Ok(None) };
        let memory = suggestion.to_memory();
        let changes = [Change::first(memory.content.clone()), Change::Forget];
        self.git.record(&memory, memory.store, changes)?;
        suggestions.remove_where(|other| other.lesson.source == suggestion.lesson.source);
        self.suggestions_file().write(&suggestions, &self.workspace.redactor())?;
        Ok(Some(memory))
    }

    fn store_kept(&self, suggestion: &Suggestion, content: Content) -> Result<Memory> {
        let Lesson { source, store, .. } = &suggestion.lesson;
        let known =
            self.workspace.read(IndexCheck::Quick, |index| Ok(index.history(source.as_str())?))?;
        // An earlier `keep` may have been killed before it had removed the suggestion.
        if let Some(memory) = known.memory().filter(|memory| memory.id == suggestion.id) {
            return Ok(memory);
        }
        // The source is the key of a history, so one that is taken cannot be used again.
        let source = known.subject().is_none().then(|| source.clone());
        let subject = Subject { id: suggestion.id.clone(), source };
        let content = Content { commit: self.workspace.project().commit(), ..content };
        let content = Checked::new(content, *store, self.workspace)?.into_content();
        self.git.add_version(History::default(), *store, subject, Change::first(content))
    }

    fn find_suggestion(&self, all: &Suggestions, prefix: &str) -> Result<Option<Suggestion>> {
        let prefix = normalise_prefix(prefix);
        let is_meant = |it: &&Suggestion| !prefix.is_empty() && it.id.as_str().starts_with(&prefix);
        match all.current(self.workspace.now()).filter(is_meant).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [only] => Ok(Some(only.clone())),
            [first, second, ..] => {
                let candidates = vec![first.id.to_string(), second.id.to_string()];
                Err(Error::Ambiguous { prefix, candidates })
            }
        }
    }

    fn suggestions_file(&self) -> SuggestionsFile {
        SuggestionsFile::new(self.workspace.project())
    }
}
