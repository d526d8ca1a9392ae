//! Choosing what to tell an agent, once per context.

use std::cmp::Reverse;

use rutter_core::activity::{Activity, Injected, Recurred};
use rutter_core::event::{Action, Capabilities, Event};
use rutter_core::recall::render::{self, Layout};
use rutter_core::recall::{Cue, Hit, Metadata, Trigger, brief};
use rutter_core::redact::Redactor;
use rutter_core::settings::Injection;
use rutter_core::{Hydration, Kind, score, text};
use rutter_store::{Address, Index};

use crate::retrieve::Retriever;
use crate::{Engine, Result};

const PROMPT_LIMIT: usize = 5;

/// A prompt that does not ask about the past only gets what is highly relevant.
const UNASKED_THRESHOLD: f32 = 0.8;

/// What capture wrote is full of incidental words, so a question must share more with it.
const LESSON_THRESHOLD: f32 = 0.5;

/// How much of a cue the activity log keeps.
const MAX_CUE_BYTES: usize = 160;

/// One agent context, at one event.
pub(crate) struct Audience<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) index: &'a Index,
    pub(crate) event: &'a Event,
    pub(crate) host: Capabilities,
    pub(crate) redactor: &'a Redactor,
    /// The bytes that are left for memories.
    pub(crate) room: usize,
}

/// Memories in order, of which only so many are told. More are looked for than that, because some
/// may have been told before.
type Offer = (Vec<Hit>, usize);

impl Audience<'_> {
    /// The memories that a conversation starts with.
    pub(crate) fn brief(&self) -> Result<Option<String>> {
        let hits = self.load(brief::select(self.index.active(), self.engine.env.now))?;
        self.tell(vec![(hits, brief::MAX_MEMORIES)], &Cue::default(), Layout::Brief)
    }

    /// The memories that a prompt asks for with a trigger phrase, or is plainly about.
    pub(crate) fn answer(&self, prompt: &str) -> Result<Option<String>> {
        let trigger = Trigger::find(prompt);
        let cue = trigger
            .as_ref()
            .map_or_else(|| Cue::prompt(prompt), |trigger| Cue::question(&trigger.topic));
        let mut hits = match &trigger {
            Some(trigger) if !trigger.has_topic() => {
                return self.tell(
                    vec![(self.latest(trigger.kind)?, PROMPT_LIMIT)],
                    &cue,
                    Layout::Answer,
                );
            }
            _ => {
                Retriever::new(self.engine, self.index, &cue, &|_, facts| facts.kind != Kind::Rule)
                    .find(2 * PROMPT_LIMIT)?
            }
        };
        let threshold = trigger.map_or(UNASKED_THRESHOLD, |trigger| trigger.threshold);
        hits.retain(|hit| {
            hit.score >= threshold
                && (hit.memory.content.fix.is_none() || hit.score >= LESSON_THRESHOLD)
        });
        self.tell(vec![(hits, PROMPT_LIMIT)], &cue, Layout::Answer)
    }

    /// The memories that concern a tool call, of the kinds that the settings allow.
    pub(crate) fn warn(&self, action: &Action, cue: &Cue) -> Result<Option<String>> {
        let mut offers = Vec::new();
        for (kind, quota) in self.engine.env.settings.injection.quotas(action) {
            let is_of_kind = |_, facts: &Metadata| facts.kind == kind;
            let mut hits =
                Retriever::new(self.engine, self.index, cue, &is_of_kind).find(2 * quota.limit)?;
            hits.retain(|hit| score::rounded(hit.score) >= quota.threshold - 1e-9);
            offers.push((hits, quota.limit));
        }
        self.tell(offers, cue, Layout::Answer)
    }

    /// Renders what the agent's context does not hold yet, and logs that.
    fn tell(&self, offers: Vec<Offer>, cue: &Cue, layout: Layout) -> Result<Option<String>> {
        if offers.iter().all(|(hits, _)| hits.is_empty()) {
            return Ok(None);
        }
        // Where nothing can be written, an answer would come again with every call. A brief comes once.
        let told = if layout == Layout::Brief { self.told().ok() } else { Some(self.told()?) };
        let repeat = offers
            .iter()
            .flat_map(|(hits, _)| hits)
            .find(|hit| cue.is_failure_of(&hit.memory.content));
        let recurred = repeat.map(|hit| Recurred {
            id: hit.memory.id.clone(),
            warned: told.as_ref().is_some_and(|told| told.contains(&hit.memory.id)),
        });
        let is_news = |hit: &Hit| {
            told.as_ref().is_none_or(|told| match layout {
                Layout::Brief => !told.has_glimpsed(&hit.memory.id),
                Layout::Answer => !told.contains(&hit.memory.id),
            })
        };
        let hits = offers
            .into_iter()
            .flat_map(|(hits, limit)| hits.into_iter().filter(is_news).take(limit));
        let (injected, mut memories): (Vec<_>, Vec<_>) = (hits.take(Injection::TOTAL_LIMIT))
            .map(|hit| {
                (
                    Injected {
                        id: hit.memory.id.clone(),
                        score: hit.signals.map(|_| score::rounded(hit.score)),
                    },
                    hit.memory,
                )
            })
            .unzip();

        let hydration = match (self.engine.env.settings.injection.hydration, layout) {
            (Hydration::Files, Layout::Brief) => Hydration::Full,
            (hydration, _) => hydration,
        };
        for memory in &mut memories {
            self.engine.hydrate(memory, hydration);
        }
        let context = render::context(&memories, layout, self.room);
        if let Some((context, told)) = context.as_ref().zip(told) {
            told.record(context)
                .or_else(|error| if layout == Layout::Brief { Ok(()) } else { Err(error) })?;
        }
        let text = context.map(|context| context.text);
        if text.is_some() || recurred.is_some() {
            self.log(cue, injected, text.as_deref().map_or(0, text::tokens), recurred);
        }
        Ok(text)
    }

    fn log(&self, cue: &Cue, injected: Vec<Injected>, tokens: usize, recurred: Option<Recurred>) {
        let cue = text::clip(&self.redactor.text(&cue.to_string()), MAX_CUE_BYTES).into_owned();
        let activity = Activity {
            at: self.engine.env.now,
            session: self.event.session.clone(),
            cue,
            injected,
            tokens,
            recurred,
        };
        // The agent is told whether or not the log can be written.
        let _ = self.engine.activity().append(&self.redactor.json(&activity));
    }

    /// The latest memories of `kind`, for a prompt that names no topic.
    fn latest(&self, kind: Option<Kind>) -> Result<Vec<Hit>> {
        let mut found: Vec<_> =
            self.index.active().filter(|(_, facts)| Some(facts.kind) == kind).collect();
        found.sort_by_key(|(_, facts)| Reverse(facts.updated));
        self.load(found.into_iter().take(PROMPT_LIMIT).map(|(address, _)| address))
    }

    fn load(&self, addresses: impl IntoIterator<Item = Address>) -> Result<Vec<Hit>> {
        let memories =
            addresses.into_iter().filter_map(|address| self.index.memory(address).transpose());
        memories.map(|memory| Ok(Hit { memory: memory?, score: 0.0, signals: None })).collect()
    }
}
