use serde_json::{Value, json};

use super::*;
use crate::copilot::{Copilot, event};
use crate::test_support::{TIME, TranscriptFile, calls};

fn line(kind: &str, data: &Value) -> Value {
    json!({"type": kind, "timestamp": TIME, "data": data})
}

fn call(tool: &str, arguments: &Value, mut end: Value) -> [Value; 2] {
    end["toolCallId"] = json!("c");
    let start = json!({"toolCallId": "c", "toolName": tool, "arguments": arguments});
    [line("tool.execution_start", &start), line("tool.execution_complete", &end)]
}

fn success(content: &str) -> Value {
    json!({"success": true, "result": {"content": content}})
}

fn stop(kind: &str, id: &str, mut data: Value) -> Value {
    data["hookType"] = json!(STOP_HOOK);
    data["hookInvocationId"] = json!(id);
    line(kind, &data)
}

/// The moment of a payload of the session whose transcript is `file`.
fn hook(file: &TranscriptFile, mut payload: Value) -> Option<Moment> {
    payload["transcript_path"] = json!(file.path());
    event::parse(&payload.to_string(), None).unwrap().map(|request| request.event.moment)
}

#[test]
fn a_call_is_read_as_its_hook_reported_it_without_what_was_injected() {
    let report = "boom\n<shellId: 1 completed with exit code 2>";
    let injected = format!("{report}\n\nTool \"bash\" succeeded.{BEFORE_INJECTED}\nA lesson.");
    let make = json!({"command": "make"});
    let mut file = TranscriptFile::new(&Copilot);
    let events = file.append_and_read(&call("bash", &make, success(&injected)));
    assert_eq!(calls(&events)[0].status, Status::Failed(Some(2)));
    let payload = json!({
        "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": make,
        "tool_result": {"text_result_for_llm": report},
    });
    assert_eq!(hook(&file, payload).as_ref(), Some(&events[0].moment));
}

#[test]
fn a_command_that_was_left_running_ends_once_with_the_look_that_shows_its_exit_code() {
    let mut file = TranscriptFile::new(&Copilot);
    let running = success("<command with shellId: 7 is still running after 30 seconds.>");
    file.append_and_read(&call("bash", &json!({"command": "make"}), running));
    let report = "boom\n<shellId: 7 completed with exit code 2>";
    let look = json!({
        "hook_event_name": "PostToolUse", "tool_name": "read_bash",
        "tool_result": {"text_result_for_llm": report},
    });
    let Some(Moment::Tool(ended)) = hook(&file, look.clone()) else { panic!("no call") };
    assert_eq!(
        (&ended.action, ended.status),
        (&Action::Shell("make".into()), Status::Failed(Some(2)))
    );

    file.append_and_read(&call("read_bash", &json!({"shellId": "7"}), success(report)));
    let whole = read(&file.path(), Range::WHOLE).unwrap().events;
    assert_eq!(whole[1].event.moment, Moment::Tool(ended));
    assert_eq!(hook(&file, look), None);
}

#[test]
fn only_a_call_that_the_user_rejected_is_denied() {
    for (kind, status, output) in [
        ("denied-interactively-by-user", Status::Denied, "use just"),
        ("denied-by-rules", Status::Unknown, "No."),
    ] {
        let error = json!({"success": false, "error": {"code": "denied", "message": "No."}});
        let [start, end] = call("create", &json!({"path": "a"}), error);
        let answer = json!({"toolCallId": "c", "result": {"kind": kind, "feedback": "use just"}});
        let lines = [start, line("permission.completed", &answer), end];
        let events = TranscriptFile::new(&Copilot).append_and_read(&lines);
        let call = calls(&events)[0];
        assert_eq!((call.status, call.output.as_str()), (status, output), "{kind}");
    }
}

#[test]
fn only_what_the_user_typed_is_a_prompt() {
    let said = |text: &str| line("user.message", &json!({"content": text}));
    let mut task = said("A subagent's task.");
    task["agentId"] = json!("a");
    let mut file = TranscriptFile::new(&Copilot);
    let events = file.append_and_read(&[
        task,
        line("user.message", &json!({"content": "A skill.", "source": "skill-pdf"})),
        said("You have not yet marked the task as complete using the task_complete tool."),
        stop("hook.start", "1", json!({})),
        stop("hook.end", "1", json!({"output": {"decision": "block", "reason": "Always test."}})),
        said("Always test."),
        said("Use pnpm."),
    ]);
    let typed = Moment::Prompt("Use pnpm.".into());
    assert_eq!(events.iter().map(|event| &event.moment).collect::<Vec<_>>(), [&typed]);

    let submit = |text| json!({"hook_event_name": "UserPromptSubmit", "prompt": text});
    assert_eq!(hook(&file, submit("Always test.")), None);
    assert_eq!(hook(&file, submit("Use pnpm.")), Some(typed));
}

#[test]
fn closing_words_count_only_once_the_transcript_has_reached_the_turns_end() {
    let end = json!({"hook_event_name": "Stop"});
    let mut file = TranscriptFile::new(&Copilot);
    file.append_and_read(&[
        line("assistant.message", &json!({"content": "Done."})),
        stop("hook.start", "1", json!({"input": {"agentId": "a"}})),
    ]);
    assert_eq!(hook(&file, end.clone()), Some(Moment::TurnEnd(String::new())));
    file.append_and_read(&[stop("hook.start", "2", json!({})), stop("hook.end", "1", json!({}))]);
    assert_eq!(hook(&file, end), Some(Moment::TurnEnd("Done.".into())));
}

#[test]
fn a_sessions_id_cannot_name_a_file_elsewhere() {
    for session in ["", "..", "a/../../b", "/etc"] {
        assert_eq!(path(Path::new("/copilot"), session), None, "{session}");
    }
}
