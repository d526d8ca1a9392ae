//! Choosing what to tell an agent, once per context.

use std::cmp::Reverse;

use rutter_core::event::Event;
use rutter_core::recall::render::{self, Layout};
use rutter_core::recall::{Cue, Facts, Trigger, brief};
use rutter_core::{Kind, Memory};
use rutter_store::{Address, Index, Sessions};

use crate::retrieve::Retriever;
use crate::{Engine, Result};

const TOOL_LIMIT: usize = 5;
const TOOL_THRESHOLD: f32 = 0.2;
const PROMPT_LIMIT: usize = 5;

impl Engine {
    /// The memories that a conversation starts with.
    pub(crate) fn brief(&self, event: &Event) -> Result<Option<String>> {
        let index = self.verified_index()?;
        let memories = load(&index, brief::select(index.in_use(), self.env.now))?;
        self.tell(event, memories, Layout::Brief)
    }

    /// The memories that a prompt asks for with a trigger phrase.
    pub(crate) fn answer_prompt(&self, event: &Event, prompt: &str) -> Result<Option<String>> {
        let Some(trigger) = Trigger::find(prompt) else { return Ok(None) };
        let index = self.index()?;
        let memories = if trigger.has_topic() {
            let cue = Cue::question(&trigger.topic);
            self.concerning(&index, &cue, PROMPT_LIMIT, trigger.threshold, &|_| true)?
        } else {
            latest(&index, trigger.kind)?
        };
        self.tell(event, memories, Layout::Answer)
    }

    /// The gotchas that concern a tool call.
    pub(crate) fn warn(&self, event: &Event, cue: &Cue) -> Result<Option<String>> {
        let is_gotcha = |facts: &Facts| facts.kind == Kind::Gotcha;
        let memories =
            self.concerning(&self.index()?, cue, TOOL_LIMIT, TOOL_THRESHOLD, &is_gotcha)?;
        self.tell(event, memories, Layout::Answer)
    }

    fn concerning(
        &self,
        index: &Index,
        cue: &Cue,
        limit: usize,
        threshold: f32,
        admits: &dyn Fn(&Facts) -> bool,
    ) -> Result<Vec<Memory>> {
        let hits = Retriever::new(index, self.env.now).find(cue, limit, admits)?;
        Ok(hits.into_iter().filter(|hit| hit.score >= threshold).map(|hit| hit.memory).collect())
    }

    /// Renders those of `memories` that the agent's context does not hold yet.
    fn tell(
        &self,
        event: &Event,
        mut memories: Vec<Memory>,
        layout: Layout,
    ) -> Result<Option<String>> {
        if memories.is_empty() {
            return Ok(None);
        }
        let told = Sessions::new(&self.project).told(&event.session, event.agent.as_deref())?;
        memories.retain(|memory| !told.contains(&memory.id));
        let Some(context) = render::context(&memories, layout) else { return Ok(None) };
        told.record(&context.told)?;
        Ok(Some(context.text))
    }
}

/// The latest memories of `kind`, for a prompt that names no topic.
fn latest(index: &Index, kind: Option<Kind>) -> Result<Vec<Memory>> {
    let mut found: Vec<_> = index.in_use().filter(|(_, facts)| Some(facts.kind) == kind).collect();
    found.sort_by_key(|(_, facts)| Reverse(facts.updated));
    load(index, found.into_iter().take(PROMPT_LIMIT).map(|(address, _)| address))
}

fn load(index: &Index, addresses: impl IntoIterator<Item = Address>) -> Result<Vec<Memory>> {
    let memories = addresses.into_iter().filter_map(|address| index.memory(address).transpose());
    Ok(memories.collect::<Result<_, _>>()?)
}
