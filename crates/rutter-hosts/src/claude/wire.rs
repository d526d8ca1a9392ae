//! Claude Code's JSON, as far as Rutter reads or writes it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json_text::JsonText;

#[derive(Debug, Deserialize)]
pub(super) struct Payload<'a> {
    pub(super) hook_event_name: String,
    pub(super) session_id: Option<JsonText>,
    pub(super) agent_id: Option<JsonText>,
    pub(super) cwd: Option<JsonText>,
    pub(super) transcript_path: Option<JsonText>,
    pub(super) source: Option<JsonText>,
    pub(super) prompt: Option<JsonText>,
    pub(super) last_assistant_message: Option<JsonText>,
    pub(super) tool_name: Option<JsonText>,
    pub(super) tool_use_id: Option<JsonText>,
    pub(super) error: Option<JsonText>,
    pub(super) is_interrupt: Option<bool>,
    // Their shape depends on the tool.
    #[serde(borrow)]
    pub(super) tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) tool_response: Option<&'a RawValue>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct ToolInput {
    pub(super) command: Option<JsonText>,
    pub(super) run_in_background: Option<bool>,
    #[serde(alias = "notebook_path")]
    pub(super) file_path: Option<JsonText>,
    pub(super) old_string: Option<JsonText>,
    #[serde(alias = "new_source")]
    pub(super) new_string: Option<JsonText>,
    pub(super) content: Option<JsonText>,
    pub(super) url: Option<JsonText>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolResponse {
    pub(super) stdout: Option<JsonText>,
    pub(super) stderr: Option<JsonText>,
    pub(super) interrupted: Option<bool>,
    pub(super) background_task_id: Option<JsonText>,
    pub(super) file: Option<ReadFile>,
}

#[derive(Debug, Deserialize)]
pub(super) struct ReadFile {
    pub(super) content: Option<JsonText>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Output<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) hook_specific_output: Option<Context<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) system_message: Option<&'a str>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Context<'a> {
    pub(super) hook_event_name: &'a str,
    pub(super) additional_context: &'a str,
}

/// One line of a transcript.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) timestamp: jiff::Timestamp,
    pub(super) session_id: Option<JsonText>,
    pub(super) agent_id: Option<JsonText>,
    pub(super) cwd: Option<JsonText>,
    pub(super) is_sidechain: Option<bool>,
    pub(super) is_meta: Option<bool>,
    pub(super) is_compact_summary: Option<bool>,
    #[serde(borrow)]
    pub(super) message: Option<Message<'a>>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Message<'a> {
    #[serde(borrow)]
    pub(super) content: Option<&'a RawValue>,
}

/// Text, a tool call or a tool's result.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) text: Option<JsonText>,
    pub(super) id: Option<JsonText>,
    pub(super) name: Option<JsonText>,
    #[serde(borrow)]
    pub(super) input: Option<&'a RawValue>,
    pub(super) tool_use_id: Option<JsonText>,
    pub(super) is_error: Option<bool>,
    #[serde(borrow)]
    pub(super) content: Option<&'a RawValue>,
}
