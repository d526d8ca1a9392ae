//! From Claude Code's payloads to events, and from replies to its output.

use rutter_core::event::{Action, Call, Event, Moment, Reply, Status};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::wire::{Context, Output, Payload, ToolInput, ToolResponse};
use crate::Error;
use crate::json_text::text;

/// One call of the hook.
#[derive(Debug)]
pub struct Request {
    /// The reply must repeat it, or its context is dropped.
    event_name: String,
    /// What happened.
    pub event: Event,
}

impl Request {
    /// Reads a payload, or gives `None` for an event or a tool that Rutter has no use for.
    pub fn parse(input: &str) -> Result<Option<Self>, Error> {
        let mut payload: Payload<'_> = serde_json::from_str(input)?;
        let Some(moment) = moment(&mut payload) else { return Ok(None) };
        let present = |field| Some(text(field)).filter(|text| !text.is_empty());
        let event = Event {
            session: text(payload.session_id),
            agent: present(payload.agent_id),
            cwd: text(payload.cwd).into(),
            transcript: present(payload.transcript_path).map(Into::into),
            moment,
        };
        Ok(Some(Self { event_name: payload.hook_event_name, event }))
    }

    /// What to print for `reply`, which for silence is nothing.
    pub fn answer(&self, reply: &Reply) -> Option<String> {
        let context =
            |text| Context { hook_event_name: &self.event_name, additional_context: text };
        let output = Output {
            hook_specific_output: reply.context.as_deref().map(context),
            system_message: reply.notice.as_deref(),
        };
        serde_json::to_string(&output).ok().filter(|_| *reply != Reply::default())
    }
}

fn moment(payload: &mut Payload<'_>) -> Option<Moment> {
    Some(match payload.hook_event_name.as_str() {
        "SessionStart" => Moment::Start { keeps_context: text(payload.source.take()) == "resume" },
        "SubagentStart" => Moment::Start { keeps_context: false },
        "UserPromptSubmit" => Moment::Prompt(text(payload.prompt.take())),
        "PostToolUse" | "PostToolUseFailure" => Moment::Tool(call(payload)?),
        "Stop" => Moment::TurnEnd { said: text(payload.last_assistant_message.take()) },
        "SessionEnd" => Moment::End,
        _ => return None,
    })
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
    Some(Call {
        id: text(payload.tool_use_id.take()),
        action: action(&text(payload.tool_name.take()), input)?,
        status: if is_unfinished { Status::Unknown } else { status },
        output,
    })
}

pub(super) fn action(tool: &str, input: ToolInput) -> Option<Action> {
    Some(match tool {
        "Bash" => Action::Shell(input.command?.0),
        "Read" => Action::Read(input.file_path?.0.into()),
        "Edit" | "MultiEdit" | "NotebookEdit" => Action::Edit {
            path: input.file_path?.0.into(),
            text: format!("{}\n{}", text(input.old_string), text(input.new_string)),
        },
        "Write" => Action::Write { path: input.file_path?.0.into(), text: text(input.content) },
        "WebFetch" => Action::Fetch(input.url?.0),
        _ => return None,
    })
}

/// A failed command's error is "Exit code N" on one line, then its output.
pub(super) fn failure(error: &str) -> (Status, String) {
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    match first.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok()) {
        Some(code) => (Status::Failed(Some(code)), rest.to_owned()),
        None => (Status::Failed(None), error.to_owned()),
    }
}

/// Other tools, and other versions of these, have other shapes.
pub(super) fn tolerantly<T: DeserializeOwned + Default>(json: Option<&RawValue>) -> T {
    json.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(fields: &str) -> Call {
        let input =
            format!(r#"{{"session_id":"s","cwd":"/p","new":{{}},"tool_name":"Bash",{fields}}}"#);
        match Request::parse(&input).unwrap().unwrap().event.moment {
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
