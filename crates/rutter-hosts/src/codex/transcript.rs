//! Codex's transcripts, which it calls rollouts, as the events that its hooks would have reported.
//!
//! Newer clients record each finished item. The legacy format has only the model's calls and their
//! outputs. A call that was made from JavaScript is skipped there, because its command cannot be
//! read with certainty.

use std::collections::HashMap;
use std::mem;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use rutter_core::event::{Action, Call, Event, Moment, Status, TimedEvent, Transcript};
use rutter_core::path_text::split_drive;
use serde::Deserialize;
use serde_json::Value;

use super::rewinds;
use crate::transcript::{self, LineReader, Piece, Pieces, Range};
use crate::{Error, patch, prompt, todos};

/// How much of a transcript's end is searched for a command that has just finished. The small size
/// is tried first, because it is nearly always enough.
const RECENT_BYTES: [u64; 2] = [32 << 10, 4 << 20];

/// In the legacy format, the result of a call that the user rejected or stopped has one of these.
const DENIED: [&str; 2] = ["rejected by user", "aborted by user"];

#[derive(Deserialize)]
struct Line {
    timestamp: Timestamp,
    #[serde(rename = "type")]
    kind: String,
    payload: Value,
}

/// The first line, which describes the session.
fn header(path: &Path) -> Option<Line> {
    serde_json::from_str(&transcript::first_line(path)?).ok()
}

/// The folder that a session started in.
pub(super) fn start_dir(path: &Path) -> Option<PathBuf> {
    header(path)?.payload["cwd"].as_str().map(PathBuf::from)
}

/// The exit code of the command with this `id`.
pub(super) fn exit_code(path: &Path, id: &str) -> Option<i32> {
    RECENT_BYTES.into_iter().find_map(|bytes| {
        let mut code = None;
        let check_line = |line: &str, _| {
            if line.contains(id)
                && let Ok(Line { payload, .. }) = serde_json::from_str(line)
                && payload["item"]["id"] == id
            {
                code = exit_code_of(&payload["item"]);
            }
        };
        transcript::for_each_line(path, Range::last(bytes), check_line).ok()?;
        code
    })
}

pub(super) fn read(path: &Path, range: Range) -> Result<Transcript, Error> {
    let mut reader = Reader::default();
    // The range may start after the header.
    if let Some(header) = header(path) {
        reader.note_session(&header);
    }
    let end = transcript::for_each_line(path, range, |line, _| reader.read_line(line))?;
    Ok(Transcript { events: transcript::with_turn_ends(reader.take().events), end })
}

pub(super) fn read_pieces(path: &Path, pieces: Pieces<'_>) -> Result<(), Error> {
    pieces.read(path, Reader::default(), Some(&mut rewinds::tracker()))
}

/// A moment and the folder that it happened in, which is empty for the session's own folder.
type MomentInDir = (Moment, PathBuf);

#[derive(Default)]
struct Reader {
    session: String,
    agent: Option<String>,
    /// The folder that the session started in.
    cwd: PathBuf,
    /// The branch that it started on.
    branch: Option<String>,
    /// Whether a call has come in the newer format.
    items_have_calls: bool,
    /// The events in the newer format.
    items: Vec<TimedEvent>,
    /// The events in the legacy format.
    legacy: Vec<TimedEvent>,
    /// The calls in the legacy format whose output has not come yet, by id, each with its folder.
    pending: HashMap<String, (Call, PathBuf)>,
}

impl LineReader for Reader {
    fn read_line(&mut self, line: &str) {
        if let Ok(line) = serde_json::from_str(line) {
            self.line(&line);
        }
    }

    /// Some clients write both formats, so only one of them is used.
    fn take(&mut self) -> Piece {
        let items = mem::take(&mut self.items);
        let legacy = mem::take(&mut self.legacy);
        self.items_have_calls |= items.iter().any(|it| matches!(it.event.moment, Moment::Tool(_)));
        let is_todos = |it: &TimedEvent| matches!(it.event.moment, Moment::Todos(_));
        let use_items = self.items_have_calls || legacy.iter().all(is_todos);
        let branches = vec![(Timestamp::MIN, self.branch.clone())];
        Piece { events: if use_items { items } else { legacy }, branches }
    }
}

