//! Past sessions, and the hand-offs of branches.

use axum::extract::Query;
use axum::http::StatusCode;
use rutter_core::event::SessionId;
use rutter_core::handoff::Handoff;
use rutter_core::text;
use rutter_engine::conversations::{self, PastSession, TurnFilter};
use rutter_engine::{HandoffReader, Workspace};
use serde::Deserialize;
use serde_json::{Value, json};

use super::MAX_ITEMS;
use crate::ui::failure::Failure;
use crate::ui::projects::{Answer, InProject};
use crate::{commands, hook};

/// How much of a prompt a list shows.
const PROMPT_BYTES: usize = 200;

/// How many passages a search shows.
const MAX_PASSAGES: usize = 20;

#[derive(Deserialize)]
pub(super) struct Wanted {
    #[serde(default)]
    q: String,
    limit: usize,
}

/// The hand-offs, and the latest sessions or the passages that match. What is turned off is null.
pub(super) async fn overview(project: InProject, Query(wanted): Query<Wanted>) -> Answer<Value> {
    project
        .run(move |memories| {
            let workspace = memories.workspace();
            let mut answer = json!({ "handoffs": handoffs(workspace) });
            if !workspace.settings().history.enabled {
                return Ok(answer);
            }
            if wanted.q.trim().is_empty() {
                let (latest, total) =
                    conversations::sessions(workspace, wanted.limit.min(MAX_ITEMS))?;
                answer["remaining"] = json!(total - latest.len());
                answer["sessions"] = latest.iter().map(session_row).collect();
            } else {
                let all = TurnFilter::default();
                let found = commands::history::search(workspace, &wanted.q, &all, MAX_PASSAGES, 0)?;
                answer["passages"] = json!(found);
            }
            Ok(answer)
        })
        .await
}

fn session_row(PastSession { first, last_at, turns }: &PastSession) -> Value {
    json!({
        "session": first.session,
        "host": first.host,
        "branch": first.branch,
        "prompt": text::clip(&first.prompt, PROMPT_BYTES),
        "at": last_at,
        "turns": turns,
    })
}

fn handoffs(workspace: &Workspace) -> Vec<Value> {
    if !workspace.settings().hands_off() {
        return Vec::new();
    }
    let row = |handoff: &Handoff| {
        json!({
            "id": id_of(handoff),
            "branch": handoff.head.branch,
            "host": handoff.host,
            "at": handoff.at,
            "task": text::clip(&handoff.task, PROMPT_BYTES),
            "is_mid_turn": handoff.is_mid_turn,
        })
    };
    let candidates = HandoffReader::new(workspace, &hook::read_transcript).candidates(None);
    candidates.of_each_branch().into_iter().map(row).collect()
}

/// The branch, or the work tree if it is on none. So an address shows whichever session worked there last.
fn id_of(handoff: &Handoff) -> &str {
    handoff.head.branch.as_deref().unwrap_or(handoff.head.worktree.as_str())
}

#[derive(Deserialize)]
pub(super) struct Named {
    id: String,
}

pub(super) async fn handoff(
    project: InProject,
    Query(Named { id }): Query<Named>,
) -> Answer<Value> {
    project
        .run(move |memories| {
            let workspace = memories.workspace();
            let reader = HandoffReader::new(workspace, &hook::read_transcript);
            let candidates = workspace.settings().hands_off().then(|| reader.candidates(None));
            let account = candidates.and_then(|candidates| {
                let handoff = candidates.of_each_branch().into_iter().find(|it| id_of(it) == id)?;
                Some(reader.account(&candidates, handoff, None))
            });
            let missing = "no session has left work on that branch";
            account.map(|it| json!(it)).ok_or(Failure::new(StatusCode::NOT_FOUND, missing))
        })
        .await
}

/// The latest turns of one session.
pub(super) async fn session(
    project: InProject,
    Query(Named { id }): Query<Named>,
) -> Answer<Value> {
    project
        .run(move |memories| {
            let mut turns = conversations::turns(memories.workspace(), &SessionId::from(&id))?;
            let resume = turns.first().and_then(|it| rutter_hosts::resume_command(it.host, &id));
            let earlier = turns.drain(..turns.len().saturating_sub(MAX_ITEMS)).len();
            Ok(json!({ "turns": turns, "earlier": earlier, "resume": resume }))
        })
        .await
}
