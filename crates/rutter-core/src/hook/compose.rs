//! Writing the text for the model. Rules come first, and memories take the room that they leave.

use tracing::debug;

use super::{Occasion, Request};
use crate::activity::Injected;
use crate::event::{Capabilities, Reply};
use crate::recall::Hit;
use crate::recall::render::{self, Layout};
use crate::rules::{Entry, Style};
use crate::session::{ContextState, ProjectKey};
use crate::{Digest, Memory, MemoryId, score, text};

/// The bytes that a page of rules leaves free for memories, and for the line break before them.
const MEMORY_RESERVE: usize = Layout::Brief.budget() + 1;

/// The size of a page of rules that any later hook can carry.
const PORTABLE_PAGE_BYTES: usize = Capabilities::PORTABLE_BYTES - MEMORY_RESERVE;

/// What the engine found for a [`Request`].
#[derive(Debug, Default)]
pub struct Material {
    /// The rules of an opening, which wait for no path.
    pub opening_rules: Vec<Entry>,
    /// The rules for the paths that a call touched.
    pub path_rules: Vec<Entry>,
    /// The user's words of an opening.
    pub words: Vec<Hit>,
    /// The memories that were [chosen](super::choose) for the event.
    pub answers: Vec<Hit>,
    /// Those of the answers that are given although the context holds them.
    pub repeated: Vec<MemoryId>,
    /// The memories of the brief.
    pub brief: Vec<Hit>,
}

/// What one hook injects.
#[derive(Debug, Default)]
pub struct Composed {
    /// The reply, which has text for the model only.
    pub reply: Reply,
    /// Whether this hook opened the context. Of several parallel hooks, only one does.
    pub has_opened: bool,
    /// How many pages of rules are left for later hooks.
    pub pages_left: usize,
    /// The memories that were injected because they concern the event.
    pub answers: Injection,
    /// The memories that were injected as the brief, with the user's words.
    pub brief: Injection,
}

/// Memories that were injected together, as the activity log records them.
#[derive(Debug, Default, PartialEq)]
pub struct Injection {
    /// Each memory with its score.
    pub memories: Vec<Injected>,
    /// The estimated size of their text.
    pub tokens: usize,
}

/// Composes the text for one request.
pub struct Composer<'a> {
    /// What the plan asked for.
    pub request: &'a Request,
    /// The project that the material is from.
    pub project: &'a ProjectKey,
    /// The host, which decides how many pages a start has.
    pub host: Capabilities,
    /// The layout of rules for this host.
    pub style: Style<'a>,
}

