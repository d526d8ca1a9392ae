//! The counts behind the charts.

use axum::extract::Query;
use axum::http::StatusCode;
use jiff::tz::Offset;
use rutter_engine::report::{self, Effect};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::ui::failure::Failure;
use crate::ui::projects::{Answer, InProject};

#[derive(Deserialize)]
pub(super) struct Wanted {
    /// How many seconds the browser's clock is ahead of UTC.
    offset: i32,
}

pub(super) async fn get(project: InProject, Query(wanted): Query<Wanted>) -> Answer<Value> {
    let offset = Offset::from_seconds(wanted.offset)
        .map_err(|error| Failure::new(StatusCode::BAD_REQUEST, error.to_string()))?;
    project
        .run(move |memories| {
            let Effect { totals, days, asks, unheeded } = report::effect(memories, offset)?;
            let unheeded = unheeded.iter().map(|(memory, count)| {
                json!({ "id": memory.id, "title": memory.content.title, "count": count })
            });
            Ok(json!({
                "today": offset.to_datetime(memories.workspace().now()).date(),
                "totals": totals,
                "days": days,
                "asked": asks.asked,
                "answered": asks.answered,
                "unheeded": unheeded.collect::<Vec<_>>(),
            }))
        })
        .await
}
