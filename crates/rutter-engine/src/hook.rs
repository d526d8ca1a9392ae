//! What Rutter does at each moment of a conversation.

use std::collections::{BTreeMap, BTreeSet};

use rutter_core::event::{Event, Moment, Reply};
use rutter_core::text::counted;
use rutter_store::{Index, Patience, Queue, Scrutiny, Sessions};

use crate::deliver::Audience;
use crate::flush::Transcript;
use crate::learn::Learned;
use crate::{Engine, Error, Result, StoreError};

/// What came of an event. The parts of the work do not depend on each other, so there is a reply
/// even if some of them failed.
#[derive(Debug, Default)]
pub struct Handled {
    /// What to tell the host.
    pub reply: Reply,
    /// What went wrong.
    pub errors: Vec<Error>,
    /// What is left for a process that nobody waits for.
    pub chores: BTreeSet<Chore>,
}

/// Work that takes longer than a hook may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chore {
    /// [`Engine::reindex`].
    Reindex,
    /// [`Engine::tidy`].
    Tidy,
}

impl Handled {
    fn note<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        match result.map_err(Into::into) {
            Ok(value) => return Some(value),
            Err(Error::Store(StoreError::TooMuchForAHook)) => {
                self.chores.insert(Chore::Reindex);
            }
            Err(error) => {
                self.chores.extend(
                    matches!(error, Error::Store(StoreError::Index(_))).then_some(Chore::Reindex),
                );
                self.errors.push(error);
            }
        }
        None
    }
}

impl Engine {
    /// Answers an event.
    pub fn on(&self, event: &Event, transcript: Transcript<'_>) -> Handled {
        let (settings, mut handled) = (&self.env.settings, Handled::default());
        let Some(redactor) = handled.note(self.session_redactor(event)) else { return handled };
        let (queue, sessions) = (Queue::new(&self.project), Sessions::new(&self.project));
        let seen = self.observe(event, self.env.now, &redactor);
        for step in seen.steps.iter().filter(|_| settings.captures()) {
            handled.note(queue.push(&event.session, &redactor.seal(step)));
        }

        let is_boundary =
            matches!(event.moment, Moment::Start { .. } | Moment::TurnEnd { .. } | Moment::End);
        if is_boundary && event.agent.is_none() && settings.captures() {
            let learned = handled.note(self.flush(&event.session, transcript)).unwrap_or_default();
            handled.reply.notice = notice(&learned).filter(|_| event.moment != Moment::End);
            handled.chores.extend(
                (!learned.kept.is_empty() && settings.chat_model.is_some()).then_some(Chore::Tidy),
            );
        }
        match event.moment {
            Moment::Start { keeps_context: false } => {
                handled.note(sessions.reset(&event.session, event.agent.as_deref()));
            }
            Moment::End => {
                handled.note(queue.close(&event.session).and_then(|()| sessions.prune()));
            }
            _ => {}
        }

        let has_audience =
            matches!(event.moment, Moment::Start { .. } | Moment::Prompt(_) | Moment::Tool(_));
        if has_audience
            && settings.injects()
            && let Some(index) = self.index_for(event, &mut handled)
        {
            let audience = Audience { engine: self, index: &index, event, redactor: &redactor };
            let context = match &event.moment {
                Moment::Prompt(prompt) => audience.answer(prompt),
                Moment::Tool(call) => audience.warn(&call.action, &seen.cue),
                _ => audience.brief(),
            };
            handled.reply.context = handled.note(context).flatten();
        }
        handled
    }

    /// The start of a conversation has time to check the index, and what became of anchored files.
    fn index_for(&self, event: &Event, handled: &mut Handled) -> Option<Index> {
        if matches!(event.moment, Moment::Start { .. })
            && event.agent.is_none()
            && let Some(index) = handled.note(self.index(Scrutiny::Quick))
        {
            let followed = handled.note(self.library.follow_anchors(&index, Patience::Glance));
            return Some(followed.flatten().unwrap_or(index));
        }
        handled.note(self.index(Scrutiny::Opens))
    }
}

fn notice(learned: &Learned) -> Option<String> {
    let mut kinds = BTreeMap::<_, usize>::new();
    for memory in &learned.kept {
        *kinds.entry(memory.content.kind).or_default() += 1;
    }
    let counts: Vec<_> = kinds.iter().map(|(kind, &count)| counted(count, kind.as_str())).collect();
    (!counts.is_empty()).then(|| format!("Rutter kept {}. See `rutter list`.", counts.join(", ")))
}
