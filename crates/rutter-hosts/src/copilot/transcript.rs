//! Copilot CLI's transcripts, as the events that its hooks would have reported.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, mem};

use jiff::Timestamp;
use rutter_core::event::{Action, Call, Event, Moment, Status, TimedEvent, Transcript};
use serde_json::value::RawValue;

use super::event::users_prompt;
use super::tool::{self, ShellReport};
use super::wire::{Approval, Context, Data, Line, StopInput, StopOutput, ToolError, ToolResult};
use crate::Error;
use crate::json_text::text;
use crate::payload::parse_or_default;
use crate::transcript::{self, LineReader, Piece, Range};

const SESSIONS: &str = "session-state";
const FILE_NAME: &str = "events.jsonl";

/// The transcript's name for the hooks at a turn's end.
pub(super) const STOP_HOOK: &str = "agentStop";

/// In a tool's result, what hooks injected follows a line that ends like this.
const BEFORE_INJECTED: &str = " Additional guidance from postToolUse hooks:";

/// The transcript of `session` in Copilot's folder `dir`. An id that could leave that folder has none.
pub(super) fn path(dir: &Path, session: &str) -> Option<PathBuf> {
    let is_plain = session.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    (is_plain && !session.is_empty()).then(|| dir.join(SESSIONS).join(session).join(FILE_NAME))
}

/// The transcripts of sessions that started in `root` or below it.
pub(super) fn find(dir: &Path, root: &Path) -> Vec<PathBuf> {
    let folders = fs::read_dir(dir.join(SESSIONS)).into_iter().flatten().flatten();
    let files = folders.map(|folder| folder.path().join(FILE_NAME));
    files.filter(|file| start_dir(file).is_some_and(|dir| dir.starts_with(root))).collect()
}

/// The folder that the session of a transcript started in.
pub(super) fn start_dir(path: &Path) -> Option<PathBuf> {
    Some(Reader::after_first_line(path).cwd).filter(|dir| dir.is_absolute())
}

pub(super) fn read(path: &Path, range: Range) -> Result<Transcript, Error> {
    let mut reader = Reader::after_first_line(path);
    let end = transcript::for_each_line(path, range, |line, _| reader.read_line(line))?;
    Ok(Transcript { events: transcript::with_turn_ends(reader.events), end })
}

#[derive(Default)]
pub(super) struct Reader {
    session: String,
    cwd: PathBuf,
    branches: Vec<(Timestamp, Option<String>)>,
    events: Vec<TimedEvent>,
    /// The calls whose result has not come yet, by id.
    pending: HashMap<String, Pending>,
    /// The user's comment on each of those that they rejected.
    rejected: HashMap<String, String>,
    /// The commands that were left running, by the id of their shell.
    pub(super) running: HashMap<String, Call>,
    /// The id under which the hooks run that end the main agent's turn.
    stop_id: String,
    /// Whether those hooks have yet to answer.
    pub(super) is_stopping: bool,
    /// Why one of them kept the turn from ending.
    pub(super) reason_to_go_on: Option<String>,
}

enum Pending {
    Call(Call),
    /// A look at a command that was left running.
    ShellRead,
    /// A call of a tool that Rutter does not read, as its input.
    Other(String),
}

impl LineReader for Reader {
    fn read_line(&mut self, line: &str) {
        let Ok(Line { kind, timestamp, agent_id, data }) = serde_json::from_str(line) else {
            return;
        };
        if let Some(moment) = self.moment(&kind, data, timestamp, agent_id.is_none()) {
            let event = Event::new(self.session.as_str().into(), self.cwd.clone(), moment);
            self.events
                .push(TimedEvent { at: timestamp, event: Event { agent: agent_id, ..event } });
        }
    }

    fn take(&mut self) -> Piece {
        Piece { events: mem::take(&mut self.events), branches: mem::take(&mut self.branches) }
    }
}

impl Reader {
    fn after_first_line(path: &Path) -> Self {
        let mut reader = Self::default();
        reader.read_line(&transcript::first_line(path).unwrap_or_default());
        reader.events.clear();
        reader
    }