impl Composer<'_> {
    /// Whether there is anything to inject or to note. For most calls there is not, and then the
    /// session's state need not be locked.
    pub fn has_work(&self, material: &Material, context: &ContextState) -> bool {
        self.request.occasion != Occasion::Ongoing
            || !material.answers.is_empty()
            || !material.path_rules.is_empty()
            || !context.postponed_pages.is_empty()
            || context.awaits_words
    }

    /// Writes out what `context` does not hold of `material`, and notes in it that it now does.
    pub fn compose(&self, material: &Material, context: &mut ContextState) -> Composed {
        let has_opened = match self.request.occasion {
            Occasion::Start { page: 0, .. } => {
                context.opened_for.insert(self.project.clone());
                true
            }
            Occasion::LateOpening => context.opened_for.insert(self.project.clone()),
            Occasion::Start { .. } | Occasion::Ongoing => false,
        };

        let mut reply = Reply::default();
        if self.request.wants_rules {
            reply.context = match self.request.occasion {
                Occasion::Start { page, is_resumed } => {
                    self.start_page(&material.opening_rules, page, is_resumed, context)
                }
                Occasion::LateOpening | Occasion::Ongoing => self.next_page(material, context),
            };
        }
        context.memories.retain(|id| !material.repeated.contains(id));
        let mut brief = Injection::default();
        let is_extra_page = matches!(self.request.occasion, Occasion::Start { page: 1.., .. });
        if has_opened || context.awaits_words && !is_extra_page {
            brief = self.add_words(&material.words, context, &mut reply);
        }
        let answers = self.add_memories(&material.answers, Layout::Answer, context, &mut reply);
        if has_opened && self.room(&reply) >= Layout::Brief.budget() {
            let notes = self.add_memories(&material.brief, Layout::Brief, context, &mut reply);
            brief.memories.extend(notes.memories);
            brief.tokens += notes.tokens;
        }
        Composed { reply, has_opened, pages_left: context.postponed_pages.len(), answers, brief }
    }

    /// Page `number` of a start. The hooks of a start run side by side, so each works out the same
    /// pages and injects its own. The first also postpones the pages that no hook carries.
    fn start_page(
        &self,
        rules: &[Entry],
        number: usize,
        is_resumed: bool,
        context: &mut ContextState,
    ) -> Option<String> {
        let hooks = 1 + self.host.extra_pages;
        let pages = self.style.pages(rules, hooks, |number| match number {
            0 => self.request.max_bytes - MEMORY_RESERVE,
            _ if number < hooks => self.request.max_bytes,
            _ => PORTABLE_PAGE_BYTES,
        });
        let take_page = |number: usize, context: &mut ContextState| {
            let held = context.start_pages.remove(&number).filter(|_| is_resumed);
            let page = pages.get(number)?;
            let digest = Digest::of(page);
            let is_held = held.as_ref() == Some(&digest);
            debug!(number, bytes = page.len(), is_held, "page of rules");
            context.start_pages.insert(number, digest);
            (!is_held).then(|| page.clone())
        };

        if number == 0 {
            for entry in rules {
                context.add_rule(&entry.memory);
            }
            context.start_pages.retain(|&number, _| number < pages.len().max(hooks));
            for later in hooks..pages.len() {
                let page = take_page(later, context);
                context.postponed_pages.extend(page);
            }
        }
        take_page(number, context)
    }

    /// The first page that is due. Rules that are new to the context join the end of the line.
    fn next_page(&self, material: &Material, context: &mut ContextState) -> Option<String> {
        let rules = material.opening_rules.iter().chain(&material.path_rules);
        let new_rules: Vec<_> =
            rules.filter(|entry| context.add_rule(&entry.memory)).cloned().collect();
        if !new_rules.is_empty() {
            debug!(count = new_rules.len(), "rules that are new to the context");
            let is_first_in_line = context.postponed_pages.is_empty();
            context.postponed_pages.extend(self.style.pages(&new_rules, 1, |number| {
                if number == 0 && is_first_in_line {
                    self.request.max_bytes - MEMORY_RESERVE
                } else {
                    PORTABLE_PAGE_BYTES
                }
            }));
        }
        context.postponed_pages.pop_front()
    }

    /// Adds the user's words if that leaves the other memories their room. Otherwise they wait for
    /// the next hook, so that neither is cut for the other.
    fn add_words(&self, words: &[Hit], context: &mut ContextState, reply: &mut Reply) -> Injection {
        let memories = memories_of(&new_to(context, words, Layout::Words));
        let rendered = render::memories(&memories, Layout::Words, usize::MAX);
        context.awaits_words =
            rendered.is_some_and(|it| it.text.len() + MEMORY_RESERVE > self.room(reply));
        if context.awaits_words {
            debug!("the user's words wait for the next hook");
            return Injection::default();
        }
        self.add_memories(words, Layout::Words, context, reply)
    }

    fn add_memories(
        &self,
        hits: &[Hit],
        layout: Layout,
        context: &mut ContextState,
        reply: &mut Reply,
    ) -> Injection {
        let hits = new_to(context, hits, layout);
        let memories = memories_of(&hits);
        let Some(rendered) = render::memories(&memories, layout, self.room(reply)) else {
            return Injection::default();
        };
        debug!(?layout, count = hits.len(), bytes = rendered.text.len(), "injected memories");

        reply.add_context(&rendered.text);
        context.memories.extend(rendered.whole);
        context.previews.extend(rendered.previewed);
        let injected = hits.iter().map(|hit| Injected {
            id: hit.memory.id.clone(),
            // A memory that no search ranked has no score.
            score: hit.signals.map(|_| score::rounded(hit.score)),
        });
        Injection { memories: injected.collect(), tokens: text::tokens(&rendered.text) }
    }

    /// The bytes that can still be added to `reply`.
    fn room(&self, reply: &Reply) -> usize {
        let used = reply.context.as_ref().map_or(0, |text| text.len() + 1);
        self.request.max_bytes.saturating_sub(used)
    }
}

/// Those of `hits` that `context` does not hold. A parallel hook may have injected some since they
/// were chosen.
fn new_to<'a>(context: &ContextState, hits: &'a [Hit], layout: Layout) -> Vec<&'a Hit> {
    let is_new = |hit: &&Hit| {
        let is_previewed = layout != Layout::Answer && context.previews.contains(&hit.memory.id);
        !is_previewed && !context.memories.contains(&hit.memory.id)
    };
    hits.iter().filter(is_new).collect()
}

fn memories_of(hits: &[&Hit]) -> Vec<Memory> {
    hits.iter().map(|hit| hit.memory.clone()).collect()
}

#[cfg(test)]
mod tests;
