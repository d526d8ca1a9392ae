//! The parts of OpenCode's messages. Its database and the plugin's payloads hold them in the same form.

use std::path::PathBuf;

use rutter_core::event::{Action, Call, Moment, Prompt, Status};
use rutter_core::guard;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json_text::{JsonText, text};
use crate::payload::{ToolInput, parse_or_default};
use crate::{patch, prompt, todos, transcript};

/// What Rutter adds to a prompt or a result starts with this.
pub(super) const BEFORE_CONTEXT: &str = "\n\n<system-reminder>\n";
pub(super) const AFTER_CONTEXT: &str = "\n</system-reminder>";

/// The start of the error of a call that the user rejected, and what comes before their comment.
const REJECTED: &str = "The user rejected permission";
const BEFORE_COMMENT: &str = "with the following feedback: ";

/// An error that starts with one of these is from a call that did not run to its end.
const UNFINISHED: [&str; 2] = ["Tool execution aborted", "The user has specified a rule"];

/// A piece of text, or a tool call with its result.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Part<'a> {
    #[serde(rename = "type")]
    kind: String,
    text: Option<JsonText>,
    /// Whether a program wrote the text, which the user then does not see.
    synthetic: Option<bool>,
    /// Whether the text is only for the user to read.
    ignored: Option<bool>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    time: Time,
    tool: String,
    #[serde(rename = "callID")]
    call_id: Option<JsonText>,
    #[serde(borrow)]
    state: State<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    status: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    output: Option<JsonText>,
    error: Option<JsonText>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    time: Time,
}

#[derive(Default, Deserialize)]
struct Time {
    end: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextMetadata {
    /// The plugin notes here the slash command whose template the text is.
    rutter_typed: Option<JsonText>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Input {
    command: Option<JsonText>,
    workdir: Option<JsonText>,
    file_path: Option<JsonText>,
    old_string: Option<JsonText>,
    new_string: Option<JsonText>,
    content: Option<JsonText>,
    patch_text: Option<JsonText>,
    url: Option<JsonText>,
}

#[derive(Default, Deserialize)]
struct ResultMetadata {
    exit: Option<i32>,
    /// A command's output, without what plugins have added.
    output: Option<JsonText>,
    display: Option<Display>,
}

#[derive(Deserialize)]
struct Display {
    /// The text of a file that was read, without line numbers.
    text: Option<JsonText>,
}

impl Part<'_> {
    /// When it was complete, in milliseconds since 1970.
    pub(super) fn end(&self) -> Option<i64> {
        self.state.time.end.or(self.time.end)
    }

    /// The folder that its command runs in, which may be relative to the session's.
    pub(super) fn workdir(&self) -> Option<PathBuf> {
        Some(parse_or_default::<Input>(self.state.input).workdir?.0.into())
    }

    /// Its call, still without a result, or `None` for a tool that Rutter does not read.
    pub(super) fn pending_call(&self) -> Option<Call> {
        let id = self.call_id.as_ref().map(|id| id.0.clone()).unwrap_or_default();
        let Input { command, file_path, old_string, new_string, content, patch_text, url, .. } =
            parse_or_default(self.state.input);
        let claude_name = match self.tool.as_str() {
            "apply_patch" => return patch::call(id, &patch_text?.0),
            "bash" => "Bash",
            "read" => "Read",
            "edit" => "Edit",
            "write" => "Write",
            "webfetch" => "WebFetch",
            _ => return None,
        };
        ToolInput {
            command,
            file_path,
            old_string,
            new_string,
            content,
            url,
            ..ToolInput::default()
        }
        .into_call(id, claude_name)
    }

    /// Its call with the result. One that has not ended has none, and one that a guard stopped never ran.
    pub(super) fn into_call(self) -> Option<Call> {
        let call = self.pending_call()?;
        let is_command = matches!(call.action, Action::Shell(_));
        let (status, output) = match self.state.status.as_str() {
            "completed" => self.state.into_result(is_command),
            "error" => failure(text(self.state.error), is_command)?,
            _ => return None,
        };
        Some(Call { status, output, ..call })
    }

    /// The user's comment on its call, if they rejected that with one.
    pub(super) fn rejection(&self) -> Option<Prompt> {
        let comment = comment_in(&self.state.error.as_ref()?.0).filter(|it| !it.is_empty())?;
        let id = self.call_id.as_ref()?.0.clone();
        Some(Prompt { is_rejection: true, ..prompt::parse(id, comment) })
    }

    /// What it shows as a part of an agent's message.
    pub(super) fn into_moment(self) -> Option<Moment> {
        if self.kind == "text" {
            let is_agents = self.synthetic != Some(true) && self.ignored != Some(true);
            let remark = Some(text(self.text)).filter(|text| is_agents && !text.trim().is_empty());
            return remark.map(Moment::Remark);
        }
        if self.pending_call().is_some() {
            return self.into_call().map(Moment::Tool);
        }
        if self.tool == "todowrite" && self.state.status == "completed" {
            return todos::moment("TodoWrite", &parse_or_default(self.state.input), "");
        }
        let input = self.state.input?.get();
        Some(transcript::other_call(&format!("{input}\n{}", text(self.state.output))))
    }
}

impl State<'_> {
    fn into_result(self, is_command: bool) -> (Status, String) {
        let metadata: ResultMetadata = parse_or_default(self.metadata);
        let clean = metadata.output.or(metadata.display.and_then(|display| display.text));
        let output = clean.map_or_else(|| without_context(text(self.output)), |text| text.0);
        if !is_command {
            return (Status::Passed, output);
        }
        // A command that timed out or was interrupted has no exit code.
        let status = metadata.exit.map_or(Status::Unknown, Status::of_exit);
        (status, if output == "(no output)" { String::new() } else { output })
    }
}

