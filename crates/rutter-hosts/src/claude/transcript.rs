//! Claude Code's transcripts, as the events that its hooks would have reported.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use rutter_core::event::{Action, Call, Event, Moment, Recorded, Status};
use serde_json::value::RawValue;

use super::event::failure;
use super::wire::{Block, Line};
use crate::json_text::{JsonText, text};
use crate::payload::{ToolInput, tolerantly};
use crate::{Error, transcript};

/// Results that say a call was not run, or was left running.
const UNFINISHED: &[&str] = &[
    "<tool_use_error>",
    "Command running in background",
    "Permission to use",
    "The user doesn't want",
    "[Request interrupted",
];

/// The transcripts of conversations that started in `root` or, perhaps, below it.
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

pub(super) fn read(path: &Path, bytes: u64) -> Result<Vec<Recorded>, Error> {
    let mut reader = Reader::default();
    transcript::for_each_line(path, bytes, |line| {
        if let Ok(line) = serde_json::from_str(line) {
            reader.line(line);
        }
    })?;
    Ok(transcript::with_turn_ends(reader.events))
}

#[derive(Default)]
struct Reader {
    events: Vec<Recorded>,
    /// The calls whose result has not come yet.
    pending: HashMap<String, Action>,
}

impl Reader {
    fn line(&mut self, line: Line<'_>) {
        let is_injected = line.is_meta == Some(true) || line.is_compact_summary == Some(true);
        let Some(message) = line.message.filter(|_| !is_injected) else { return };
        let is_subagent = line.is_sidechain == Some(true);
        let (session, cwd) = (text(line.session_id), PathBuf::from(text(line.cwd)));
        let agent = is_subagent.then(|| text(line.agent_id));
        for block in blocks(message.content) {
            let moment = match (line.kind.as_str(), block.kind.as_str()) {
                // A subagent's prompt is written by its parent, not by the user.
                ("user", "text") if !is_subagent => Some(Moment::Prompt(text(block.text))),
                ("user", "tool_result") => self.result(block).map(Moment::Tool),
                ("assistant", "text") => Some(Moment::Remark(text(block.text))),
                ("assistant", "tool_use") => {
                    let action = tolerantly::<ToolInput>(block.input).action(&text(block.name));
                    self.pending.extend(action.map(|action| (text(block.id), action)));
                    None
                }
                _ => None,
            };
            self.events.extend(moment.map(|moment| {
                let event = Event {
                    agent: agent.clone(),
                    ..Event::new(session.clone(), cwd.clone(), moment)
                };
                Recorded { at: line.timestamp, event }
            }));
        }
    }

    fn result(&mut self, block: Block<'_>) -> Option<Call> {
        let (id, action) = self.pending.remove_entry(&text(block.tool_use_id))?;
        let parts: Vec<_> = blocks(block.content).into_iter().map(|part| text(part.text)).collect();
        let output = parts.join("\n");
        let (status, output) = match block.is_error {
            _ if UNFINISHED.iter().any(|opening| output.starts_with(opening)) => {
                (Status::Unknown, output)
            }
            Some(true) => failure(&output),
            _ => (Status::Passed, output),
        };
        // A command that the host refused has no exit code.
        let is_refused = matches!((&action, status), (Action::Shell(_), Status::Failed(None)));
        Some(Call { id, action, status: if is_refused { Status::Unknown } else { status }, output })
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
