//! From Gemini's payloads to events.

use std::path::PathBuf;

use rutter_core::Digest;
use rutter_core::event::{Action, Call, Moment, Start, Status};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json_text::{JsonText, text};
use crate::payload::{Payload, ToolInput, tolerantly};
use crate::{Error, Request};

/// The lines after a command's output. Older clients print all of them every time.
const TRAILERS: [&str; 5] =
    ["Error: ", "Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: "];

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
        "BeforeAgent" => Some(Moment::Prompt(without_injections(&text(payload.prompt.take())))),
        "AfterAgent" => Some(Moment::TurnEnd(text(payload.last_assistant_message.take()))),
        // The automatic kind fires before every request, whether or not anything is compressed.
        "PreCompress" => {
            (text(payload.source.take()) == "manual").then_some(Moment::Start(Start::Compacted))
        }
        // A subagent's calls look like its parent's, so what was injected with them was recorded
        // for the parent, which never saw it. The parent's context is treated as emptied.
        "AfterTool" if tool == "invoke_agent" => Some(Moment::Start(Start::Compacted)),
        "AfterTool" => {
            let response: ToolResponse<'_> = tolerantly(payload.tool_response);
            let result = match response.error {
                Some(error) => Err(text(error.message)),
                None => Ok(content(response.llm_content)),
            };
            dir = dir_of(payload.tool_input);
            call(&tool, payload.tool_input, result).map(Moment::Tool)
        }
        _ => payload.lifecycle(),
    };
    Ok(moment.map(|moment| {
        let mut request = payload.into_request(moment);
        request.event.cwd.extend(dir);
        request
    }))
}

/// The folder that a call with these `arguments` runs in, if it is not the session's own.
pub(super) fn dir_of(arguments: Option<&RawValue>) -> Option<PathBuf> {
    Some(tolerantly::<ToolInput>(arguments).dir_path?.0.into())
}

/// A call, given its output or its error.
pub(super) fn call(
    tool: &str,
    arguments: Option<&RawValue>,
    result: Result<String, String>,
) -> Option<Call> {
    let input: ToolInput = tolerantly(arguments);
    let is_background = input.run_in_background == Some(true);
    let claude_name = match tool {
        "run_shell_command" => "Bash",
        "read_file" => "Read",
        "replace" => "Edit",
        "write_file" => "Write",
        _ => return None,
    };
    let id = call_id(tool, &input, &result);
    let call = input.into_call(id, claude_name)?;
    let (status, output) = match (&call.action, result) {
        // An error of the shell tool itself means that the command was not run.
        (Action::Shell(_), Err(error)) => (Status::Unknown, error),
        (_, Err(error)) => (Status::Failed(None), error),
        (Action::Shell(_), Ok(report)) => shell_result(&report),
        (_, Ok(output)) => (Status::Passed, output),
    };
    let status = if is_background { Status::Unknown } else { status };
    Some(Call { status, output, ..call })
}

/// Hooks get no id for a call, so one is made from what the payload and the transcript both have.
/// The exit code and the process group at the end of a report tell a retry from the first try.
fn call_id(tool: &str, input: &ToolInput, result: &Result<String, String>) -> String {
    let arguments = [&input.command, &input.dir_path, &input.file_path];
    let mut parts: Vec<_> = arguments.into_iter().flatten().map(|text| text.0.as_str()).collect();
    match result {
        Ok(report) if input.command.is_some() => {
            let last_lines = report.lines().rev().take(2 * TRAILERS.len());
            let is_trailer = |line: &&str| TRAILERS.iter().any(|start| line.starts_with(start));
            parts.extend(last_lines.filter(is_trailer).take(2));
        }
        Ok(_) => {}
        Err(_) => parts.push("failed"),
    }
    format!("{tool}-{}", &Digest::of(parts.join("\0")).as_str()[..8])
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
            // A line of the output can start so too.
            ("Error: ", _) if value != "(none)" => continue,
            _ => {}
        }
        lines.pop();
    }
    (status, if lines == ["(empty)"] { String::new() } else { lines.join("\n") })
}

/// The text of a string, or of a list of parts.
pub(super) fn content(json: Option<&RawValue>) -> String {
    if json.is_some_and(|json| json.get().starts_with('"')) {
        return tolerantly::<JsonText>(json).0;
    }
    tolerantly::<Vec<Part>>(json)
        .into_iter()
        .filter_map(|part| Some(part.text?.0))
        .collect::<Vec<_>>()
        .join("\n")
}

/// `prompt` without what hooks and the client put into it.
pub(super) fn without_injections(prompt: &str) -> String {
    ["hook_context", "session_context"].iter().fold(prompt.to_owned(), |prompt, tag| {
        let close = format!("</{tag}>");
        let open = format!("<{tag}>");
        let mut parts = prompt.split(&open);
        let before = parts.next().into_iter();
        before
            .chain(parts.map(|part| part.split_once(&close).map_or("", |(_, after)| after)))
            .collect::<String>()
            .trim()
            .to_owned()
    })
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
