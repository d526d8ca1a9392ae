//! Adding a session's turns to the history, and answering a prompt from the history.

use rutter_core::conversation::{self, Passage, Question, Turn, Turns};
use rutter_core::redact::Redactor;
use rutter_core::session::journal::Entry;
use rutter_core::{Digest, HostId};
use rutter_store::{Journal, Session};
use tracing::debug;

use super::journal::missing_entries;
use super::{Hook, Task};
use crate::conversations::{self, TurnFilter};
use crate::{Error, Result, StoreError, Workspace, secrets};

/// How many passages are looked at. The best by rank need not be relevant by the absolute score.
const CANDIDATES: usize = 5;

impl Hook<'_> {
    /// Adds the turns that have ended to the history of each project that the session has visited.
    pub(super) fn keep_turns(&mut self) -> Result<()> {
        let visited = self.other_visited_projects();
        for workspace in [&self.workspace].into_iter().chain(&visited) {
            let project = workspace.project();
            let journal = self.journal_in(project);
            keep(workspace, &journal, &mut self.session, project.head().branch, |_| Vec::new())?;
            let history = workspace.conversations();
            if !history.needs_update()? {
                continue;
            }
            // A process that outlives the session would still write while its folder is being removed.
            if history.is_small() {
                match conversations::update_unless_busy(workspace) {
                    Err(Error::Store(StoreError::Busy(_))) => {}
                    updated => updated?,
                }
            } else {
                self.report.add_job(Task::UpdateHistory, project);
            }
        }
        // A parallel hook may have found a secret after the journal was read.
        self.mask_earlier()
    }

    /// Adds to the history the turn in which `session` was abandoned, if it was in one.
    pub(super) fn keep_last_turn(
        &self,
        workspace: &Workspace,
        journal: &Journal,
        session: &mut Session,
    ) -> Result<()> {
        if !workspace.settings().captures() {
            return Ok(());
        }
        let state = session.state().clone();
        keep(workspace, journal, session, None, |last| {
            let transcript = state.transcript.as_ref().and_then(self.input.read_transcript);
            let Some(transcript) = transcript else { return Vec::new() };
            let known =
                [state.secrets.clone(), secrets::exposed_by_all(&transcript.events)].concat();
            let redactor = secrets::redactor(workspace.project().root(), &known);
            missing_entries(&transcript, &last.session, workspace, &redactor)
        })
    }

    /// Adds the passages that answer `question` to the reply, unless something has answered it.
    pub(super) fn give_passages(&mut self, question: &Question) -> Result<()> {
        if self.is_answered {
            return Ok(());
        }
        let filter =
            TurnFilter { asking: Some(self.input.event.session.clone()), ..TurnFilter::default() };
        let found = match conversations::search(
            &self.workspace,
            Some(&question.query()),
            &filter,
            CANDIDATES,
        ) {
            Err(Error::Store(error @ (StoreError::TooMuchForAHook | StoreError::Index(_)))) => {
                debug!(%error, "the history's index has to be updated first");
                self.start_job(Task::UpdateHistory);
                return Ok(());
            }
            found => found?,
        };
        let digest = |passage: &Passage| Digest::of(&passage.text);
        let mut passages: Vec<_> = found.into_iter().map(|found| found.passage).collect();
        passages.retain(|passage| question.is_answered_by(passage));
        passages.truncate(Question::MAX_PASSAGES);
        passages.retain(|passage| !self.context().passages.contains(&digest(passage)));

        let Some((text, count)) = conversation::quoted(&passages, self.room()) else {
            return Ok(());
        };
        debug!(count, bytes = text.len(), "injected passages");
        self.reply.add_context(&text);
        let given = &passages[..count];
        Ok(self
            .session
            .update(|state| state.context_mut(None).passages.extend(given.iter().map(digest)))?)
    }
}

/// Reads `journal` on into the history. Its turns were on `branch`, unless it names another.
/// `entries_after` gives entries that belong after the journal's last one, but are not in it.
fn keep(
    workspace: &Workspace,
    journal: &Journal,
    session: &mut Session,
    branch: Option<String>,
    entries_after: impl Fn(&Entry) -> Vec<Entry>,
) -> Result<()> {
    let project = workspace.project();
    let size = journal.size();
    let kept_to = session.state().kept_to(&project.key());
    if size == 0 || size == kept_to {
        return Ok(());
    }
    let mut turns = Turns::new(session.state().host.unwrap_or(HostId::OTHER));
    turns.set_branch(branch);
    let mut last = None;
    // An offset past the end was for an earlier journal, which has been removed.
    let mut end = if kept_to > size { 0 } else { kept_to };
    while end < size {
        let mut piece = journal.only_from(end)?;
        if piece.end == end {
            break;
        }
        piece.entries.iter().for_each(|entry| turns.add(entry));
        last = piece.entries.pop().or(last);
        end = piece.end;
    }
    last.iter().flat_map(entries_after).for_each(|entry| turns.add(&entry));

    // The entries are claimed first, so that of two hooks that have read them only one adds them.
    let is_claimed = session.update(|state| {
        let is_free = state.kept_to(&project.key()) == kept_to;
        if is_free {
            state.set_kept_to(&project.key(), end);
        }
        is_free
    })?;
    if !is_claimed || !workspace.settings().history.enabled {
        return Ok(());
    }
    let redactor = secrets::redactor(project.root(), &session.state().secrets);
    let added = add(workspace, turns.finish(), kept_to == 0, &redactor);
    if added.is_err() {
        session.update(|state| state.set_kept_to(&project.key(), kept_to))?;
    }
    added
}

/// A journal that `is_from_start` may have been read before, by a session whose state has been lost.
fn add(
    workspace: &Workspace,
    mut turns: Vec<Turn>,
    is_from_start: bool,
    redactor: &Redactor,
) -> Result<()> {
    let conversations = workspace.conversations();
    if let Some(first) = turns.first().filter(|_| is_from_start) {
        let stored = conversations.turns(&first.session)?;
        turns.retain(|turn| {
            !stored.iter().any(|old| old.at == turn.at && old.prompt == turn.prompt)
        });
    }
    Ok(conversations.add(turns, redactor)?)
}
