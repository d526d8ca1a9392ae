//! The hook input and output that all three hosts share. Codex and Gemini follow Claude Code's.

use rutter_core::event::{Action, Call, Event, Moment, Reply, Start};
use rutter_core::shell::powershell::as_posix;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::json_text::{JsonText, text};
use crate::{Request, prompt};

/// Claude Code's name for the shell in which the other hosts run commands.
pub(crate) const SYSTEM_SHELL: &str = if cfg!(windows) { "PowerShell" } else { "Bash" };

/// The moment before `action`. A command is for the shell that Claude Code names `shell`, and is put
/// into the syntax that guards read.
pub(crate) fn attempt(action: Action, shell: &str) -> Moment {
    Moment::Attempt(match action {
        Action::Shell(line) if shell == "PowerShell" => Action::Shell(as_posix(&line)),
        action => action,
    })
}

#[derive(Debug, Deserialize)]
pub(crate) struct Payload<'a> {
    pub(crate) hook_event_name: String,
    session_id: Option<JsonText>,
    agent_id: Option<JsonText>,
    agent_type: Option<JsonText>,
    cwd: Option<JsonText>,
    pub(crate) transcript_path: Option<String>,
    #[serde(alias = "trigger")]
    pub(crate) source: Option<JsonText>,
    pub(crate) prompt: Option<JsonText>,
    prompt_id: Option<JsonText>,
    turn_id: Option<JsonText>,
    #[serde(alias = "prompt_response")]
    pub(crate) last_assistant_message: Option<JsonText>,
    pub(crate) tool_name: Option<JsonText>,
    pub(crate) tool_use_id: Option<JsonText>,
    pub(crate) error: Option<JsonText>,
    pub(crate) is_interrupt: Option<bool>,
    // The shape of these two depends on the tool, so they are parsed later.
    #[serde(borrow)]
    pub(crate) tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(crate) tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(crate) tool_calls: Option<&'a RawValue>,
}

impl Payload<'_> {
    /// The moment of an event other than a tool call, going by Claude Code's and Codex's names.
    pub(crate) fn lifecycle(&mut self) -> Option<Moment> {
        Some(match self.hook_event_name.as_str() {
            "SessionStart" => Moment::Start(match text(self.source.take()).as_str() {
                "resume" => Start::Resumed,
                "compact" => Start::Compacted,
                _ => Start::Fresh,
            }),
            "SubagentStart" => Moment::Start(Start::Fresh),
            "UserPromptSubmit" => {
                let id = text(self.prompt_id.take().or(self.turn_id.take()));
                Moment::Prompt(prompt::parse(id, &text(self.prompt.take())))
            }
            "Stop" => Moment::TurnEnd(text(self.last_assistant_message.take())),
            "SessionEnd" => Moment::End,
            _ => return None,
        })
    }

    pub(crate) fn into_request(self, moment: Moment) -> Request {
        let non_empty = |field| Some(text(field)).filter(|text| !text.is_empty());
        let event = Event {
            agent: non_empty(self.agent_id),
            agent_type: non_empty(self.agent_type),
            transcript: self.transcript_path.map(Into::into),
            ..Event::new(text(self.session_id).into(), text(self.cwd).into(), moment)
        };
        Request { event_name: self.hook_event_name, event }
    }
}

/// The arguments of the file and shell tools of Claude Code and Gemini.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct ToolInput {
    pub(crate) command: Option<JsonText>,
    #[serde(alias = "is_background")]
    pub(crate) run_in_background: Option<bool>,
    #[serde(alias = "notebook_path", alias = "absolute_path")]
    pub(crate) file_path: Option<JsonText>,
    pub(crate) old_string: Option<JsonText>,
    #[serde(alias = "new_source")]
    pub(crate) new_string: Option<JsonText>,
    pub(crate) content: Option<JsonText>,
    pub(crate) url: Option<JsonText>,
    /// The folder that Gemini CLI runs a command in, relative to the project.
    #[serde(alias = "directory")]
    pub(crate) dir_path: Option<JsonText>,
}

impl ToolInput {
    /// The moment before a call of the tool that Claude Code names `tool`.
    pub(crate) fn into_attempt(self, tool: &str) -> Option<Moment> {
        Some(attempt(self.into_call(String::new(), tool)?.action, tool))
    }

    /// The call of the tool that Claude Code names `tool`, still without its result.
    pub(crate) fn into_call(self, id: String, tool: &str) -> Option<Call> {
        let (action, changed_text) = match tool {
            "Bash" | "PowerShell" => (Action::Shell(self.command?.0), String::new()),
            "Read" => (Action::Read(self.file_path?.0.into()), String::new()),
            "Edit" | "MultiEdit" | "NotebookEdit" => {
                let both = format!("{}\n{}", text(self.old_string), text(self.new_string));
                (Action::Edit(vec![self.file_path?.0.into()]), both)
            }
            "Write" => (Action::Write(self.file_path?.0.into()), text(self.content)),
            "WebFetch" => (Action::Fetch(self.url?.0), String::new()),
            _ => return None,
        };
        Some(Call { changed_text, ..Call::pending(id, action) })
    }
}

/// Parses `json`, or returns the default if it has another shape. Tools and versions of a host
/// differ in what they send, so an unexpected shape is not an error.
pub(crate) fn parse_or_default<'a, T: Deserialize<'a> + Default>(json: Option<&'a RawValue>) -> T {
    json.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
}

/// Formats a reply. It has only these two keys, because Codex drops a reply with any other.
pub(crate) fn answer(event_name: &str, reply: &Reply) -> String {
    let mut answer = json!({});
    if let Some(context) = &reply.context {
        answer["hookSpecificOutput"] =
            json!({ "hookEventName": event_name, "additionalContext": context });
    }
    if let Some(reason) = &reply.denial {
        answer["hookSpecificOutput"] = json!({
            "hookEventName": event_name,
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        });
    }
    if let Some(notice) = &reply.notice {
        answer["systemMessage"] = json!(notice);
    }
    answer.to_string()
}
