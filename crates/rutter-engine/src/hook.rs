//! What Rutter does at each moment of a conversation.

use rutter_core::event::{Call, Event, Moment, Reply};
use rutter_core::text::counted;
use rutter_store::{Queue, Sessions};

use crate::flush::Kept;
use crate::{Engine, Error, Result};

impl Engine {
    /// Answers an event. The parts of the work do not depend on each other, so the reply comes
    /// together with the errors of those that failed.
    pub fn on(&self, event: &Event) -> (Reply, Vec<Error>) {
        let (mut reply, mut errors) = (Reply::default(), Errors::default());
        match &event.moment {
            Moment::Start { keeps_context } => {
                let sessions = Sessions::new(&self.project);
                if event.agent.is_none() {
                    reply.notice = errors.note(self.flush()).as_ref().and_then(notice);
                    errors.note(sessions.prune());
                }
                if !keeps_context {
                    errors.note(sessions.reset(&event.session, event.agent.as_deref()));
                }
                reply.context = errors.note(self.brief(event)).flatten();
            }
            Moment::Prompt(prompt) => {
                reply.context = errors.note(self.answer_prompt(event, prompt)).flatten();
            }
            Moment::Tool(call) => reply.context = self.on_call(event, call, &mut errors),
            Moment::TurnEnd { .. } => {
                reply.notice = errors.note(self.flush()).as_ref().and_then(notice);
            }
            Moment::End => {
                errors.note(self.flush());
                errors.note(Queue::new(&self.project).close(&event.session));
            }
        }
        (reply, errors.0)
    }

    fn on_call(&self, event: &Event, call: &Call, errors: &mut Errors) -> Option<String> {
        let redactor = errors.note(self.session_redactor(event, call))?;
        let seen = self.observe(event, call, &redactor);
        if let Some(step) = seen.step.filter(|_| self.env.settings.capture) {
            errors.note(Queue::new(&self.project).push(&event.session, &redactor.seal(&step)));
        }
        errors.note(self.warn(event, &seen.cue)).flatten()
    }
}

#[derive(Default)]
struct Errors(Vec<Error>);

impl Errors {
    fn note<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        result.map_err(|error| self.0.push(error.into())).ok()
    }
}

fn notice(kept: &Kept) -> Option<String> {
    let counts: Vec<_> = kept.iter().map(|(kind, &count)| counted(count, kind.as_str())).collect();
    (!kept.is_empty()).then(|| format!("Rutter kept {}. See `rutter list`.", counts.join(", ")))
}
