use rutter_core::event::{Action, Call, Event, Moment, Prompt, Status};
use serde_json::{Value, json};

use super::event;

fn parse(mut payload: Value) -> Option<Event> {
    payload["session"] = json!("ses_1");
    payload["cwd"] = json!("/project");
    event::parse(&payload.to_string()).unwrap().map(|request| request.event)
}

fn after(tool: &str, state: &Value) -> Option<Event> {
    parse(json!({ "event": "call", "part": { "tool": tool, "callID": "c1", "state": state } }))
}

fn call(tool: &str, state: &Value) -> Call {
    match after(tool, state).map(|event| event.moment) {
        Some(Moment::Tool(call)) => call,
        other => panic!("{other:?}"),
    }
}

fn prompt(parts: &Value) -> Option<Prompt> {
    match parse(json!({ "event": "prompt", "id": "msg_1", "parts": parts }))?.moment {
        Moment::Prompt(prompt) => Some(prompt),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_command_has_its_exit_code_and_the_output_that_no_plugin_added_to() {
    for (metadata, status, output) in [
        (json!({ "output": "boom\n", "exit": 2 }), Status::Failed(Some(2)), "boom\n"),
        (json!({ "output": "(no output)", "exit": 0 }), Status::Passed, ""),
        (json!({ "output": "so far", "exit": null }), Status::Unknown, "so far"),
        (json!({ "exit": 0 }), Status::Passed, "shown"),
    ] {
        let shown = "shown\n\n<system-reminder>\nRutter: notes\n</system-reminder>";
        let input = json!({ "command": "make" });
        let state =
            json!({ "status": "completed", "input": input, "output": shown, "metadata": metadata });
        let call = call("bash", &state);
        assert_eq!((call.status, call.output.as_str()), (status, output));
    }
}

#[test]
fn a_command_runs_in_its_workdir() {
    for (workdir, cwd) in [("web", "/project/web"), ("/elsewhere", "/elsewhere")] {
        let state =
            json!({ "status": "completed", "input": { "command": "ls", "workdir": workdir } });
        assert_eq!(after("bash", &state).unwrap().cwd.as_path(), cwd);
    }
}

#[test]
fn each_tool_has_its_action() {
    let patch =
        "*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** Delete File: b\n*** End Patch";
    for (tool, input, action) in [
        ("read", json!({ "filePath": "a", "limit": 5 }), Some(Action::Read("a".into()))),
        ("edit", json!({ "filePath": "a" }), Some(Action::Edit(vec!["a".into()]))),
        ("write", json!({ "filePath": "a", "content": "x" }), Some(Action::Write("a".into()))),
        (
            "apply_patch",
            json!({ "patchText": patch }),
            Some(Action::Edit(vec!["a".into(), "b".into()])),
        ),
        (
            "webfetch",
            json!({ "url": "https://a.test" }),
            Some(Action::Fetch("https://a.test".into())),
        ),
        ("bash", json!({ "command": 7 }), None),
        ("grep", json!({ "pattern": "a" }), None),
    ] {
        let part = json!({ "tool": tool, "state": { "status": "running", "input": input } });
        let moment = parse(json!({ "event": "attempt", "part": part })).map(|event| event.moment);
        assert_eq!(moment, action.map(Moment::Attempt), "{tool}");
    }
}

#[test]
fn only_an_error_of_the_tool_itself_is_a_failure() {
    let rejected = "The user rejected permission to use this specific tool call";
    let commented = format!("{rejected} with the following feedback: Never edit that.");
    let state =
        |error: &str| json!({ "status": "error", "input": { "filePath": "a" }, "error": error });
    assert_eq!(call("edit", &state("Could not find oldString")).status, Status::Failed(None));
    assert_eq!(call("edit", &state("Tool execution aborted")).status, Status::Unknown);
    assert_eq!(after("edit", &state("A rule forbids it.\nRutter stopped the whole call.")), None);
    assert_eq!(after("edit", &state(rejected)), None);
    let comment = Prompt { id: "c1".into(), is_rejection: true, .."Never edit that.".into() };
    assert_eq!(after("edit", &state(&commented)).unwrap().moment, Moment::Prompt(comment));
}

#[test]
fn only_what_the_user_typed_is_their_prompt() {
    let text = |text: &str| json!({ "type": "text", "text": text });
    let synthetic = json!({ "type": "text", "text": "Always do X.", "synthetic": true });
    let template = json!({ "type": "text", "text": "Always do X.", "metadata": { "rutterTyped": "/init now" } });
    for (parts, typed) in [
        (json!([text("Use pnpm."), synthetic]), Some("Use pnpm.")),
        (json!([text(r#""Say \"hi\" twice.""#)]), Some(r#"Say "hi" twice."#)),
        (json!([text(r#""a b" is not "c d""#)]), Some(r#""a b" is not "c d""#)),
        (json!([text(r#""word""#)]), Some(r#""word""#)),
        (json!([template]), Some("/init now")),
        (json!([synthetic]), None),
        (json!([{ "type": "text", "text": "A plugin's notice", "ignored": true }]), None),
    ] {
        assert_eq!(prompt(&parts).map(|prompt| prompt.typed).as_deref(), typed, "{parts}");
    }
    assert!(prompt(&json!([text("Read @a"), synthetic])).unwrap().attached.contains("Always"));
    assert_eq!(
        parse(json!({ "event": "prompt", "agent": "ses_2", "parts": [text("Task")] })),
        None
    );
}
