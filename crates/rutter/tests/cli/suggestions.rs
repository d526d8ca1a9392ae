//! Suggestions, the asks about them, and `keep`.

use serde_json::{Value, json};

use crate::support::{Reply, Sandbox, Session};

const ERROR: &str = "error: the widget is in a mood";

/// A failure that an edit to a configuration file gets past. Returns the reply to the passing call.
fn fixes_a_setting(session: &Session, task: &str) -> Reply {
    assert!(session.fails(&format!("make {task}"), ERROR).is_silent());
    session.edits("widget.toml", "calm = true");
    session.passes(&format!("make {task}"), "")
}

/// The id in the ask, if `reply` is one.
fn asked(reply: &Reply) -> Option<String> {
    Some(reply.context.strip_prefix("Rutter asks [")?[..8].to_owned())
}

#[test]
fn keep_checks_every_id_first() {
    let sandbox = Sandbox::new();
    let id = asked(&fixes_a_setting(&sandbox.session("one"), "site")).unwrap();
    let memory = sandbox.remember("Known", &[]);
    sandbox.rutter(&["keep", &id, "zzzzzzzz"]).error();
    assert!(sandbox.rutter(&["keep", &id, &memory, "--title", "A"]).error().contains("one id"));
    assert_eq!(sandbox.titles(), ["Known"]);
    assert_eq!(sandbox.rutter(&["keep", &id, &memory]).ok().matches("Kept ").count(), 2);
    assert_eq!(sandbox.titles().len(), 2);
}

#[test]
fn the_agent_is_asked_once_and_its_answer_is_the_memory() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    let reply = fixes_a_setting(&session, "site");
    assert!(reply.context.len() <= 300 && reply.context.lines().count() == 1);
    let id = asked(&reply).unwrap();
    assert!(fixes_a_setting(&session, "site").is_silent());
    assert!(session.stop().is_silent());

    assert_eq!(sandbox.json(&["list", "--all"]), json!([]));
    assert!(sandbox.session("other").start().titles().is_empty());
    let suggestion = sandbox.json(&["show", &id]);
    assert_eq!(suggestion["evidence"][0], json!({ "session": "one", "call": "call_0" }));
    assert_eq!(sandbox.json(&["list", "--suggested"]), json!([suggestion]));

    let words = "-Set `calm = true` in widget.toml";
    let kept = sandbox.for_agent().json(&["keep", &id, "--title", words]);
    assert_eq!((&kept["id"], &kept["origin"]), (&suggestion["id"], &json!("agent")));
    assert_eq!(sandbox.json(&["keep", &id, "--title", "Other words"]), kept);
    assert_eq!(sandbox.session("two").fails("make site", ERROR).titles(), [words]);
    let stats = sandbox.json(&["stats"]);
    assert_eq!([&stats["asks"], &stats["answers"], &stats["on_probation"]], [1, 1, 0]);
}

#[test]
fn a_failure_that_nothing_gets_past_is_asked_about_a_few_calls_later() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails("make site", ERROR);
    let replies: Vec<_> = (0..6).map(|_| asked(&session.passes("ls", "")).is_some()).collect();
    assert_eq!(replies, [false, false, false, true, false, false]);
}

#[test]
fn nobody_is_asked_about_a_proven_fix_a_bug_or_a_look() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails("./build.sh", "error: SDK_ROOT is not set");
    assert!(session.passes("SDK_ROOT=/opt/sdk ./build.sh", "").is_silent());
    session.fails("cargo test", "error[E0308]: mismatched types");
    session.edits("src/lib.rs", "");
    assert!(session.passes("cargo test", "").is_silent());
    session.fails("ls docs", "ls: docs: No such file or directory");
    assert!((0..6).all(|_| session.passes("ls doc", "").is_silent()));
}

#[test]
fn a_key_turns_asks_off_and_a_second_session_still_proves_the_suggestion() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home().join(".config/rutter/config.yaml"), "capture:\n  asks: false\n");
    let mut ids = Vec::new();
    for (name, list) in [("one", &["list", "--suggested"][..]), ("two", &["list"])] {
        let session = sandbox.session(name);
        assert!(fixes_a_setting(&session, "site").is_silent());
        session.stop();
        ids.push(sandbox.json(list)[0]["id"].take());
    }
    assert_eq!(sandbox.titles(), ["`make site` needs a change to `widget.toml`"]);
    assert_eq!(ids[0], ids[1]);
}

