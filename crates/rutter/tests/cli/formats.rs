//! The second promise of a release: what was stored with it opens whole.
//!
//! Each folder in `tests/fixtures` has what a release wrote, and what it printed of that.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Sandbox, files_under, workspace};

const FIRST: &str = "format-1";
const EXTENDED: &str = "format-1-extended";

fn path(fixture: &str, name: &str) -> PathBuf {
    workspace().join("tests/fixtures").join(fixture).join(name)
}

/// Imports the git stream of each of `stores` into the repository where Rutter looks for it.
fn load(sandbox: &Sandbox, fixture: &str, stores: &[&str]) {
    for &store in stores {
        let repository = match store {
            "team" | "mixed" => ".git".to_owned(),
            "local" => ".git/rutter.git".to_owned(),
            _ => format!("../home/.local/share/rutter/{store}.git"),
        };
        if repository != ".git" {
            sandbox.git(&["init", "--quiet", "--bare", &repository]);
        }
        let stream = fs::read(path(fixture, store).with_extension("fast-import")).unwrap();
        sandbox.run("git", &["--git-dir", &repository, "fast-import", "--quiet"], &stream).ok();
    }
}

fn copy(sandbox: &Sandbox, from: &Path, to: &Path) {
    for file in files_under(from) {
        sandbox.write(to.join(file.strip_prefix(from).unwrap()), fs::read(&file).unwrap());
    }
}

fn printed(fixture: &str, name: &str) -> Vec<Value> {
    let text = fs::read_to_string(path(fixture, name)).unwrap();
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// Checks that `found` has each value of `expected`. A later release may add fields.
#[track_caller]
fn assert_has(found: &Value, expected: &Value) {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, value) in fields {
                assert!(found.get(name).is_some(), "no {name} in {found}");
                assert_has(&found[name], value);
            }
        }
        (Value::Array(items), Value::Array(wanted)) => {
            assert_eq!(items.len(), wanted.len(), "{found}");
            items.iter().zip(wanted).for_each(|(item, wanted)| assert_has(item, wanted));
        }
        _ => assert_eq!(found, expected),
    }
}

#[test]
fn a_store_of_format_one_opens_whole_and_takes_more() {
    let sandbox = Sandbox::new();
    load(&sandbox, FIRST, &["team", "local", "user", "user-remote"]);
    let expected = printed(FIRST, "list.jsonl");
    assert_has(&sandbox.json(&["list", "--all"]), &json!(expected));

    // What was forgotten stays so, and a lesson is known again by its source.
    sandbox.import([json!({ "title": "Forgotten" })]);
    let session = sandbox.session("later");
    session.finds_a_fix();
    session.stop();
    sandbox.remember("Later", &[]);
    assert_eq!(sandbox.json(&["list", "--all"]).as_array().unwrap().len(), expected.len() + 1);
}

/// A clone of the extended fixture's project, with its `stores` and its files, on its last day.
fn extended(stores: &[&str]) -> Sandbox {
    let sandbox = Sandbox::without_git().on_day(14);
    sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
    sandbox.git(&["remote", "add", "origin", "https://example.com/app.git"]);
    load(&sandbox, EXTENDED, stores);
    copy(&sandbox, &path(EXTENDED, "state"), &sandbox.state_dir());
    copy(&sandbox, &path(EXTENDED, "data"), &sandbox.data_dir());
    sandbox
}

#[test]
fn the_extended_stores_open_whole_and_their_guards_and_words_hold() {
    let sandbox = extended(&["team", "local", "user", "machine"]);
    // The backup would make up for a record that the store has lost.
    fs::remove_dir_all(sandbox.data_dir().join("backups")).unwrap();
    assert_has(&sandbox.json(&["list", "--all"]), &json!(printed(EXTENDED, "list.jsonl")));

    sandbox.rutter(&["resume"]).ok();
    let hook = |mut event: Value| {
        event["session"] = "later".into();
        sandbox.rutter_on(&["hook", "mytool"], event.to_string()).ok()
    };
    let start = hook(json!({ "event": "start" }));
    assert!(start.contains("From now on, deploy on Tuesdays only."), "{start}");
    assert!(!start.contains("Use tabs") && !start.contains("Squash"), "{start}");
    for (call, rule) in [
        (json!({ "event": "before_shell", "command": "git push -f" }), "Never force a push"),
        (json!({ "event": "before_write", "path": "a.lock" }), "Keep the lock files"),
    ] {
        let reply: Value = hook(call).parse().unwrap();
        assert!(reply["deny"].as_str().unwrap().contains(rule), "{reply}");
    }
}

#[test]
fn the_backup_alone_gives_a_new_clone_its_local_store() {
    let sandbox = extended(&["team", "user", "machine"]);
    assert_has(&sandbox.json(&["list", "--all"]), &json!(printed(EXTENDED, "list.jsonl")));
}

#[test]
fn suggestions_hand_offs_and_the_history_open_whole() {
    let sandbox = extended(&["team", "local"]);
    let suggested = json!(printed(EXTENDED, "suggested.jsonl"));
    assert_has(&sandbox.json(&["list", "--suggested"]), &suggested);
    assert_has(&sandbox.json(&["handoff"]), &printed(EXTENDED, "handoff.jsonl")[0]);
    let mut passages = printed(EXTENDED, "history.jsonl");
    passages[0].as_object_mut().unwrap().remove("score");
    assert_has(&sandbox.json(&["history", "site"]), &json!(passages));
}

#[test]
fn pauses_and_an_erased_session_still_keep_turns_out_of_the_history() {
    let sandbox = extended(&["team"]).on_day(16);
    assert!(sandbox.rutter(&["resume"]).ok().starts_with("Resumed"));
    for (session, day) in [("two", 11), ("in a past pause", 13), ("in the last", 15), ("kept", 11)]
    {
        let line = |kind: &str, content: Value| {
            json!({
                "type": kind, "sessionId": session, "cwd": sandbox.cwd,
                "timestamp": format!("2026-03-{day}T08:00:00Z"),
                "message": { "role": kind, "content": content },
            })
        };
        let prompt = line("user", json!("Feed the quokka."));
        let reply = line("assistant", json!([{ "type": "text", "text": "It is fed." }]));
        sandbox.write(format!("../saved/{session}.jsonl"), format!("{prompt}\n{reply}\n"));
    }
    sandbox.rutter(&["backfill", "../saved"]).ok();
    assert_has(&sandbox.json(&["history", "quokka"]), &json!([{ "session": "kept" }]));
}

/// The first release's binary has synced this store, set each memory's severity, and forgotten one
/// more memory and purged another.
#[test]
fn a_teammate_on_the_first_release_loses_nothing_of_what_a_later_one_wrote() {
    let sandbox = Sandbox::new().on_day(5);
    load(&sandbox, EXTENDED, &["mixed"]);
    let before = printed(EXTENDED, "mixed-before.jsonl");
    let all = sandbox.json(&["list", "--all"]);
    assert_eq!(all.as_array().unwrap().len(), before.len());
    for mut memory in before {
        memory["severity"] = "sev-3".into();
        if memory["state"] == "pending" {
            // As in this release, changing a part of a proposed rule does not make it the editor's.
            memory["origin"] = "sync".into();
        }
        // These describe the latest version, and the first release names no author.
        memory.as_object_mut().unwrap().retain(|name, _| name != "updated" && name != "author");
        let found = all.as_array().unwrap().iter().find(|found| found["id"] == memory["id"]);
        assert_has(found.unwrap(), &memory);
    }
}
