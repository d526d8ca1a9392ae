//! The parts of Copilot CLI's transcripts that Rutter reads.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json_text::JsonText;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) timestamp: jiff::Timestamp,
    /// The subagent that it is about. Subagents share their session's file.
    pub(super) agent_id: Option<String>,
    #[serde(borrow)]
    pub(super) data: &'a RawValue,
}

/// The fields of the kinds of line that are read. Those whose shape varies are parsed later.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Data<'a> {
    pub(super) session_id: Option<String>,
    #[serde(alias = "summary")]
    pub(super) content: Option<JsonText>,
    /// What wrote a user's message in their place, such as a skill.
    pub(super) source: Option<String>,
    pub(super) tool_call_id: Option<String>,
    pub(super) tool_name: Option<String>,
    pub(super) success: Option<bool>,
    pub(super) hook_invocation_id: Option<String>,
    pub(super) hook_type: Option<String>,
    #[serde(borrow)]
    pub(super) context: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) arguments: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) error: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) output: Option<&'a RawValue>,
}

/// Where a session works.
#[derive(Default, Deserialize)]
pub(super) struct Context {
    pub(super) cwd: Option<PathBuf>,
    pub(super) branch: Option<String>,
}

/// A tool's result.
#[derive(Default, Deserialize)]
pub(super) struct ToolResult {
    pub(super) content: Option<JsonText>,
}

/// Why a call failed, or was not made.
#[derive(Default, Deserialize)]
pub(super) struct ToolError {
    pub(super) code: Option<String>,
    pub(super) message: Option<JsonText>,
}

/// The answer to a request for approval.
#[derive(Default, Deserialize)]
pub(super) struct Approval {
    pub(super) kind: Option<String>,
    pub(super) feedback: Option<JsonText>,
}

/// What the hooks at a turn's end were given.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StopInput {
    pub(super) agent_id: Option<String>,
}

/// What they answered.
#[derive(Default, Deserialize)]
pub(super) struct StopOutput {
    pub(super) reason: Option<JsonText>,
}
