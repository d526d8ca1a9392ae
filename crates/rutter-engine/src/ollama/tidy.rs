//! Better titles for captured lessons.

use std::time::Duration;

use rutter_core::capture::is_faithful_title;
use rutter_core::{Memory, Origin, Store};
use rutter_store::Lock;

use super::client::{self, Client};
use crate::{Error, Filter, Memories, Result, Workspace};

const INSTRUCTION: &str = "Rewrite the first line of this note as one short, plain title that tells \
    a colleague what to do. Keep all text in backticks exactly as it is. Reply with the title only.";
const MAX_TOKENS: u32 = 60;
const WAIT: Duration = Duration::from_mins(1);

/// Offers each captured lesson to the chat model once, and returns those that got a new title.
/// The body holds the fix, and is never reworded.
pub fn tidy(workspace: &Workspace) -> Result<Vec<Memory>> {
    let model = workspace.settings().chat_model.as_deref();
    let model = model.ok_or(client::Error::Unset("chat_model"))?;
    let _lock = Lock::Tidying.take(workspace.project(), Duration::ZERO)?;
    let client = Client::new(workspace);
    let memories = Memories::new(workspace, Origin::Capture);

    // Nobody reads the new titles first, so memories that the team would see are left alone.
    let local = Filter { stores: vec![Store::Local], ..Filter::default() };
    let mut retitled = Vec::new();
    for lesson in memories.list(&local)? {
        let mut content = lesson.content.clone();
        match &mut content.fix {
            Some(fix) if !fix.tidied && content.origin == Origin::Capture => fix.tidied = true,
            _ => continue,
        }
        // A lesson that gets a slow or an empty answer has had its turn, or it would hold up the rest.
        let reply = match client.chat(model, INSTRUCTION, &content.text(), MAX_TOKENS, WAIT) {
            reply @ (Ok(_) | Err(client::Error::Slow(_))) => reply,
            Err(error) => return Err(error.into()),
        };
        let title = reply.as_deref().unwrap_or_default().trim_matches('"');
        let is_new = !title.is_empty() && title != content.title;
        let is_retitled = is_new && is_faithful_title(title, &content);
        if is_retitled {
            title.clone_into(&mut content.title);
        }
        match memories.edit(&lesson, content) {
            Ok(memory) if is_retitled => retitled.push(memory),
            // The model is slow, and the memory may have been edited or forgotten meanwhile.
            Ok(_) | Err(Error::Changed(_) | Error::Forgotten(_)) => {}
            Err(error) => return Err(error),
        }
        reply?;
    }
    Ok(retitled)
}
