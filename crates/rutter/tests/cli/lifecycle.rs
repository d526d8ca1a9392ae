//! One memory for each lesson, as sessions come and go.

use serde_json::{Value, json};

use crate::support::{Sandbox, Session};

const ERROR: &str = "error: SDK_ROOT is not set";
const TITLE: &str = "`./build.sh` needs `SDK_ROOT=/opt/sdk`";

/// A whole session on a day of its own.
fn run_session(sandbox: &Sandbox, day: u8, work: impl Fn(&Session)) {
    let session = sandbox.on_day(day).session(&format!("day {day}"));
    work(&session);
    session.stop();
    session.end();
}

#[track_caller]
fn only_memory(sandbox: &Sandbox) -> Value {
    let mut all = sandbox.json(&["list", "--all"]);
    assert_eq!(all.as_array().unwrap().len(), 1, "{all:#}");
    all[0].take()
}

#[test]
fn a_weak_lesson_waits_unseen_until_another_session_shows_it() {
    let sandbox = Sandbox::new();
    let flaky = |session: &Session| {
        assert!(session.fails("go test ./net", "--- FAIL: TestDial").is_silent());
        session.passes("go test ./net", "ok");
    };
    run_session(&sandbox, 1, |session| (0..3).for_each(|_| flaky(session)));
    assert_eq!(sandbox.json(&["list", "--all"]), json!([]));
    assert_eq!(sandbox.json(&["stats"])["on_probation"], 1);
    run_session(&sandbox, 2, flaky);
    assert_eq!(sandbox.titles(), ["`go test` is flaky: --- FAIL: TestDial"]);
    assert_eq!(sandbox.json(&["stats"])["on_probation"], 0);
}

#[test]
fn a_failure_that_comes_again_confirms_its_lesson_even_unsolved() {
    let sandbox = Sandbox::new();
    run_session(&sandbox, 1, Session::finds_a_fix);
    run_session(&sandbox, 9, |session| drop(session.fails("./build.sh", ERROR)));
    let memory = only_memory(&sandbox);
    assert_eq!(
        (&memory["title"], &memory["updated"]),
        (&json!(TITLE), &json!("2026-03-09T12:00:00Z"))
    );
}

#[test]
fn a_fix_that_fails_again_is_retired_and_returns_when_it_works() {
    let sandbox = Sandbox::new();
    let fails_anyway = |session: &Session| {
        drop(session.fails("SDK_ROOT=/opt/sdk ./build.sh", ERROR));
    };
    run_session(&sandbox, 1, Session::finds_a_fix);
    run_session(&sandbox, 2, Session::finds_a_fix);
    run_session(&sandbox, 3, fails_anyway);
    assert_eq!(sandbox.titles(), [TITLE]);
    run_session(&sandbox, 4, fails_anyway);
    assert_eq!(only_memory(&sandbox)["state"], "retired");
    assert!(sandbox.session("new").start().titles().is_empty());
    run_session(&sandbox, 5, Session::finds_a_fix);
    assert_eq!(only_memory(&sandbox)["state"], "active");
}

#[test]
fn a_fix_that_had_to_be_changed_is_replaced_under_the_same_id() {
    for error in [ERROR, "error: /opt/sdk holds an unsupported version"] {
        let sandbox = Sandbox::new();
        run_session(&sandbox, 1, Session::finds_a_fix);
        let id = only_memory(&sandbox)["id"].take();
        run_session(&sandbox, 2, |session| {
            session.fails("SDK_ROOT=/opt/sdk ./build.sh", error);
            session.passes("SDK_ROOT=/opt/sdk5 ./build.sh", "");
        });
        assert_eq!(sandbox.titles(), ["`./build.sh` needs `SDK_ROOT=/opt/sdk5`"]);
        assert_eq!(only_memory(&sandbox)["id"], id);
    }
}

#[test]
fn a_better_fix_replaces_a_worse_one_but_not_a_persons_wording() {
    for is_reworded in [false, true] {
        let sandbox = Sandbox::new();
        let finds = |fix| {
            move |session: &Session| {
                session.fails("ruff check src", "bash: ruff: command not found");
                session.passes(fix, "");
            }
        };
        run_session(&sandbox, 1, finds("oldlint check src"));
        if is_reworded {
            sandbox
                .rutter(&["edit", only_memory(&sandbox)["id"].as_str().unwrap(), "--title", "Mine"])
                .ok();
        }
        run_session(&sandbox, 2, finds("uvx ruff check src"));
        assert_eq!(
            only_memory(&sandbox)["title"],
            if is_reworded { "Mine" } else { "Run `ruff` as `uvx ruff`" }
        );
    }
}

#[test]
fn a_blocker_opens_the_brief_and_closes_when_its_command_passes() {
    let sandbox = Sandbox::new();
    run_session(&sandbox, 1, |session| {
        for _ in 0..3 {
            session.fails("make db", "connection refused");
        }
    });
    assert!(
        sandbox
            .session("new")
            .start()
            .context
            .contains("blocker: `make db` fails: connection refused")
    );
    run_session(&sandbox, 3, |session| drop(session.passes("make db", "")));
    assert_eq!(only_memory(&sandbox)["state"], "retired");
}

#[test]
fn a_file_that_two_sessions_look_for_in_the_wrong_place_is_a_lesson() {
    let sandbox = Sandbox::new();
    let search = |session: &Session| {
        session.tool("Read", &json!({ "file_path": "src/db.rs" }), Err("File does not exist."));
        session.reads("src/store/db.rs", "");
    };
    run_session(&sandbox, 1, search);
    assert!(sandbox.titles().is_empty());
    run_session(&sandbox, 2, search);
    assert_eq!(sandbox.titles(), ["There is no `src/db.rs`: it is `src/store/db.rs`"]);
}

#[test]
fn what_the_user_asks_to_have_remembered_reaches_the_next_session() {
    let sandbox = Sandbox::new();
    let words = "Remember that staging resets every Monday.";
    for day in [1, 2] {
        run_session(&sandbox, day, |session| drop(session.prompt(words)));
    }
    assert_eq!(only_memory(&sandbox)["evidence"][0]["session"], "day 1");
    assert_eq!(sandbox.session("new").start().titles(), [format!("\"{words}\"")]);
}
