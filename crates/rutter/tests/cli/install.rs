//! `init` and `uninstall`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Sandbox, files_under};

const OWN_SETTINGS: &str = r#"{
    "zebra": 1.50,
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "say done"}]}
        ]
    },
    "model": "opus"
}
"#;

fn settings(sandbox: &Sandbox) -> PathBuf {
    sandbox.home().join(".claude/settings.json")
}

fn saved(sandbox: &Sandbox) -> String {
    fs::read_to_string(settings(sandbox)).unwrap()
}

fn init(sandbox: &Sandbox) -> String {
    sandbox.rutter(&["init", "--host", "claude"]).ok()
}

#[test]
fn init_twice_is_once_and_uninstall_restores_every_byte() {
    let saved_on_windows = format!("\u{feff}{}", OWN_SETTINGS.replace('\n', "\r\n"));
    for original in [
        OWN_SETTINGS,
        &saved_on_windows,
        r#"{"hooks":{},"permissions":{"allow":[]}}"#,
        "{\n  \"model\": \"opus\"\n}",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(settings(&sandbox), original);
        init(&sandbox);
        let once = saved(&sandbox);
        assert_eq!(once.matches(" hook claude").count() - once.matches(" --page ").count(), 9);
        assert!(init(&sandbox).contains("already set up"));
        assert_eq!(saved(&sandbox), once);
        for _ in 0..2 {
            sandbox.rutter(&["uninstall"]).ok();
            assert_eq!(saved(&sandbox), original);
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_moved_binary_takes_over_and_its_line_runs_in_a_shell() {
    let sandbox = Sandbox::new();
    sandbox.write(settings(&sandbox), OWN_SETTINGS);
    init(&sandbox);
    let moved = sandbox.in_dir("../it's here").cwd.join("rutter");
    sandbox.run("cp", &[env!("CARGO_BIN_EXE_rutter"), moved.to_str().unwrap()], b"").ok();
    sandbox.run(&moved, &["init", "--host", "claude"], b"").ok();

    let hooks = saved(&sandbox).parse::<Value>().unwrap()["hooks"].take();
    assert_eq!(hooks["Stop"][0]["hooks"][0]["command"], "say done");
    assert_eq!(hooks["Stop"].as_array().unwrap().len(), 2);
    let line = hooks["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
    let start = json!({ "hook_event_name": "SessionStart" }).to_string();
    sandbox.remember("Hello", &[]);
    assert!(sandbox.run("sh", &["-c", line], start.as_bytes()).ok().contains("Hello"));
    fs::remove_file(moved).unwrap();
    assert_eq!(sandbox.run("sh", &["-c", line], start.as_bytes()).ok(), "");
}

#[test]
#[cfg(unix)] // Windows has no modes.
fn a_symlink_is_followed_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new();
    let target = sandbox.home().join("dotfiles/claude.json");
    sandbox.write(&target, "{}");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.home().join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", settings(&sandbox)).unwrap();
    init(&sandbox);
    assert!(settings(&sandbox).is_symlink() && saved(&sandbox).contains("hook claude"));
    assert_eq!(fs::metadata(target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn settings_that_do_not_parse_are_left_alone() {
    for (broken, cause) in
        [("{\n  \"a\": 1,\n}", "line 3"), ("{\"hooks\": []}", "\"hooks\" is not an object")]
    {
        let sandbox = Sandbox::new();
        sandbox.write(settings(&sandbox), broken);
        let error = sandbox.rutter(&["init", "--host", "claude"]).error();
        assert!(error.contains("settings.json was left alone") && error.contains(cause), "{error}");
        assert_eq!(saved(&sandbox), broken);
    }
}

#[test]
fn the_hosts_own_variable_moves_the_settings_and_uninstall_creates_none() {
    let sandbox = Sandbox::new();
    init(&sandbox.with("CLAUDE_CONFIG_DIR", sandbox.root.join("elsewhere").display()));
    sandbox.rutter(&["uninstall"]).ok();
    assert!(sandbox.root.join("elsewhere/settings.json").exists() && !settings(&sandbox).exists());
}

#[test]
fn every_installed_host_is_found_and_gets_its_own_files_back() {
    let sandbox = Sandbox::new();
    let own_hook =
        r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}"#;
    for (path, text) in [
        (".claude/settings.json", OWN_SETTINGS),
        (".claude.json", "{\n  \"mcpServers\": {\n    \"mine\": { \"command\": \"x\" }\n  }\n}"),
        (".codex/hooks.json", own_hook),
        (
            ".codex/config.toml",
            "# Mine\nmodel = \"x\" # for now\n\n[mcp_servers.mine]\ncommand = \"x\"\n",
        ),
        (".gemini/settings.json", "{\n  // Mine\n  \"theme\": \"dark\" /* for now */\n}\n"),
    ] {
        sandbox.write(sandbox.home().join(path), text);
    }
    let snapshot = || {
        let files = files_under(&sandbox.home())
            .into_iter()
            .filter(|path| !path.starts_with(sandbox.home().join(".local")));
        files
            .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let before = snapshot();
    let said = sandbox.rutter(&["init"]).ok();
    assert_eq!(
        (said.matches("commands added").count(), said.matches("without asking").count()),
        (3, 3)
    );
    let once = snapshot();
    let codex: Value = once[&sandbox.home().join(".codex/hooks.json")].parse().unwrap();
    assert_eq!(codex["hooks"]["Stop"][0]["hooks"][0]["command"], "say done");
    assert_eq!(sandbox.rutter(&["init"]).ok().matches("already set up").count(), 3);
    assert_eq!(snapshot(), once);
    sandbox.rutter(&["uninstall"]).ok();
    assert_eq!(snapshot(), before);
}

#[test]
fn uninstall_removes_the_files_that_init_made_and_one_broken_host_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write(settings(&sandbox), "{");
    let outcome =
        sandbox.rutter(&["init", "--host", "claude", "--host", "codex", "--host", "gemini"]);
    assert!(
        outcome.status == Some(1) && outcome.stdout.matches("commands added").count() == 2,
        "{outcome}"
    );
    sandbox.rutter(&["uninstall", "--host", "codex", "--host", "gemini"]).ok();
    assert!(
        [".codex", ".gemini"].iter().all(|dir| files_under(&sandbox.home().join(dir)).is_empty())
    );
}

#[test]
fn comments_and_later_changes_outlast_uninstall() {
    let sandbox = Sandbox::new();
    let file = sandbox.home().join(".gemini/settings.json");
    sandbox
        .write(&file, "{\n  \"theme\": \"dark\",\n  \"mcpServers\": {\n    // None yet\n  }\n}\n");
    sandbox.rutter(&["init"]).ok();
    let changed = fs::read_to_string(&file).unwrap().replace("dark", "light");
    sandbox
        .write(&file, changed.replace("\"AfterAgent\": [", "\"AfterAgent\": [\n// Mine go here\n"));
    sandbox.rutter(&["uninstall"]).ok();
    let left = fs::read_to_string(&file).unwrap();
    assert!(left.contains("// Mine go here"), "{left}");
    assert!(
        left.contains("light") && left.contains("// None yet") && !left.contains("rutter"),
        "{left}"
    );
}
