//! Taking text out of the history, and keeping a later backfill from bringing it back.

use std::path::PathBuf;

use rutter_core::conversation::{PurgedWords, Turn};
use rutter_core::event::SessionId;
use rutter_core::redact::Redactor;

use super::Conversations;
use super::file::Conversation;
use crate::error::Result;
use crate::files;

impl Conversations {
    /// Whether any turn of `session` is stored.
    pub fn has(&self, session: &SessionId) -> bool {
        self.of(session).size() > 0
    }

    /// Whether `session` was erased, in any project.
    pub fn is_erased(&self, session: &SessionId) -> bool {
        self.erased_file(session).exists()
    }

    /// Removes `session` for good.
    pub fn erase(&self, session: &SessionId) -> Result<()> {
        files::open(&self.erased_file(session))?;
        if !self.dir.is_dir() {
            return Ok(());
        }
        let lock = self.lock()?;
        if self.has(session) {
            let conversation = self.of(session);
            self.pending().add(conversation.id(), 0)?;
            self.pending().add_rebuild()?;
            conversation.remove()?;
        }
        self.remove_unfinished_files()?;
        drop(lock);
        self.rebuild_if_asked()
    }

    /// Masks the values that `redactor` knows in the turns of `session`. Returns whether the index
    /// has to be [updated](Self::update) to be rid of them.
    pub fn mask_again(&self, session: &SessionId, redactor: &Redactor) -> Result<bool> {
        if !self.has(session) {
            return Ok(false);
        }
        let _lock = self.lock()?;
        self.revise(&self.of(session), |turn| {
            let masked = redactor.again(turn);
            if let Some(masked) = masked.and_then(|json| serde_json::from_str(json.as_str()).ok()) {
                *turn = masked;
            }
        })
    }

    /// Masks `words` in every turn, and in the earlier turns that are added later.
    pub(crate) fn purge(&self, words: &PurgedWords) -> Result<()> {
        files::append_values(&self.purged_file, &[words])?;
        if !self.dir.is_dir() {
            return Ok(());
        }
        // Whoever holds the lock now may not have seen the words, so its file is waited for.
        let lock = self.lock()?;
        self.remove_unfinished_files()?;
        let all = self.all();
        drop(lock);
        for conversation in all {
            let _lock = self.lock()?;
            self.revise(&conversation, |turn| words.mask(turn))?;
        }
        self.rebuild_if_asked()
    }

    /// The words of each memory that was purged in this project.
    pub fn purged_words(&self) -> Result<Vec<PurgedWords>> {
        files::read_lines(&self.purged_file)
    }

    pub(super) fn mask_purged(&self, turns: &mut [Turn]) -> Result<()> {
        for words in self.purged_words()? {
            for turn in &mut *turns {
                words.mask_if_earlier(turn);
            }
        }
        Ok(())
    }

    /// Returns whether the index may have words that `mask` has removed.
    fn revise(&self, conversation: &Conversation, mask: impl Fn(&mut Turn)) -> Result<bool> {
        let stored = conversation.turns()?;
        let mut masked = stored.clone();
        masked.iter_mut().for_each(mask);
        if masked == stored {
            return Ok(false);
        }
        let is_indexed = self.may_have_index();
        if is_indexed {
            self.pending().add_rebuild()?;
        }
        self.replace(conversation, &masked, &Redactor::default())?;
        Ok(is_indexed)
    }

    /// A writer that was killed while it replaced a file has left a copy of its turns.
    fn remove_unfinished_files(&self) -> Result<()> {
        let is_unfinished = |path: &PathBuf| path.extension().is_none();
        files::list(&self.dir.join("turns"))
            .filter(is_unfinished)
            .try_for_each(|path| files::remove(&path))
    }

    fn erased_file(&self, session: &SessionId) -> PathBuf {
        self.erased_dir.join(session.digest().as_str())
    }
}
