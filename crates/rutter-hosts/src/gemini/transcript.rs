//! Gemini's chats, as the events that its hooks would have reported.
//!
//! Newer clients write a header line, and then append a message again each time that it changes.
//! Older clients rewrite one JSON document. Either way, the part of the file after an offset is not
//! enough to tell which events are new.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::event::{Call, Event, Moment, Status, TimedEvent, Transcript};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::document::Document;
use super::event::{call, content, dir_of, without_injections};
use super::{compression, rewinds};
use crate::payload::parse_or_default;
use crate::transcript::{self, LineReader, Piece, Pieces, Range};
use crate::{Error, prompt, todos};

/// How far before the unread part a read looks for earlier states of the messages in it. Only the
/// latest messages still change, so this need not be far.
const LOOK_BACK_BYTES: u64 = 1 << 20;

/// How many of a transcript's ancestors may be its project's folder. The deepest transcript is a
/// subagent's, at `FOLDER/chats/SESSION/ID.jsonl`.
const PROJECT_FOLDER_ANCESTORS: usize = 4;

/// The header line of a newer client, or the whole document of an older one.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header<'a> {
    session_id: String,
    kind: Option<String>,
    #[serde(default, borrow)]
    messages: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    id: String,
    timestamp: Timestamp,
    #[serde(rename = "type")]
    kind: String,
    content: Option<Box<RawValue>>,
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
}

#[derive(Deserialize)]
struct ToolCall {
    name: String,
    args: Option<Box<RawValue>>,
    status: Option<String>,
    #[serde(default)]
    result: Value,
}

/// The project that a folder under `tmp` belongs to.
pub(super) fn project_of(folder: &Path) -> Option<PathBuf> {
    Some(fs::read_to_string(folder.join(".project_root")).ok()?.trim().into())
}

pub(super) fn read(path: &Path, range: Range) -> Result<Transcript, Error> {
    let unread_from = range.unread_from(transcript::size(path)?);
    let first_line = transcript::first_line(path).unwrap_or_default();
    let header_line: Option<Header<'_>> = serde_json::from_str(&first_line).ok();
    // A document can only be parsed whole.
    let is_appended = header_line.as_ref().is_some_and(|header| header.messages.is_empty());
    let from = if is_appended { unread_from.saturating_sub(LOOK_BACK_BYTES) } else { 0 };

    let mut states = MessageStates { unread_from, ..MessageStates::default() };
    let mut document = String::new();
    let mut end = transcript::for_each_line(path, Range { from, ..range }, |line, line_end| {
        states.add(line, line_end);
        if !is_appended {
            document.push_str(line);
        }
    })?;
    let header = match serde_json::from_str::<Header<'_>>(&document) {
        Ok(header) => {
            // A rewrite leaves the earlier messages where they were, so their offsets still hold.
            for message in &header.messages {
                states.add(message.get(), end_offset(message.get(), &document));
            }
            end = document.len() as u64;
            header
        }
        Err(_) => header_line.unwrap_or_default(),
    };

    let events = Reader::new(path, header, states).take().events;
    Ok(Transcript { events: transcript::with_turn_ends(events), end })
}

pub(super) fn read_pieces(path: &Path, pieces: Pieces<'_>) -> Result<(), Error> {
    let first_line = transcript::first_line(path).unwrap_or_default();
    let header_line = serde_json::from_str::<Header<'_>>(&first_line).ok();
    if let Some(header) = header_line.filter(|header| header.messages.is_empty()) {
        let reader = Reader::new(path, header, MessageStates::default());
        return pieces.read(path, reader, Some(&mut rewinds::track));
    }
    // A pipe has no size, and opening it would block.
    if transcript::size(path)? == 0 {
        return Ok(());
    }
    let read = || {
        let Some(document) = Document::open(path)? else { return Ok(()) };
        let Ok(header) = serde_json::from_str(&document.header) else { return Ok(()) };
        let reader = Reader::new(path, header, MessageStates::default());
        pieces.read_lines(document.messages(), reader)
    };
    read().map_err(|source| transcript::read_error(path, source))
}

struct Reader {
    session: String,
    is_subagent: bool,
    project: PathBuf,
    states: MessageStates,
}

