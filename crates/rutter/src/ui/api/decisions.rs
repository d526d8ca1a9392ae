//! Changing memories.

use axum::Json;
use axum::extract::Path;
use rutter_engine::{Decision, Draft, Seen};
use serde::Deserialize;
use serde_json::{Value, json};

use super::memories::Named;
use crate::ui::card::Card;
use crate::ui::difference::difference;
use crate::ui::failure::Failure;
use crate::ui::projects::{Answer, InProject};

/// A decision, and what it is about.
#[derive(Deserialize)]
pub(super) struct Decided {
    id: String,
    seen: Seen,
    #[serde(flatten)]
    decision: Decision,
}

/// Answers with the memory or the failure for each. One that fails does not stop the others.
pub(super) async fn decide(
    project: InProject,
    Json(all): Json<Vec<Decided>>,
) -> Answer<Vec<Value>> {
    project
        .run(move |memories| {
            let outcome =
                |Decided { id, seen, decision }| match memories.decide(&id, &seen, &decision) {
                    Ok(memory) => json!({ "card": Card::of(memory) }),
                    Err(error) => json!({ "failure": Failure::from(error) }),
                };
            Ok(all.into_iter().map(outcome).collect())
        })
        .await
}

pub(super) async fn restore(project: InProject, Path(Named { id }): Path<Named>) -> Answer<Card> {
    project.run(move |memories| Ok(Card::of(memories.restore(&id)?))).await
}

#[derive(Deserialize)]
pub(super) struct Compared {
    draft: Draft,
    /// Whether the draft rewords what is proposed about the memory, and not the memory itself.
    is_of_proposal: bool,
}

/// The memory or the proposal as it is now, and what a draft would change in it. This stores nothing.
pub(super) async fn compare(
    project: InProject,
    Path(Named { id }): Path<Named>,
    Json(Compared { draft, is_of_proposal }): Json<Compared>,
) -> Answer<Value> {
    project
        .run(move |memories| {
            let card = if is_of_proposal {
                Card::waiting(memories.waiting_proposal_about(&id)?)
            } else {
                Card::of(memories.get_or_suggested(&id)?)
            };
            let newer = &card.memory.content;
            let own = draft.applied_to(newer.clone(), memories.workspace())?;
            Ok(json!({ "difference": difference(newer, &own), "card": card }))
        })
        .await
}
