//! Codex's rollouts, as the events that its hooks would have reported.
//!
//! Newer clients record each finished item. Older ones only have the model's calls and their
//! outputs; those that call tools from JavaScript leave no command that can be read with certainty.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use rutter_core::event::{Action, Call, Event, Moment, Status, TimedEvent, Transcript};
use serde::Deserialize;
use serde_json::Value;

use super::patch;
use crate::Error;
use crate::transcript::{self, Range};

/// How much of a rollout's end is searched for a command that has just finished.
const RECENT_BYTES: [u64; 2] = [32 << 10, 4 << 20];

#[derive(Deserialize)]
struct Line {
    timestamp: Timestamp,
    #[serde(rename = "type")]
    kind: String,
    payload: Value,
}

/// The folder that a session started in.
pub(super) fn cwd(path: &Path) -> Option<PathBuf> {
    let first = BufReader::new(File::open(path).ok()?).lines().next()?.ok()?;
    serde_json::from_str::<Line>(&first).ok()?.payload["cwd"].as_str().map(PathBuf::from)
}

/// The exit code of the command with this `id`.
pub(super) fn exit_code(path: &Path, id: &str) -> Option<i32> {
    RECENT_BYTES.into_iter().find_map(|bytes| {
        let mut code = None;
        let look = |line: &str| {
            if line.contains(id)
                && let Ok(Line { payload, .. }) = serde_json::from_str(line)
                && payload["item"]["id"] == id
            {
                code = exit_of(&payload["item"]);
            }
        };
        transcript::for_each_line(path, Range::last(bytes), look).ok().and(code)
    })
}

pub(super) fn read(path: &Path, range: Range) -> Result<Transcript, Error> {
    let mut reader = Reader::default();
    let end = transcript::for_each_line(path, range, |line| {
        if let Ok(line) = serde_json::from_str(line) {
            reader.line(&line);
        }
    })?;
    let has_calls = reader.items.iter().any(|item| matches!(item.event.moment, Moment::Tool(_)));
    let events = if has_calls || reader.older.is_empty() { reader.items } else { reader.older };
    Ok(Transcript { events: transcript::with_turn_ends(events), end })
}

/// A moment, and the folder that it names. That is empty if it happened in the session's own.
type Located = (Moment, PathBuf);

#[derive(Default)]
struct Reader {
    session: String,
    agent: Option<String>,
    /// The folder that the session started in.
    cwd: PathBuf,
    /// The events in the newer format.
    items: Vec<TimedEvent>,
    /// The events in the older format.
    older: Vec<TimedEvent>,
    /// The calls in the older format whose output has not come yet, by id, each with its folder.
    pending: HashMap<String, (Call, PathBuf)>,
}

impl Reader {
    fn line(&mut self, Line { timestamp, kind, payload }: &Line) {
        if kind == "session_meta" {
            let thread = text(&payload["id"]);
            self.session = payload["session_id"].as_str().unwrap_or(&thread).to_owned();
            self.agent = (self.session != thread).then_some(thread);
            self.cwd = text(&payload["cwd"]).into();
        }
        let is_item = payload["type"] == "item_completed";
        let found = if is_item { item(&payload["item"]) } else { self.older(payload) };
        let Some((moment, dir)) = found else { return };
        // A subagent's prompt is written by its parent, not by the user.
        if self.agent.is_some() && matches!(moment, Moment::Prompt(_)) {
            return;
        }
        let event = Event::new(self.session.as_str().into(), self.cwd.join(dir), moment);
        let event = Event { agent: self.agent.clone(), ..event };
        let events = if is_item { &mut self.items } else { &mut self.older };
        events.push(TimedEvent { at: *timestamp, event });
    }

    fn older(&mut self, payload: &Value) -> Option<Located> {
        let id = text(&payload["call_id"]);
        let message = || text(&payload["message"]);
        let begun = match (payload["type"].as_str()?, payload["name"].as_str()) {
            ("user_message", _) => return Some((Moment::Prompt(message()), PathBuf::new())),
            ("agent_message", _) => return Some((Moment::Remark(message()), PathBuf::new())),
            ("function_call_output" | "custom_tool_call_output", _) => {
                let (call, dir) = self.pending.remove(&id)?;
                return Some((Moment::Tool(with_report(call, &text(&payload["output"]))), dir));
            }
            ("custom_tool_call", Some("apply_patch")) => {
                (patch::call(id.clone(), payload["input"].as_str()?)?, PathBuf::new())
            }
            ("function_call", Some("exec_command" | "shell_command")) => {
                let arguments: Value = payload["arguments"].as_str()?.parse().ok()?;
                let line = arguments["cmd"].as_str().or(arguments["command"].as_str())?;
                let call = Call::pending(id.clone(), Action::Shell(line.to_owned()));
                (call, text(&arguments["workdir"]).into())
            }
            _ => return None,
        };
        self.pending.insert(id, begun);
        None
    }
}

/// `call` with the result in `report`, which is a header with the exit code and then the output.
fn with_report(call: Call, report: &str) -> Call {
    let (header, output) = report.split_once("Output:\n").unwrap_or((report, ""));
    let exit_code = header.lines().find_map(|line| {
        let code =
            line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "));
        code?.parse().ok()
    });
    let status = exit_code.map_or(Status::Unknown, Status::of_exit);
    Call { status, output: output.to_owned(), ..call }
}

fn item(item: &Value) -> Option<Located> {
    let message = || {
        let parts = item["content"].as_array().into_iter().flatten();
        parts.map(|part| text(&part["text"])).collect::<Vec<_>>().join("\n")
    };
    let call = |action, changed_text, status| {
        let (status, output) = match item["status"].as_str() {
            Some("declined") => (Status::Denied, String::new()),
            _ => (status, text(&item["aggregated_output"])),
        };
        Moment::Tool(Call { id: text(&item["id"]), action, changed_text, status, output })
    };
    let moment = match item["type"].as_str()? {
        "UserMessage" => Moment::Prompt(message()),
        "AgentMessage" => Moment::Remark(message()),
        "CommandExecution" => {
            // The command is the shell, its flag and the line.
            let line = text(item["command"].as_array()?.last()?);
            let status = exit_of(item).map_or(Status::Unknown, Status::of_exit);
            call(Action::Shell(line), String::new(), status)
        }
        "FileChange" => {
            let changes = item["changes"].as_object().filter(|changes| !changes.is_empty())?;
            let texts: Vec<_> = changes
                .values()
                .flat_map(|change| [text(&change["content"]), text(&change["unified_diff"])])
                .collect();
            let files = changes.keys().map(PathBuf::from).collect();
            call(Action::Edit(files), texts.join("\n"), Status::Passed)
        }
        _ => return None,
    };
    Some((moment, folder(&text(&item["cwd"]))))
}

/// The folder that an item names, which newer clients write as a `file:` URL.
fn folder(cwd: &str) -> PathBuf {
    match cwd.strip_prefix("file://") {
        Some(encoded) => percent_decode_str(encoded).decode_utf8_lossy().into_owned().into(),
        None => cwd.into(),
    }
}

fn exit_of(item: &Value) -> Option<i32> {
    item["exit_code"].as_i64()?.try_into().ok()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
