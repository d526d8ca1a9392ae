//! What waits for a person.

use axum::extract::Query;
use rutter_core::Proposal;
use rutter_engine::{Inbox, Waiting};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{MAX_ITEMS, messages};
use crate::ui::card::Card;
use crate::ui::difference::difference;
use crate::ui::projects::{Answer, InProject};

#[derive(Deserialize)]
pub(super) struct Wanted {
    /// How many of each group. With 0, the page only wants the counts.
    limit: usize,
}

pub(super) async fn get(project: InProject, Query(wanted): Query<Wanted>) -> Answer<Value> {
    project
        .run(move |memories| {
            let Inbox { waiting, counts, warnings } =
                memories.inbox(wanted.limit.min(MAX_ITEMS))?;
            let items: Vec<_> = waiting.into_iter().map(item).collect();
            Ok(json!({ "items": items, "counts": counts, "warnings": messages(&warnings) }))
        })
        .await
}

fn item(waiting: Waiting) -> Value {
    let Waiting { group, memory, proposal, before, .. } = &waiting;
    let proposed = proposal.as_ref().map(|proposal| match proposal {
        Proposal::New(_) => "new",
        Proposal::Promotion(_) => "promotion",
        Proposal::Change(_) => "change",
        Proposal::Retirement(_) => "retirement",
        Proposal::Demotion(_) => "demotion",
        Proposal::Removal(_) => "removal",
    });
    let rivals = memory.conflicts.iter().map(|lost| difference(&memory.content, &lost.content));
    json!({
        "group": group,
        "proposed": proposed,
        "difference": before.as_ref().map(|before| difference(before, &memory.content)),
        "rivals": rivals.collect::<Vec<_>>(),
        "card": Card::waiting(waiting),
    })
}
