//! Bringing the index up to date, and keeping the history within its limits.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use rutter_core::conversation::MAX_CONVERSATION_BYTES;
use rutter_core::redact::Redactor;
use rutter_core::settings::HistorySettings;

use super::file::Conversation;
use super::{Conversations, TurnIndex, index};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::time_budget::TimeBudget;

/// Every search reads what is pending, so more than this is worth an update.
const MAX_PENDING_BYTES: u64 = 32 << 10;
const MAX_PENDING_CONVERSATIONS: usize = 16;

/// While more than this is pending, a command updates the index first and a hook does not search.
const MAX_BYTES_IN_MEMORY: u64 = 256 << 10;

/// A history of this size can be indexed within a hook, even from nothing.
const MAX_BYTES_FOR_A_HOOK: u64 = 16 << 20;
const MAX_CONVERSATIONS_FOR_A_HOOK: usize = 300;

/// The limits are applied at least this often, as long as the project is in use.
const UPDATE_INTERVAL: Duration = Duration::from_hours(24);

impl Conversations {
    /// Whether it is time for an [update](Self::update). This takes as long for any size of history.
    pub fn needs_update(&self) -> Result<bool> {
        Ok(self.is_much_pending()? || files::age(&self.lock_file()) > UPDATE_INTERVAL)
    }

    fn is_much_pending(&self) -> Result<bool> {
        let notes = self.pending().read()?;
        let changes = notes.changes();
        Ok(notes.ask_for_rebuild()
            || changes.len() > MAX_PENDING_CONVERSATIONS
            || self.size_of(&changes) > MAX_PENDING_BYTES)
    }

    /// Whether an update is quick enough for a hook. This takes as long for any large history.
    pub fn is_small(&self) -> bool {
        files::list(&self.turns_dir()).nth(MAX_CONVERSATIONS_FOR_A_HOOK).is_none()
            && self.all().iter().map(Conversation::size).sum::<u64>() <= MAX_BYTES_FOR_A_HOOK
    }

    /// Removes what is beyond the limits, and indexes what is pending. An index that is damaged is
    /// made anew.
    pub fn update(&self, limits: &HistorySettings, now: Timestamp) -> Result<()> {
        if !self.dir.is_dir() {
            return Ok(());
        }
        let _lock = self.lock_index(self.budget.wait())?;
        self.prune(limits, now)?;
        self.write_index()?;
        // A hook may have added turns or masked a secret meanwhile, and its own job has found the lock taken.
        while self.is_much_pending()? {
            self.write_index()?;
        }
        Ok(())
    }

    /// Whether another process is at an update.
    pub fn is_being_updated(&self) -> bool {
        self.may_have_index() && matches!(self.lock_index(Duration::ZERO), Err(Error::Busy(_)))
    }

    /// Whether so much is missing from the index that an update is quicker than reading it in memory.
    pub fn is_far_behind(&self) -> Result<bool> {
        let (_, changes) = self.parts(false)?;
        Ok(self.size_of(&changes) > MAX_BYTES_IN_MEMORY)
    }

    /// The index, with what is pending added in memory. `without_disk` reads all turns that way.
    pub fn index(&self, without_disk: bool) -> Result<TurnIndex<'_>> {
        let (dir, changes) = self.parts(without_disk)?;
        if self.budget != TimeBudget::Command && self.size_of(&changes) > MAX_BYTES_IN_MEMORY {
            return Err(Error::TooMuchForAHook);
        }
        TurnIndex::open(self, dir.as_deref(), &changes)
    }

    /// The folder of the index, if there is one, and the offset from which it lacks each conversation.
    fn parts(&self, without_disk: bool) -> Result<(Option<PathBuf>, BTreeMap<u64, u64>)> {
        // The notes come first: an update removes them only after it has committed their turns.
        let changes = self.pending().read()?.changes();
        if without_disk || !self.index_dir().is_dir() {
            return Ok((
                None,
                self.all().iter().map(|conversation| (conversation.id(), 0)).collect(),
            ));
        }
        Ok((Some(self.index_dir()), changes))
    }

    /// Whether an index exists or is being made.
    pub(super) fn may_have_index(&self) -> bool {
        self.index_lock_file().exists() || self.index_dir().exists()
    }

    pub(super) fn rebuild_if_asked(&self) -> Result<()> {
        if !self.pending().read()?.ask_for_rebuild() {
            return Ok(());
        }
        let _lock = self.lock_index(self.budget.wait())?;
        self.write_index()
    }

    fn write_index(&self) -> Result<()> {
        let lock = self.lock()?;
        let notes = self.pending().read()?;
        drop(lock);

        let changed: Vec<_> = notes.changes().into_keys().map(|id| self.with_id(id)).collect();
        let dir = self.index_dir();
        // Tantivy panics on some kinds of damage, and reports the others.
        let extend = AssertUnwindSafe(|| index::extend(&dir, &changed));
        if notes.ask_for_rebuild() || !panic::catch_unwind(extend).is_ok_and(|done| done.is_ok()) {
            index::build(&dir, &self.all())?;
        }
        let _lock = self.lock()?;
        notes.settle()
    }

    /// Removes the sessions that are too old, and the oldest of the others until the rest fit.
    fn prune(&self, limits: &HistorySettings, now: Timestamp) -> Result<()> {
        let mut all = self.all();
        all.sort_by_cached_key(|conversation| Reverse(conversation.time()));
        let mut bytes = 0;
        for conversation in all {
            if conversation.size() > 2 * MAX_CONVERSATION_BYTES as u64 {
                self.halve(&conversation)?;
            }
            bytes += conversation.size();
            let is_old = conversation.time().is_some_and(|time| time < limits.start(now));
            if is_old || bytes > limits.max_bytes() {
                let _lock = self.lock()?;
                self.pending().add(conversation.id(), 0)?;
                conversation.remove()?;
            }
        }
        // The time of the lock's file says when this was last done.
        self.lock()?.set_modified(SystemTime::now()).io_context("write", &self.lock_file())
    }

    fn halve(&self, conversation: &Conversation) -> Result<()> {
        let _lock = self.lock()?;
        let from = conversation.size().saturating_sub(MAX_CONVERSATION_BYTES as u64);
        let latest = conversation.read(from, usize::MAX)?;
        let latest: Vec<_> = latest.into_iter().map(|(_, turn)| turn).collect();
        self.replace(conversation, &latest, &Redactor::default())
    }

    fn size_of(&self, changes: &BTreeMap<u64, u64>) -> u64 {
        changes.iter().map(|(&id, &from)| self.with_id(id).size().saturating_sub(from)).sum()
    }

    fn lock_index(&self, wait: Duration) -> Result<File> {
        files::lock(&self.index_lock_file(), wait)
    }

    fn index_lock_file(&self) -> PathBuf {
        self.dir.join("index.lock")
    }
}
