//! Turns Cursor's hook payloads into events.

use std::path::PathBuf;

use rutter_core::event::{Action, Call, Event, Moment, Start, Status};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::json_text::{JsonText, text};
use crate::payload::{self, SYSTEM_SHELL, parse_or_default};
use crate::{Error, Request, prompt};

/// The whole error of a command that printed nothing starts with this.
const BEFORE_EXIT_CODE: &str = "Command failed with exit code ";

#[derive(Deserialize)]
struct Payload<'a> {
    hook_event_name: String,
    conversation_id: Option<JsonText>,
    session_id: Option<JsonText>,
    generation_id: Option<JsonText>,
    workspace_roots: Option<Vec<JsonText>>,
    cwd: Option<JsonText>,
    prompt: Option<JsonText>,
    text: Option<JsonText>,
    tool_name: Option<JsonText>,
    tool_use_id: Option<JsonText>,
    error_message: Option<JsonText>,
    failure_type: Option<JsonText>,
    is_interrupt: Option<bool>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    /// A string that holds JSON.
    #[serde(borrow)]
    tool_output: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct ToolInput {
    command: Option<JsonText>,
    cwd: Option<JsonText>,
    working_directory: Option<JsonText>,
    file_path: Option<JsonText>,
    path: Option<JsonText>,
    #[serde(alias = "contents")]
    content: Option<JsonText>,
    old_string: Option<JsonText>,
    new_string: Option<JsonText>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ShellOutput {
    exit_code: Option<i32>,
    output: Option<JsonText>,
    stdout: Option<JsonText>,
    stderr: Option<JsonText>,
}

/// Whether `input` gives Cursor's version, or `None` if it is not a JSON object.
pub(super) fn has_version(input: &str) -> Option<bool> {
    #[derive(Deserialize)]
    struct Versioned {
        cursor_version: Option<IgnoredAny>,
    }
    serde_json::from_str::<Versioned>(input).ok().map(|payload| payload.cursor_version.is_some())
}

pub(super) fn parse(input: &str) -> Result<Option<Request>, Error> {
    let mut payload: Payload<'_> = serde_json::from_str(input)?;
    let mut input: ToolInput = parse_or_default(payload.tool_input);
    // A user's hooks run in Cursor's own folder, and a `cwd` is often empty.
    let root = payload.workspace_roots.take().and_then(|roots| roots.into_iter().next());
    let folders = [root, payload.cwd.take(), input.cwd.take(), input.working_directory.take()];
    let cwd = folders.into_iter().flatten().filter(|it| !it.0.is_empty()).map(path).collect();

    let Some(moment) = payload.moment(input) else { return Ok(None) };
    let session = text(payload.conversation_id.or(payload.session_id));
    let event = Event::new(session.into(), cwd, moment);
    Ok(Some(Request { event_name: payload.hook_event_name, event }))
}

impl Payload<'_> {
    fn moment(&mut self, input: ToolInput) -> Option<Moment> {
        let call = input.into_call(text(self.tool_use_id.take()), &text(self.tool_name.take()));
        Some(match self.hook_event_name.as_str() {
            "sessionStart" => Moment::Start(Start::Fresh),
            "preCompact" => Moment::Start(Start::Compacting),
            "beforeSubmitPrompt" => {
                let id = text(self.generation_id.take());
                Moment::Prompt(prompt::parse(id, &text(self.prompt.take())))
            }
            "preToolUse" => payload::attempt(call?.action, SYSTEM_SHELL),
            "postToolUse" => Moment::Tool(self.succeeded(call?)),
            "postToolUseFailure" => Moment::Tool(self.failed(call?)?),
            // Only the first has the closing words, and only the second follows an interruption.
            "afterAgentResponse" | "stop" => Moment::TurnEnd(text(self.text.take())),
            "sessionEnd" => Moment::End,
            _ => return None,
        })
    }

    fn succeeded(&self, call: Call) -> Call {
        if !matches!(call.action, Action::Shell(_)) {
            return Call { status: Status::Passed, ..call };
        }
        let json = parse_or_default::<JsonText>(self.tool_output).0;
        let ShellOutput { exit_code, output, stdout, stderr } =
            serde_json::from_str(&json).unwrap_or_default();
        let parts = [output.or(stdout), stderr].into_iter().flatten().map(|part| part.0);
        let output = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
        // A command without an exit code may still be running.
        Call { status: exit_code.map_or(Status::Unknown, Status::of_exit), output, ..call }
    }

    /// A call that was denied is left out, since it never ran.
    fn failed(&mut self, call: Call) -> Option<Call> {
        let error = text(self.error_message.take());
        let exit_code = error.strip_prefix(BEFORE_EXIT_CODE).and_then(|it| it.trim().parse().ok());
        let status = match text(self.failure_type.take()).as_str() {
            "permission_denied" => return None,
            "timeout" => Status::Unknown,
            _ if self.is_interrupt == Some(true) => Status::Unknown,
            _ => Status::Failed(exit_code),
        };
        let output = if exit_code.is_some() { String::new() } else { error };
        Some(Call { status, output, ..call })
    }
}