fn without_context(mut output: String) -> String {
    if output.ends_with(AFTER_CONTEXT) {
        output.truncate(output.find(BEFORE_CONTEXT).unwrap_or(output.len()));
    }
    output
}

/// The status and output of a call that threw `error`, or `None` if a guard threw it.
fn failure(error: String, is_command: bool) -> Option<(Status, String)> {
    if let Some(comment) = comment_in(&error) {
        return Some((Status::Denied, comment.to_owned()));
    }
    // An error of the shell tool itself means that the command was not run.
    let is_unfinished = is_command || UNFINISHED.iter().any(|start| error.starts_with(start));
    let status = if is_unfinished { Status::Unknown } else { Status::Failed(None) };
    (!error.contains(guard::STOPPED)).then_some((status, error))
}

/// The user's comment, which may be empty, if `error` is that of a call which they rejected.
fn comment_in(error: &str) -> Option<&str> {
    let rest = error.strip_prefix(REJECTED)?;
    Some(rest.split_once(BEFORE_COMMENT).map_or("", |(_, comment)| comment.trim()))
}

/// The prompt in the `parts` of the user's message `id`, unless programs wrote all of them.
pub(super) fn prompt(id: String, parts: Vec<Part<'_>>) -> Option<Prompt> {
    let mut typed = Vec::new();
    let mut attached = Vec::new();
    for part in parts.into_iter().filter(|part| part.kind == "text" && part.ignored != Some(true)) {
        let command = parse_or_default::<TextMetadata>(part.metadata).rutter_typed;
        if command.is_none() && part.synthetic != Some(true) {
            typed.push(unquoted(text(part.text)));
        } else {
            typed.extend(command.map(|command| command.0));
            attached.push(text(part.text));
        }
    }
    if typed.is_empty() {
        return None;
    }
    let mut prompt = prompt::parse(id, &typed.join("\n"));
    prompt.attached.extend(attached.iter().flat_map(|text| ["\n", text]));
    Some(prompt)
}

/// `opencode run` puts an argument that has a space in double quotes, and escapes those inside it.
fn unquoted(text: String) -> String {
    let inside = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match inside {
        Some(inside) if inside.contains(' ') && !inside.replace("\\\"", "").contains('"') => {
            inside.replace("\\\"", "\"")
        }
        _ => text,
    }
}
