//! Learning from journals, in pieces that are each stored and marked as read before the next begins.
//!
//! So a hook that runs out of time loses at most one piece of work, and the next hook goes on.

use std::time::{Duration, Instant};

use rutter_core::capture::Findings;
use rutter_core::session::journal::Entry;
use rutter_core::{HostId, MemoryId};
use rutter_store::{Checkout, Journal, Leftovers, Lock, Session, TimeBudget};
use tracing::debug;

use super::journal::missing_entries;
use super::{Hook, Task};
use crate::learner::{Learner, Source};
use crate::{Error, Result, StoreError, Workspace, secrets};

/// The host waits for a hook's process to exit, so no further piece is begun after this long. An
/// ordinary turn is learned in a few milliseconds.
const TIME_BUDGET: Duration = Duration::from_secs(1);

/// The memories that were kept.
type Kept = Vec<MemoryId>;

impl Hook<'_> {
    /// Learns from this session's journal in each project that it has visited.
    pub(super) fn learn(&mut self) -> Result<()> {
        let deadline = Instant::now() + TIME_BUDGET;
        let visited = self.other_visited_projects();
        let mut all_kept = Kept::new();
        for workspace in [&self.workspace].into_iter().chain(&visited) {
            let project = workspace.project();
            let journal = self.journal_in(project);
            let source = self.source(workspace);
            let reader = Reader { workspace, journal: &journal, source, deadline };
            if journal.size() > 0 {
                let noted = Checkout::of(project).note_work(journal.session());
                self.report.note(noted.map_err(Into::into), project);
            }
            let mut kept = Kept::new();
            let wait = TimeBudget::HookWrite.wait();
            let learned = reader.learn(&mut self.session, wait, &|_| Vec::new(), &mut kept);
            self.report.note(learned, project);
            if !kept.is_empty() && workspace.settings().chat_model.is_some() {
                self.report.add_job(Task::Tidy, project);
            }
            all_kept.append(&mut kept);
        }
        self.announce_later(&all_kept)
    }

    /// Learns from what any session has left unread in this project. That session may have crashed,
    /// or may be in the middle of a turn.
    pub(super) fn learn_leftovers(&mut self) -> Result<()> {
        let deadline = Instant::now() + TIME_BUDGET;
        let project = self.workspace.project();
        let mut kept = Kept::new();
        let mut leftovers = Leftovers::of(project);
        for journal in leftovers.journals(project) {
            let mut session = self.sessions.open(journal.session());
            let state = session.state().clone();
            // That session has not copied its latest remarks yet. They are read here and not
            // written, since it may still do so.
            let remarks = |last: &Entry| {
                let Some(transcript) =
                    state.transcript.as_ref().and_then(self.input.read_transcript)
                else {
                    return Vec::new();
                };
                let redactor = secrets::redactor(project.root(), &state.secrets);
                missing_entries(&transcript, &last.session, &self.workspace, &redactor)
            };
            // That session may have been in another work tree, so nothing shows that it was not fresh.
            let source =
                Source { host: state.host.unwrap_or(HostId::OTHER), is_fresh_checkout: true };
            let reader = Reader { workspace: &self.workspace, journal: &journal, source, deadline };
            match reader.learn(&mut session, Duration::ZERO, &remarks, &mut kept) {
                Err(Error::Store(StoreError::Busy(_))) => break,
                learned => drop(self.report.note(learned, project)),
            }
            leftovers.note(&journal, session.state().learned_to(&project.key()));
            if Instant::now() >= deadline {
                break;
            }
        }
        leftovers.save();
        if !kept.is_empty() && self.workspace.settings().chat_model.is_some() {
            self.start_job(Task::Tidy);
        }
        self.announce_later(&kept)
    }

    fn announce_later(&mut self, kept: &[MemoryId]) -> Result<()> {
        Ok(self.session.update_if_needed(|state| state.unannounced.extend_from_slice(kept))?)
    }
}

/// Reads lessons out of one journal.
struct Reader<'a> {
    workspace: &'a Workspace,
    journal: &'a Journal,
    source: Source,
    /// One piece is read even if this has passed, so that every hook makes progress.
    deadline: Instant,
}

impl Reader<'_> {
    /// Learns from where `session` says the last reader stopped, and adds new memories to `kept`.
    /// `entries_after` gives entries that belong after the journal's last one, but are not in it yet.
    fn learn(
        &self,
        session: &mut Session,
        lock_wait: Duration,
        entries_after: &dyn Fn(&Entry) -> Vec<Entry>,
        kept: &mut Kept,
    ) -> Result<()> {
        let project = self.workspace.project();
        let size = self.journal.size();
        if size == 0 || size == session.state().learned_to(&project.key()) {
            return Ok(());
        }
        let _lock = Lock::Learning.take(project, lock_wait)?;
        // Another process may have read on while this one waited for the lock.
        session.reload();
        let mut offset = session.state().learned_to(&project.key());
        // An offset past the end was for an earlier journal, which has been removed.
        if offset > self.journal.size() {
            offset = 0;
        }

        loop {
            let mut piece = self.journal.read_from(offset)?;
            if piece.end <= offset {
                return Ok(());
            }
            let is_useful = piece.new_entries().iter().any(Findings::can_use);
            debug!(from = offset, to = piece.end, is_useful, "piece of a journal");
            if is_useful {
                if let Some(last) = piece.entries.last().filter(|_| piece.end >= size) {
                    piece.entries.extend(entries_after(last));
                }
                piece.retain_repeated(Findings::needs_again);
                let index = self.workspace.current_index()?;
                let mut learner = Learner::new(self.workspace, index, &session.state().secrets)?;
                learner.learn(&piece.entries, self.source)?;
                let saved = learner.save()?;
                session.update_if_needed(|state| {
                    state.add_lessons(&project.key(), &saved.keys);
                    if let Some(finding) =
                        saved.latest_finding().filter(|_| !state.was_asked_about_finding)
                    {
                        state.finding = Some(finding.source.as_str().to_owned());
                    }
                })?;
                kept.extend(saved.kept.into_iter().map(|memory| memory.id));
            }
            offset = piece.end;
            session.update(|state| state.set_learned_to(&project.key(), offset))?;
            if offset >= size || Instant::now() >= self.deadline {
                return Ok(());
            }
        }
    }
}
