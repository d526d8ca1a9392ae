//! Keeping a project's hand-offs up to date with its journals, and saying what has changed since one.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use rutter_core::event::{SessionId, Transcript};
use rutter_core::handoff::{Account, Candidates, Handoff, Weight, Work};
use rutter_core::redact::Redactor;
use rutter_core::session::journal::Entry;
use rutter_core::session::{Head, SessionState, TranscriptState};
use rutter_core::{Digest, HostId};
use rutter_store::{Handoffs, Journal, Project, Sessions};

use crate::hook::missing_entries;
use crate::{Result, Workspace, secrets};

/// How many of the latest journals are checked for work that no turn's end has taken in.
const MAX_JOURNALS: usize = 16;

/// How many sessions a fresh start looks at for recent work.
const MAX_SESSIONS_AT_START: usize = 20;

/// A hook begins no further piece of a journal after this long.
const TIME_BUDGET: Duration = Duration::from_millis(500);

/// The most files that are listed from what the work tree shows.
const MAX_FOUND_FILES: usize = 20;

/// Reads journals into hand-offs.
pub struct HandoffReader<'a> {
    workspace: &'a Workspace,
    read_transcript: &'a dyn Fn(&TranscriptState) -> Option<Transcript>,
    files: Handoffs,
    deadline: Option<Instant>,
}

impl<'a> HandoffReader<'a> {
    /// A reader for `workspace`. `read_transcript` reads on from where a session stopped copying.
    pub fn new(
        workspace: &'a Workspace,
        read_transcript: &'a dyn Fn(&TranscriptState) -> Option<Transcript>,
    ) -> Self {
        let deadline = workspace.is_hook().then(|| Instant::now() + TIME_BUDGET);
        Self { workspace, read_transcript, files: Handoffs::new(workspace.project()), deadline }
    }

    /// The project's hand-offs, up to the last call of any session that crashed or is still running.
    /// Of the session that is `asking`, the journal and mere talk are left out, so that a prompt
    /// cannot be its own answer.
    pub fn candidates(&self, asking: Option<&Digest>) -> Candidates {
        self.candidates_among(self.files.all().collect(), asking)
    }

    /// Like [`Self::candidates`], of only as many of the latest sessions as a start has time for.
    pub(crate) fn latest_candidates(&self, asking: &Digest) -> Candidates {
        self.candidates_among(self.files.latest(MAX_SESSIONS_AT_START).collect(), Some(asking))
    }

    fn candidates_among(
        &self,
        mut all: BTreeMap<Digest, Work>,
        asking: Option<&Digest>,
    ) -> Candidates {
        let project = self.workspace.project();
        let journals = Journal::latest(project, MAX_JOURNALS);
        for journal in journals.iter().filter(|journal| Some(journal.session()) != asking) {
            let stored = || self.files.of_session(journal.session());
            let work = all.entry(journal.session().clone()).or_insert_with(stored);
            if work.read_to == journal.size() {
                continue;
            }
            match self.files.update(journal.session(), |work| self.read_on(work, journal, true)) {
                Ok(stored) => *work = stored,
                // A sandbox may let a command read the project's state and not write it.
                Err(_) => drop(self.read_on(work, journal, true)),
            }
        }
        if let Some(own) = asking.and_then(|session| all.get_mut(session)) {
            own.handoffs.retain(|handoff| handoff.weight() > Weight::Talk);
        }
        let handoffs = all.into_values().flat_map(|work| work.handoffs).collect();
        Candidates::new(handoffs, project.head(), self.workspace.now())
    }