#[test]
fn asks_grow_rarer_while_none_is_answered() {
    let sandbox = Sandbox::new();
    let asks_in = |name: &str| {
        let session = sandbox.session(name);
        let tasks = ('a'..='i').map(|letter| format!("{name}-{letter}"));
        tasks.filter_map(|task| asked(&fixes_a_setting(&session, &task))).collect::<Vec<_>>()
    };
    let counts = ["a", "b", "c"].map(|name| asks_in(name).len());
    assert_eq!(counts, [8, 8, 7]);
    sandbox.rutter(&["keep", &asks_in("d")[0]]).ok();
    assert_eq!(asks_in("e").len(), 8);
}

#[test]
fn a_suggestion_expires_or_can_be_turned_down_for_good() {
    let sandbox = Sandbox::new();
    let id = asked(&fixes_a_setting(&sandbox.session("one"), "site")).unwrap();
    let in_june = sandbox.with("RUTTER_NOW", "2026-06-01T00:00:00Z");
    assert_eq!(in_june.json(&["list", "--suggested"]), json!([]));

    sandbox.rutter(&["forget", &id]).ok();
    let session = sandbox.session("two");
    assert!(fixes_a_setting(&session, "site").is_silent());
    session.stop();
    assert_eq!(sandbox.json(&["list", "--suggested"]), json!([]));
    assert!(sandbox.titles().is_empty());
}

#[test]
fn only_a_person_can_keep_unsafe_advice() {
    let sandbox = Sandbox::new();
    for name in ["one", "two"] {
        let session = sandbox.session(name);
        session.fails("npm install", "npm ERR! self-signed certificate in certificate chain");
        assert!(session.passes("NODE_TLS_REJECT_UNAUTHORIZED=0 npm install", "").is_silent());
        session.stop();
    }
    assert!(sandbox.titles().is_empty());
    let unsafe_id = sandbox.json(&["list", "--suggested"])[0]["id"].take();
    let unsafe_id = unsafe_id.as_str().unwrap();
    let other_id = asked(&fixes_a_setting(&sandbox.session("three"), "site")).unwrap();
    let words = "Run git reset --hard first.";
    sandbox.for_agent().rutter(&["keep", &other_id, "--title", words]).ok();
    assert!(sandbox.titles_of(&["list", "--suggested"]).contains(&words.to_owned()));
    for id in [unsafe_id, &other_id] {
        let error = sandbox.for_agent().rutter(&["keep", id]).error();
        assert!(error.contains("only a person can keep advice"), "{error}");
    }
    assert!(sandbox.titles().is_empty());
    sandbox.rutter(&["keep", unsafe_id]).ok();
    assert!(sandbox.injects_at_start("NODE_TLS_REJECT_UNAUTHORIZED=0"));
}

#[test]
fn backfill_explains_each_lesson() {
    let sandbox = Sandbox::new();
    let calls = [
        ("ls docs", Some("ls: docs: No such file or directory")),
        ("ls *.x", Some("zsh: no matches found: *.x")),
        ("make site", Some(ERROR)),
    ];
    let mut lines = Vec::new();
    for (number, (command, error)) in calls.into_iter().enumerate() {
        let id = format!("call_{number}");
        let call = json!({ "type": "tool_use", "id": id, "name": "Bash", "input": { "command": command } });
        let text = format!("Exit code 1\n{}", error.unwrap_or_default());
        let result =
            json!({ "type": "tool_result", "tool_use_id": id, "content": text, "is_error": true });
        for (role, content) in [("assistant", call), ("user", result)] {
            lines.push(json!({
                "type": role, "sessionId": "past", "cwd": sandbox.cwd, "timestamp": "2026-02-01T00:00:00Z",
                "message": { "role": role, "content": [content] },
            }));
        }
    }
    let lines: Vec<_> = lines.iter().map(Value::to_string).collect();
    sandbox.write("past.jsonl", lines.join("\n") + "\n");
    let args = ["backfill", "--dry-run", "--explain", "past.jsonl"];
    let report = sandbox.json(&args);
    let candidates = report["candidates"].as_array().unwrap();
    let decided: Vec<_> = candidates.iter().map(|it| [&it["outcome"], &it["reason"]]).collect();
    assert_eq!(
        decided,
        [["dropped", "one-off"], ["kept", "known-cure"], ["suggested", "unexplained"]]
    );
    assert!(sandbox.rutter(&args).ok().contains("rule     zsh.no-matches"));
    assert_eq!(sandbox.json(&["list", "--suggested"]), json!([]));
}
