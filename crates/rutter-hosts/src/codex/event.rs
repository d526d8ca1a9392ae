//! From Codex's payloads to events.

use std::path::{Path, PathBuf};

use rutter_core::event::{Action, Call, Moment, Status};

use super::transcript;
use crate::json_text::{JsonText, text};
use crate::payload::{Payload, ToolInput, tolerantly};
use crate::{Error, Request};

pub(super) fn parse(input: &str) -> Result<Option<Request>, Error> {
    let mut payload: Payload<'_> = serde_json::from_str(input)?;
    let moment = match payload.hook_event_name.as_str() {
        "PostToolUse" => call(&mut payload).map(Moment::Tool),
        _ => payload.lifecycle(),
    };
    Ok(moment.map(|moment| payload.into_request(moment)))
}

fn call(payload: &mut Payload<'_>) -> Option<Call> {
    let (id, command) =
        (text(payload.tool_use_id.take()), tolerantly::<ToolInput>(payload.tool_input).command?.0);
    let (action, status) = match text(payload.tool_name.take()).as_str() {
        "Bash" => {
            // The payload has no exit code, and the transcript, which usually has, is no stable interface.
            let exit = payload
                .transcript_path
                .as_ref()
                .and_then(|path| transcript::exit_code(Path::new(path), &id));
            (Action::Shell(command), exit.map_or(Status::Unreported, Status::of_exit))
        }
        // A patch that fails fires no event.
        "apply_patch" => (edit(&command)?, Status::Passed),
        _ => return None,
    };
    Some(Call { id, action, status, output: tolerantly::<JsonText>(payload.tool_response).0 })
}

pub(super) fn edit(patch: &str) -> Option<Action> {
    let marks = ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
    let paths =
        patch.lines().filter_map(|line| marks.iter().find_map(|mark| line.strip_prefix(mark)));
    let paths: Vec<PathBuf> = paths.map(|path| path.trim().into()).collect();
    let changed = patch.lines().filter_map(|line| line.strip_prefix(['+', '-']));
    let text = changed.flat_map(|line| [line, "\n"]).collect();
    match (patch.contains(marks[1]), &paths[..]) {
        (_, []) => None,
        (true, [only]) => Some(Action::Write { path: only.clone(), text }),
        _ => Some(Action::Edit { paths, text }),
    }
}
