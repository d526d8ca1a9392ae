//! The parts of Claude Code's JSON that Rutter reads and that no other host shares.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json_text::JsonText;

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolResponse {
    pub(super) stdout: Option<JsonText>,
    pub(super) stderr: Option<JsonText>,
    pub(super) interrupted: Option<bool>,
    pub(super) background_task_id: Option<JsonText>,
    pub(super) timed_out_after_ms: Option<f64>,
    /// The HTTP status of a fetch.
    pub(super) code: Option<u16>,
    pub(super) file: Option<ReadFile>,
}

#[derive(Debug, Deserialize)]
pub(super) struct ReadFile {
    pub(super) content: Option<JsonText>,
}

/// One of the calls that the model made together.
#[derive(Debug, Deserialize)]
pub(super) struct BatchedCall<'a> {
    pub(super) tool_use_id: Option<JsonText>,
    #[serde(borrow)]
    pub(super) tool_response: Option<&'a RawValue>,
}

/// One line of a transcript.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) timestamp: jiff::Timestamp,
    pub(super) session_id: Option<JsonText>,
    pub(super) prompt_id: Option<JsonText>,
    pub(super) agent_id: Option<JsonText>,
    pub(super) cwd: Option<JsonText>,
    pub(super) git_branch: Option<JsonText>,
    pub(super) is_sidechain: Option<bool>,
    pub(super) is_meta: Option<bool>,
    pub(super) is_compact_summary: Option<bool>,
    /// Whether the client wrote the message in place of the model, as at a usage limit.
    pub(super) is_api_error_message: Option<bool>,
    /// Who refused the call whose result is in this line, if anyone did.
    #[serde(borrow)]
    pub(super) tool_denial_kind: Option<&'a RawValue>,
    /// The comment that the user typed when rejecting the call.
    #[serde(borrow)]
    pub(super) user_feedback: Option<&'a RawValue>,
    /// What a hook gets as the response of the call whose result is in this line.
    #[serde(borrow)]
    pub(super) tool_use_result: Option<&'a RawValue>,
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
