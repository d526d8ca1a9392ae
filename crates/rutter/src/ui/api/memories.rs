//! Listing, searching, showing and writing memories.

use axum::Json;
use axum::extract::{Path, Query};
use rutter_core::recall::Hit;
use rutter_core::{Content, Kind, Memory, MemoryId, Origin, PastVersion, Store};
use rutter_engine::report::{self, Why};
use rutter_engine::search::Found;
use rutter_engine::{Draft, Filter, Memories};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{MAX_ITEMS, messages};
use crate::ui::card::{self, Card};
use crate::ui::difference::{difference, read_the_same};
use crate::ui::failure::Failure;
use crate::ui::projects::{Answer, InProject};

/// A memory that shares no word with a search is shown from this score on. Unrelated ones stay below it.
const MIN_SCORE_BY_MEANING: f32 = 0.16;

/// How many of a memory's latest versions are shown.
const MAX_VERSIONS: usize = 50;

#[derive(Deserialize)]
pub(super) struct Named {
    pub(super) id: String,
}

#[derive(Deserialize)]
pub(super) struct Wanted {
    #[serde(default)]
    q: String,
    kind: Option<Kind>,
    store: Option<Store>,
    origin: Option<Origin>,
    tag: Option<String>,
    #[serde(default)]
    all: bool,
    limit: usize,
}

pub(super) async fn list(project: InProject, Query(wanted): Query<Wanted>) -> Answer<Value> {
    let limit = wanted.limit.min(MAX_ITEMS);
    let filter = Filter {
        kinds: Vec::from_iter(wanted.kind),
        stores: Vec::from_iter(wanted.store),
        origins: Vec::from_iter(wanted.origin),
        tags: Vec::from_iter(wanted.tag),
        includes_inactive: wanted.all,
        ..Filter::default()
    };
    project
        .run(move |memories| {
            let (found, remaining, warnings) = if wanted.q.trim().is_empty() {
                let page = memories.page(&filter, None, limit)?;
                (page.memories, page.remaining, memories.workspace().damage())
            } else {
                // A search does not count its matches, so one more shows that there are more.
                let (mut found, warnings) = search(memories, &wanted.q, &filter, limit + 1)?;
                let beyond = found.drain(limit.min(found.len())..).len();
                (found, beyond, warnings)
            };
            let rows: Vec<_> = found.into_iter().map(Card::row).collect();
            Ok(json!({ "rows": rows, "remaining": remaining, "warnings": messages(&warnings) }))
        })
        .await
}

/// The memory whose id was typed, or else those that match the words.
fn search(
    memories: &Memories<'_>,
    typed: &str,
    filter: &Filter,
    limit: usize,
) -> Result<(Vec<Memory>, Vec<rutter_engine::Error>), Failure> {
    if MemoryId::is_long_enough_prefix(typed.trim())
        && let Ok(memory) = memories.get(typed)
    {
        return Ok((vec![memory], Vec::new()));
    }
    let Found { hits, warnings } = memories.search(&memories.complete(typed)?, filter, limit)?;
    let is_related = |hit: &Hit| {
        hit.score >= MIN_SCORE_BY_MEANING || hit.signals.is_none_or(|signals| signals.bm25 > 0.0)
    };
    Ok((hits.into_iter().filter(is_related).map(|hit| hit.memory).collect(), warnings))
}

pub(super) async fn show(project: InProject, Path(Named { id }): Path<Named>) -> Answer<Value> {
    project
        .run(move |memories| {
            let Why { memory, turn, injections, stops } = report::why(memories, &id)?;
            Ok(json!({
                "versions": latest_versions(&memories.versions(&id)?, &memory),
                "has_proposal": memories.proposal_about(&id)?.is_some(),
                "is_the_teams": memories.would_forget_for_team(&id),
                "card": Card::of(memory),
                "turn": turn,
                "injections": injections,
                "stops": stops,
            }))
        })
        .await
}

/// The latest first, each with what it changed.
fn latest_versions(versions: &[PastVersion], memory: &Memory) -> Vec<Value> {
    // After a conflict or a proposal, that is not the last one.
    let current = versions.iter().rposition(|it| read_the_same(&it.content, &memory.content));
    let shown = |(place, version): (usize, &PastVersion)| {
        let PastVersion { number, at, author, content } = version;
        json!({
            "number": number,
            "at": at,
            "author": author,
            "origin": content.origin,
            "is_current": current == Some(place),
            "difference": difference(&versions[place.saturating_sub(1)].content, content),
            "guard": card::guard(content),
        })
    };
    versions.iter().enumerate().rev().take(MAX_VERSIONS).map(shown).collect()
}

#[derive(Deserialize)]
pub(super) struct New {
    store: Store,
    draft: Draft,
}

pub(super) async fn create(project: InProject, Json(new): Json<New>) -> Answer<Card> {
    project
        .run(move |memories| {
            let content = new.draft.applied_to(Content::default(), memories.workspace())?;
            Ok(Card::of(memories.remember_once(content, new.store, &[])?.memory))
        })
        .await
}
