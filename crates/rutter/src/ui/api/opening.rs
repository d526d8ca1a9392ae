//! What a host's agent gets at its start.

use axum::extract::Query;
use rutter_core::rules::Selection;
use rutter_core::{HostId, Memory};
use rutter_engine::opening::{self, Opening};
use rutter_engine::{Memories, Rules};
use serde::Deserialize;
use serde_json::{Value, json};

use super::MAX_ITEMS;
use crate::host_files::loaded_by_host;
use crate::ui::failure::Failure;
use crate::ui::projects::{Answer, InProject};

#[derive(Deserialize)]
pub(super) struct Wanted {
    host: HostId,
}

pub(super) async fn get(
    project: InProject,
    Query(Wanted { host }): Query<Wanted>,
) -> Answer<Value> {
    project.run(move |memories| of_host(memories, host)).await
}

fn of_host(memories: &Memories<'_>, host: HostId) -> Result<Value, Failure> {
    let project = memories.workspace().project();
    let loaded = loaded_by_host(project, project.root(), &Selection::of(host));
    let Opening { rehearsal, rules, are_memories_off, left_out, unexplained } =
        opening::of(memories, rutter_hosts::capabilities(host), &loaded)?;
    let pending = memories.proposals()?;
    let pending = pending.iter().map(|it| reason(it.memory(), "it waits for you in the inbox"));
    Ok(json!({
        "messages": rehearsal.messages,
        "rules": rules.as_ref().map(rules_part),
        "pending": pending.take(MAX_ITEMS).collect::<Vec<_>>(),
        "memories": (!are_memories_off).then(|| json!({
            "given": rehearsal.memories.len(),
            "tokens": rehearsal.memory_tokens,
            "left_out": left_out.iter().map(|(memory, why)| reason(memory, why)).collect::<Vec<_>>(),
            "unexplained": unexplained,
        })),
    }))
}

fn rules_part(Rules { allocation, delivery, excess, .. }: &Rules) -> Value {
    let shortened = allocation.entries.iter().filter_map(|entry| {
        Some(reason(&entry.memory, &format!("shortened for room: {}", entry.form.how_shortened()?)))
    });
    let omitted = allocation.omitted.iter().map(|(rule, why)| reason(rule, &why.to_string()));
    json!({
        "given": allocation.entries.len(),
        "tokens": allocation.tokens,
        "budget": delivery.token_budget,
        "warning": excess,
        "left_out": shortened.chain(omitted).take(MAX_ITEMS).collect::<Vec<_>>(),
    })
}

fn reason(memory: &Memory, why: &str) -> Value {
    let content = &memory.content;
    json!({ "id": memory.id, "kind": content.kind, "title": content.title, "why": why })
}