impl Reader {
    /// Takes the session, the agent and the folder from a line that describes the session.
    fn note_session(&mut self, Line { kind, payload, .. }: &Line) {
        if kind == "session_meta" {
            // A subagent has a thread of its own in its parent's session.
            let thread = text(&payload["id"]);
            payload["session_id"].as_str().unwrap_or(&thread).clone_into(&mut self.session);
            self.agent = (self.session != thread).then_some(thread);
            self.cwd = text(&payload["cwd"]).into();
            self.branch = payload["git"]["branch"].as_str().map(str::to_owned);
        }
    }

    fn line(&mut self, line: &Line) {
        self.note_session(line);
        let payload = &line.payload;
        let is_item = payload["type"] == "item_completed";
        let found =
            if is_item { item_moment(&payload["item"]) } else { self.legacy_moment(payload) };
        let Some((moment, dir)) = found else { return };
        // A subagent's prompt is written by its parent, not by the user.
        if self.agent.is_some() && matches!(moment, Moment::Prompt(_)) {
            return;
        }
        let event = Event::new(self.session.as_str().into(), self.cwd.join(dir), moment);
        let event = Event { agent: self.agent.clone(), ..event };
        let timed = TimedEvent { at: line.timestamp, event };
        // No item records a change of the plan, so both formats have it from the model's call.
        if matches!(timed.event.moment, Moment::Todos(_)) {
            self.items.push(timed.clone());
        }
        let events = if is_item { &mut self.items } else { &mut self.legacy };
        events.push(timed);
    }

