//! Gemini's chats, as the events that its hooks would have reported.
//!
//! Newer clients write a header and then a line for each state of a message, of which the last
//! holds. Older ones write one JSON document.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::event::{Call, Event, Moment, Status, TimedEvent, Transcript};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::event::{call, content, dir_of, without_injections};
use crate::Error;
use crate::transcript::{self, Range};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    session_id: String,
    kind: Option<String>,
    #[serde(default)]
    messages: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    id: String,
    timestamp: Timestamp,
    #[serde(rename = "type")]
    kind: String,
    content: Option<Box<RawValue>>,
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
}

#[derive(Deserialize)]
struct ToolCall {
    name: String,
    args: Option<Box<RawValue>>,
    status: Option<String>,
    #[serde(default)]
    result: Value,
}

/// The project that a folder under `tmp` belongs to.
pub(super) fn project_of(folder: &Path) -> Option<PathBuf> {
    Some(fs::read_to_string(folder.join(".project_root")).ok()?.trim().into())
}

pub(super) fn read(path: &Path, range: Range) -> Result<Transcript, Error> {
    let mut lines = Vec::new();
    let end = transcript::for_each_line(path, range, |line| lines.push(line.to_owned()))?;
    let header = serde_json::from_str(&lines.concat())
        .ok()
        .or_else(|| serde_json::from_str(lines.first()?).ok());
    let Header { session_id, kind, messages } = header.unwrap_or_default();

    let (mut latest, mut places) = (Vec::<Message>::new(), HashMap::new());
    let texts = messages.iter().map(|json| json.get()).chain(lines.iter().map(String::as_str));
    for message in texts.filter_map(|text| serde_json::from_str::<Message>(text).ok()) {
        let place = *places.entry(message.id.clone()).or_insert(latest.len());
        if place < latest.len() { latest[place] = message } else { latest.push(message) }
    }

    let cwd = path.ancestors().take(4).find_map(project_of).unwrap_or_default();
    let agent = kind.filter(|kind| kind != "main").map(|_| session_id.clone());
    let mut events = Vec::new();
    for message in &latest {
        for (moment, dir) in moments(message, agent.is_none()) {
            let mut event = Event::new(session_id.as_str().into(), cwd.clone(), moment);
            event.agent.clone_from(&agent);
            event.cwd.extend(dir);
            events.push(TimedEvent { at: message.timestamp, event });
        }
    }
    Ok(Transcript { events: transcript::with_turn_ends(events), end })
}

/// The moments in a message, each with its folder if that is not the session's own.
fn moments(message: &Message, is_main_agent: bool) -> Vec<(Moment, Option<PathBuf>)> {
    let text = without_injections(&content(message.content.as_deref()));
    let text = Some(text).filter(|text| !text.is_empty());
    let prose = match message.kind.as_str() {
        "user" if is_main_agent => text.map(Moment::Prompt),
        "gemini" => text.map(Moment::Remark),
        _ => None,
    };
    let calls = message.tool_calls.iter().filter_map(|tool_call| {
        Some((Moment::Tool(finished(tool_call)?), dir_of(tool_call.args.as_deref())))
    });
    prose.map(|moment| (moment, None)).into_iter().chain(calls).collect()
}

/// The call with its result, unless it is still running or is of a tool that Rutter does not read.
fn finished(ToolCall { name, args, status, result }: &ToolCall) -> Option<Call> {
    if status.as_deref() == Some("cancelled") {
        let call = call(name, args.as_deref(), Err(String::new()))?;
        return Some(Call { status: Status::Denied, ..call });
    }
    let response = &result[0]["functionResponse"]["response"];
    let result = match response["output"].as_str() {
        Some(output) => Ok(without_injections(output)),
        None => Err(response["error"].as_str()?.to_owned()),
    };
    call(name, args.as_deref(), result)
}
