//! Gemini's chats, as the events that its hooks would have reported.
//!
//! Newer clients write a header and then a line for each state of a message, of which the last
//! holds. Older ones write one JSON document.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::event::{Event, Moment, Recorded};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::event::{call, content, without_injections};
use crate::{Error, transcript};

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
    #[serde(default)]
    result: Value,
}

/// The project that a folder under `tmp` belongs to.
pub(super) fn project_of(folder: &Path) -> Option<PathBuf> {
    Some(fs::read_to_string(folder.join(".project_root")).ok()?.trim().into())
}

pub(super) fn read(path: &Path, bytes: u64) -> Result<Vec<Recorded>, Error> {
    let mut lines = Vec::new();
    transcript::for_each_line(path, bytes, |line| lines.push(line.to_owned()))?;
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
    let template = Event { agent, ..Event::new(session_id, cwd, Moment::End) };
    let events = latest.iter().flat_map(|message| {
        let moments = moments(message, template.agent.is_none()).into_iter();
        moments.map(|moment| Recorded {
            at: message.timestamp,
            event: Event { moment, ..template.clone() },
        })
    });
    Ok(transcript::with_turn_ends(events.collect()))
}

fn moments(message: &Message, is_main: bool) -> Vec<Moment> {
    let said = Some(without_injections(&content(message.content.as_deref())))
        .filter(|said| !said.is_empty());
    let calls = message.tool_calls.iter().filter_map(|ToolCall { name, args, result }| {
        let response = &result[0]["functionResponse"]["response"];
        let output = response["output"].as_str().map(without_injections);
        let result =
            output.map(Ok).or_else(|| Some(Err(response["error"].as_str()?.to_owned())))?;
        call(name, args.as_deref(), result).map(Moment::Tool)
    });
    match message.kind.as_str() {
        "user" if is_main => said.map(Moment::Prompt).into_iter().collect(),
        "gemini" => said.map(Moment::Remark).into_iter().chain(calls).collect(),
        _ => Vec::new(),
    }
}
