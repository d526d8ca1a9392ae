//! The calls that the page makes. They are private to it, and change with it.

mod decisions;
mod effect;
mod history;
mod inbox;
mod memories;
mod opening;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::routing::{get, post};
use rutter_core::{Kind, Origin, Store, limits, text};
use serde::Deserialize;
use serde_json::{Value, json};

use super::projects::{Answer, InProject, Projects, blocking};
use crate::system;

/// The most items that one answer lists.
const MAX_ITEMS: usize = 1000;

pub(super) fn router() -> Router<Arc<Projects>> {
    let of_project = Router::new()
        .route("/status", get(status))
        .route("/inbox", get(inbox::get))
        .route("/decisions", post(decisions::decide))
        .route("/memories", get(memories::list).post(memories::create))
        .route("/memories/{id}", get(memories::show))
        .route("/memories/{id}/compare", post(decisions::compare))
        .route("/memories/{id}/restore", post(decisions::restore))
        .route("/opening", get(opening::get))
        .route("/history", get(history::overview))
        .route("/session", get(history::session))
        .route("/handoff", get(history::handoff))
        .route("/effect", get(effect::get));
    Router::new()
        .route("/setup", get(setup))
        .nest("/projects/{project}", of_project)
        .layer(DefaultBodyLimit::max(limits::MAX_RECORD_BYTES))
}

/// What holds for the whole run.
async fn setup(State(projects): State<Arc<Projects>>) -> Answer<Value> {
    blocking(move || {
        let user = system::user()?;
        let hosts = rutter_hosts::all().map(|host| {
            json!({ "id": host.id(), "title": host.title(), "is_set_up": host.runs_own_hooks(&user) })
        });
        Ok(json!({
            "projects": projects.list(),
            "is_agent": projects.caller != Origin::Person,
            "hosts": hosts.collect::<Vec<_>>(),
            "kinds": Kind::WORDS,
            "origins": Origin::WORDS,
        }))
    })
    .await
}

#[derive(Deserialize)]
struct StatusWanted {
    /// Whether to look at the anchored files, as a command would. A poll must not: all worktrees share
    /// the result, so it would keep undoing what a session in another one has found.
    #[serde(default)]
    checks_files: bool,
}

/// The page asks for this again and again, and fetches its view anew when the revision has changed.
async fn status(project: InProject, Query(wanted): Query<StatusWanted>) -> Answer<Value> {
    project
        .run(move |memories| {
            let workspace = memories.workspace();
            if wanted.checks_files {
                // On a read-only file system the anchors stay as they were last seen.
                let _ = workspace.check_anchors();
            }
            let has_store = |store: &&Store| match store {
                Store::Team => workspace.project().is_in_git(),
                Store::Daemon => workspace.settings().daemon.url.is_some(),
                _ => true,
            };
            let refusal = workspace.project().refusal().map(|it| format!("{it}; {}", it.hint()));
            Ok(json!({
                "revision": workspace.stores().revision().map_err(rutter_engine::Error::from)?,
                "now": workspace.now(),
                "is_paused": workspace.is_paused(),
                "stores": Store::ALL.iter().filter(has_store).collect::<Vec<_>>(),
                "warnings": refusal.iter().chain(workspace.warnings()).collect::<Vec<_>>(),
            }))
        })
        .await
}

fn messages(errors: &[rutter_engine::Error]) -> Vec<String> {
    errors.iter().map(|error| text::with_causes(error)).collect()
}
