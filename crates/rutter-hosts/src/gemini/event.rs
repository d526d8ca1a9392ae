//! From Gemini's payloads to events.

use rutter_core::Digest;
use rutter_core::event::{Action, Call, Moment, Status};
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
    let moment = match payload.hook_event_name.as_str() {
        "BeforeAgent" => Some(Moment::Prompt(without_injections(&text(payload.prompt.take())))),
        "AfterAgent" => Some(Moment::TurnEnd { said: text(payload.last_assistant_message.take()) }),
        "PreCompress" => (text(payload.source.take()) == "manual")
            .then_some(Moment::Start { keeps_context: false }),
        // A subagent's calls pass for its parent's, which must not count as told what only that saw.
        "AfterTool" if payload.tool_name.as_ref().is_some_and(|name| name.0 == "invoke_agent") => {
            Some(Moment::Start { keeps_context: false })
        }
        "AfterTool" => {
            let response: ToolResponse<'_> = tolerantly(payload.tool_response);
            let result = response.error.map_or_else(
                || Ok(content(response.llm_content)),
                |error| Err(text(error.message)),
            );
            call(&text(payload.tool_name.take()), payload.tool_input, result).map(Moment::Tool)
        }
        _ => payload.lifecycle(),
    };
    Ok(moment.map(|moment| payload.into_request(moment)))
}

/// A call, given its output or its error.
pub(super) fn call(
    tool: &str,
    arguments: Option<&RawValue>,
    result: Result<String, String>,
) -> Option<Call> {
    let input: ToolInput = tolerantly(arguments);
    let is_background = input.run_in_background == Some(true);
    let action = input.action(match tool {
        "run_shell_command" => "Bash",
        "read_file" => "Read",
        "replace" => "Edit",
        "write_file" => "Write",
        _ => return None,
    })?;
    let (status, output) = match (&action, result) {
        // A command with an error of the tool's was not run.
        (Action::Shell(_), Err(error)) => (Status::Unknown, error),
        (_, Err(error)) => (Status::Failed(None), error),
        (Action::Shell(_), Ok(report)) => shell_result(&report),
        (_, Ok(output)) => (Status::Passed, output),
    };
    // Hooks get no id, so the call is named after what it does, as it is in a transcript too.
    let id = format!("{tool}-{}", &Digest::of(format!("{action:?}")).as_str()[..8]);
    Some(Call { id, action, status: if is_background { Status::Unknown } else { status }, output })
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
