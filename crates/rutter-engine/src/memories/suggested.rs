//! Listing suggestions, keeping them and turning them down.

use rutter_core::capture::{Lesson, Reason, Suggestion, Suggestions, hazard};
use rutter_core::record::{Change, Subject};
use rutter_core::{Content, History, Memory, Origin};
use rutter_store::{IndexCheck, Lock, SuggestionsFile, TimeBudget};

use super::read::normalise_prefix;
use super::{Checked, Cursor, Filter, Memories};
use crate::{Error, Result};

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

    /// Makes a suggestion a memory under the same id, in the caller's words if it gives any. A memory
    /// is returned as it is.
    ///
    /// Hosts let agents do this without asking the user, so it can change nothing else, and takes no
    /// unsafe advice from an agent.
    pub fn keep(&self, prefix: &str, title: Option<String>, body: Option<&str>) -> Result<Memory> {
        let _lock = Lock::Learning.take(self.workspace.project(), TimeBudget::Command.wait())?;
        let mut suggestions = self.suggestions_file().read()?;
        let Some(suggestion) = self.find_suggestion(&suggestions, prefix)? else {
            return self.get(prefix);
        };
        if self.caller != Origin::Person {
            refuse_unsafe(&suggestion, title.as_deref().into_iter().chain(body))?;
        }
        let content = suggestion.kept(self.caller, title, body);
        let memory = self.store_kept(&suggestion, content)?;
        suggestions.answer(&suggestion);
        self.suggestions_file().write(&suggestions, &self.workspace.redactor())?;
        Ok(memory)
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

/// Fails if an agent would hand on unsafe advice by keeping `suggestion` in these `words`.
fn refuse_unsafe<'a>(
    suggestion: &Suggestion,
    mut words: impl Iterator<Item = &'a str>,
) -> Result<()> {
    if suggestion.lesson.reason == Reason::Unsafe {
        return Err(Error::NeedsPerson("keep advice that is unsafe"));
    }
    words.find_map(hazard::in_words).map_or(Ok(()), |hazard| Err(Error::UnsafeAdvice(hazard)))
}
