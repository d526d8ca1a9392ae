//! Masking a new secret in what the session stored before it was known to be one.

use rutter_core::activity::Activity;
use rutter_core::record::Change;
use rutter_core::redact::{MASK, Redactor};
use rutter_core::{History, Kind, MemoryId, Record, SourceKey, Store};
use rutter_store::{Handoffs, Lock, SuggestionsFile, TimeBudget};
use tracing::debug;

use super::{Hook, Job, Task};
use crate::memories::{masked_source, new_subject};
use crate::{Error, Result, StoreError, Workspace, report};

impl Hook<'_> {
    /// Masks the session's secrets in its journals, and in all that was made from them.
    pub(super) fn mask_earlier(&mut self) -> Result<()> {
        // A parallel hook may have found a secret and masked it before this one wrote its entry.
        self.session.reload();
        let state = self.session.state();
        if !state.has_new_secrets && state.secrets.iter().all(|secret| self.redactor.knows(secret))
        {
            return Ok(());
        }

        // The mark is cleared first, so that work which outlasts a hook does not stall every later one.
        self.session.update(|state| state.has_new_secrets = false)?;
        let visited = self.other_visited_projects();
        let mut jobs = Vec::new();
        let mut workspaces = [&self.workspace].into_iter().chain(&visited);
        let masked = workspaces.try_for_each(|workspace| self.mask_in(workspace, &mut jobs));
        self.report.jobs.extend(jobs);
        if masked.is_err() {
            self.session.update(|state| state.has_new_secrets = true)?;
        }
        match masked {
            Err(Error::Store(StoreError::Busy(_))) => Ok(()),
            masked => masked,
        }
    }

    /// Adds to `jobs` what is too slow for a hook: purging a lesson that held a secret, and indexing
    /// the history anew.
    fn mask_in(&self, workspace: &Workspace, jobs: &mut Vec<Job>) -> Result<()> {
        let project = workspace.project();
        // No lesson may be made from a line while it is being written over.
        let _lock = Lock::Learning.take(project, TimeBudget::HookWrite.wait())?;
        let session_id = &self.input.event.session;
        let mut session = self.sessions.open(&session_id.digest());
        let redactor = Redactor::with_fingerprints(session.state().secrets.iter().copied());

        if self.journal_in(project).mask_again(&redactor)? {
            // A cue is cut and normalised, so a fingerprint would not find a value in it.
            report::activity_log(project).overwrite(|activity: Activity| {
                let is_own = activity.session == session_id.as_str();
                is_own.then(|| redactor.json(&Activity { cue: MASK.to_owned(), ..activity }))
            })?;
        }
        Handoffs::new(project).mask_again(&redactor)?;
        if workspace.conversations().mask_again(session_id, &redactor)? {
            jobs.push(Job { task: Task::UpdateHistory, root: project.root().to_owned() });
        }
        SuggestionsFile::new(project).mask_again(&redactor)?;

        for history in histories(workspace, session.state().lessons(&project.key()))? {
            if let Some((original, copy)) = replace_if_leaking(workspace, &history, &redactor)? {
                jobs.push(Job { task: Task::Purge(original), root: project.root().to_owned() });
                let copy = [copy.as_str().to_owned()];
                session.update(|state| state.add_lessons(&project.key(), &copy))?;
            }
        }
        Ok(())
    }
}

fn histories(workspace: &Workspace, keys: &[String]) -> Result<Vec<History>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let index = workspace.current_index()?;
    keys.iter().map(|key| Ok(index.history(key)?)).collect()
}

/// Records cannot be changed, so a lesson with a secret in it is copied without it and forgotten.
/// Returns its id, which is still to be purged, and the source of the copy.
fn replace_if_leaking(
    workspace: &Workspace,
    history: &History,
    redactor: &Redactor,
) -> Result<Option<(MemoryId, SourceKey)>> {
    let Some(memory) = history.memory() else { return Ok(None) };
    let leaks = history.versions().iter().any(|(_, content)| redactor.again(content).is_some());
    // A hook does not rewrite the team's history, or end a rule.
    let store = memory.store;
    let is_private_lesson = matches!(store, Store::Local | Store::Machine)
        && history.holders() == [store].into()
        && memory.content.kind != Kind::Rule;
    if !leaks || !is_private_lesson {
        return Ok(None);
    }

    // The purge ends everything under the old source, so the copy needs another.
    let source = masked_source(&memory.subject());
    let forget = Record::new(memory.subject(), workspace.now(), Change::Forget);
    let change = Change::first_since(Some(memory.created), memory.content);
    let copy = Record::new(new_subject(Some(source.clone()))?, workspace.now(), change);
    let copy = redactor.again(&copy).unwrap_or_else(|| redactor.json(&copy));
    workspace.append(store, &[copy, redactor.json(&forget)])?;
    debug!(id = memory.id.short(), "replaced a lesson that held a secret");
    Ok(Some((memory.id, source)))
}
