//! Work that one session leaves and another continues.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, Session, assert_private};

const TASK: &str = "Add retries to the upload client";
const CONTINUE: &str = "Continue where we left off";

fn set_up() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("upload.rs", "old");
    sandbox.commit("Add the client");
    sandbox
}

/// A session in the middle of its first turn.
fn at_work(sandbox: &Sandbox, id: &str, task: &str) -> Session {
    let session = sandbox.session(id);
    session.start();
    session.prompt(task);
    sandbox.write("upload.rs", id);
    session.edits("upload.rs", id);
    session.fails("cargo test", "error: test backoff failed");
    session
}

fn finish(session: &Session, words: &str) {
    session.hook("Stop", json!({ "last_assistant_message": words }));
    session.end();
}

fn stored(sandbox: &Sandbox) -> String {
    let files = fs::read_dir(sandbox.state_dir().join("handoffs")).into_iter().flatten();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn a_start_hears_of_it_in_a_line_and_a_prompt_gets_it_once_with_what_changed_since() {
    // Files carry the real time.
    let sandbox = set_up().with("RUTTER_NOW", "");
    let first = at_work(&sandbox, "first", TASK);
    sandbox.write("generated.rs", "made by a script");
    finish(&first, "The backoff is still wrong.");
    sandbox.write("notes.md", "later");
    sandbox.git(&["add", "notes.md"]);
    sandbox.git(&["commit", "-m", "Write the notes"]);

    let next = sandbox.session("next");
    let line = next.start().context;
    assert!(line.contains("hand-off") && line.lines().count() == 1, "{line}");
    assert!(next.prompt("Explain the licence").is_silent());
    let given = next.prompt(CONTINUE).context;
    for part in [TASK, "still wrong", "failed: cargo test", "test backoff", "Write the notes"] {
        assert!(given.contains(part), "{part} in {given}");
    }
    assert!(next.prompt(CONTINUE).is_silent());

    let json = sandbox.json(&["handoff"]);
    assert_eq!(json["files"], json!(["generated.rs", "upload.rs"]));
    assert_eq!(json["since"]["files"], json!(["notes.md"]));
    let file = fs::read_dir(sandbox.state_dir().join("handoffs")).unwrap().next().unwrap().unwrap();
    assert_private(&file.path());
}

#[test]
fn a_crash_loses_nothing_up_to_the_last_call_and_the_last_to_do() {
    let sandbox = set_up();
    let crashed = at_work(&sandbox, "crashed", TASK);
    let line = |kind: &str, block: Value| {
        let line = json!({"type": kind, "timestamp": "2026-03-01T00:00:00Z", "cwd": sandbox.cwd, "message": {"content": [block]}});
        format!("{line}\n")
    };
    let todos = json!({"todos": [{"content": "Cap the delay", "status": "pending"}]});
    let transcript = sandbox.root.join("transcript.jsonl");
    sandbox.write(
        &transcript,
        [
            line(
                "assistant",
                json!({"type": "tool_use", "id": "t", "name": "TodoWrite", "input": todos}),
            ),
            line("user", json!({"type": "tool_result", "tool_use_id": "t", "content": "ok"})),
        ]
        .concat(),
    );
    let last = json!({"tool_name": "Bash", "tool_input": {"command": "cargo build"}, "transcript_path": transcript});
    crashed.hook("PostToolUse", last);

    let given = sandbox.session("next").prompt("continue").context;
    for part in [TASK, "did not end", "passed: cargo build", "open: Cap the delay", "upload.rs"] {
        assert!(given.contains(part), "{part} in {given}");
    }
}

#[test]
fn the_task_is_carried_over_and_a_resumed_session_is_read_from_its_new_journal() {
    let sandbox = set_up();
    finish(&at_work(&sandbox, "first", TASK), "Half done.");
    let second = at_work(&sandbox, "second", "continue");
    finish(&second, "Nearly done.");
    second.hook("SessionStart", json!({ "source": "resume" }));
    assert!(second.prompt("continue").is_silent());
    second.prompt(&format!("Also log each try. {}", "Take care. ".repeat(200)));
    finish(&second, "Logged.");

    let json = sandbox.json(&["handoff"]);
    assert_eq!((&json["session"], &json["task"]), (&json!("second"), &json!(TASK)));
    assert!(json["later_prompts"][0].as_str().unwrap().starts_with("Also log"), "{json}");
    assert_eq!(json["others"][0]["closing_words"], "Half done.");
}

#[test]
fn each_branch_worktree_and_plain_folder_has_its_own() {
    let sandbox = set_up();
    finish(&at_work(&sandbox, "trunk", TASK), "");
    let places = ["linked", "detached"].map(|name| sandbox.root.join(name));
    sandbox.git(&["worktree", "add", "-b", "feat/login", places[0].to_str().unwrap()]);
    sandbox.git(&["worktree", "add", "--detach", places[1].to_str().unwrap()]);
    let plain = Sandbox::without_git();
    for (place, task) in [
        (sandbox.in_dir(&places[0]), "Add OAuth"),
        (sandbox.in_dir(&places[1]), "Bisect the leak"),
        (plain, "Sort the photos"),
    ] {
        assert_eq!(place.json(&["handoff"]), Value::Null);
        finish(&at_work(&place, task, task), "");
        assert_eq!(place.json(&["handoff"])["task"], task);
    }
    assert_eq!(sandbox.json(&["handoff"])["task"], TASK);
    assert_eq!(sandbox.json(&["handoff", "--branch", "feat/login"])["task"], "Add OAuth");
    assert!(sandbox.session("next").prompt("Is feat/login ready?").context.contains("Add OAuth"));
}

#[test]
fn after_compaction_a_session_gets_its_own_commands_and_files() {
    let sandbox = set_up();
    let session = at_work(&sandbox, "long", TASK);
    session.passes("PORT=81 ./scripts/e2e.sh --fast", "ok");
    let given = session.hook("SessionStart", json!({ "source": "compact" })).context;
    assert!(given.contains("passed: PORT=81 ./scripts/e2e.sh --fast"), "{given}");
    assert!(given.contains("> upload.rs"), "{given}");
    assert!(session.prompt("continue").is_silent());
}

#[test]
fn a_purge_and_a_later_secret_reach_it() {
    let sandbox = set_up();
    let session = at_work(&sandbox, "first", "Log in with plumtreehouse");
    session.hook("Stop", json!({ "last_assistant_message": "Quokkamerger is billed." }));
    assert!(stored(&sandbox).contains("plumtreehouse") && stored(&sandbox).contains("Quokka"));

    session.reads(".env", "DB_PASSWORD=plumtreehouse\n");
    let id = sandbox.remember("Quokkamerger", &[]);
    sandbox.rutter(&["forget", "--purge", &id]).ok();
    let left = stored(&sandbox);
    assert!(!left.contains("plumtree") && !left.contains("Quokka"), "{left}");
    assert_eq!(sandbox.json(&["handoff"])["task"], "Log in with [REDACTED]");
}

#[test]
fn a_key_turns_it_off_and_a_clone_cannot_turn_it_on() {
    let sandbox = set_up();
    sandbox.write(sandbox.home().join(".config/rutter/config.yaml"), "handoff: {enabled: false}");
    sandbox.write(".claude/memory.local.md", "---\nhandoff: {enabled: true}\n---\n");
    sandbox.commit("Turn it on");
    sandbox.expect_log("store what you turned off");
    finish(&at_work(&sandbox, "first", TASK), "Done.");
    assert!(sandbox.session("next").prompt(CONTINUE).is_silent());
    assert_eq!(stored(&sandbox), "");
}

#[test]
fn it_expires() {
    let sandbox = set_up();
    finish(&at_work(&sandbox.on_day(1), "first", TASK), "Done.");
    let later = sandbox.with("RUTTER_NOW", "2026-04-02T00:00:00Z");
    assert_eq!(later.json(&["handoff"]), Value::Null);
    later.session("next").end();
    assert_eq!(stored(&sandbox), "");
}
