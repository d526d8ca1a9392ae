//! Asking the agent, at a prompt, about what the user has just said or what it found itself.

use std::time::Duration;

use rutter_core::capture::{Ask, Lesson};
use rutter_store::{IndexCheck, Lock};

use super::Hook;
use crate::Result;
use crate::learner::Learner;

/// Another session may be learning. A prompt waits only this long for it, and then goes without an ask.
const LOCK_WAIT: Duration = Duration::from_millis(100);

impl Hook<'_> {
    /// Finds the quotes in the prompt, and adds an ask to the reply if one is due.
    pub(super) fn hear(&mut self, may_ask: bool) -> Result<()> {
        let entries = self.observation.entry.as_slice();
        let lessons = self.source(&self.workspace).findings(entries, &self.workspace).lessons;
        self.has_heard = !lessons.is_empty();
        let has_finding = self.session.state().finding.is_some();
        if !may_ask || !self.has_heard && !has_finding {
            return Ok(());
        }
        let ask = self.ask_at_prompt(lessons);
        self.put_to_agent(ask)
    }

    /// Only suggestions are stored here. A write to git could hold back the reply, so the memories
    /// follow after it, under the same ids.
    fn ask_at_prompt(&mut self, lessons: Vec<Lesson>) -> Result<Option<Ask>> {
        let _lock = Lock::Learning.take(self.workspace.project(), LOCK_WAIT)?;
        let index = self.workspace.index(IndexCheck::Opens)?;
        let state = self.session.state();
        let mut learner = Learner::new(&self.workspace, index, &state.secrets)?;
        let counts = learner.suggestions().asks;
        if !self.current_watch().has_room_at_prompt(counts) {
            return Ok(None);
        }
        let mut ask = None;
        for lesson in lessons {
            if ask.is_none() {
                ask = learner.hear(lesson)?;
            }
        }
        let is_about_finding = ask.is_none();
        if let Some(id) = state.finding.as_ref().filter(|_| is_about_finding) {
            ask = learner.ask_about_finding(id);
        }
        learner.save_suggestions()?;
        let agent = self.input.event.agent.as_deref();
        self.session.update_if_needed(|state| {
            // By the next prompt, the finding would no longer be the agent's latest words.
            state.finding = None;
            if ask.is_some() {
                state.context_mut(agent).watch.count_ask_at_prompt();
                state.was_asked_about_finding |= is_about_finding;
            }
        })?;
        Ok(ask)
    }
}
