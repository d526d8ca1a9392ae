//! The history on disk: a file of turns for each session, and an index that is made from those files.
//!
//! The files hold the truth. A writer first notes in [`pending`] what the index will lack, and a search
//! reads that part from the files. So a turn's end only appends, and yet its turn is found at once.

mod erase;
mod file;
mod index;
mod pending;
mod upkeep;

use std::fs::File;
use std::path::PathBuf;

use rutter_core::conversation::{self, Turn};
use rutter_core::event::SessionId;
use rutter_core::redact::Redactor;

use self::file::Conversation;
pub use self::index::{Label, TurnIndex};
use self::pending::Pending;
use crate::error::Result;
use crate::files;
use crate::project::Project;
use crate::time_budget::TimeBudget;

/// The past conversations of one project.
#[derive(Debug)]
pub struct Conversations {
    dir: PathBuf,
    /// What must not come back is listed in the data folder. A host finds its transcripts by a
    /// project's path, so they outlast a clone.
    erased_dir: PathBuf,
    purged_file: PathBuf,
    budget: TimeBudget,
}

impl Conversations {
    /// Those of `project`, for a caller that can wait for locks as long as `budget` says.
    pub fn new(project: &Project, budget: TimeBudget) -> Self {
        let state_dir = project.state_dir();
        Self {
            erased_dir: project.data_dir().join("erased"),
            purged_file: project.data_dir().join("purged").join(files::name_for(&state_dir)),
            dir: state_dir.join("history"),
            budget,
        }
    }

    /// The turns of `session`, the oldest first.
    pub fn turns(&self, session: &SessionId) -> Result<Vec<Turn>> {
        self.of(session).turns()
    }

    /// Adds the turns that a hook has read from a session's journal.
    pub fn add(&self, mut turns: Vec<Turn>, redactor: &Redactor) -> Result<()> {
        let Some(session) = turns.first().map(|turn| turn.session.clone()) else { return Ok(()) };
        let _lock = self.lock()?;
        if self.is_erased(&session) {
            return Ok(());
        }
        self.mask_purged(&mut turns)?;
        let conversation = self.of(&session);
        if conversation.last()?.is_some_and(|last| last.is_backfilled) {
            let all = conversation::resumed(conversation.turns()?, turns);
            return self.replace(&conversation, &all, redactor);
        }
        self.pending().add(conversation.id(), conversation.size())?;
        conversation.append(&turns, redactor)
    }

    /// Adds those of the turns in a session's transcript that are missing, and returns how many.
    pub fn merge(&self, mut found: Vec<Turn>) -> Result<usize> {
        let Some(session) = found.first().map(|turn| turn.session.clone()) else { return Ok(0) };
        let _lock = self.lock()?;
        if self.is_erased(&session) {
            return Ok(0);
        }
        self.mask_purged(&mut found)?;
        let conversation = self.of(&session);
        let stored = conversation.turns()?;
        let all = conversation::merged(stored.clone(), found);
        if all != stored {
            self.replace(&conversation, &all, &Redactor::default())?;
        }
        Ok(all.len() - stored.len())
    }

    /// The caller holds the lock.
    fn replace(
        &self,
        conversation: &Conversation,
        turns: &[Turn],
        redactor: &Redactor,
    ) -> Result<()> {
        self.pending().add(conversation.id(), 0)?;
        conversation.replace(turns, redactor)
    }

    /// Locks the files of turns and the list of what is pending. It is held for one session at a time.
    fn lock(&self) -> Result<File> {
        files::lock(&self.lock_file(), self.budget.wait())
    }

    fn lock_file(&self) -> PathBuf {
        self.dir.join("write.lock")
    }

    fn of(&self, session: &SessionId) -> Conversation {
        self.with_id(Conversation::id_of(session))
    }

    fn with_id(&self, id: u64) -> Conversation {
        Conversation::new(&self.turns_dir(), id)
    }

    fn all(&self) -> Vec<Conversation> {
        Conversation::all(&self.turns_dir())
    }

    fn pending(&self) -> Pending {
        Pending::new(self.dir.join("pending"))
    }

    fn turns_dir(&self) -> PathBuf {
        self.dir.join("turns")
    }

    fn index_dir(&self) -> PathBuf {
        self.dir.join("index")
    }
}
