//! Turns Gemini's hook payloads into events.

use std::path::PathBuf;

use rutter_core::Digest;
use rutter_core::event::{Action, Call, Moment, Start, Status};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::compression;
use crate::json_text::{JsonText, text};
use crate::payload::{Payload, SYSTEM_SHELL, ToolInput, parse_or_default};
use crate::{Error, Request, prompt};

/// The starts of the lines that follow a command's output in its report, in order. Older clients
/// print all of them every time.
const TRAILERS: [&str; 5] =
    ["Error: ", "Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: "];

/// The report of a command that was silent for too long starts with this.
const TIMED_OUT: &str = "Command was automatically cancelled because it exceeded the timeout";

/// How many of a report's last trailers go into a call's id: the process group and the one before.
const TRAILERS_IN_ID: usize = 2;

/// How many of a report's last lines are searched for those trailers.
const SEARCHED_LINES: usize = 2 * TRAILERS.len();

/// How many hex digits of a digest go into a call's id.
const ID_DIGITS: usize = 8;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResponse<'a> {
    /// A string, or a list of parts.
    #[serde(borrow)]
    llm_content: Option<&'a RawValue>,
    error: Option<ToolError>,
}

#[derive(Deserialize)]
struct ToolError {
    message: Option<JsonText>,
}

#[derive(Deserialize)]
struct Part {
    text: Option<JsonText>,
}

pub(super) fn parse(input: &str) -> Result<Option<Request>, Error> {
    let mut payload: Payload<'_> = serde_json::from_str(input)?;
    let tool = text(payload.tool_name.take());
    let mut dir = None;
    let moment = match payload.hook_event_name.as_str() {
        "BeforeAgent" => {
            let sent = without_injections(&text(payload.prompt.take()));
            Some(Moment::Prompt(prompt::parse(String::new(), &sent)))
        }
        "AfterAgent" => Some(Moment::TurnEnd(text(payload.last_assistant_message.take()))),
        // The automatic `PreCompress` fires before every request, whether or not anything is compressed.
        "PreCompress" => {
            (text(payload.source.take()) == "manual").then_some(Moment::Start(Start::Compacted))
        }
        // A subagent's calls cannot be told from its parent's. What was injected into the subagent
        // was therefore recorded for the parent, which never saw it. Treating this as a compaction
        // lets those memories be injected again.
        "AfterTool" if tool == "invoke_agent" => Some(Moment::Start(Start::Compacted)),
        "BeforeTool" => {
            let input: ToolInput = parse_or_default(payload.tool_input);
            dir = dir_of(payload.tool_input);
            claude_name(&tool).and_then(|tool| input.into_attempt(tool))
        }
        "AfterTool" => {
            let response: ToolResponse<'_> = parse_or_default(payload.tool_response);
            let result = match response.error {
                Some(error) => Err(text(error.message)),
                None => Ok(content(response.llm_content)),
            };
            dir = dir_of(payload.tool_input);
            call(&tool, payload.tool_input, result).map(Moment::Tool)
        }
        _ => payload.lifecycle(),
    };
    let Some(moment) = moment else { return Ok(None) };
    let mut request = payload.into_request(moment);
    if let Some(dir) = dir {
        request.event.cwd.push(dir);
    }
    if takes_context(&request.event.moment) {
        request.event.compacted_at =
            request.event.transcript.as_deref().and_then(compression::latest);
    }
    Ok(Some(request))
}

/// Whether the model gets what a hook injects at `moment`. It does not after a tool's own error.
fn takes_context(moment: &Moment) -> bool {
    match moment {
        Moment::Prompt(_) => true,
        Moment::Tool(call) => matches!(call.status, Status::Passed | Status::Failed(Some(_))),
        _ => false,
    }
}

/// The folder that a call with these `arguments` runs in, if it is not the session's own.
pub(super) fn dir_of(arguments: Option<&RawValue>) -> Option<PathBuf> {
    Some(parse_or_default::<ToolInput>(arguments).dir_path?.0.into())
}

/// Builds a call from its output or its error. Returns `None` for a tool that Rutter ignores.
pub(super) fn call(
    tool: &str,
    arguments: Option<&RawValue>,
    result: Result<String, String>,
) -> Option<Call> {
    let input: ToolInput = parse_or_default(arguments);
    let is_background = input.run_in_background == Some(true);
    let id = call_id(tool, &input, &result);
    let call = input.into_call(id, claude_name(tool)?)?;
    let (status, output) = match (&call.action, result) {
        // An error of the shell tool itself means that the command was not run.
        (Action::Shell(_), Err(error)) => (Status::Unknown, error),
        (_, Err(error)) => (Status::Failed(None), error),
        (Action::Shell(_), Ok(report)) if has_timed_out(&report) => return Some(call.timed_out()),
        (Action::Shell(_), Ok(report)) => shell_result(&report),
        (_, Ok(output)) => (Status::Passed, output),
    };
    let status = if is_background { Status::Unknown } else { status };
    Some(Call { status, output, ..call })
}

