//! Choosing what to tell an agent, once per context.

use std::cmp::Reverse;

use rutter_core::activity::{Activity, Injected, Recurred};
use rutter_core::event::Event;
use rutter_core::recall::render::{self, Layout};
use rutter_core::recall::{Cue, Facts, Hit, Trigger, brief};
use rutter_core::redact::Redactor;
use rutter_core::{Kind, Origin, score, text};
use rutter_store::{Address, Index, Sessions};

use crate::retrieve::Retriever;
use crate::{Engine, Result};

const LIMIT: usize = 5;
/// More are looked for than are told, for some may have been told before.
const CANDIDATES: usize = 2 * LIMIT;
const TOOL_THRESHOLD: f32 = 0.2;

/// What capture wrote is full of incidental words, so a prompt must share more with it.
const CAPTURED_THRESHOLD: f32 = 0.5;

/// How much of a cue the activity log keeps.
const MAX_CUE_BYTES: usize = 160;

/// One agent context, at one event.
pub(crate) struct Audience<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) event: &'a Event,
    pub(crate) redactor: &'a Redactor,
}

impl Audience<'_> {
    /// The memories that a conversation starts with.
    pub(crate) fn brief(&self) -> Result<Option<String>> {
        let index = self.engine.verified_index()?;
        let hits = load(&index, brief::select(index.in_use(), self.engine.env.now))?;
        self.tell(hits, &Cue::default(), Layout::Brief)
    }

    /// The memories that a prompt asks for with a trigger phrase.
    pub(crate) fn answer(&self, prompt: &str) -> Result<Option<String>> {
        let Some(trigger) = Trigger::find(prompt) else { return Ok(None) };
        let (index, cue) = (self.engine.index()?, Cue::question(&trigger.topic));
        if !trigger.has_topic() {
            return self.tell(latest(&index, trigger.kind)?, &cue, Layout::Answer);
        }
        let mut hits =
            Retriever::new(&index, self.engine.env.now).find(&cue, CANDIDATES, &|_| true)?;
        hits.retain(|hit| {
            let is_lesson =
                hit.memory.content.origin == Origin::Capture && !hit.memory.content.cues.is_empty();
            hit.score >= if is_lesson { CAPTURED_THRESHOLD } else { trigger.threshold }
        });
        self.tell(hits, &cue, Layout::Answer)
    }

    /// The gotchas that concern a tool call.
    pub(crate) fn warn(&self, cue: &Cue) -> Result<Option<String>> {
        let (index, is_gotcha) = (self.engine.index()?, |facts: &Facts| facts.kind == Kind::Gotcha);
        let mut hits =
            Retriever::new(&index, self.engine.env.now).find(cue, CANDIDATES, &is_gotcha)?;
        hits.retain(|hit| hit.score >= TOOL_THRESHOLD);
        self.tell(hits, cue, Layout::Answer)
    }

    /// Renders those of `hits` that the agent's context does not hold yet, and logs that.
    fn tell(&self, mut hits: Vec<Hit>, cue: &Cue, layout: Layout) -> Result<Option<String>> {
        if hits.is_empty() {
            return Ok(None);
        }
        let Event { session, agent, .. } = self.event;
        let told = Sessions::new(&self.engine.project).told(session, agent.as_deref())?;
        let repeat = hits.iter().find(|hit| cue.is_failure_of(&hit.memory.content));
        let recurred = repeat.map(|hit| Recurred {
            id: hit.memory.id.clone(),
            warned: told.contains(&hit.memory.id),
        });
        hits.retain(|hit| match layout {
            Layout::Brief => !told.has_glimpsed(&hit.memory.id),
            Layout::Answer => !told.contains(&hit.memory.id),
        });
        if layout == Layout::Answer {
            hits.truncate(LIMIT);
        }
        let injected = hits.iter().map(|hit| Injected {
            id: hit.memory.id.clone(),
            score: Some(score::rounded(hit.score)).filter(|score| *score > 0.0),
        });
        let injected: Vec<_> = injected.collect();
        let context =
            render::context(&hits.into_iter().map(|hit| hit.memory).collect::<Vec<_>>(), layout);
        if let Some(context) = &context {
            told.record(context)?;
        }
        let text = context.map(|context| context.text);
        if text.is_some() || recurred.is_some() {
            let activity = Activity {
                at: self.engine.env.now,
                session: session.clone(),
                cue: text::clip(&self.redactor.text(&cue.to_string()), MAX_CUE_BYTES).into_owned(),
                injected,
                tokens: text.as_deref().map_or(0, text::tokens),
                recurred,
            };
            // The agent is told whether or not the log can be written.
            let _ = self.engine.activity().append(&self.redactor.seal(&activity));
        }
        Ok(text)
    }
}

/// The latest memories of `kind`, for a prompt that names no topic.
fn latest(index: &Index, kind: Option<Kind>) -> Result<Vec<Hit>> {
    let mut found: Vec<_> = index.in_use().filter(|(_, facts)| Some(facts.kind) == kind).collect();
    found.sort_by_key(|(_, facts)| Reverse(facts.updated));
    load(index, found.into_iter().take(LIMIT).map(|(address, _)| address))
}

fn load(index: &Index, addresses: impl IntoIterator<Item = Address>) -> Result<Vec<Hit>> {
    let memories = addresses.into_iter().filter_map(|address| index.memory(address).transpose());
    memories.map(|memory| Ok(Hit { memory: memory?, score: 0.0 })).collect()
}
