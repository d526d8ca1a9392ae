//! Turns Codex's hook payloads into events.

use std::path::Path;

use rutter_core::event::{Action, Call, Moment, Status};

use super::transcript;
use crate::json_text::{JsonText, text};
use crate::payload::{Payload, SYSTEM_SHELL, ToolInput, parse_or_default};
use crate::{Error, Request, patch};

pub(super) fn parse(input: &str) -> Result<Option<Request>, Error> {
    let mut payload: Payload<'_> = serde_json::from_str(input)?;
    let moment = match payload.hook_event_name.as_str() {
        "PreToolUse" => attempt(&mut payload),
        "PostToolUse" => call(&mut payload).map(Moment::Tool),
        _ => payload.lifecycle(),
    };
    Ok(moment.map(|moment| payload.into_request(moment)))
}

fn attempt(payload: &mut Payload<'_>) -> Option<Moment> {
    let input: ToolInput = parse_or_default(payload.tool_input);
    match text(payload.tool_name.take()).as_str() {
        "Bash" => input.into_attempt(SYSTEM_SHELL),
        "apply_patch" => {
            Some(Moment::Attempt(patch::call(String::new(), &input.command?.0)?.action))
        }
        _ => None,
    }
}

fn call(payload: &mut Payload<'_>) -> Option<Call> {
    let id = text(payload.tool_use_id.take());
    let command = parse_or_default::<ToolInput>(payload.tool_input).command?.0;
    let (call, status) = match text(payload.tool_name.take()).as_str() {
        "Bash" => {
            // The payload has no exit code. The transcript usually has it, but that format is not
            // a stable interface, so its absence is allowed for.
            let path = payload.transcript_path.as_deref().map(Path::new);
            let exit_code = path.and_then(|path| transcript::exit_code(path, &id));
            let status = exit_code.map_or(Status::Unreported, Status::of_exit);
            (Call::pending(id, Action::Shell(command)), status)
        }
        // A patch that fails fires no event.
        "apply_patch" => (patch::call(id, &command)?, Status::Passed),
        _ => return None,
    };
    let output = parse_or_default::<JsonText>(payload.tool_response).0;
    Some(Call { status, output, ..call })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Codex leaves `workdir` out of the tool's input, and sends it as the payload's `cwd`.
    #[test]
    fn a_calls_folder_is_its_workdir() {
        let payload = json!({
            "hook_event_name": "PostToolUse", "session_id": "s", "cwd": "/p/web",
            "tool_name": "Bash", "tool_input": {"command": "make"},
        });
        let request = parse(&payload.to_string()).unwrap().unwrap();
        assert_eq!(request.event.cwd, Path::new("/p/web"));
    }
}
