//! The state of each session: one JSON file, found by the session's id alone.
//!
//! # The locking rule
//!
//! A host runs several hooks of one session at once. Any of them may read the file without a lock,
//! because it is only ever replaced whole. It is changed only by [`Session::update`], which takes the
//! session's lock, reads the file again, applies a function and replaces the file. That function must
//! not do I/O or other slow work, and no other lock is taken while this one is held.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rutter_core::redact::Fingerprint;
use rutter_core::session::SessionState;
use rutter_core::{Digest, Traces};

use crate::atomic::{Fsync, write_atomically};
use crate::discovery::copies;
use crate::error::{IoContext, Result};
use crate::files;
use crate::project::Project;

/// How long an idle session can be resumed without having memories injected twice.
const KEEP: Duration = Duration::from_hours(30 * 24);

/// How long after a session's last change its secrets are still masked in what commands write.
const SECRETS_STAY_CURRENT: Duration = Duration::from_hours(24);

const LOCK_WAIT: Duration = Duration::from_secs(1);

const EXTENSION: &str = "json";

/// An empty file with this extension lies beside each state that has secrets. Every write of a memory
/// looks for those, and need not read the other states.
const HAS_SECRETS: &str = "secrets";

/// The state files of this user's sessions.
#[derive(Debug)]
pub struct Sessions {
    /// In the user's data folder, so that a session is found whatever folder a call runs in.
    dir: PathBuf,
    /// In the project, for a sandbox that lets hooks write there and nowhere else.
    fallback_dir: PathBuf,
}

/// One session's state, as it was when it was last read.
#[derive(Debug)]
pub struct Session {
    path: PathBuf,
    fallback_path: PathBuf,
    state: SessionState,
}

impl Sessions {
    /// The sessions that can be seen from `project`.
    pub fn new(project: &Project) -> Self {
        Self {
            dir: project.data_dir().join("sessions"),
            fallback_dir: project.state_dir().join("sessions"),
        }
    }

    /// Reads the state of the session whose id has this digest.
    pub fn open(&self, session: &Digest) -> Session {
        let name = Path::new(session.as_str()).with_extension(EXTENSION);
        let fallback_path = self.fallback_dir.join(&name);
        let has_fallen_back = fallback_path.exists() && !copies::was_copied(&fallback_path);
        let path = if has_fallen_back { fallback_path.clone() } else { self.dir.join(&name) };
        Session { state: read(&path).unwrap_or_default(), path, fallback_path }
    }

    /// The secrets that the sessions in `project` have read lately.
    pub fn recent_secrets(&self, project: &Project) -> Vec<Fingerprint> {
        let key = project.key();
        self.paths()
            .filter(|path| path.extension() == Some(HAS_SECRETS.as_ref()))
            .map(|path| path.with_extension(EXTENSION))
            .filter(|path| files::age(path) < SECRETS_STAY_CURRENT)
            .filter_map(|path| read(&path))
            .filter(|state| state.journals.contains_key(&key))
            .flat_map(|state| state.secrets)
            .collect()
    }

    /// Removes the files of sessions that have been idle for a month.
    pub fn prune(&self) -> Result<()> {
        for path in self.paths().filter(|path| files::age(path) > KEEP) {
            // The empty files are never written, so only the state shows whether they are in use.
            let state = path.with_extension(EXTENSION);
            if !state.exists() || files::age(&state) > KEEP {
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// The roots of the projects that sessions have worked in.
    pub(crate) fn project_roots(&self) -> BTreeSet<PathBuf> {
        let states = self.paths().filter_map(|path| read(&path));
        states.flat_map(|state| state.journals.into_values()).map(|it| it.root.into()).collect()
    }

    /// Drops the postponed pages of rules that have `traces`, in every session.
    pub(crate) fn drop_pages_with(&self, traces: &Traces) -> Result<()> {
        for path in self.paths() {
            let Some(state) = read(&path) else { continue };
            let mut session = Session { fallback_path: path.clone(), path, state };
            session.update_if_needed(|state| state.drop_pages_with(traces))?;
        }
        Ok(())
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        files::list(&self.dir).chain(files::list(&self.fallback_dir))
    }
}

impl Session {
    /// The state as it was last read or changed by this process.
    pub fn state(&self) -> &SessionState {
        &self.state
    }

    /// Reads the file again, to see what other hooks have changed.
    pub fn reload(&mut self) {
        if let Some(state) = read(&self.path) {
            self.state = state;
        }
    }

    /// Applies `change` to the stored state, under the session's lock. It may be called twice.
    pub fn update<T>(&mut self, change: impl Fn(&mut SessionState) -> T) -> Result<T> {
        match self.update_file(&change) {
            Err(error) if error.is_unwritable() && self.path != self.fallback_path => {
                self.path = self.fallback_path.clone();
                self.update_file(&change)
            }
            updated => updated,
        }
    }

    /// Like [`Self::update`], but takes no lock if `change` has no effect on the state that was
    /// read. If the change cannot be stored, it still holds for the rest of this process.
    pub fn update_if_needed(&mut self, change: impl Fn(&mut SessionState)) -> Result<()> {
        let mut changed = self.state.clone();
        change(&mut changed);
        if changed == self.state {
            return Ok(());
        }
        self.update(change).inspect_err(|_| self.state = changed)
    }

    fn update_file<T>(&mut self, change: &impl Fn(&mut SessionState) -> T) -> Result<T> {
        let _lock = files::lock(&self.path.with_extension("lock"), LOCK_WAIT)?;
        let stored = read(&self.path).filter(|_| !copies::was_copied(&self.path));
        let mut state = stored.clone().unwrap_or_else(|| self.state.clone());
        let result = change(&mut state);
        if stored.as_ref() != Some(&state) {
            if !state.secrets.is_empty() {
                files::open(&self.path.with_extension(HAS_SECRETS))?;
            }
            // The only text in a state is paths, which a mask would break, and rules, which were
            // redacted when they were stored.
            let json = serde_json::to_vec(&state).expect("a session's state is plain data");
            write_atomically(&self.path, &json, Fsync::No).io_context("write", &self.path)?;
        }
        self.state = state;
        Ok(result)
    }
}

/// The state in a file. One that is missing or damaged costs no more than repeated injections.
fn read(path: &Path) -> Option<SessionState> {
    serde_json::from_slice(&files::read(path).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use rutter_core::MemoryId;

    use super::*;

    fn count_one(state: &mut SessionState) {
        state.unannounced.push(MemoryId::from_random([0; 16]));
    }

    #[test]
    fn parallel_updates_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let sessions = Sessions::new(&Project::discover(folder.path(), &folder.path().join("d")));
        let id = Digest::of("session");
        let copies: Vec<_> = (0..8).map(|_| sessions.open(&id)).collect();
        std::thread::scope(|scope| {
            for mut session in copies {
                scope.spawn(move || session.update(count_one).unwrap());
            }
        });
        assert_eq!(sessions.open(&id).state().unannounced.len(), 8);
    }

    #[test]
    fn a_damaged_file_reads_as_a_new_session_and_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let sessions = Sessions::new(&Project::discover(folder.path(), &folder.path().join("d")));
        let id = Digest::of("session");
        let mut session = sessions.open(&id);
        session.update(count_one).unwrap();
        std::fs::write(&session.path, "{\"journ").unwrap();

        let mut session = sessions.open(&id);
        assert_eq!(*session.state(), SessionState::default());
        session.update(count_one).unwrap();
        assert_eq!(sessions.open(&id).state().unannounced.len(), 1);
    }
}
