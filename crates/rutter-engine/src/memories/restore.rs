//! Undoing a `forget`.
//!
//! In format 1 a `forget` is final, and every release must agree on that. So the memory comes back
//! as a new one. Its source is derived from the old one's key, so that two people who restore it
//! get the same memory.

use rutter_core::hook::changes::Act;
use rutter_core::record::{Change, Subject};
use rutter_core::{Content, History, Memory, Origin, SourceKey, Store};
use rutter_store::IndexCheck;

use super::read::normalise_prefix;
use super::{Checked, Memories, new_subject};
use crate::{Error, Result};

impl Memories<'_> {
    /// Brings back the forgotten memory whose id starts with `prefix`, and returns it. One that has
    /// been restored already is returned as it is, and one that is hidden is shown again.
    pub fn restore(&self, prefix: &str) -> Result<Memory> {
        let prefix = normalise_prefix(prefix);
        let mut history = match self.git.find(&prefix) {
            Ok((_, memory)) if memory.hidden => return self.set_hidden(&memory, false),
            Ok((_, memory)) => return Err(Error::NotForgotten(memory.id.short().to_owned())),
            Err(Error::Forgotten(_)) => self.forgotten_history(prefix.clone())?,
            Err(error) => return Err(error),
        };
        // The memory may have been restored and forgotten several times.
        let source = loop {
            let (source, successor) = self.successor_of(&history)?;
            // What a teammate has restored is their memory, and not the one that was kept from them.
            if history.was_kept_from(Store::Team) && !successor.has_own_records() {
                break source;
            }
            if let Some(memory) = successor.memory() {
                return Ok(memory);
            }
            if !successor.is_forgotten() {
                break source;
            }
            history = successor;
        };

        let old = history.before_forgetting().ok_or(Error::Purged(prefix))?;
        // If the team still has the memory, a second one would be a duplicate to everyone else.
        let store = if history.is_ended_in(Store::Team) { old.store } else { old.store.private() };
        let content = Content { origin: self.origin_when_restored(&old), ..old.content.clone() };
        let restored = self.create_successor(new_subject(Some(source))?, &old, content, store)?;
        self.tell_user(Act::Restored, &restored);
        Ok(restored)
    }

    /// The source of the memory that takes the place of `history`'s, and the records that it has.
    pub(super) fn successor_of(&self, history: &History) -> Result<(SourceKey, History)> {
        let subject = history.subject();
        let source = SourceKey::new("restored", subject.as_ref().map_or("", Subject::key));
        let successor =
            self.workspace.read(IndexCheck::Quick, |index| Ok(index.history(source.as_str())?))?;
        Ok((source, successor))
    }

    /// Stores `content` as the first version of `subject`, which carries on from `old`.
    pub(super) fn create_successor(
        &self,
        subject: Subject,
        old: &Memory,
        content: Content,
        store: Store,
    ) -> Result<Memory> {
        let content = Checked::new(content, store, self.workspace)?.into_content();
        let change = Change::first_since(Some(old.created), content);
        self.git.add_version(History::default(), store, subject, change)
    }

    /// A person's rule in this user's own store binds, and a quote there is taken for their words. So
    /// the origin must not claim what this user never gave or said.
    pub(super) fn origin_when_restored(&self, old: &Memory) -> Origin {
        match old.content.origin {
            _ if old.binds() => self.caller,
            origin if old.is_users_words => origin,
            Origin::Person if old.is_pulled => Origin::Sync,
            Origin::Capture if old.is_pulled && old.content.cues.is_empty() => Origin::Sync,
            origin => origin,
        }
    }
}
