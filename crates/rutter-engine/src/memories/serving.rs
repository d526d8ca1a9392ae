//! The writes that a daemon makes for its clients.
//!
//! A client that gets no answer cannot know whether its memory was stored, so it sends it again.
//! The id of a new memory is therefore derived from its content, and the second try finds the first.

use rutter_core::record::{Change, Subject};
use rutter_core::redact::Redacted;
use rutter_core::{Content, History, Memory, MemoryId, Record, Store};
use rutter_store::{Lock, TimeBudget};

use super::checked::redact;
use super::{Checked, Memories};
use crate::{Error, Result};

/// Which memory a record is for.
#[derive(Debug)]
pub enum Target {
    /// A new memory.
    New {
        /// How many memories began with the same content, and have changed since.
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
        let mut copy = 0;
        loop {
            let subject = self.subject_of(&content, copy);
            match self.git.find(subject.id.as_str()) {
                Ok((_, memory)) if memory.version == 1 => return Ok(memory),
                Ok(_) | Err(Error::Forgotten(_)) => copy += 1,
                Err(Error::NotFound(_)) => {
                    let change = Change::first(content);
                    return self.git.add_version(History::default(), Store::User, subject, change);
                }
                Err(error) => return Err(error),
            }
        }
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
