//! Claude Code's transcripts, as the events that its hooks would have reported.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, mem};

use jiff::Timestamp;
use rutter_core::event::{Action, Call, Event, Moment, Status, TimedEvent, Transcript};
use serde_json::Value;
use serde_json::value::RawValue;

use super::event::{comment_in, corrected, failure, is_denial};
use super::wire::{Block, Line, ToolResponse};
use super::{folders, rewinds};
use crate::json_text::{JsonText, text};
use crate::payload::{ToolInput, parse_or_default};
use crate::transcript::{self, LineReader, Piece, Pieces, Range};
use crate::{Error, prompt, todos};

/// A result that starts with one of these is from a call that was not run or was left running.
const UNFINISHED: &[&str] = &[
    "<tool_use_error>",
    "Command running in background",
    "Permission to use",
    "[Request interrupted",
];

/// The transcripts of sessions that started in `root` or below it. A folder of transcripts is named
/// after the path with dashes for punctuation, so those of `root-2` are included too.
pub(super) fn find(config_dir: &Path, root: &Path) -> Vec<PathBuf> {
    let mut transcripts = Vec::new();
    for folder in fs::read_dir(config_dir.join("projects")).into_iter().flatten().flatten() {
        if folders::may_be_within(&folder.file_name().to_string_lossy(), root) {
            transcripts.extend(transcript::files_in(&folder.path()));
        }
    }
    transcripts
}

pub(super) fn read(path: &Path, range: Range) -> Result<Transcript, Error> {
    let mut reader = Reader::default();
    let end = transcript::for_each_line(path, range, |line, _| reader.read_line(line))?;
    Ok(Transcript { events: transcript::with_turn_ends(reader.events), end })
}

pub(super) fn read_pieces(path: &Path, pieces: Pieces<'_>) -> Result<(), Error> {
    pieces.read(path, Reader::default(), Some(&mut rewinds::track))
}

#[derive(Default)]
struct Reader {
    branches: Vec<(Timestamp, Option<String>)>,
    events: Vec<TimedEvent>,
    /// The calls whose result has not come yet, by id, each with the folder that it started in.
    pending: HashMap<String, (Call, PathBuf)>,
    /// The same for the calls that change the plan, each as its tool and its input.
    pending_todos: HashMap<String, (String, Value)>,
    /// The same for the calls of all other tools, each as its input.
    pending_others: HashMap<String, String>,
}

impl LineReader for Reader {
    fn read_line(&mut self, line: &str) {
        if let Ok(line) = serde_json::from_str(line) {
            self.line(line);
        }
    }

    fn take(&mut self) -> Piece {
        Piece { events: mem::take(&mut self.events), branches: mem::take(&mut self.branches) }
    }
}

