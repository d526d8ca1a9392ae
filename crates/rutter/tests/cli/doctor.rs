//! `rutter doctor`.

use crate::support::{RUTTER, Sandbox, symlink};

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
        "session_start subagent_start user_prompt_submit post_tool_use stop session_end pre_tool_use",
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

    let link = sandbox.home().join("link");
    symlink(&dir, &link).unwrap();
    let linked = sandbox.with("CODEX_HOME", link.display());
    assert!(check(&linked, "Codex").starts_with("note | hooks are installed"));
    let config = std::fs::read_to_string(dir.join("config.toml")).unwrap();
    sandbox.write(dir.join("config.toml"), config + "[features]\nhooks = false\n");
    assert!(check(&sandbox, "Codex").starts_with("problem | all hooks are switched off"));
}

#[test]
fn fix_brings_installed_hooks_up_to_date_and_installs_no_others() {
    let sandbox = Sandbox::new();
    let settings = sandbox.home().join(".claude/settings.json");
    sandbox.write(&settings, "{}");
    sandbox.rutter(&["doctor", "--fix"]);
    assert_eq!(std::fs::read_to_string(&settings).unwrap(), "{}");
    sandbox.rutter(&["init"]).ok();
    let moved = std::fs::read_to_string(&settings).unwrap().replace(RUTTER, "/gone/rutter");
    sandbox.write(&settings, moved);
    assert!(check(&sandbox, "Claude Code").contains("names another binary"));
    sandbox.rutter(&["doctor", "--fix"]);
    assert!(check(&sandbox, "Claude Code").contains("hooks are installed"));
}

#[test]
fn it_names_the_missing_git_directory_of_a_worktree() {
    let main = Sandbox::new();
    main.git(&["worktree", "add", "--quiet", "../tree"]);
    let tree = main.in_dir("../tree");
    std::fs::remove_dir_all(&main.cwd).unwrap();
    assert!(check(&tree, "Repository").contains("/my project/.git/worktrees/tree, is missing"));
}

#[test]
fn it_names_bad_settings() {
    let sandbox = Sandbox::new();
    assert!(
        check(&sandbox.with("RUTTER_ENABLED", "perhaps"), "Configuration").starts_with("problem")
    );
}
