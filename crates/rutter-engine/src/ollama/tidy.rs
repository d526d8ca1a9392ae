//! Better titles for captured lessons.

use std::time::Duration;

use rutter_core::capture::is_faithful_title;
use rutter_core::{Content, Fix, Memory, Origin, Store};
use rutter_store::Queue;

use super::client::{Client, Error};
use crate::{Engine, Filter, Result};

const INSTRUCTION: &str = "Rewrite the first line of this note as one short, plain title that tells \
    a colleague what to do. Keep all text in backticks exactly as it is. Reply with the title only.";
const MAX_TOKENS: u32 = 60;
const WAIT: Duration = Duration::from_mins(1);

impl Engine {
    /// Offers each captured lesson to the chat model once, and returns those that it retitled.
    /// The body, which holds the fix, is never reworded.
    pub fn tidy(&self) -> Result<Vec<Memory>> {
        let model = self.env.settings.chat_model.as_deref().ok_or(Error::Unset("chat_model"))?;
        let _only_one = Queue::new(&self.project).lock_tidying()?;
        let (client, mut tidied) = (Client::new(self), Vec::new());
        // Nobody attends this, so it leaves alone what a team would see.
        for memory in
            self.list(&Filter { stores: vec![Store::Local], ..Filter::default() }, false)?
        {
            let Content {
                origin: Origin::Capture, fix: Some(fix @ Fix { tidied: false, .. }), ..
            } = &memory.content
            else {
                continue;
            };
            let offered =
                client.chat(model, INSTRUCTION, &memory.content.text(), MAX_TOKENS, WAIT)?;
            let offered = offered.trim_matches('"');
            // The model took its time, in which the memory may have changed.
            if self.show(memory.id.as_str()).is_ok_and(|now| now.content == memory.content) {
                let is_taken =
                    offered != memory.content.title && is_faithful_title(offered, &memory.content);
                let title = if is_taken { offered } else { &memory.content.title }.to_owned();
                let content = Content {
                    title,
                    fix: Some(Fix { tidied: true, ..fix.clone() }),
                    ..memory.content.clone()
                };
                tidied.extend(Some(self.edit(&memory, content)?).filter(|_| is_taken));
            }
        }
        Ok(tidied)
    }
}
