//! Learning from past sessions, as their hooks would have.

use rutter_core::HostId;
use rutter_core::event::TimedEvent;
use rutter_core::session::Observer;
use rutter_core::session::journal::Entry;
use rutter_store::{Lock, TimeBudget};

use crate::learner::{Learned, Learner, Source};
use crate::{Result, Workspace, secrets};

/// The journal entries that hooks would have written for the events of one transcript.
pub fn journal_of(workspace: &Workspace, events: &[TimedEvent]) -> Vec<Entry> {
    let project = workspace.project();
    let known: Vec<_> = events.iter().flat_map(|timed| secrets::exposed_by(&timed.event)).collect();
    let observer = Observer {
        root: project.root(),
        redactor: &secrets::redactor(project.root(), &known),
        relative: &|path| project.relative(path),
    };
    observer.entries(events, |_| true)
}

/// Learns from the journals of past sessions, the oldest first. A dry run stores nothing.
pub fn learn(
    workspace: &Workspace,
    mut journals: Vec<(HostId, Vec<Entry>)>,
    is_dry_run: bool,
) -> Result<Learned> {
    journals.sort_by_key(|(_, entries)| entries.first().map(|entry| entry.at));
    let _lock = if is_dry_run {
        None
    } else {
        Some(Lock::Learning.take(workspace.project(), TimeBudget::Command.wait())?)
    };
    let mut learner = Learner::new(workspace, workspace.current_index()?)?;
    for (host, entries) in &journals {
        // A past session may have been in any work tree, so nothing shows that it was not fresh.
        learner.learn(entries, Source { host: *host, is_fresh_checkout: true })?;
    }
    if is_dry_run { Ok(learner.into_learned()) } else { learner.save() }
}
