//! `rutter doctor`.

use crate::support::Sandbox;

#[track_caller]
fn check(sandbox: &Sandbox, subject: &str) -> String {
    sandbox.doctor_check(subject).unwrap()
}

#[test]
fn it_follows_a_host_from_no_hooks_to_one_that_ran() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home().join(".claude/settings.json"), "{}");
    assert_eq!(
        check(&sandbox, "Claude Code"),
        "problem | hooks are not installed | run `rutter init --host claude`"
    );
    assert_eq!(sandbox.rutter(&["doctor"]).status, Some(1));
    sandbox.rutter(&["init"]).ok();
    assert!(check(&sandbox, "Claude Code").contains("none has run yet"));
    sandbox.session("one").start();
    assert!(check(&sandbox, "Claude Code").contains("last ran at 2026-03-01 12:00"));
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert!(check(&sandbox, "Claude Code").starts_with("problem | all hooks are switched off"));
}

#[test]
fn codex_hooks_count_once_each_is_trusted() {
    let sandbox = Sandbox::new();
    assert!(sandbox.rutter(&["init", "--host", "codex"]).ok().contains("trust"));
    assert!(check(&sandbox, "Codex").starts_with("problem | its hooks are not trusted"));
    let (dir, events) = (
        sandbox.home().join(".codex"),
        "session_start subagent_start user_prompt_submit post_tool_use stop session_end",
    );
    let trust = |event| {
        format!(
            "[hooks.state.\"{}/hooks.json:{event}:0:0\"]\ntrusted_hash = \"sha256:0\"\n",
            dir.display()
        )
    };
    let config = std::fs::read_to_string(dir.join("config.toml")).unwrap();
    sandbox
        .write(dir.join("config.toml"), config + &events.split(' ').map(trust).collect::<String>());
    assert!(check(&sandbox, "Codex").starts_with("note | hooks are installed"));
}

#[test]
fn it_counts_what_only_this_clone_has_and_names_bad_settings() {
    let sandbox = Sandbox::new();
    for store in ["local", "team", "user"] {
        sandbox.remember("One", &["--store", store]);
    }
    let backup = check(&sandbox, "Backup");
    assert!(backup.contains("1 memory only in this clone") && backup.contains("rutter export"));
    assert!(
        check(&sandbox.with("RUTTER_ENABLED", "perhaps"), "Configuration").starts_with("problem")
    );
}