    /// `handoff` with what has changed since, and the other `candidates` that belong with it.
    pub fn account(
        &self,
        candidates: &Candidates,
        handoff: &Handoff,
        own: Option<&SessionId>,
    ) -> Account {
        let project = self.workspace.project();
        let checkout = checkout_of(project, &handoff.head);
        let mut since =
            checkout.as_ref().unwrap_or(project).commits_since(&handoff.head, handoff.at);
        let mut handoff = handoff.clone();
        let mut changed = checkout.as_ref().unwrap_or(project).files_committed_since(&handoff.head);
        let is_shown = |path: &String| !self.workspace.private_paths().contains(Path::new(path));

        // A formatter or a script changes files that its command line does not name.
        if let Some(checkout) = &checkout {
            let mut candidates = checkout.files_differing_from(handoff.first_commit.as_deref());
            candidates.extend(handoff.files.iter().cloned());
            let mut unnamed = Vec::new();
            for path in candidates.into_iter().filter(is_shown) {
                let Some(modified) = checkout.modified(&path) else { continue };
                let is_known = handoff.files.contains(&path);
                let is_known_to_be_gone = is_known && !checkout.root().join(&path).exists();
                if modified > handoff.at && !is_known_to_be_gone {
                    changed.insert(path);
                } else if modified >= handoff.started && !is_known {
                    unnamed.push(path);
                }
            }
            handoff.files.splice(..0, unnamed.into_iter().take(MAX_FOUND_FILES));
        }
        since.files = changed.into_iter().filter(is_shown).take(MAX_FOUND_FILES).collect();
        let session = Sessions::new(project).open(&handoff.session.digest());
        let redactor = secrets::redactor(project.root(), &session.state().secrets);
        for commit in &mut since.commits {
            *commit = redactor.text(&self.workspace.private_paths().masked(commit)).into_owned();
        }
        Account { others: candidates.beside(&handoff, own), handoff, since }
    }

    /// Brings the hand-offs of the session that runs this hook up to date. If `is_mid_turn`, its
    /// transcript has not been copied yet.
    pub(crate) fn update_own(&self, journal: &Journal, is_mid_turn: bool) -> Result<Work> {
        let stored = self.files.of_session(journal.session());
        if journal.size() == 0 || journal.size() == stored.read_to {
            return Ok(stored);
        }
        let project = self.workspace.project();
        if stored.handoffs.is_empty() {
            self.files.prune(self.workspace.now())?;
        }
        let mut head = project.head();
        head.commit = head.commit.or_else(|| project.commit());
        Ok(self.files.update(journal.session(), |work| {
            let redactor = self.read_on(work, journal, is_mid_turn)?;
            if work.read_to == journal.size() {
                work.move_to(&head);
            }
            Ok(redactor)
        })?)
    }

    /// Reads the rest of `journal` into `work`, and returns a redactor with the session's secrets.
    fn read_on(
        &self,
        work: &mut Work,
        journal: &Journal,
        with_transcript: bool,
    ) -> rutter_store::Result<Redactor> {
        let project = self.workspace.project();
        let session = Sessions::new(project).open(journal.session());
        let state = session.state();
        let host = state.host.unwrap_or(HostId::OTHER);
        // An offset past the end was for an earlier journal, which has been removed.
        if work.read_to > journal.size() {
            work.read_to = 0;
        }
        let mut last = None;
        while work.read_to < journal.size() {
            let mut piece = journal.only_from(work.read_to)?;
            for entry in &piece.entries {
                work.read(entry, host, project.root());
            }
            last = piece.entries.pop().or(last);
            let is_stuck = piece.end <= work.read_to;
            work.read_to = piece.end;
            if is_stuck || self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }

        let mut known = state.clone();
        if let Some(last) = &last {
            if with_transcript {
                for entry in self.uncopied(&mut known, &last.session) {
                    work.read(&entry, host, project.root());
                }
            }
            work.pause_at(last, host);
        }
        Ok(secrets::redactor(project.root(), &known.secrets))
    }

    /// What only the transcript shows of a turn that has not ended. Its secrets are added to `state`.
    fn uncopied(&self, state: &mut SessionState, session: &SessionId) -> Vec<Entry> {
        let Some(transcript) = state.transcript.as_ref().and_then(self.read_transcript) else {
            return Vec::new();
        };
        state.add_secrets(&secrets::exposed_by_all(&transcript.events));
        let redactor = secrets::redactor(self.workspace.project().root(), &state.secrets);
        missing_entries(&transcript, session, self.workspace, &redactor)
    }
}

/// The work tree of `project` in which the work at `head` was done, if it is still on that branch.
fn checkout_of(project: &Project, head: &Head) -> Option<Project> {
    let checkout = if Head::worktree_at(project.root()) == head.worktree {
        project.clone()
    } else {
        let mut roots = project.worktrees().into_iter();
        project.discover_other(&roots.find(|root| Head::worktree_at(root) == head.worktree)?)
    };
    checkout.head().is_same_branch(head).then_some(checkout)
}