impl Reader {
    fn line(&mut self, line: Line<'_>) {
        let is_injected = [line.is_meta, line.is_compact_summary, line.is_api_error_message]
            .contains(&Some(true));
        let Some(message) = line.message.filter(|_| !is_injected) else { return };
        let is_rejected = parse_or_default::<JsonText>(line.tool_denial_kind).0 == "user-rejected";
        let feedback = parse_or_default::<JsonText>(line.user_feedback).0;
        let is_subagent = line.is_sidechain == Some(true);
        let agent = is_subagent.then(|| text(line.agent_id));
        let session = text(line.session_id);
        let prompt_id = text(line.prompt_id);
        let cwd = PathBuf::from(text(line.cwd));
        let branch = Some(text(line.git_branch)).filter(|name| !name.is_empty() && name != "HEAD");
        if self.branches.last().is_none_or(|(_, last)| *last != branch) {
            self.branches.push((line.timestamp, branch));
        }
        for block in blocks(message.content) {
            let found = match (line.kind.as_str(), block.kind.as_str()) {
                // The client itself notes an interruption in the user's name.
                ("user", "text") if block.text.as_ref().is_some_and(|it| is_denial(&it.0)) => None,
                // A subagent's prompt is written by its parent, not by the user.
                ("user", "text") if !is_subagent => {
                    let prompt = prompt::parse(prompt_id.clone(), &text(block.text));
                    Some((Moment::Prompt(prompt), cwd.clone()))
                }
                ("user", "tool_result") if let Some((tool, input)) = self.take_todos(&block) => {
                    let has_passed = block.is_error != Some(true);
                    let moment = todos::moment(&tool, &input, &result_text(block.content));
                    moment.filter(|_| has_passed).map(|moment| (moment, cwd.clone()))
                }
                ("user", "tool_result") if let Some(input) = self.take_other(&block) => {
                    let both = format!("{input}\n{}", result_text(block.content));
                    Some((transcript::other_call(&both), cwd.clone()))
                }
                ("user", "tool_result") => {
                    let response = parse_or_default(line.tool_use_result);
                    let finished = self.finish(block, &response, is_rejected, &feedback);
                    finished.map(|(call, cwd)| (Moment::Tool(call), cwd))
                }
                ("assistant", "text") => Some((Moment::Remark(text(block.text)), cwd.clone())),
                ("assistant", "tool_use") => {
                    self.begin(block, &cwd);
                    None
                }
                _ => None,
            };
            if let Some((moment, cwd)) = found {
                let event = Event::new(session.as_str().into(), cwd, moment);
                let event = Event { agent: agent.clone(), ..event };
                self.events.push(TimedEvent { at: line.timestamp, event });
            }
        }
    }

    fn begin(&mut self, block: Block<'_>, cwd: &Path) {
        let tool = text(block.name);
        if todos::is_tool(&tool) {
            self.pending_todos.insert(text(block.id), (tool, parse_or_default(block.input)));
            return;
        }
        let input: ToolInput = parse_or_default(block.input);
        let id = text(block.id);
        if let Some(call) = input.into_call(id.clone(), &tool) {
            self.pending.insert(id, (call, cwd.to_owned()));
        } else {
            self.pending_others.insert(id, block.input.map_or("", RawValue::get).to_owned());
        }
    }

    fn take_other(&mut self, result: &Block<'_>) -> Option<String> {
        self.pending_others.remove(&result.tool_use_id.as_ref()?.0)
    }

    fn take_todos(&mut self, result: &Block<'_>) -> Option<(String, Value)> {
        self.pending_todos.remove(&result.tool_use_id.as_ref()?.0)
    }

    /// Completes the pending call whose result is `block`. Newer clients mark the line of a call
    /// that `is_rejected` and add the user's `feedback`. Older ones say both only in the result.
    fn finish(
        &mut self,
        block: Block<'_>,
        response: &ToolResponse,
        is_rejected: bool,
        feedback: &str,
    ) -> Option<(Call, PathBuf)> {
        let (call, cwd) = self.pending.remove(&text(block.tool_use_id))?;
        let output = result_text(block.content);
        let is_error = block.is_error == Some(true);
        let is_denied = is_rejected || is_denial(&output);
        let (status, output) = if is_denied {
            let comment = if feedback.is_empty() { comment_in(&output) } else { feedback };
            (Status::Denied, comment.trim().to_owned())
        } else if UNFINISHED.iter().any(|opening| output.starts_with(opening)) {
            (Status::Unknown, output)
        } else if is_error {
            failure(&output)
        } else {
            (Status::Passed, output)
        };
        // A command that the host refused has no exit code.
        let is_refused = matches!((&call.action, status), (Action::Shell(_), Status::Failed(None)));
        let status = if is_refused { Status::Unknown } else { status };
        let call = Call { status, output, ..call };
        Some((if is_denied { call } else { corrected(call, response) }, cwd))
    }
}

fn result_text(content: Option<&RawValue>) -> String {
    blocks(content).into_iter().map(|part| text(part.text)).collect::<Vec<_>>().join("\n")
}

