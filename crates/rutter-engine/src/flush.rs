//! Turning the queue into memories.

use std::collections::HashMap;

use rutter_core::capture::Step;
use rutter_core::event::{Moment, Recorded};
use rutter_core::redact::Redactor;
use rutter_core::text;
use rutter_store::{Journal, Queue, Sessions};

use crate::learn::{Learned, Learner};
use crate::{Engine, Result};

/// How much of what an agent said after a failure is read.
const MAX_REMARK_BYTES: usize = 4096;

/// Gives the latest events of a conversation's transcript. It is only called if they are needed.
pub type Transcript<'a> = &'a dyn Fn() -> Vec<Recorded>;

impl Engine {
    /// Learns from every journal that has steps waiting, whichever session wrote it.
    pub(crate) fn flush(&self, session: &str, transcript: Transcript<'_>) -> Result<Learned> {
        let queue = Queue::new(&self.project);
        if !queue.is_waiting() {
            return Ok(Learned::default());
        }
        let _lock = queue.lock()?;
        let (journals, mut learner) = (queue.waiting()?, Learner::new(self)?);
        for mut steps in journals.iter().map(steps) {
            if steps.iter().any(|step| step.session == session && step.failure.is_some()) {
                let redactor = self.redactor(&Sessions::new(&self.project).secrets(session)?);
                add_remarks(&mut steps, &transcript(), &redactor);
            }
            learner.learn(&steps)?;
        }
        let outcome = learner.outcome();
        learner.save()?;
        journals.into_iter().try_for_each(Journal::settle)?;
        Ok(outcome)
    }
}

/// A line that a crash cut short is skipped.
fn steps(journal: &Journal) -> Vec<Step> {
    let lines = journal.flushed.lines().chain(journal.waiting.lines());
    lines.filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Gives each failed step what the agent said right after it.
pub(crate) fn add_remarks(steps: &mut [Step], transcript: &[Recorded], redactor: &Redactor) {
    let remarks = transcript.array_windows().filter_map(|[first, next]| {
        match (&first.event.moment, &next.event.moment) {
            (Moment::Tool(call), Moment::Remark(said)) => Some((&call.id, said)),
            _ => None,
        }
    });
    let remarks: HashMap<_, _> = remarks.collect();
    for step in steps.iter_mut().filter(|step| step.failure.is_some()) {
        if let Some(said) = remarks.get(&step.call) {
            step.remark = redactor.text(text::head(said, MAX_REMARK_BYTES)).into_owned();
        }
    }
}
