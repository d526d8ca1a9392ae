//! From hooks to memories.

use serde_json::json;

use crate::support::{Sandbox, files_under};

const TITLE: &str = "`./build.sh` needs `SDK_ROOT=/opt/sdk`";

#[test]
fn turn_end_keeps_the_lesson_and_tells_only_the_user() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.finds_a_fix();
    assert!(sandbox.titles().is_empty());
    let reply = session.stop();
    assert!(reply.notice.starts_with("Rutter kept 1 gotcha:\n[") && reply.context.is_empty());
    assert!(session.stop().is_silent());

    let memory = &sandbox.json(&["list"])[0];
    assert_eq!((&memory["title"], &memory["origin"]), (&json!(TITLE), &json!("capture")));
    assert_eq!(memory["evidence"][0], json!({ "session": "one", "call": "call_0" }));
    assert_eq!(sandbox.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_fix_may_come_a_turn_after_its_failure() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails("./build.sh", "error: SDK_ROOT is not set");
    session.stop();
    session.passes("SDK_ROOT=/opt/sdk ./build.sh", "");
    session.end();
    assert_eq!(sandbox.titles(), [TITLE]);
    assert!(files_under(&sandbox.state_dir().join("journals")).is_empty());
}

#[test]
fn a_journal_left_by_a_crash_is_learned_by_the_next_session() {
    let sandbox = Sandbox::new();
    sandbox.session("crashed").finds_a_fix();
    let journal = files_under(&sandbox.state_dir().join("journals")).remove(0);
    sandbox.write(&journal, std::fs::read_to_string(&journal).unwrap() + r#"{"session":"cra"#);
    let next = sandbox.session("next");
    next.start();
    assert_eq!(sandbox.titles(), [TITLE]);
    assert!(next.stop().notice.starts_with("Rutter kept 1 gotcha:\n["));
}

#[test]
fn a_recurrence_confirms_and_a_forgotten_lesson_stays_forgotten() {
    let sandbox = Sandbox::new();
    let learn = |id| {
        let session = sandbox.session(id);
        session.finds_a_fix();
        session.stop()
    };
    learn("one");
    assert!(learn("two").is_silent());
    let memories = sandbox.json(&["list"]);
    assert_eq!(memories.as_array().unwrap().len(), 1);
    assert_eq!(memories[0]["evidence"][2]["session"], "two");

    sandbox.rutter(&["forget", memories[0]["id"].as_str().unwrap()]).ok();
    learn("three");
    assert!(sandbox.titles().is_empty());
}

#[test]
fn the_switches_turn_capture_off_or_raise_its_bar() {
    for (name, value, kept) in [
        ("CS_TOOL_CAPTURE_ENABLED", "False", 0),
        ("CS_CAPTURE_THRESHOLD", "0.99", 0),
        ("CS_CAPTURE_THRESHOLD", "high", 1),
    ] {
        let sandbox = Sandbox::new();
        let session = sandbox.with(name, value).session("one");
        session.finds_a_fix();
        session.stop();
        assert_eq!(sandbox.titles().len(), kept, "{name}={value}");
        if value == "high" {
            sandbox.expect_log("not a number");
        }
    }
}

#[test]
fn rutter_learns_nothing_from_its_own_commands() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails("rutter list --mine", "error: unexpected argument '--mine' found");
    session.passes("rutter list --all", "");
    assert!(session.stop().is_silent());
}

#[test]
fn one_agents_success_does_not_explain_anothers_failure() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails("./check", "error: no luck");
    session.subagent("a").passes("FAST=1 ./check", "");
    assert!(session.stop().is_silent());
}
