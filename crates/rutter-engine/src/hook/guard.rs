//! The hook before a tool call, which only asks whether a guard stops it.
//!
//! The agent waits for it at every command and edit. So it has no plan, and unless it stops the call
//! it reads no settings, opens no index and writes nothing.

use rutter_core::activity::{Activity, Stopped};
use rutter_core::event::{Action, Event, Reply};
use rutter_core::guard::{self, Stop};
use rutter_core::redact::Redactor;
use rutter_core::{GuardMode, HostId};
use rutter_store::{Project, Sessions};
use tracing::debug;

use super::project;
use crate::{Attempt, Environment, Result, report};

/// The reply to `event`, in which the agent is about to do `action`. An error lets the call through.
pub fn answer_attempt(
    event: &Event,
    action: &Action,
    host: HostId,
    env: &Environment,
) -> Result<Reply> {
    let at_cwd = env.project_at(&event.cwd);
    let mut session = Sessions::new(&at_cwd).open(&event.session.digest());
    let project = project::of_event(event, session.state().start_dir(event), &event.cwd, at_cwd);
    let attempt = Attempt { action, cwd: &event.cwd, host, subagent: event.agent_type.as_deref() };
    let mut stops = attempt.stops(&project, env)?;

    // The agent must read a rule that blocks, however many others also apply.
    stops.sort_by_key(|stop| stop.mode);
    if stops.first().is_some_and(|first| first.mode == GuardMode::Remind) {
        // A reminder that could not be recorded would come with every try, and so would block.
        stops = session
            .update(|state| state.context_mut(event.agent.as_deref()).remind(&stops, action))?;
    }
    debug!(root = %project.root().display(), stops = stops.len(), "guards");
    log(&stops, event, &project, env);
    Ok(guard::reply(&stops))
}

fn log(stops: &[Stop], event: &Event, project: &Project, env: &Environment) {
    if stops.is_empty() {
        return;
    }
    let stopped = |stop: &Stop| Stopped { id: stop.id.clone(), offence: stop.offence.clone() };
    let activity = Activity {
        at: env.now,
        session: event.session.to_string(),
        stopped: stops.iter().map(stopped).collect(),
        ..Activity::default()
    };
    // The denial matters more than its record, so a failure here is ignored.
    let _ = report::activity_log(project).append(&Redactor::default().json(&activity));
}
