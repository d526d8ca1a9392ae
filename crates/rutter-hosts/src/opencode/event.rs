//! Turns the payloads of Rutter's plugin into events, and replies into what the plugin applies.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rutter_core::event::{Event, Moment, Reply, Start, Status};
use serde::Deserialize;
use serde_json::json;

use super::part::{self, AFTER_CONTEXT, BEFORE_CONTEXT, Part};
use super::{database, transcript};
use crate::json_text::{JsonText, text};
use crate::{Error, Request, System, User};

#[derive(Deserialize)]
struct Payload<'a> {
    event: String,
    /// The id of the main agent's session. A subagent's own is in `agent`.
    session: String,
    agent: Option<String>,
    agent_type: Option<String>,
    cwd: Option<JsonText>,
    /// OpenCode's home folder and variables, which decide where its database is.
    home: Option<PathBuf>,
    #[serde(default)]
    variables: BTreeMap<String, String>,
    /// The id and the parts of the user's message.
    id: Option<JsonText>,
    #[serde(borrow, default)]
    parts: Vec<Part<'a>>,
    /// The tool call.
    #[serde(borrow, default)]
    part: Part<'a>,
}

pub(super) fn parse(input: &str) -> Result<Option<Request>, Error> {
    let payload: Payload<'_> = serde_json::from_str(input)?;
    let transcript = payload.transcript();
    let Payload { event: event_name, session, agent, agent_type, cwd, id, parts, part, .. } =
        payload;
    let mut cwd = PathBuf::from(text(cwd));
    cwd.extend(part.workdir());
    let moment = match event_name.as_str() {
        "start" => Some(Moment::Start(Start::Fresh)),
        "resume" => Some(Moment::Start(Start::Reopened)),
        "compact" => Some(Moment::Start(Start::Compacted)),
        // A subagent's prompt is written by its parent, not by the user.
        "prompt" if agent.is_none() => part::prompt(text(id), parts).map(Moment::Prompt),
        "attempt" => part.pending_call().map(|call| Moment::Attempt(call.action)),
        "call" => after_call(part),
        "turn_end" => {
            let words = transcript.as_deref().and_then(transcript::closing_words);
            Some(Moment::TurnEnd(words.unwrap_or_default()))
        }
        "end" => Some(Moment::End),
        _ => None,
    };
    Ok(moment.map(|moment| {
        let event =
            Event { agent, agent_type, transcript, ..Event::new(session.into(), cwd, moment) };
        Request { event_name, event }
    }))
}

impl Payload<'_> {
    /// Finding the transcript opens the database, which the hooks of prompts and calls are spared.
    fn transcript(&self) -> Option<PathBuf> {
        if self.agent.is_some() || !["start", "resume", "turn_end"].contains(&self.event.as_str()) {
            return None;
        }
        let variable = &|name: &str| self.variables.get(name).filter(|it| !it.is_empty()).cloned();
        let user = User { home: self.home.clone()?, variable, system: System::CURRENT };
        database::transcript_of(&user, &self.session)
    }
}

/// A rejected call itself is copied from the transcript at the turn's end, as in other hosts.
fn after_call(part: Part<'_>) -> Option<Moment> {
    if let Some(comment) = part.rejection() {
        return Some(Moment::Prompt(comment));
    }
    part.into_call().filter(|call| call.status != Status::Denied).map(Moment::Tool)
}

/// An opening becomes system text. Any other context follows a prompt or a result, and is set off from it.
pub(super) fn answer(event_name: &str, reply: &Reply) -> String {
    let context = reply.context.as_ref().map(|context| match event_name {
        "prompt" | "call" => format!("{BEFORE_CONTEXT}{context}{AFTER_CONTEXT}"),
        _ => context.clone(),
    });
    json!({ "context": context, "notice": reply.notice, "deny": reply.denial }).to_string()
}
