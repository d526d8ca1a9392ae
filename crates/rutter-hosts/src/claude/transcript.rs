//! Claude Code's transcripts, as the events that its hooks would have reported.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use rutter_core::event::{Action, Call, Event, Moment, Status, TimedEvent, Transcript};
use serde_json::value::RawValue;

use super::event::failure;
use super::wire::{Block, Line};
use crate::Error;
use crate::json_text::{JsonText, text};
use crate::payload::{ToolInput, tolerantly};
use crate::transcript::{self, Range};

/// Results that say a call was not run, or was left running.
const UNFINISHED: &[&str] = &[
    "<tool_use_error>",
    "Command running in background",
    "Permission to use",
    "[Request interrupted",
];

/// How the result of a call starts that the user rejected, and what comes before their comment.
const DENIED: &str = "The user doesn't want";
const BEFORE_COMMENT: &str = "the user said:\n";

/// The transcripts of sessions that started in `root` or, perhaps, below it.
pub(super) fn find(config_dir: &Path, root: &Path) -> Vec<PathBuf> {
    let slug = root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let is_ours = |name: &str| {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        name.strip_prefix(&slug).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    let folders = fs::read_dir(config_dir.join("projects")).into_iter().flatten().flatten();
    let folders = folders.filter(|folder| is_ours(&folder.file_name().to_string_lossy()));
    folders.flat_map(|folder| transcript::files_in(&folder.path())).collect()
}

pub(super) fn read(path: &Path, range: Range) -> Result<Transcript, Error> {
    let mut reader = Reader::default();
    let end = transcript::for_each_line(path, range, |line| {
        if let Ok(line) = serde_json::from_str(line) {
            reader.line(line);
        }
    })?;
    Ok(Transcript { events: transcript::with_turn_ends(reader.events), end })
}

#[derive(Default)]
struct Reader {
    events: Vec<TimedEvent>,
    /// The calls whose result has not come yet, by id, each with the folder that it started in.
    pending: HashMap<String, (Call, PathBuf)>,
}

impl Reader {
    fn line(&mut self, line: Line<'_>) {
        let is_injected = line.is_meta == Some(true) || line.is_compact_summary == Some(true);
        let Some(message) = line.message.filter(|_| !is_injected) else { return };
        let is_subagent = line.is_sidechain == Some(true);
        let agent = is_subagent.then(|| text(line.agent_id));
        let session = text(line.session_id);
        let cwd = PathBuf::from(text(line.cwd));
        for block in blocks(message.content) {
            let found = match (line.kind.as_str(), block.kind.as_str()) {
                // A subagent's prompt is written by its parent, not by the user.
                ("user", "text") if !is_subagent => {
                    Some((Moment::Prompt(text(block.text)), cwd.clone()))
                }
                ("user", "tool_result") => {
                    self.finish(block).map(|(call, cwd)| (Moment::Tool(call), cwd))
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
        let input: ToolInput = tolerantly(block.input);
        if let Some(call) = input.into_call(text(block.id), &text(block.name)) {
            self.pending.insert(call.id.clone(), (call, cwd.to_owned()));
        }
    }

    fn finish(&mut self, block: Block<'_>) -> Option<(Call, PathBuf)> {
        let (call, cwd) = self.pending.remove(&text(block.tool_use_id))?;
        let parts: Vec<_> = blocks(block.content).into_iter().map(|part| text(part.text)).collect();
        let output = parts.join("\n");
        let is_error = block.is_error == Some(true);
        let (status, output) = if output.starts_with(DENIED) {
            let comment = output.split_once(BEFORE_COMMENT).map_or("", |(_, comment)| comment);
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
        Some((Call { status, output, ..call }, cwd))
    }
}

/// Content is a list of blocks, or a string that stands for one block of text.
fn blocks(content: Option<&RawValue>) -> Vec<Block<'_>> {
    let json = content.map_or("[]", RawValue::get);
    if json.starts_with('"') {
        let text = serde_json::from_str::<JsonText>(json).ok();
        return vec![Block { kind: "text".into(), text, ..Block::default() }];
    }
    serde_json::from_str(json).unwrap_or_default()
}
