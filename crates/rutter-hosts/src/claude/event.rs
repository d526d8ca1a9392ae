//! From Claude Code's payloads to events.

use rutter_core::event::{Call, Moment, Status};

use super::wire::ToolResponse;
use crate::json_text::text;
use crate::payload::{Payload, ToolInput, tolerantly};
use crate::{Error, Request};

pub(super) fn parse(input: &str) -> Result<Option<Request>, Error> {
    let mut payload: Payload<'_> = serde_json::from_str(input)?;
    let moment = match payload.hook_event_name.as_str() {
        "PostToolUse" | "PostToolUseFailure" => call(&mut payload).map(Moment::Tool),
        _ => payload.lifecycle(),
    };
    Ok(moment.map(|moment| payload.into_request(moment)))
}

fn call(payload: &mut Payload<'_>) -> Option<Call> {
    let input: ToolInput = tolerantly(payload.tool_input);
    let response: ToolResponse = tolerantly(payload.tool_response);
    let is_unfinished = [payload.is_interrupt, response.interrupted, input.run_in_background]
        .contains(&Some(true))
        || response.background_task_id.is_some();
    let (status, output) = if payload.hook_event_name == "PostToolUseFailure" {
        failure(&text(payload.error.take()))
    } else {
        let parts = [response.stdout, response.stderr, response.file.and_then(|file| file.content)];
        let parts: Vec<_> = parts.into_iter().map(text).filter(|part| !part.is_empty()).collect();
        (Status::Passed, parts.join("\n"))
    };
    let status = if is_unfinished { Status::Unknown } else { status };
    let call =
        input.into_call(text(payload.tool_use_id.take()), &text(payload.tool_name.take()))?;
    Some(Call { status, output, ..call })
}

/// A failed command's error is "Exit code N" on one line, then its output.
pub(super) fn failure(error: &str) -> (Status, String) {
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    match first.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok()) {
        Some(code) => (Status::Failed(Some(code)), rest.to_owned()),
        None => (Status::Failed(None), error.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(fields: &str) -> Call {
        let input =
            format!(r#"{{"session_id":"s","cwd":"/p","new":{{}},"tool_name":"Bash",{fields}}}"#);
        match parse(&input).unwrap().unwrap().event.moment {
            Moment::Tool(call) => call,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_failure_gives_its_exit_code_and_output_despite_a_lone_surrogate() {
        let call = call(
            r#""hook_event_name":"PostToolUseFailure","tool_input":{"command":"x"},
               "error":"Exit code 7\nboom \ud83d""#,
        );
        assert_eq!(call.status, Status::Failed(Some(7)));
        assert!(call.output.starts_with("boom \u{fffd}"));
    }

    #[test]
    fn a_command_left_running_has_not_passed() {
        let input = r#""tool_input":{"command":"x","run_in_background":true}"#;
        assert_eq!(
            call(&format!(r#""hook_event_name":"PostToolUse",{input}"#)).status,
            Status::Unknown
        );
    }
}
