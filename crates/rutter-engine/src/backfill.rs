//! Learning from past conversations, as their hooks would have.

use rutter_core::capture::Step;
use rutter_core::event::{Moment, Recorded};
use rutter_store::Queue;

use crate::flush::add_remarks;
use crate::learn::{Learned, Learner};
use crate::secrets::exposed_by;
use crate::{Engine, Result};

impl Engine {
    /// The steps of a past conversation.
    pub fn replay(&self, transcript: &[Recorded]) -> Vec<Step> {
        let secrets = transcript.iter().flat_map(|Recorded { event, .. }| match &event.moment {
            Moment::Tool(call) => exposed_by(call, &event.cwd),
            _ => Vec::new(),
        });
        let redactor = self.redactor(&secrets.collect::<Vec<_>>());
        let observe = |Recorded { at, event }: &Recorded| self.observe(event, *at, &redactor).steps;
        let mut steps: Vec<_> = transcript.iter().flat_map(observe).collect();
        add_remarks(&mut steps, transcript, &redactor);
        steps
    }

    /// Learns from `conversations`, the oldest first. A dry run stores nothing.
    pub fn backfill(&self, mut conversations: Vec<Vec<Step>>, dry_run: bool) -> Result<Learned> {
        conversations.sort_by_key(|steps| steps.first().map(|step| step.at));
        let queue = Queue::new(&self.project);
        let _lock = (!dry_run).then(|| queue.lock()).transpose()?;
        let mut learner = Learner::new(self)?;
        conversations.iter().try_for_each(|steps| learner.learn(steps))?;
        let outcome = learner.outcome();
        if !dry_run {
            learner.save()?;
        }
        Ok(outcome)
    }
}
