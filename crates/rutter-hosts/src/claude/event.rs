//! Turns Claude Code's hook payloads into events.

use rutter_core::event::{Action, Call, Moment, Prompt, Status};

use super::wire::{BatchedCall, ToolResponse};
use crate::json_text::{JsonText, text};
use crate::payload::{Payload, ToolInput, parse_or_default};
use crate::{Error, Request, prompt};

/// A result that starts with one of these is from a call that the user rejected or stopped.
const DENIED: [&str; 2] = ["The user doesn't want", "[Request interrupted by user"];

/// In the result of a rejected call, the user's comment follows this text.
const BEFORE_COMMENT: &str = "the user said:\n";

pub(super) fn parse(input: &str) -> Result<Option<Request>, Error> {
    let mut payload: Payload<'_> = serde_json::from_str(input)?;
    let moment = match payload.hook_event_name.as_str() {
        "PreToolUse" => {
            let input: ToolInput = parse_or_default(payload.tool_input);
            input.into_attempt(&text(payload.tool_name.take()))
        }
        "PostToolUse" | "PostToolUseFailure" => call(&mut payload).map(Moment::Tool),
        "PostToolBatch" => rejection(&payload).map(Moment::Prompt),
        _ => payload.lifecycle(),
    };
    Ok(moment.map(|moment| payload.into_request(moment)))
}

fn call(payload: &mut Payload<'_>) -> Option<Call> {
    let input: ToolInput = parse_or_default(payload.tool_input);
    let mut response: ToolResponse = parse_or_default(payload.tool_response);
    let is_unfinished = payload.is_interrupt == Some(true) || input.run_in_background == Some(true);
    let (status, output) = if payload.hook_event_name == "PostToolUseFailure" {
        failure(&text(payload.error.take()))
    } else {
        let read = response.file.take().and_then(|file| file.content);
        let parts = [response.stdout.take(), response.stderr.take(), read];
        let parts: Vec<_> = parts.into_iter().map(text).filter(|part| !part.is_empty()).collect();
        (Status::Passed, parts.join("\n"))
    };
    let status = if is_unfinished { Status::Unknown } else { status };
    let id = text(payload.tool_use_id.take());
    let tool = text(payload.tool_name.take());
    let call = input.into_call(id, &tool)?;
    Some(corrected(Call { status, output, ..call }, &response))
}

/// `call` as it really ended. The client reports a success for a command that it moved to the
/// background at its timeout, and for a fetch that the server refused.
pub(super) fn corrected(call: Call, response: &ToolResponse) -> Call {
    match (&call.action, response.code) {
        (Action::Shell(_), _) if response.timed_out_after_ms.is_some() => call.timed_out(),
        (Action::Fetch(_), Some(code @ 400..)) => {
            // These are the words of the clients that did report it as a failure.
            let output = format!("Request failed with status code {code}");
            Call { status: Status::Failed(None), output, ..call }
        }
        _ if response.interrupted == Some(true) || response.background_task_id.is_some() => {
            Call { status: Status::Unknown, ..call }
        }
        _ => call,
    }
}

/// The user's comment on a call of this batch that they rejected. No other hook reports it.
fn rejection(payload: &Payload<'_>) -> Option<Prompt> {
    let calls: Vec<BatchedCall<'_>> = parse_or_default(payload.tool_calls);
    calls.into_iter().find_map(|call| {
        let result = parse_or_default::<JsonText>(call.tool_response).0;
        let comment =
            Some(comment_in(&result)).filter(|it| is_denial(&result) && !it.is_empty())?;
        Some(Prompt { is_rejection: true, ..prompt::parse(text(call.tool_use_id), comment) })
    })
}

/// Whether a call with this `result` was rejected or stopped by the user.
pub(super) fn is_denial(result: &str) -> bool {
    DENIED.iter().any(|opening| result.starts_with(opening))
}

/// The user's comment in the `result` of a rejected call.
pub(super) fn comment_in(result: &str) -> &str {
    result.split_once(BEFORE_COMMENT).map_or("", |(_, comment)| comment.trim())
}

/// Splits an error into a status and the output. A command's error starts with "Exit code N".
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