    fn moment(
        &mut self,
        kind: &str,
        json: &RawValue,
        at: Timestamp,
        is_main_agent: bool,
    ) -> Option<Moment> {
        let data = || parse_or_default::<Data<'_>>(Some(json));
        match kind {
            "session.start" | "session.resume" => {
                let Data { session_id, context, .. } = data();
                self.session = session_id.unwrap_or_else(|| mem::take(&mut self.session));
                self.enter(parse_or_default(context), at);
            }
            "session.context_changed" => self.enter(parse_or_default(Some(json)), at),
            // A subagent's prompt is written by its parent, not by the user.
            "user.message" if is_main_agent => {
                let Data { content, source, .. } = data();
                let reason = self.reason_to_go_on.take();
                let is_typed = source.is_none_or(|source| source == "user");
                let prompt = users_prompt(&text(content), reason.as_deref());
                return prompt.filter(|_| is_typed).map(Moment::Prompt);
            }
            "assistant.message" | "session.task_complete" => {
                return Some(text(data().content)).filter(|it| !it.is_empty()).map(Moment::Remark);
            }
            "tool.execution_start" => self.begin(data()),
            "tool.execution_complete" => return self.finish(data()),
            "permission.completed" => {
                let Data { tool_call_id, result, .. } = data();
                let Approval { kind, feedback } = parse_or_default(result);
                if kind? == "denied-interactively-by-user" {
                    self.rejected.insert(tool_call_id?, text(feedback));
                }
            }
            "hook.start" | "hook.end" => self.note_hook(kind, data()),
            _ => {}
        }
        None
    }

    fn enter(&mut self, Context { cwd, branch }: Context, at: Timestamp) {
        if let Some(cwd) = cwd {
            self.cwd = cwd;
            self.branches.push((at, branch.filter(|name| name != "HEAD")));
        }
    }

    fn note_hook(&mut self, kind: &str, data: Data<'_>) {
        let id = data.hook_invocation_id.unwrap_or_default();
        if data.hook_type.as_deref() != Some(STOP_HOOK) {
            return;
        }
        if kind == "hook.start" && parse_or_default::<StopInput>(data.input).agent_id.is_none() {
            self.stop_id = id;
            self.is_stopping = true;
            self.reason_to_go_on = None;
        } else if id == self.stop_id {
            self.is_stopping = false;
            self.reason_to_go_on =
                parse_or_default::<StopOutput>(data.output).reason.map(|it| it.0);
        }
    }

    fn begin(&mut self, data: Data<'_>) {
        let tool = data.tool_name.unwrap_or_default();
        let pending = match tool::call(&tool, data.arguments) {
            Some(call) => Pending::Call(call),
            None if tool::reads_shell(&tool) => Pending::ShellRead,
            None => Pending::Other(data.arguments.map_or("", RawValue::get).to_owned()),
        };
        self.pending.insert(data.tool_call_id.unwrap_or_default(), pending);
    }

    fn finish(&mut self, data: Data<'_>) -> Option<Moment> {
        let id = data.tool_call_id?;
        let comment = self.rejected.remove(&id);
        let content = text(parse_or_default::<ToolResult>(data.result).content);
        let result = without_injected(&content);
        let report = ShellReport::of(result);
        let call = match self.pending.remove(&id)? {
            Pending::Call(call) => call,
            Pending::ShellRead if report.exit_code().is_some() => {
                self.running.remove(report.shell_id()?)?
            }
            Pending::ShellRead => return Some(transcript::other_call(result)),
            Pending::Other(input) => {
                return Some(transcript::other_call(&format!("{input}\n{result}")));
            }
        };
        if let (Action::Shell(_), Some(shell), None) =
            (&call.action, report.shell_id(), report.exit_code())
        {
            self.running.insert(shell.to_owned(), call.clone());
        }
        let ToolError { code, message } = parse_or_default(data.error);
        Some(Moment::Tool(match (comment, code.as_deref()) {
            _ if data.success == Some(true) => tool::succeeded(call, result),
            (Some(comment), _) => tool::ended(call, Status::Denied, comment, &id),
            // A hook or a rule kept the call from running.
            (None, Some("denied" | "rejected")) => {
                tool::ended(call, Status::Unknown, text(message), &id)
            }
            (None, _) => tool::failed(call, text(message)),
        }))
    }
}

fn without_injected(result: &str) -> &str {
    let before =
        result.rsplit_once(BEFORE_INJECTED).and_then(|(it, _)| it.rsplit_once("\n\nTool "));
    before.map_or(result, |(result, _)| result)
}

#[cfg(test)]
mod tests;
