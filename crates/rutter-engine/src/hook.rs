//! What Rutter does at each moment of a conversation.

use std::collections::BTreeMap;

use rutter_core::event::{Event, Moment, Reply};
use rutter_core::text::counted;
use rutter_store::{Queue, Sessions};

use crate::deliver::Audience;
use crate::flush::Transcript;
use crate::learn::Learned;
use crate::{Engine, Error, Result};

impl Engine {
    /// Answers an event. The parts of the work do not depend on each other, so the reply comes
    /// together with the errors of those that failed.
    pub fn on(&self, event: &Event, transcript: Transcript<'_>) -> (Reply, Vec<Error>) {
        let (mut reply, mut errors) = (Reply::default(), Errors::default());
        let Some(redactor) = errors.note(self.session_redactor(event)) else {
            return (reply, errors.0);
        };
        let (queue, seen) =
            (Queue::new(&self.project), self.observe(event, self.env.now, &redactor));
        for step in seen.steps.iter().filter(|_| self.env.settings.capture) {
            errors.note(queue.push(&event.session, &redactor.seal(step)));
        }

        let is_boundary =
            matches!(event.moment, Moment::Start { .. } | Moment::TurnEnd { .. } | Moment::End);
        if is_boundary && event.agent.is_none() {
            reply.notice =
                errors.note(self.flush(&event.session, transcript)).as_ref().and_then(notice);
        }
        let audience = Audience { engine: self, event, redactor: &redactor };
        let context = match &event.moment {
            Moment::Start { keeps_context } => {
                if !keeps_context {
                    errors.note(
                        Sessions::new(&self.project).reset(&event.session, event.agent.as_deref()),
                    );
                }
                audience.brief()
            }
            Moment::Prompt(prompt) => audience.answer(prompt),
            Moment::Tool(_) => audience.warn(&seen.cue),
            Moment::Remark(_) | Moment::TurnEnd { .. } => Ok(None),
            Moment::End => {
                reply.notice = None;
                errors.note(queue.close(&event.session));
                errors.note(Sessions::new(&self.project).prune());
                Ok(None)
            }
        };
        reply.context = errors.note(context).flatten();
        (reply, errors.0)
    }
}

#[derive(Default)]
struct Errors(Vec<Error>);

impl Errors {
    fn note<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        result.map_err(|error| self.0.push(error.into())).ok()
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
