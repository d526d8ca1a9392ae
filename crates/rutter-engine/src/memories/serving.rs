//! The writes that a daemon makes for its clients.
//!
//! A client that gets no answer cannot know whether its memory was stored, so it sends it again.
//! The second try must find the first, and must never take the id of a memory that was forgotten.

use rutter_core::record::{Change, Subject};
use rutter_core::redact::Redacted;
use rutter_core::{Content, History, Memory, MemoryId, Record, Store};
use rutter_store::{IndexCheck, Lock, TimeBudget};

use super::checked::{new_subject, redact};
use super::{Checked, Memories};
use crate::Result;

/// Which memory a record is for.
#[derive(Debug)]
pub enum Target {
    /// A new memory. Its id is derived from its content, so that tries which race meet at one id.
    New {
        /// How many memories began with the same content, and were changed or deleted since.
        copy: u64,
    },
    /// The version after this one.
    After(Box<Memory>),
}

impl Memories<'_> {
    /// Stores a new memory in the `user` store. If an earlier call stored the same content, and
    /// that memory has not changed since, it is returned instead.
    pub fn create_once(&self, content: Content) -> Result<Memory> {
        let content = self.as_callers(content)?;
        let _lock = Lock::Editing(Store::User)
            .take(self.workspace.project(), TimeBudget::Command.wait())?;
        // The id is random, because another machine may have forgotten a memory of the same content.
        let (subject, change) = (new_subject(None)?, Change::first(content));
        match self.unchanged_twin(&subject, &change)? {
            Some(memory) => Ok(memory),
            None => self.git.add_version(History::default(), Store::User, subject, change),
        }
    }

    /// A memory of the `user` store that is at its first version, and is what `change` would make.
    fn unchanged_twin(&self, subject: &Subject, change: &Change) -> Result<Option<Memory>> {
        let record = self.workspace.record(Store::User, subject.clone(), change.clone());
        let mut history = History::default();
        history.add(Store::User, redact(&record, &self.workspace.redactor())?.as_str());
        let Some(new) = history.memory() else { return Ok(None) };
        let alike =
            self.workspace.read(IndexCheck::Quick, |index| Ok(index.worded_like(&new.content)?))?;
        Ok(alike
            .into_iter()
            .filter(|old| {
                old.store == Store::User && old.version == 1 && old.content == new.content
            })
            .min_by(|a, b| a.id.cmp(&b.id)))
    }

    /// The redacted record of `content`, for a store outside git that keeps only the latest version.
    pub fn record_for(&self, target: &Target, content: Content) -> Result<Redacted> {
        let content = self.as_callers(content)?;
        let (subject, created) = match target {
            Target::New { copy } => (self.subject_of(&content, *copy), None),
            Target::After(old) => {
                self.require_person_for_rules(old, &content)?;
                (old.subject(), Some(old.created))
            }
        };
        let change = Change::first_since(created, content);
        let record = Record::new(subject, self.workspace.now(), change);
        Ok(redact(&record, &self.workspace.redactor())?)
    }

    fn as_callers(&self, content: Content) -> Result<Content> {
        let content = Content { origin: self.caller, said: None, summary: None, ..content };
        Ok(Checked::new(content, Store::User, self.workspace)?.into_content())
    }

    /// The content is redacted first, so that an id cannot confirm a guess at a secret.
    fn subject_of(&self, content: &Content, copy: u64) -> Subject {
        let redacted = self.workspace.redactor().json(content);
        Subject { id: MemoryId::derived(&format!("{copy} {}", redacted.as_str())), source: None }
    }
}