impl Reader {
    fn new(path: &Path, header: Header<'_>, states: MessageStates) -> Self {
        let mut folders = path.ancestors().take(PROJECT_FOLDER_ANCESTORS);
        let project = folders.find_map(project_of).unwrap_or_default();
        let is_subagent = header.kind.is_some_and(|kind| kind != "main");
        Self { session: header.session_id, is_subagent, project, states }
    }
}

impl LineReader for Reader {
    fn read_line(&mut self, line: &str) {
        self.states.add(line, u64::MAX);
    }

    fn take(&mut self) -> Piece {
        let Self { session, is_subagent, project, states } = self;
        let mut events = Vec::new();
        for message in &states.unread {
            let earlier = states.already_read.get(&message.id);
            let reported = earlier.map(|it| moments(it, *is_subagent)).unwrap_or_default();
            for found in moments(message, *is_subagent) {
                if reported.contains(&found) {
                    continue;
                }
                let (moment, dir) = found;
                let cwd = dir.map_or_else(|| project.clone(), |dir| project.join(dir));
                let mut event = Event::new(session.as_str().into(), cwd, moment);
                event.agent = is_subagent.then(|| session.clone());
                events.push(TimedEvent { at: message.timestamp, event });
            }
        }
        // Only the latest messages still change, so those of earlier pieces can go.
        states.already_read = states.unread.drain(..).map(|it| (it.id.clone(), it)).collect();
        states.positions.clear();
        Piece { events, branches: Vec::new() }
    }
}

/// The offset at which `part` ends in `whole`, of which it is a slice.
fn end_offset(part: &str, whole: &str) -> u64 {
    (part.as_ptr().addr() - whole.as_ptr().addr() + part.len()) as u64
}

/// The latest state of each message, before the unread part of a transcript and in it.
#[derive(Default)]
struct MessageStates {
    /// The offset at which the unread part starts.
    unread_from: u64,
    /// The messages as the last read saw them, by id.
    already_read: HashMap<String, Message>,
    /// The messages in the unread part, in the order in which they first appear.
    unread: Vec<Message>,
    /// The position of each message in `unread`, by id.
    positions: HashMap<String, usize>,
    /// Whether the lines are copies of the messages that a compression kept, under new ids.
    is_in_copies: bool,
}

impl MessageStates {
    /// Adds the message in `json`, which ends at the offset `end`. Other JSON is skipped.
    fn add(&mut self, json: &str, end: u64) {
        let Ok(message) = serde_json::from_str::<Message>(json) else {
            self.is_in_copies = false;
            return;
        };
        if self.is_in_copies {
            return;
        }
        if json.contains(compression::ANSWER) {
            // The message before it is the summary, which the user did not write.
            if let Some(summary) = self.unread.pop_if(|last| last.kind == "user") {
                self.positions.remove(&summary.id);
            }
            self.is_in_copies = true;
        } else if end <= self.unread_from {
            self.already_read.insert(message.id.clone(), message);
        } else if let Some(&position) = self.positions.get(&message.id) {
            self.unread[position] = message;
        } else {
            self.positions.insert(message.id.clone(), self.unread.len());
            self.unread.push(message);
        }
    }
}

/// The moments in a message, each with its folder if that is not the session's own.
fn moments(message: &Message, is_subagent: bool) -> Vec<(Moment, Option<PathBuf>)> {
    let mut moments = Vec::new();
    let text = without_injections(&content(message.content.as_deref()));
    if !text.is_empty() {
        match message.kind.as_str() {
            // A subagent's prompt is written by its parent, not by the user.
            "user" if !is_subagent => {
                moments.push((Moment::Prompt(prompt::parse(String::new(), &text)), None));
            }
            "gemini" => moments.push((Moment::Remark(text), None)),
            _ => {}
        }
    }
    for tool_call in &message.tool_calls {
        if let Some(call) = finished(tool_call) {
            moments.push((Moment::Tool(call), dir_of(tool_call.args.as_deref())));
        } else if todos::is_tool(&tool_call.name) && tool_call.status.as_deref() == Some("success")
        {
            let input = parse_or_default(tool_call.args.as_deref());
            moments.extend(todos::moment(&tool_call.name, &input, "").map(|moment| (moment, None)));
        } else if !tool_call.result.is_null() {
            let input = tool_call.args.as_deref().map_or("", RawValue::get);
            moments.push((transcript::other_call(&format!("{input}\n{}", tool_call.result)), None));
        }
    }
    moments
}