/// Claude Code's name for the tool that does the same as `tool`.
fn claude_name(tool: &str) -> Option<&'static str> {
    match tool {
        "run_shell_command" => Some(SYSTEM_SHELL),
        "read_file" => Some("Read"),
        "replace" => Some("Edit"),
        "write_file" => Some("Write"),
        _ => None,
    }
}

/// Makes an id for a call from what both the payload and the transcript have, because hooks get
/// none. The exit code and the process group at the end of a report tell a retry from the first try.
fn call_id(tool: &str, input: &ToolInput, result: &Result<String, String>) -> String {
    let arguments = [&input.command, &input.dir_path, &input.file_path];
    let mut parts: Vec<_> = arguments.into_iter().flatten().map(|text| text.0.as_str()).collect();
    match result {
        Ok(report) if input.command.is_some() => {
            let last_lines = report.lines().rev().take(SEARCHED_LINES);
            let is_trailer = |line: &&str| TRAILERS.iter().any(|start| line.starts_with(start));
            parts.extend(last_lines.filter(is_trailer).take(TRAILERS_IN_ID));
        }
        Ok(_) => {}
        Err(_) => parts.push("failed"),
    }
    let digest = Digest::of(parts.join("\0"));
    format!("{tool}-{}", &digest.as_str()[..ID_DIGITS])
}

fn has_timed_out(report: &str) -> bool {
    report.trim_start_matches("<untrusted_context>").trim_start().starts_with(TIMED_OUT)
}

/// Takes a command's output and exit code from the report that the model gets.
fn shell_result(report: &str) -> (Status, String) {
    let report = report.split("</untrusted_context>").next().unwrap_or(report);
    let Some((_, rest)) = report.split_once("Output: ") else {
        return (Status::Unknown, report.to_owned());
    };
    let mut lines: Vec<_> = rest.trim_end().lines().collect();
    let mut status = Status::Passed;
    for trailer in TRAILERS.iter().rev() {
        let Some(value) = lines.last().and_then(|line| line.strip_prefix(trailer)) else {
            continue;
        };
        match (*trailer, value.parse()) {
            ("Exit Code: ", Ok(code)) => status = Status::of_exit(code),
            ("Signal: ", Ok(1..)) => status = Status::Unknown,
            // The command's own output can also have a line that starts with "Error: ".
            ("Error: ", _) if value != "(none)" => continue,
            _ => {}
        }
        lines.pop();
    }
    let output = if lines == ["(empty)"] { String::new() } else { lines.join("\n") };
    (status, output)
}

/// The text of a string, or of a list of parts.
pub(super) fn content(json: Option<&RawValue>) -> String {
    if json.is_some_and(|json| json.get().starts_with('"')) {
        return parse_or_default::<JsonText>(json).0;
    }
    let parts: Vec<Part> = parse_or_default(json);
    let texts: Vec<_> = parts.into_iter().filter_map(|part| Some(part.text?.0)).collect();
    texts.join("\n")
}

/// Removes the context that hooks and the client have injected into `text`.
pub(super) fn without_injections(text: &str) -> String {
    without_element(&without_element(text, "hook_context"), "session_context")
}

/// Removes every `<tag>` element from `text`, including one that is not closed, and trims the rest.
fn without_element(text: &str, tag: &str) -> String {
    let open = format!("<{tag}>");
    let close = format!("</{tag}>");
    let mut parts = text.split(&open);
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        if let Some((_, after)) = part.split_once(&close) {
            kept.push_str(after);
        }
    }
    kept.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commands_report_gives_its_output_and_status() {
        for (report, status, output) in [
            (
                "<untrusted_context>\nOutput: a\nError: b\nExit Code: 7\nProcess Group PGID: 9\n</untrusted_context>",
                Status::Failed(Some(7)),
                "a\nError: b",
            ),
            ("Output: Exit Code: 1\nok\nProcess Group PGID: 9", Status::Passed, "Exit Code: 1\nok"),
            (
                "Command: a\nOutput: (empty)\nError: (none)\nExit Code: 0\nSignal: 0\nBackground PIDs: (none)",
                Status::Passed,
                "",
            ),
            ("Command was cancelled by user", Status::Unknown, "Command was cancelled by user"),
        ] {
            assert_eq!(shell_result(report), (status, output.to_owned()));
        }
    }
}
