//! Learning from past sessions, as their hooks would have.

use rutter_core::HostId;
use rutter_core::event::TimedEvent;
use rutter_core::redact::Fingerprint;
use rutter_core::session::journal::Entry;
use rutter_store::{Lock, TimeBudget};

use crate::learner::{Learned, Learner, Source};
use crate::{Result, Workspace, secrets};

/// The journal that hooks would have written for one past session.
#[derive(Debug)]
pub struct PastSession {
    host: HostId,
    entries: Vec<Entry>,
    secrets: Vec<Fingerprint>,
}

impl PastSession {
    /// A session of `host`, with no events yet.
    pub fn new(host: HostId) -> Self {
        Self { host, entries: Vec::new(), secrets: Vec::new() }
    }

    /// Adds the events of one transcript. A subagent has one of its own, and a secret that any of
    /// them shows is masked in all.
    pub fn add(&mut self, workspace: &Workspace, events: &[TimedEvent]) {
        let project = workspace.project();
        self.secrets.extend(secrets::exposed_by_all(events));
        let redactor = secrets::redactor(project.root(), &self.secrets);
        for entry in &mut self.entries {
            let masked = redactor.again(entry);
            if let Some(masked) = masked.and_then(|json| serde_json::from_str(json.as_str()).ok()) {
                *entry = masked;
            }
        }
        self.entries.extend(workspace.with_observer(&redactor, |it| it.entries(events, |_| true)));
    }
}

/// Learns from the journals of past sessions, the oldest first. A dry run stores nothing.
pub fn learn(
    workspace: &Workspace,
    mut sessions: Vec<PastSession>,
    is_dry_run: bool,
) -> Result<Learned> {
    sessions.sort_by_key(|session| session.entries.first().map(|entry| entry.at));
    let _lock = if is_dry_run {
        None
    } else {
        Some(Lock::Learning.take(workspace.project(), TimeBudget::Command.wait())?)
    };
    let mut learner = Learner::new(workspace, workspace.current_index()?, &[])?;
    for PastSession { host, entries, .. } in &sessions {
        // A past session may have been in any work tree, so nothing shows that it was not fresh.
        learner.learn(entries, Source { host: *host, is_fresh_checkout: true })?;
    }
    if is_dry_run { Ok(learner.into_learned()) } else { learner.save() }
}
