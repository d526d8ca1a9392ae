//! Following Claude Code's own memory folder.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::instructions::opening;
use crate::support::{Client, Sandbox, eventually};

fn folder(sandbox: &Sandbox) -> PathBuf {
    let slug = sandbox.cwd.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    sandbox.home().join(".claude/projects").join(slug).join("memory")
}

fn topic(kind: &str, description: &str) -> String {
    format!("---\ndescription: {description}\ntype: {kind}\n---\n")
}

/// Claude writes `text` into the file `name` of its memory, and ends its turn.
fn claude_writes(sandbox: &Sandbox, name: &str, text: &str) {
    sandbox.write(folder(sandbox).join(name), text);
    sandbox.session("claude").stop();
}

fn claude_deletes(sandbox: &Sandbox, name: &str) {
    fs::remove_file(folder(sandbox).join(name)).unwrap();
    sandbox.session("claude").stop();
}

fn only_id(memories: &Value) -> String {
    assert_eq!(memories.as_array().unwrap().len(), 1, "{memories}");
    memories[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_topic_reaches_the_other_hosts_as_it_is_written_changed_deleted_and_written_again() {
    let sandbox = Sandbox::new();
    claude_writes(&sandbox, "db.md", &topic("project", "Staging is on port 5433"));
    assert!(opening(&sandbox, "codex").contains("port 5433"));
    assert!(opening(&sandbox, "gemini").contains("port 5433"));
    assert_eq!(opening(&sandbox, "claude"), "");
    assert!(sandbox.session("claude").prompt("Remind me of the staging port").is_silent());
    let without_memory = sandbox.with("CLAUDE_CODE_DISABLE_AUTO_MEMORY", 1);
    assert!(opening(&without_memory, "claude").contains("port 5433"));

    let moved = topic("project", "Staging has moved to port 6000");
    claude_writes(&sandbox, "db.md", &moved);
    assert_eq!(sandbox.titles(), ["Staging has moved to port 6000"]);
    claude_deletes(&sandbox, "db.md");
    assert_eq!(opening(&sandbox, "codex"), "");
    claude_writes(&sandbox, "db.md", &moved);
    assert!(opening(&sandbox, "codex").contains("port 6000"));

    // A folder that is gone whole was cleaned up or moved, which is no judgement of its memories.
    fs::remove_dir_all(folder(&sandbox)).unwrap();
    sandbox.session("claude").stop();
    assert!(opening(&sandbox, "claude").contains("port 6000"));
}

#[test]
fn what_the_user_forgot_edited_or_retired_stays_so() {
    for (command, expected) in [
        (&["forget"][..], &[][..]),
        (&["edit", "--title", "Mine"], &["Mine"]),
        (&["edit", "--state", "retired"], &[]),
    ] {
        let sandbox = Sandbox::new();
        claude_writes(&sandbox, "a.md", &topic("project", "First"));
        let id = only_id(&sandbox.json(&["list"]));
        sandbox.rutter(&[command, &[&id]].concat()).ok();
        claude_writes(&sandbox, "a.md", &topic("project", "Second"));
        claude_deletes(&sandbox, "a.md");
        assert_eq!(sandbox.titles(), expected, "{command:?}");
        claude_writes(&sandbox, "a.md", &topic("project", "The third"));
        assert_eq!(sandbox.titles(), expected, "{command:?}");
    }
}

#[test]
fn feedback_is_offered_as_a_rule_and_binds_only_with_consent() {
    let sandbox = Sandbox::new();
    claude_writes(&sandbox, "commits.md", &topic("feedback", "Never commit unless asked"));
    assert!(sandbox.session("next").start().notice.contains("1 proposed rule"));
    assert_eq!(opening(&sandbox, "codex"), "");
    sandbox.rutter(&["accept", &only_id(&sandbox.json(&["accept"]))]).ok();
    assert!(opening(&sandbox, "codex").contains("Never commit unless asked"));

    claude_writes(&sandbox, "commits.md", &topic("feedback", "Commit at will"));
    assert_eq!(sandbox.json(&["accept"])[0]["proposal"], "change");
    claude_deletes(&sandbox, "commits.md");
    assert_eq!(sandbox.json(&["accept"])[0]["proposal"], "retirement");
    assert!(opening(&sandbox, "codex").contains("Never commit unless asked"));
}

#[test]
fn each_note_in_the_index_is_a_memory_and_is_redacted_as_unasked() {
    let sandbox = Sandbox::new();
    let literal = ["q7Zx9KpL", "2mVw8RtB", "4nYc6HdJ"].concat();
    let index = format!("# Memory\n- [A](a.md) - a\n## Build\n- Use make\n- Sign with {literal}\n");
    claude_writes(&sandbox, "MEMORY.md", &index);
    let mut titles = sandbox.titles();
    titles.sort();
    assert_eq!(titles, ["Build: Sign with [REDACTED]", "Build: Use make"]);
    assert!(!sandbox.rutter(&["export"]).ok().contains(&literal));
    assert_eq!(opening(&sandbox, "claude"), "");
    claude_writes(&sandbox, "MEMORY.md", "## Build\n- Use just\n");
    assert_eq!(sandbox.titles(), ["Build: Use just"]);
}

#[test]
fn a_large_folder_is_followed_in_the_background_and_a_key_turns_it_off() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.config/rutter/config.yaml", "capture:\n  claude_memory: false\n");
    claude_writes(&sandbox, "small.md", &topic("project", "Small"));
    assert!(sandbox.titles().is_empty());

    sandbox.write("../home/.config/rutter/config.yaml", "");
    sandbox.write(folder(&sandbox).join("large.md"), "Large\n".repeat(30_000));
    opening(&sandbox, "codex");
    assert!(eventually(|| sandbox.titles().len() == 2));
}

#[test]
fn only_the_users_own_settings_move_the_folder() {
    let sandbox = Sandbox::new();
    let setting = |name: &str| {
        sandbox.write(sandbox.home().join(name).join("a.md"), topic("project", name));
        json!({ "autoMemoryDirectory": format!("~/{name}") }).to_string()
    };
    let found = || {
        let report = sandbox.json(&["import", "--from", "claude-memory", "--dry-run"]);
        report["entries"][0]["title"].clone()
    };
    sandbox.write("../home/.claude/settings.json", setting("notes"));
    sandbox.write(".claude/settings.json", setting("diary"));
    assert_eq!(found(), "notes");
    sandbox.write(".claude/settings.local.json", setting("local"));
    assert_eq!(found(), "local");
    sandbox.git(&["add", "--force", ".claude"]);
    assert_eq!(found(), "notes");
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn the_folder_of_a_long_path_with_an_emoji_is_the_real_clients() {
    let sandbox = Sandbox::new().in_dir(format!("../😀{}/{}", "a".repeat(120), "b".repeat(100)));
    sandbox.git(&["init", "--quiet"]);
    Client::Claude.run_session(&sandbox, "Hello.", &json!([]));
    let mut projects = fs::read_dir(sandbox.home().join(".claude/projects")).unwrap();
    let folder = projects.next().unwrap().unwrap().path().join("memory");
    sandbox.write(folder.join("a.md"), topic("project", "Found"));
    assert_eq!(sandbox.json(&["import", "--from", "claude-memory"])["imported"], 1);
}