impl ToolInput {
    fn into_call(self, id: String, tool: &str) -> Option<Call> {
        let file = self.file_path.or(self.path).map(path);
        let (action, changed_text) = match tool {
            "Shell" => (Action::Shell(self.command?.0), String::new()),
            "Read" => (Action::Read(file?), String::new()),
            "Write" => (Action::Write(file?), text(self.content)),
            "StrReplace" | "Delete" => {
                let both = format!("{}\n{}", text(self.old_string), text(self.new_string));
                (Action::Edit(vec![file?]), both)
            }
            _ => return None,
        };
        Some(Call { changed_text, ..Call::pending(id, action) })
    }
}

/// On Windows, Cursor writes some paths as `/C:/work`.
fn path(JsonText(text): JsonText) -> PathBuf {
    match text.as_bytes() {
        [b'/', drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => text[1..].into(),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn shell_event(name: &str, mut fields: Value) -> Option<Event> {
        let usual = json!({
            "hook_event_name": name, "conversation_id": "s", "workspace_roots": ["/p", "/q"],
            "tool_name": "Shell", "tool_input": {"command": "make", "cwd": ""},
        });
        for (key, value) in usual.as_object().unwrap() {
            fields.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        parse(&fields.to_string()).unwrap().map(|request| request.event)
    }

    #[test]
    fn each_ending_of_a_command_gives_its_status_and_output() {
        let passed = |output: Value| ("postToolUse", json!({"tool_output": output.to_string()}));
        let failed = |kind, error, is_interrupt| {
            let fields =
                json!({"failure_type": kind, "error_message": error, "is_interrupt": is_interrupt});
            ("postToolUseFailure", fields)
        };
        let silent = "Command failed with exit code 3";
        for ((name, fields), expected) in [
            (passed(json!({"exitCode": 0, "stdout": "ok"})), Some((Status::Passed, "ok"))),
            (passed(json!({"exitCode": 2, "output": "no"})), Some((Status::Failed(Some(2)), "no"))),
            (passed(json!({"pid": 7})), Some((Status::Unknown, ""))),
            (failed("error", "boom", false), Some((Status::Failed(None), "boom"))),
            (failed("error", silent, false), Some((Status::Failed(Some(3)), ""))),
            (failed("error", "boom", true), Some((Status::Unknown, "boom"))),
            (failed("timeout", "late", false), Some((Status::Unknown, "late"))),
            (failed("permission_denied", "no", false), None),
        ] {
            let event = shell_event(name, fields.clone());
            let found = event.as_ref().map(|event| match &event.moment {
                Moment::Tool(call) => (call.status, call.output.as_str()),
                other => panic!("{other:?}"),
            });
            assert_eq!(found, expected, "{fields}");
        }
    }

    #[test]
    fn a_call_runs_in_its_own_folder_or_else_in_the_first_root() {
        for (fields, expected) in [
            (json!({"cwd": ""}), "/p"),
            (json!({"cwd": "/q"}), "/q"),
            (json!({"tool_input": {"command": "make", "working_directory": "web"}}), "/p/web"),
            (json!({"cwd": "/q", "tool_input": {"command": "make", "cwd": "/q/web"}}), "/q/web"),
            (json!({"workspace_roots": ["/C:/work"]}), "C:/work"),
        ] {
            assert_eq!(shell_event("preToolUse", fields).unwrap().cwd, PathBuf::from(expected));
        }
    }
}
