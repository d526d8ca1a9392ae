//! The files of a project's hand-offs: one for each session, so that no session overwrites another's.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::event::SessionId;
use rutter_core::handoff::{KEPT_FOR, Weight, Work};
use rutter_core::redact::{Redacted, Redactor};
use rutter_core::{Digest, Traces};

use crate::error::Result;
use crate::files;
use crate::project::Project;

/// The most sessions whose hand-offs a project keeps.
const MAX_SESSIONS: usize = 100;

const LOCK_WAIT: Duration = Duration::from_secs(1);

/// The hand-offs of one project. A file is only ever replaced whole, so a reader needs no lock.
#[derive(Debug)]
pub struct Handoffs {
    dir: PathBuf,
}

impl Handoffs {
    /// The hand-offs of `project`.
    pub fn new(project: &Project) -> Self {
        Self { dir: project.state_dir().join("handoffs") }
    }

    /// The work of the session whose id has this digest. A missing or damaged file has none.
    pub fn of_session(&self, session: &Digest) -> Work {
        read(&self.path(session)).unwrap_or_default()
    }

    /// The work of every session, each with the digest of its id.
    pub fn all(&self) -> impl Iterator<Item = (Digest, Work)> + use<> {
        files::list(&self.dir).filter_map(|path| with_session(&path))
    }

    /// Like [`Self::all`], for the `count` sessions that worked last.
    pub fn latest(&self, count: usize) -> impl Iterator<Item = (Digest, Work)> + use<> {
        files::list_latest_first(&self.dir).filter_map(|path| with_session(&path)).take(count)
    }

    /// Applies `change` to the work of `session` under the lock, and returns the result. `change`
    /// gives the redactor to write with, so that it can take in secrets that were found meanwhile.
    pub fn update(
        &self,
        session: &Digest,
        change: impl FnOnce(&mut Work) -> Result<Redactor>,
    ) -> Result<Work> {
        let _lock = files::lock(&self.lock_path(), LOCK_WAIT)?;
        let stored = self.of_session(session);
        let mut work = stored.clone();
        let redactor = change(&mut work)?;
        if work != stored {
            files::replace(&self.path(session), &[redactor.json(&work)])?;
        }
        Ok(work)
    }

    /// Notes that the journal of `session` is gone, so that a new one is read from its start.
    pub fn rewind(&self, session: &Digest) -> Result<()> {
        if self.path(session).exists() {
            self.update(session, |work| {
                work.read_to = 0;
                Ok(Redactor::default())
            })?;
        }
        Ok(())
    }

    /// Erases the hand-offs of `session`, and its task where another session has carried that over.
    /// The caller removes the session's journal first, or they would be made again from that.
    pub fn erase_session(&self, session: &SessionId) -> Result<()> {
        files::remove(&self.path(&session.digest()))?;
        self.revise(|work| changed(work, |work| work.drop_task_from(session)))
    }

    /// Masks the secrets that `redactor` knows. Any session may have carried over a task with one.
    pub fn mask_again(&self, redactor: &Redactor) -> Result<()> {
        self.revise(|work| redactor.again(work))
    }

    /// Drops the texts that have `traces`.
    pub(crate) fn erase(&self, traces: &Traces) -> Result<()> {
        self.revise(|work| changed(work, |work| work.erase(traces)))?;
        // A killed writer can leave a temporary file, and a damaged file can still hold text.
        let unreadable = files::list(&self.dir).filter(|path| !is_current(path));
        unreadable.into_iter().try_for_each(|path| files::remove(&path))
    }

    /// Removes the hand-offs that have expired, and those of the sessions beyond the limit. Sessions
    /// that only talked go first, and then the oldest.
    pub fn prune(&self, now: Timestamp) -> Result<()> {
        let mut kept = Vec::new();
        for (session, work) in self.all() {
            let has_worked = work.handoffs.iter().any(|handoff| handoff.weight() > Weight::Talk);
            match work.handoffs.last() {
                Some(latest) if latest.has_expired(now) => files::remove(&self.path(&session))?,
                // Such a file can hold a task that was carried over and never begun.
                None if files::age(&self.path(&session)) > KEPT_FOR.unsigned_abs() => {
                    files::remove(&self.path(&session))?;
                }
                latest => kept.push((Reverse((has_worked, latest.map(|it| it.at))), session)),
            }
        }
        kept.sort();
        kept.iter()
            .skip(MAX_SESSIONS)
            .try_for_each(|(_, session)| files::remove(&self.path(session)))
    }

    /// Replaces the work of each session for which `revised` gives another.
    fn revise(&self, revised: impl Fn(&Work) -> Option<Redacted>) -> Result<()> {
        if !self.dir.is_dir() {
            return Ok(());
        }
        let _lock = files::lock(&self.lock_path(), LOCK_WAIT)?;
        for (session, work) in self.all() {
            if let Some(json) = revised(&work) {
                files::replace(&self.path(&session), &[json])?;
            }
        }
        Ok(())
    }

    fn path(&self, session: &Digest) -> PathBuf {
        self.dir.join(session.as_str()).with_extension("json")
    }

    fn lock_path(&self) -> PathBuf {
        self.dir.with_extension("lock")
    }
}

fn read(path: &Path) -> Option<Work> {
    files::read_json(path)
}

fn is_current(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "json") && read(path).is_some()
}

/// `work` after `change`, unless that changes nothing.
fn changed(work: &Work, change: impl FnOnce(&mut Work)) -> Option<Redacted> {
    let mut new = work.clone();
    change(&mut new);
    (new != *work).then(|| Redactor::default().json(&new))
}

fn with_session(path: &Path) -> Option<(Digest, Work)> {
    let session = Digest::from_hex(path.file_name()?.to_str()?.strip_suffix(".json")?)?;
    Some((session, read(path)?))
}

#[cfg(test)]
mod tests {
    use rutter_core::HostId;
    use rutter_core::session::journal::{Entry, Item};

    use super::*;

    #[test]
    fn an_erased_session_leaves_its_task_nowhere() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::discover(folder.path(), &folder.path().join("data"));
        let handoffs = Handoffs::new(&project);
        let mut earlier = None;
        for (name, text) in
            [("first", "Bill Quokka"), ("second", "Add logs"), ("third", "continue")]
        {
            let session = SessionId::from(name);
            let prompt = Item::Prompt { id: String::new(), text: text.into(), is_rejection: false };
            let work = handoffs.update(&session.digest(), |work| {
                if let Some(earlier) = &earlier {
                    work.carry_on(earlier);
                }
                for item in
                    [Item::Head(project.head()), prompt, Item::TurnEnd { text: "Ok".into() }]
                {
                    let at = Timestamp::UNIX_EPOCH;
                    let entry = Entry { session: session.clone(), agent: None, at, item };
                    work.read(&entry, HostId::new("claude"), project.root());
                }
                Ok(Redactor::default())
            });
            earlier = work.unwrap().handoffs.pop();
        }
        assert_eq!(earlier.unwrap().task, "Bill Quokka");

        handoffs.erase_session(&"first".into()).unwrap();
        let left = format!("{:?}", handoffs.all().collect::<Vec<_>>());
        assert!(!left.contains("Quokka") && left.contains("Add logs"), "{left}");
    }
}