/// The call with its result, unless it is still running or is of a tool that Rutter does not read.
fn finished(ToolCall { name, args, status, result }: &ToolCall) -> Option<Call> {
    if status.as_deref() == Some("cancelled") {
        // Gemini's dialog takes no comment. What the user has to say comes as the next prompt.
        let call = call(name, args.as_deref(), Err(String::new()))?;
        return Some(Call { status: Status::Denied, ..call });
    }
    let response = &result[0]["functionResponse"]["response"];
    let result = match response["output"].as_str() {
        Some(output) => Ok(without_injections(output)),
        None => Err(response["error"].as_str()?.to_owned()),
    };
    call(name, args.as_deref(), result)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Protocol;
    use crate::gemini::Gemini;
    use crate::test_support::{TIME, TranscriptFile, calls, remarks};

    const SHELL: &str = "run_shell_command";

    fn header() -> Value {
        json!({"sessionId": "s", "kind": "main"})
    }

    fn message(id: &str, text: &str, calls: &[Value]) -> Value {
        json!({"id": id, "timestamp": TIME, "type": "gemini", "content": text, "toolCalls": calls})
    }

    fn tool_call(tool: &str, args: &Value, status: &str, response: &Value) -> Value {
        json!({"name": tool, "args": args, "status": status, "result": [{"functionResponse": {"response": response}}]})
    }

    fn report(lines: &str) -> String {
        format!("<untrusted_context>\nOutput: {lines}\n</untrusted_context>")
    }

    /// One call as the hook reports it and as the transcript does, in the project `/p`.
    fn from_hook_and_transcript(
        tool: &str,
        args: &Value,
        result: Result<String, &str>,
    ) -> [Event; 2] {
        let (in_hook, in_transcript) = match result {
            Ok(text) => {
                let with_context =
                    format!("{text}\n\n<hook_context>Error: a memory</hook_context>");
                (json!({"llmContent": text}), json!({"output": with_context}))
            }
            Err(text) => (json!({"error": {"message": text}}), json!({"error": text})),
        };
        let payload = json!({
            "hook_event_name": "AfterTool", "session_id": "s", "cwd": "/p",
            "tool_name": tool, "tool_input": args, "tool_response": in_hook,
        });
        let mut file = TranscriptFile::new(&Gemini);
        fs::write(file.path().with_file_name(".project_root"), "/p").unwrap();
        let call = tool_call(tool, args, "success", &in_transcript);
        let mut events = file.append_and_read(&[header(), message("m", "", &[call])]);
        [Gemini.parse(&payload.to_string()).unwrap().unwrap().event, events.remove(0)]
    }

    #[test]
    fn a_calls_folder_is_its_dir_path() {
        for (args, folder) in [
            (json!({"command": "make"}), "/p"),
            (json!({"command": "make", "dir_path": "web"}), "/p/web"),
            (json!({"command": "make", "dir_path": "/q"}), "/q"),
            (json!({"command": "make", "directory": "web"}), "/p/web"),
        ] {
            for event in from_hook_and_transcript(SHELL, &args, Ok(report("done"))) {
                assert_eq!(event.cwd, Path::new(folder), "{args}");
            }
        }
    }

    #[test]
    fn each_try_has_its_own_id_which_the_hook_and_the_transcript_agree_on() {
        let make = json!({"command": "make"});
        let edit = json!({"file_path": "a.txt", "old_string": "a", "new_string": "b"});
        let mut ids = Vec::new();
        for (tool, args, result) in [
            (SHELL, &make, Ok(report("boom\nExit Code: 2\nProcess Group PGID: 7"))),
            (SHELL, &make, Ok(report("boom\nExit Code: 2\nProcess Group PGID: 8"))),
            (SHELL, &make, Ok(report("done\nProcess Group PGID: 9"))),
            (SHELL, &make, Ok(report("boom\nExit Code: 2"))),
            (SHELL, &make, Ok(report("done"))),
            ("replace", &edit, Err("No match")),
            ("replace", &edit, Ok("Modified".to_owned())),
        ] {
            let events = from_hook_and_transcript(tool, args, result);
            let calls = calls(&events);
            assert_eq!(calls[0].id, calls[1].id);
            assert!(!ids.contains(&calls[0].id), "{:?}", calls[0]);
            ids.push(calls[0].id.clone());
        }
    }

    #[test]
    fn a_call_that_the_user_rejected_or_stopped_is_denied() {
        for response in
            [json!({"error": "User denied execution"}), json!({"output": "cancelled by user"})]
        {
            let call = tool_call(SHELL, &json!({"command": "make"}), "cancelled", &response);
            let events = TranscriptFile::new(&Gemini)
                .append_and_read(&[header(), message("m", "", &[call])]);
            let call = calls(&events)[0];
            assert_eq!((call.status, call.output.as_str()), (Status::Denied, ""));
        }
    }

    #[test]
    fn reading_on_gives_only_what_a_repeated_message_has_gained() {
        let call = tool_call(SHELL, &json!({"command": "make"}), "cancelled", &json!({}));
        let with_call = message("1", "one", &[call]);
        let mut file = TranscriptFile::new(&Gemini);
        for (lines, new_remarks, new_calls) in [
            (vec![header(), message("1", "one", &[])], vec!["one"], 0),
            (vec![with_call.clone()], vec![], 1),
            (vec![with_call, message("2", "two", &[])], vec!["two"], 0),
            (vec![], vec![], 0),
        ] {
            let events = file.append_and_read(&lines);
            assert_eq!(remarks(&events), new_remarks);
            assert_eq!(calls(&events).len(), new_calls);
            assert!(events.iter().all(|event| event.session.as_str() == "s"));
        }
    }

    #[test]
    fn reading_on_in_a_rewritten_document_gives_only_new_messages() {
        let messages = [message("1", "one", &[]), message("2", "two", &[])];
        for is_pretty in [true, false] {
            let mut file = TranscriptFile::new(&Gemini);
            for (count, new_remarks) in [(1, vec!["one"]), (2, vec!["two"]), (2, vec![])] {
                let document = json!({"sessionId": "s", "messages": messages[..count]});
                let text = if is_pretty { format!("{document:#}") } else { document.to_string() };
                fs::write(file.path(), text).unwrap();
                assert_eq!(remarks(&file.read_on()), new_remarks);
            }
        }
    }

    #[test]
    fn a_command_that_timed_out_has_failed_and_one_that_prints_those_words_has_not() {
        let words =
            "Command was automatically cancelled because it exceeded the timeout of 5.0 minutes";
        for (report, status) in [
            (format!("<untrusted_context>\n{words}\n</untrusted_context>"), Status::Failed(None)),
            (report(words), Status::Passed),
        ] {
            let events = from_hook_and_transcript(SHELL, &json!({"command": "make"}), Ok(report));
            assert_eq!(calls(&events).iter().map(|it| it.status).collect::<Vec<_>>(), [status; 2]);
        }
    }

    #[test]
    fn a_compression_adds_no_prompt_and_repeats_no_message() {
        let said = |id: &str| json!({"id": id, "timestamp": TIME, "type": "user", "content": id});
        let lines = [
            header().to_string(),
            message("1", "one", &[]).to_string(),
            said("summary").to_string(),
            format!(r#"{{"id":"2","timestamp":"{TIME}",{}}}"#, compression::ANSWER),
            said("copy").to_string(),
            message("3", "one", &[]).to_string(),
            json!({"$patch": {"removeIds": ["1"]}}).to_string(),
            message("4", "two", &[]).to_string(),
        ];
        let mut file = TranscriptFile::new(&Gemini);
        fs::write(file.path(), lines.join("\n") + "\n").unwrap();
        let events = file.read_on();
        assert_eq!(remarks(&events), ["one", "two"]);
        assert!(!events.iter().any(|event| matches!(event.moment, Moment::Prompt(_))));
    }
}
