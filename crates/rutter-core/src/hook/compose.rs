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
    /// The memories that were [chosen](super::choose) for the event.
    pub answers: Vec<Hit>,
    /// Those of the answers that are given although the context holds them.
    pub repeated: Vec<MemoryId>,
    /// The memories of the brief.
    pub brief: Vec<Hit>,
    /// The rules for paths and the answers that were left out, because the host has loaded them.
    pub loaded: Vec<Memory>,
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
    /// The memories that were injected as the brief.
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
            || !material.loaded.is_empty()
            || !context.postponed_pages.is_empty()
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

        for memory in &material.loaded {
            context.add_loaded(memory);
        }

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
        let answers = self.add_memories(&material.answers, Layout::Answer, context, &mut reply);
        let brief = if has_opened && self.room(&reply) >= Layout::Brief.budget() {
            self.add_memories(&material.brief, Layout::Brief, context, &mut reply)
        } else {
            Injection::default()
        };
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

    fn add_memories(
        &self,
        hits: &[Hit],
        layout: Layout,
        context: &mut ContextState,
        reply: &mut Reply,
    ) -> Injection {
        // A parallel hook may have injected some of these since they were chosen.
        let is_new = |hit: &&Hit| {
            let is_previewed = layout == Layout::Brief && context.previews.contains(&hit.memory.id);
            !is_previewed && !context.memories.contains(&hit.memory.id)
        };
        let hits: Vec<_> = hits.iter().filter(is_new).collect();
        let memories: Vec<Memory> = hits.iter().map(|hit| hit.memory.clone()).collect();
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

#[cfg(test)]
mod tests;