/// Content is a list of blocks, or a string that stands for one block of text.
pub(super) fn blocks(content: Option<&RawValue>) -> Vec<Block<'_>> {
    let json = content.map_or("[]", RawValue::get);
    if json.starts_with('"') {
        let text = serde_json::from_str::<JsonText>(json).ok();
        return vec![Block { kind: "text".into(), text, ..Block::default() }];
    }
    serde_json::from_str(json).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Protocol;
    use crate::claude::Claude;
    use crate::test_support::{TIME, TranscriptFile, calls, remarks};

    fn line(kind: &str, block: &Value) -> Value {
        json!({"type": kind, "timestamp": TIME, "sessionId": "s", "cwd": "/p", "message": {"content": [block]}})
    }

    #[test]
    fn a_call_that_the_user_rejected_or_stopped_is_denied() {
        let rejected = Some("user-rejected");
        for (result, denial_kind, feedback, status, output) in [
            (
                "The user doesn't want it. So the user said:\nuse just",
                None,
                None,
                Status::Denied,
                "use just",
            ),
            ("The user doesn't want it.", rejected, Some("use just"), Status::Denied, "use just"),
            ("The user doesn't want it.", rejected, None, Status::Denied, ""),
            ("[Request interrupted by user for tool use]", None, None, Status::Denied, ""),
            ("Exit code 137\nhalf", rejected, None, Status::Denied, ""),
            ("A hook said no", Some("permission-rule"), None, Status::Unknown, "A hook said no"),
        ] {
            let call = json!({"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "make"}});
            let block = json!({"type": "tool_result", "tool_use_id": "c", "is_error": true, "content": result});
            let mut answer = line("user", &block);
            answer["toolDenialKind"] = json!(denial_kind);
            answer["userFeedback"] = json!(feedback);
            let events =
                TranscriptFile::new(&Claude).append_and_read(&[line("assistant", &call), answer]);
            let call = calls(&events)[0];
            assert_eq!((call.status, call.output.as_str()), (status, output), "{result}");
        }
    }

    #[test]
    fn reading_on_gives_only_new_events() {
        let mut file = TranscriptFile::new(&Claude);
        for text in ["one", "two"] {
            let events =
                file.append_and_read(&[line("assistant", &json!({"type": "text", "text": text}))]);
            assert_eq!(remarks(&events), [text]);
        }
        assert_eq!(file.append_and_read(&[]), []);
    }

    #[test]
    fn the_hook_and_the_transcript_agree_on_a_success_that_is_none() {
        let command = json!({"command": "make"});
        let fetch = json!({"url": "https://example.com/a"});
        let failed = Status::Failed(None);
        for (tool, input, response, status, start) in [
            (
                "Bash",
                &command,
                json!({"backgroundTaskId": "b", "timedOutAfterMs": 2000}),
                failed,
                "command timed out",
            ),
            ("PowerShell", &command, json!({"backgroundTaskId": "b"}), Status::Unknown, ""),
            (
                "WebFetch",
                &fetch,
                json!({"code": 403}),
                failed,
                "Request failed with status code 403",
            ),
            ("WebFetch", &fetch, json!({"code": 200}), Status::Passed, ""),
        ] {
            let call = json!({"type": "tool_use", "id": "c", "name": tool, "input": input});
            let mut result = line("user", &json!({"type": "tool_result", "tool_use_id": "c"}));
            result["toolUseResult"] = response.clone();
            let mut events =
                TranscriptFile::new(&Claude).append_and_read(&[line("assistant", &call), result]);
            let payload = json!({
                "hook_event_name": "PostToolUse", "tool_use_id": "c",
                "tool_name": tool, "tool_input": input, "tool_response": response,
            });
            events.push(Claude.parse(&payload.to_string()).unwrap().unwrap().event);
            let [read, reported] = calls(&events)[..] else { panic!("{events:?}") };
            assert_eq!(read, reported);
            assert!(read.status == status && read.output.starts_with(start), "{read:?}");
        }
    }
}
