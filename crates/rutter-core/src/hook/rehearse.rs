//! Composing a whole opening outside any session, to show a person what their agent would get.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Composer, Material, Occasion, Request};
use crate::event::Capabilities;
use crate::session::{ContextState, ProjectKey};
use crate::settings::Settings;
use crate::{MemoryId, text};

/// When a part of an opening reaches the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Arrival {
    /// With one of the hooks of the start.
    Start,
    /// With the first prompt, because the host takes nothing at a start.
    FirstPrompt,
    /// With a later hook, because it did not fit before.
    Later,
}

/// The text that one hook injects.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Message {
    /// When it comes.
    pub arrival: Arrival,
    /// The text.
    pub text: String,
    /// Its estimated size.
    pub tokens: usize,
}

/// An opening as a new context would get it.
#[derive(Debug, Default)]
pub struct Rehearsal {
    /// What each hook injects, in order.
    pub messages: Vec<Message>,
    /// The user's words and the memories of the brief that are among it.
    pub memories: BTreeSet<MemoryId>,
    /// The estimated size of those.
    pub memory_tokens: usize,
}

/// Composes `material` for each hook that carries a part of a new context's opening.
pub fn rehearse(
    material: &Material,
    project: &ProjectKey,
    host: Capabilities,
    settings: &Settings,
) -> Rehearsal {
    let start = (0..=host.extra_pages).map(|page| Occasion::Start { page, is_resumed: false });
    let first = if host.injects_at_start { start.collect() } else { vec![Occasion::LateOpening] };
    let mut first = first.into_iter();
    let mut context = ContextState::default();
    let mut rehearsal = Rehearsal::default();
    while let Some(occasion) = first.next().or_else(|| {
        (context.awaits_words || !context.postponed_pages.is_empty()).then_some(Occasion::Ongoing)
    }) {
        let (arrival, max_bytes) = match occasion {
            Occasion::Start { .. } => (Arrival::Start, host.start_bytes),
            Occasion::LateOpening => (Arrival::FirstPrompt, host.start_bytes),
            Occasion::Ongoing => (Arrival::Later, Capabilities::PORTABLE_BYTES),
        };
        // The material holds only what is wanted.
        let request = &Request {
            occasion,
            wants_rules: true,
            wants_brief: true,
            searches: Vec::new(),
            max_bytes,
        };
        let style = settings.context_injection.delivery(host.id).style();
        let composed = Composer { request, project, host, style }.compose(material, &mut context);
        rehearsal.memories.extend(composed.brief.memories.into_iter().map(|memory| memory.id));
        rehearsal.memory_tokens += composed.brief.tokens;
        match composed.reply.context {
            Some(text) => {
                rehearsal.messages.push(Message { arrival, tokens: text::tokens(&text), text });
            }
            None if occasion == Occasion::Ongoing => break,
            None => {}
        }
    }
    rehearsal
}
