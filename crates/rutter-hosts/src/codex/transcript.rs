//! Codex's rollouts, as the events that its hooks would have reported.
//!
//! Newer clients record each finished item. Older ones only have the model's calls and their
//! outputs; those that call tools from JavaScript leave no command that can be read with certainty.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::event::{Action, Call, Event, Moment, Recorded, Status};
use serde::Deserialize;
use serde_json::Value;

use super::event::edit;
use crate::{Error, transcript};

/// How much of a rollout's end is searched for a command that has just finished.
const RECENT_BYTES: [u64; 2] = [32 << 10, 4 << 20];

#[derive(Deserialize)]
struct Line {
    timestamp: Timestamp,
    #[serde(rename = "type")]
    kind: String,
    payload: Value,
}

/// The folder that a conversation started in.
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
        transcript::for_each_line(path, bytes, look).ok().and(code)
    })
}

pub(super) fn read(path: &Path, bytes: u64) -> Result<Vec<Recorded>, Error> {
    let mut reader = Reader {
        template: Event::new(String::new(), PathBuf::new(), Moment::End),
        items: Vec::new(),
        older: Vec::new(),
        pending: HashMap::new(),
    };
    transcript::for_each_line(path, bytes, |line| {
        if let Ok(line) = serde_json::from_str(line) {
            reader.line(&line);
        }
    })?;
    let has_calls =
        reader.items.iter().any(|recorded| matches!(recorded.event.moment, Moment::Tool(_)));
    Ok(transcript::with_turn_ends(if has_calls || reader.older.is_empty() {
        reader.items
    } else {
        reader.older
    }))
}

struct Reader {
    /// What all its events have in common.
    template: Event,
    items: Vec<Recorded>,
    older: Vec<Recorded>,
    /// The calls whose output has not come yet.
    pending: HashMap<String, Action>,
}

impl Reader {
    fn line(&mut self, Line { timestamp, kind, payload }: &Line) {
        if kind == "session_meta" {
            let (thread, session) = (text(&payload["id"]), payload["session_id"].as_str());
            self.template.agent =
                session.is_some_and(|session| session != thread).then(|| thread.clone());
            self.template.session = session.map_or(thread, str::to_owned);
            self.template.cwd = text(&payload["cwd"]).into();
        }
        let is_item = payload["type"] == "item_completed";
        let moment = if is_item { item(&payload["item"]) } else { self.older(payload) };
        // A subagent's prompt is written by its parent, not by the user.
        let moment = moment
            .filter(|moment| self.template.agent.is_none() || !matches!(moment, Moment::Prompt(_)));
        let recorded = moment.map(|moment| Recorded {
            at: *timestamp,
            event: Event { moment, ..self.template.clone() },
        });
        if is_item { &mut self.items } else { &mut self.older }.extend(recorded);
    }

    fn older(&mut self, payload: &Value) -> Option<Moment> {
        let id = text(&payload["call_id"]);
        let action = match (payload["type"].as_str()?, payload["name"].as_str()) {
            ("user_message", _) => return Some(Moment::Prompt(text(&payload["message"]))),
            ("agent_message", _) => return Some(Moment::Remark(text(&payload["message"]))),
            ("function_call_output" | "custom_tool_call_output", _) => {
                let (action, output) = (self.pending.remove(&id)?, text(&payload["output"]));
                let (head, output) = output.split_once("Output:\n").unwrap_or((&output, ""));
                let code = head.lines().find_map(|line| {
                    line.strip_prefix("Process exited with code ")
                        .or(line.strip_prefix("Exit code: "))?
                        .parse()
                        .ok()
                });
                return Some(Moment::Tool(Call {
                    id,
                    action,
                    status: code.map_or(Status::Unknown, Status::of_exit),
                    output: output.to_owned(),
                }));
            }
            ("custom_tool_call", Some("apply_patch")) => edit(payload["input"].as_str()?)?,
            ("function_call", Some("exec_command" | "shell_command")) => {
                let arguments: Value = payload["arguments"].as_str()?.parse().ok()?;
                Action::Shell(
                    arguments["cmd"].as_str().or(arguments["command"].as_str())?.to_owned(),
                )
            }
            _ => return None,
        };
        self.pending.insert(id, action);
        None
    }
}

fn item(item: &Value) -> Option<Moment> {
    let said = || {
        item["content"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|part| text(&part["text"]))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let call = |action, status| {
        Moment::Tool(Call {
            id: text(&item["id"]),
            action,
            status,
            output: text(&item["aggregated_output"]),
        })
    };
    Some(match item["type"].as_str()? {
        "UserMessage" => Moment::Prompt(said()),
        "AgentMessage" => Moment::Remark(said()),
        // The command is the shell, its flag and the line.
        "CommandExecution" => call(
            Action::Shell(text(item["command"].as_array()?.last()?)),
            exit_of(item).map_or(Status::Unknown, Status::of_exit),
        ),
        "FileChange" => {
            let changes = item["changes"].as_object().filter(|changes| !changes.is_empty())?;
            let texts = changes
                .values()
                .flat_map(|change| [text(&change["content"]), text(&change["unified_diff"])]);
            call(
                Action::Edit {
                    paths: changes.keys().map(PathBuf::from).collect(),
                    text: texts.collect::<Vec<_>>().join("\n"),
                },
                Status::Passed,
            )
        }
        _ => return None,
    })
}

fn exit_of(item: &Value) -> Option<i32> {
    item["exit_code"].as_i64()?.try_into().ok()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
