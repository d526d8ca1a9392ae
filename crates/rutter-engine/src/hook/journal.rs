//! Writing to a session's journals, and removing them once they are no longer needed.

use std::path::Path;

use rutter_core::Digest;
use rutter_core::event::{Event, Moment, SessionId, Status, Transcript};
use rutter_core::redact::{Redacted, Redactor};
use rutter_core::session::journal::{Entry, Item};
use rutter_store::{Handoffs, Journal, Project, Session};

use super::Hook;
use crate::{Result, Workspace, secrets};

impl Hook<'_> {
    /// Copies what only the transcript shows into each of the session's journals.
    pub(super) fn copy_transcript(&mut self) -> Result<()> {
        let Some(transcript) =
            self.session.state().transcript.as_ref().and_then(self.input.read_transcript)
        else {
            return Ok(());
        };
        let shown = secrets::exposed_by_all(
            transcript.events.iter().filter(|it| is_unreported(&it.event.moment)),
        );
        self.session.update_if_needed(|state| state.add_secrets(&shown))?;
        self.redactor =
            secrets::redactor(self.workspace.project().root(), &self.session.state().secrets);

        // No hook reports a search or an MCP call, and the closing words may repeat what one found.
        let private_paths = self.workspace.private_paths();
        if transcript.events.iter().any(|it| private_paths.are_shown_by(&it.event)) {
            self.observation.leave_out_agents_part();
        }

        let visited = self.other_visited_projects();
        for workspace in [&self.workspace].into_iter().chain(&visited) {
            let project = workspace.project();
            let journal = self.journal_in(project);
            // A remark is of use only beside the calls that it is about.
            if journal.size() > 0 {
                let session = &self.input.event.session;
                let entries = missing_entries(&transcript, session, workspace, &self.redactor);
                let lines: Vec<_> = entries.iter().map(|entry| self.redactor.json(entry)).collect();
                append(&journal, &lines, project, &mut self.session)?;
            }
        }
        Ok(self.session.update_if_needed(|state| {
            if let Some(state) = &mut state.transcript {
                state.copied_to = transcript.end;
            }
        })?)
    }

    /// Removes this session's journals and those of abandoned sessions, unless something in them is
    /// still to be learned. Also removes the state of sessions that have long been idle.
    pub(super) fn clean_up(&mut self) -> Result<()> {
        let own = self.input.event.session.digest();
        let visited = self.other_visited_projects();
        // What was recorded before a pause is learned after it.
        for workspace in [&self.workspace].into_iter().chain(&visited).filter(|it| !it.is_paused())
        {
            let project = workspace.project();
            for journal in Journal::all(project) {
                if *journal.session() == own || journal.is_abandoned() {
                    let mut session = self.sessions.open(journal.session());
                    let learned_to = session.state().learned_to(&project.key());
                    if !workspace.settings().captures() || !journal.has_lines_after(learned_to)? {
                        self.keep_last_turn(workspace, &journal, &mut session)?;
                        journal.remove()?;
                        Handoffs::new(project).rewind(journal.session())?;
                    }
                }
            }
            Journal::remove_old_queue(project)?;
            Handoffs::new(project).prune(workspace.now())?;
        }
        Ok(self.sessions.prune()?)
    }

    /// The other projects in which the session has captured. There are some only if it started
    /// outside any repository.
    pub(super) fn other_visited_projects(&self) -> Vec<Workspace> {
        let current = self.workspace.project();
        let journals = self.session.state().journals.iter();
        journals
            .filter(|(key, _)| **key != current.key())
            .map(|(_, journal)| current.discover_other(Path::new(&journal.root)))
            .map(|project| self.workspace.open_other(project))
            .filter(|workspace| workspace.settings().captures())
            .collect()
    }
}

/// Adds `lines` to the journal that `session` has in `project`.
pub(super) fn append(
    journal: &Journal,
    lines: &[Redacted],
    project: &Project,
    session: &mut Session,
) -> Result<()> {
    // A resumed session starts a new journal, to which the old offset does not apply.
    let key = project.key();
    let state = session.state();
    let was_removed = journal.size() < state.learned_to(&key).max(state.kept_to(&key));
    journal.append(lines)?;
    if was_removed {
        session.update(|state| {
            state.set_learned_to(&key, 0);
            state.set_kept_to(&key, 0);
        })?;
    }
    Ok(())
}

/// The digest of what is checked out, if `event` is the session's first in `project`. The state is
/// written for that event anyway, so noting it then spares [`note_head`] a write.
pub(super) fn first_head(session: &Session, event: &Event, project: &Project) -> Option<Digest> {
    let is_first = !session.state().journals.contains_key(&project.key())
        && Journal::new(project, event.session.digest()).size() == 0;
    is_first.then(|| project.head().digest())
}

/// Adds to `journal` what is checked out at the time of `next`, unless it says so already.
pub(super) fn note_head(
    journal: &Journal,
    next: &Entry,
    project: &Project,
    session: &mut Session,
) -> Result<()> {
    let key = project.key();
    let head = project.head();
    let noted = session.state().journals.get(&key).and_then(|journal| journal.head.as_ref());
    if noted == Some(&head.digest()) && journal.size() > 0 {
        return Ok(());
    }
    let digest = head.digest();
    let entry =
        Entry { session: next.session.clone(), agent: None, at: next.at, item: Item::Head(head) };
    append(journal, &[Redactor::default().json(&entry)], project, session)?;
    Ok(session.update_if_needed(|state| {
        state.journals.entry(key.clone()).or_default().head = Some(digest.clone());
    })?)
}

/// The entries for what no hook reports: the agent's remarks and plans, and the calls that the user denied.
pub(crate) fn missing_entries(
    transcript: &Transcript,
    session: &SessionId,
    workspace: &Workspace,
    redactor: &Redactor,
) -> Vec<Entry> {
    let history = workspace.conversations();
    // The transcript still has what the user has erased or purged.
    let Some(purged) = history.purged_words().ok().filter(|_| !history.is_erased(session)) else {
        return Vec::new();
    };
    let mut entries = workspace
        .with_observer(redactor, |observer| observer.entries(&transcript.events, is_unreported));
    workspace.leave_out_pauses(&mut entries);
    for entry in &mut entries {
        for words in &purged {
            words.mask_entry(entry);
        }
    }
    // Some hosts name the session only on the transcript's first line, which was read earlier.
    for entry in &mut entries {
        entry.session = session.clone();
    }
    entries
}

fn is_unreported(moment: &Moment) -> bool {
    match moment {
        Moment::Remark(_) | Moment::Todos(_) => true,
        Moment::Tool(call) => call.status == Status::Denied,
        _ => false,
    }
}
