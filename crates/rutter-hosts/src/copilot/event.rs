//! Turns Copilot CLI's hook payloads into events.

use std::path::{Path, PathBuf};

use rutter_core::event::{Call, Event, Moment, Prompt, Start};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::tool::{self, ShellReport};
use super::{live, transcript};
use crate::json_text::{JsonText, text};
use crate::payload::{self, SYSTEM_SHELL, parse_or_default};
use crate::{Error, Request, prompt};

/// The starts of the prompts that Copilot writes itself: when work in the background ends, and to
/// keep its autopilot going. It drops what a hook injects with the first sort.
const OWN_PROMPTS: [&str; 2] =
    ["<system_notification>", "You have not yet marked the task as complete"];

#[derive(Deserialize)]
struct Payload<'a> {
    hook_event_name: Option<String>,
    /// For a subagent's events this is its own id, and `parent_agent_id` is the session's.
    #[serde(alias = "sessionId")]
    session_id: Option<JsonText>,
    parent_agent_id: Option<JsonText>,
    agent_id: Option<JsonText>,
    agent_type: Option<JsonText>,
    /// A subagent's start does not name its event, and no other payload has this.
    #[serde(rename = "agentName")]
    agent_name: Option<IgnoredAny>,
    cwd: Option<JsonText>,
    transcript_path: Option<PathBuf>,
    source: Option<JsonText>,
    prompt: Option<JsonText>,
    tool_name: Option<JsonText>,
    error: Option<JsonText>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_result: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct ToolResult {
    text_result_for_llm: Option<JsonText>,
}

/// Whether `input` has a time, which Copilot's payloads have and Claude Code's lack.
pub(super) fn has_timestamp(input: &str) -> bool {
    #[derive(Deserialize)]
    struct Timed {
        timestamp: Option<IgnoredAny>,
    }
    serde_json::from_str::<Timed>(input).is_ok_and(|payload| payload.timestamp.is_some())
}

/// Most payloads do not name the transcript, so it is looked for in Copilot's folder `dir`.
pub(super) fn parse(input: &str, dir: Option<&Path>) -> Result<Option<Request>, Error> {
    let mut payload: Payload<'_> = serde_json::from_str(input)?;
    let non_empty = |field| Some(text(field)).filter(|text| !text.is_empty());
    let agent = non_empty(payload.agent_id.take());
    let parent = non_empty(payload.parent_agent_id.take());
    let session = parent.unwrap_or_else(|| text(payload.session_id.take()));
    let file = payload.transcript_path.take().or_else(|| transcript::path(dir?, &session));
    let event_name = match payload.hook_event_name.take() {
        None if payload.agent_name.is_some() => "SubagentStart".to_owned(),
        name => name.unwrap_or_default(),
    };
    let Some(moment) = payload.moment(&event_name, agent.is_none(), file.as_deref()) else {
        return Ok(None);
    };
    let event = Event {
        agent,
        agent_type: non_empty(payload.agent_type),
        transcript: file,
        ..Event::new(session.into(), text(payload.cwd).into(), moment)
    };
    Ok(Some(Request { event_name, event }))
}

impl Payload<'_> {
    fn moment(&mut self, event: &str, is_main_agent: bool, file: Option<&Path>) -> Option<Moment> {
        let tool = text(self.tool_name.take());
        let call = || tool::call(&tool, self.tool_input);
        Some(match event {
            // A session is resumed without what was injected at its start.
            "SessionStart" if text(self.source.take()) == "resume" => {
                Moment::Start(Start::Compacted)
            }
            "SessionStart" | "SubagentStart" => Moment::Start(Start::Fresh),
            "PreCompact" => Moment::Start(Start::Compacting),
            // A subagent's prompt is written by its parent, not by the user.
            "UserPromptSubmit" if is_main_agent => {
                let sent = text(self.prompt.take());
                let reason = file.and_then(live::reason_to_go_on);
                Moment::Prompt(users_prompt(&sent, reason.as_deref())?)
            }
            "PreToolUse" => payload::attempt(call()?.action, SYSTEM_SHELL),
            "PostToolUse" => {
                let result = parse_or_default::<ToolResult>(self.tool_result).text_result_for_llm;
                let result = text(result);
                let call = if tool::reads_shell(&tool) { awaited(&result, file?) } else { call() };
                Moment::Tool(tool::succeeded(call?, &result))
            }
            "PostToolUseFailure" => Moment::Tool(tool::failed(call()?, text(self.error.take()))),
            "Stop" if is_main_agent => {
                Moment::TurnEnd(file.and_then(live::closing_words).unwrap_or_default())
            }
            "SessionEnd" => Moment::End,
            _ => return None,
        })
    }
}

/// The command that was left running, if `result` shows that it has ended.
fn awaited(result: &str, file: &Path) -> Option<Call> {
    let report = ShellReport::of(result);
    report.exit_code().and_then(|_| live::running_command(file, report.shell_id()?))
}

/// The prompt that Copilot `sent`, unless it wrote that itself. The `reason` for which another tool's
/// hook kept the last turn from ending also comes as a prompt, and nobody typed it.
pub(super) fn users_prompt(sent: &str, reason: Option<&str>) -> Option<Prompt> {
    let is_own = OWN_PROMPTS.iter().any(|start| sent.starts_with(start));
    let is_reason = reason.is_some_and(|reason| reason.trim() == sent.trim());
    (!is_own && !is_reason).then(|| prompt::parse(String::new(), sent))
}