    /// The moment in a line of the legacy format. A call has none until its output arrives.
    fn legacy_moment(&mut self, payload: &Value) -> Option<MomentInDir> {
        let id = text(&payload["call_id"]);
        let message = || text(&payload["message"]);
        let started = match (payload["type"].as_str()?, payload["name"].as_str()) {
            ("user_message", _) => {
                return Some((
                    Moment::Prompt(prompt::parse(String::new(), &message())),
                    PathBuf::new(),
                ));
            }
            ("agent_message", _) => return Some((Moment::Remark(message()), PathBuf::new())),
            ("function_call_output" | "custom_tool_call_output", _) => {
                let (call, dir) = self.pending.remove(&id)?;
                return Some((Moment::Tool(with_report(call, &text(&payload["output"]))), dir));
            }
            ("function_call", Some(tool)) if todos::is_tool(tool) => {
                let arguments = payload["arguments"].as_str()?.parse().ok()?;
                return Some((todos::moment(tool, &arguments, "")?, PathBuf::new()));
            }
            ("custom_tool_call", Some("exec")) => {
                return Some((todos::in_script(payload["input"].as_str()?)?, PathBuf::new()));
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
        self.pending.insert(id, started);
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
    if exit_code.is_none() && DENIED.iter().any(|phrase| header.contains(phrase)) {
        return Call { status: Status::Denied, ..call };
    }
    let status = exit_code.map_or(Status::Unknown, Status::of_exit);
    Call { status, output: output.to_owned(), ..call }
}

/// The moment in a finished item of the newer format.
fn item_moment(item: &Value) -> Option<MomentInDir> {
    let message = || {
        let parts = item["content"].as_array().into_iter().flatten();
        parts.map(|part| text(&part["text"])).collect::<Vec<_>>().join("\n")
    };
    let call = |action, changed_text, status| {
        let (status, output) = match item["status"].as_str() {
            // Codex's dialog takes no comment. What the user has to say comes as the next prompt.
            Some("declined") => (Status::Denied, String::new()),
            _ => (status, text(&item["aggregated_output"])),
        };
        Moment::Tool(Call { id: text(&item["id"]), action, changed_text, status, output })
    };
    let moment = match item["type"].as_str()? {
        "UserMessage" => Moment::Prompt(prompt::parse(String::new(), &message())),
        "AgentMessage" => Moment::Remark(message()),
        "CommandExecution" => {
            // The array holds the shell, its flag and then the command line.
            let line = text(item["command"].as_array()?.last()?);
            let status = exit_code_of(item).map_or(Status::Unknown, Status::of_exit);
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
        "McpToolCall" => transcript::other_call(&item.to_string()),
        _ => return None,
    };
    Some((moment, folder(&text(&item["cwd"]))))
}

/// The folder that an item names, which newer clients write as a `file:` URL.
fn folder(cwd: &str) -> PathBuf {
    let Some(encoded) = cwd.strip_prefix("file://") else { return cwd.into() };
    let path = percent_decode_str(encoded).decode_utf8_lossy();
    match path.strip_prefix('/') {
        Some(on_drive) if split_drive(on_drive).is_some() => on_drive.into(),
        Some(_) => path.into_owned().into(),
        // The URL names a server.
        None => format!("//{path}").into(),
    }
}

fn exit_code_of(item: &Value) -> Option<i32> {
    item["exit_code"].as_i64()?.try_into().ok()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::codex::Codex;
    use crate::test_support::{TIME, TranscriptFile, calls, remarks};

    fn line(kind: &str, payload: &Value) -> Value {
        json!({"timestamp": TIME, "type": kind, "payload": payload})
    }

    fn session() -> Value {
        line("session_meta", &json!({"id": "s", "cwd": "/p"}))
    }

    fn item(item: &Value) -> Value {
        line("event_msg", &json!({"type": "item_completed", "item": item}))
    }

    fn command(cwd: &str, status: &str) -> Vec<Value> {
        vec![item(&json!({
            "type": "CommandExecution", "id": "c", "command": ["sh", "-c", "make"],
            "cwd": cwd, "status": status, "aggregated_output": "printed",
        }))]
    }

    fn legacy_command(workdir: Option<&str>, report: &str) -> Vec<Value> {
        let arguments = json!({"cmd": "make", "workdir": workdir}).to_string();
        let call = json!({"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": arguments});
        let output = json!({"type": "function_call_output", "call_id": "c", "output": report});
        vec![line("response_item", &call), line("response_item", &output)]
    }

    #[test]
    fn a_calls_folder_is_its_workdir_wherever_the_read_starts() {
        for (lines, folder) in [
            (command("file:///p/my%20app", "completed"), "/p/my app"),
            (command("/p/web", "completed"), "/p/web"),
            (legacy_command(Some("/q"), ""), "/q"),
            (legacy_command(Some("web"), ""), "/p/web"),
            (legacy_command(None, ""), "/p"),
        ] {
            let mut file = TranscriptFile::new(&Codex);
            let from_start = file.append_and_read(&[vec![session()], lines.clone()].concat());
            assert_eq!(from_start[0].cwd, Path::new(folder));
            assert_eq!(file.append_and_read(&lines), from_start, "{folder}");
        }
    }

    #[test]
    fn a_call_that_the_user_rejected_or_stopped_is_denied() {
        let printed = "Exit code: 1\nOutput:\naborted by user";
        for (lines, status, output) in [
            (command("/p", "declined"), Status::Denied, ""),
            (legacy_command(None, "exec command rejected by user"), Status::Denied, ""),
            (legacy_command(None, "Wall time: 2.0 seconds\naborted by user"), Status::Denied, ""),
            (legacy_command(None, printed), Status::Failed(Some(1)), "aborted by user"),
        ] {
            let events = TranscriptFile::new(&Codex).append_and_read(&lines);
            let call = calls(&events)[0];
            assert_eq!((call.status, call.output.as_str()), (status, output));
        }
    }

    #[test]
    fn reading_on_gives_only_new_events() {
        let mut file = TranscriptFile::new(&Codex);
        file.append_and_read(&[session()]);
        for text in ["one", "two"] {
            let message = item(&json!({"type": "AgentMessage", "content": [{"text": text}]}));
            assert_eq!(remarks(&file.append_and_read(&[message])), [text]);
        }
        assert_eq!(file.append_and_read(&[]), []);
    }

    #[test]
    fn a_folder_of_windows_is_read_from_its_url() {
        assert_eq!(folder("file:///C:/my%20app"), Path::new("C:/my app"));
        assert_eq!(folder("file://server/share/app").as_os_str(), "//server/share/app");
    }
}
