//! Following a context's latest failures, and asking the agent about one that may be a lesson.

use std::time::Duration;

use rutter_core::capture::{Ask, Lesson, Watch};
use rutter_core::session::journal::Entry;
use rutter_store::{IndexCheck, Lock};
use tracing::debug;

use super::Hook;
use crate::learner::Learner;
use crate::{Error, Result, StoreError};

impl Hook<'_> {
    /// Notes the command line, and adds an ask to the reply if one is due.
    pub(super) fn watch(&mut self, may_ask: bool) -> Result<()> {
        let Some(call) = self.observation.entry.as_ref().and_then(Entry::call) else {
            return Ok(());
        };
        let agent = self.input.event.agent.as_deref();
        let offset = self.entry_offset;
        self.session.update_if_needed(|state| state.context_mut(agent).watch.note(call, offset))?;
        // At a failure the agent is busy, and knows nothing yet.
        if !may_ask || call.failure().is_some() {
            return Ok(());
        }
        let due = self.due_lessons()?;
        if due.is_empty() {
            return Ok(());
        }
        // If the lock is taken, the failure stays open and the next call tries again.
        let ask = self.ask_about(&due);
        self.put_to_agent(ask)
    }

    /// Adds `ask` to the reply. There is none while another process is learning.
    pub(super) fn put_to_agent(&mut self, ask: Result<Option<Ask>>) -> Result<()> {
        match ask {
            Err(Error::Store(StoreError::Busy(_))) => {}
            ask => {
                if let Some(ask) = ask? {
                    debug!(id = ask.id.short(), "asked the agent");
                    self.reply.add_context(&ask.to_string());
                }
            }
        }
        Ok(())
    }

    /// The lessons of open failures that the agent could say something about by now.
    fn due_lessons(&self) -> Result<Vec<Lesson>> {
        let watch = self.current_watch();
        let journal = self.journal_in(self.workspace.project());
        // The failure is not in the journal if that could not be written, or belongs to another project.
        let Some(offset) = watch.unsettled_from().filter(|&offset| offset < journal.size()) else {
            return Ok(Vec::new());
        };
        let mut entries = journal.entries_from(offset)?;
        entries.retain(|entry| entry.agent == self.input.event.agent);
        let mut lessons = self.source(&self.workspace).findings(&entries, &self.workspace).lessons;
        lessons.retain(|lesson| watch.is_due(lesson));
        Ok(lessons)
    }

    /// Settles `lessons` in turn, until one of them gives an ask.
    fn ask_about(&mut self, lessons: &[Lesson]) -> Result<Option<Ask>> {
        let mut settled = lessons;
        let mut ask = None;
        if lessons.iter().any(|lesson| lesson.reason.is_open_question()) {
            let _lock = Lock::Learning.take(self.workspace.project(), Duration::ZERO)?;
            let index = self.workspace.index(IndexCheck::Opens)?;
            let mut learner = Learner::new(&self.workspace, index, &self.session.state().secrets)?;
            let has_room = self.current_watch().has_room(learner.suggestions().asks);
            for (number, lesson) in lessons.iter().enumerate().filter(|_| has_room) {
                ask = learner.ask(lesson, self.source(&self.workspace))?;
                if ask.is_some() {
                    settled = &lessons[..=number];
                    break;
                }
            }
            learner.save()?;
        }
        let agent = self.input.event.agent.as_deref();
        self.session
            .update(|state| state.context_mut(agent).watch.settle(settled, ask.is_some()))?;
        Ok(ask)
    }

    pub(super) fn current_watch(&self) -> Watch {
        let context = self.session.state().context(self.input.event.agent.as_deref());
        context.map(|context| context.watch.clone()).unwrap_or_default()
    }
}
