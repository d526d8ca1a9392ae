//! `init` over an installation that is there already, and hooks that outlast an upgrade.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{RUTTER, Sandbox, symlink};

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/hooks.json";

fn read(sandbox: &Sandbox, file: &str) -> Value {
    fs::read_to_string(sandbox.home().join(file)).unwrap().parse().unwrap()
}

fn change(sandbox: &Sandbox, file: &str, change: impl FnOnce(&mut Value)) {
    let mut settings = read(sandbox, file);
    change(&mut settings["hooks"]);
    sandbox.write(sandbox.home().join(file), settings.to_string());
}

fn init(sandbox: &Sandbox, host: &str) -> String {
    sandbox.rutter(&["init", "--no-model", "--host", host]).ok()
}

fn group(line: &str) -> Value {
    json!({ "hooks": [{ "type": "command", "command": line }] })
}

/// Puts the binary at `path` in the home folder.
fn place(sandbox: &Sandbox, path: &str) -> PathBuf {
    let path = sandbox.home().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    sandbox.run("cp", &[RUTTER, path.to_str().unwrap()], b"").ok();
    path
}

fn with_on_path(sandbox: &Sandbox, folder: &Path) -> Sandbox {
    sandbox.with("PATH", format!("{}:/usr/bin:/bin", folder.display()))
}

#[test]
fn matchers_timeouts_and_events_are_brought_up_to_date() {
    let sandbox = Sandbox::new();
    init(&sandbox, "claude");
    let current = read(&sandbox, CLAUDE);
    change(&sandbox, CLAUDE, |hooks| {
        hooks["PostToolUse"][0]["matcher"] = "Bash".into();
        hooks["SessionStart"][0]["matcher"] = "startup".into();
        hooks["Stop"][0]["hooks"][0]["timeout"] = 1.into();
        hooks["PreCompact"] = hooks.as_object_mut().unwrap().remove("SessionEnd").unwrap();
    });
    assert!(init(&sandbox, "claude").contains("brought up to date"));
    assert_eq!(read(&sandbox, CLAUDE), current);
}

#[test]
fn a_timeout_that_the_user_raised_stays_and_is_not_taken_for_an_old_one() {
    let sandbox = Sandbox::new();
    init(&sandbox, "claude");
    change(&sandbox, CLAUDE, |hooks| hooks["Stop"][0]["hooks"][0]["timeout"] = 30.into());
    let raised = read(&sandbox, CLAUDE);
    assert!(sandbox.session("one").start().notice.is_empty());
    assert!(init(&sandbox, "claude").contains("already set up"));
    assert_eq!(read(&sandbox, CLAUDE), raised);
}

#[test]
fn a_hook_of_the_users_keeps_the_matcher_that_it_shared_with_rutters() {
    let sandbox = Sandbox::new();
    init(&sandbox, "claude");
    let current = read(&sandbox, CLAUDE)["hooks"]["PostToolUse"][0].take();
    let mut users = group("lint");
    users["matcher"] = "Edit".into();
    change(&sandbox, CLAUDE, |hooks| {
        hooks["PostToolUse"][0] = users.clone();
        hooks["PostToolUse"][0]["hooks"].as_array_mut().unwrap().push(current["hooks"][0].clone());
    });
    init(&sandbox, "claude");
    assert_eq!(read(&sandbox, CLAUDE)["hooks"]["PostToolUse"], json!([users, current]));
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_line_of_the_users_stays_while_it_works_and_new_ones_follow_it() {
    let sandbox = Sandbox::new();
    let sandbox = with_on_path(&sandbox, place(&sandbox, "bin/rutter").parent().unwrap());
    for (call, stays, is_followed) in [
        ("rutter", true, true),
        ("\"$HOME/bin/rutter\"", true, true),
        ("~/bin/rutter", true, true),
        ("RUTTER_LOG=debug rutter", true, false),
        ("\"$CLAUDE_PROJECT_DIR\"/bin/rutter", true, false),
        ("${HOME}/gone/rutter", false, false),
    ] {
        let line = format!("{call} hook claude");
        let settings = json!({ "hooks": { "Stop": [group(&line)] } });
        sandbox.write(sandbox.home().join(CLAUDE), settings.to_string());
        init(&sandbox, "claude");
        let hooks = read(&sandbox, CLAUDE)["hooks"].take();
        let line_of = |event: &str| hooks[event][0]["hooks"][0]["command"].as_str().unwrap();
        assert_eq!(line_of("Stop") == line, stays, "{call}");
        assert_eq!(line_of("SessionEnd").starts_with(call), is_followed, "{call}");
        assert_eq!(hooks["Stop"].as_array().unwrap().len(), 1, "{call}");
        assert!(sandbox.session(call).start().notice.is_empty(), "{call}");
    }
}

#[test]
fn a_line_of_the_users_for_some_tools_leaves_the_others_to_rutters_own() {
    let sandbox = Sandbox::new();
    let mut own = group(&format!("'{RUTTER}' hook claude 2>/dev/null"));
    own["matcher"] = "Bash".into();
    let settings = json!({ "hooks": { "PreToolUse": [own] } });
    sandbox.write(sandbox.home().join(CLAUDE), settings.to_string());
    init(&sandbox, "claude");
    let groups = read(&sandbox, CLAUDE)["hooks"]["PreToolUse"].take();
    let tools: Vec<_> = groups[1]["matcher"].as_str().unwrap().split('|').collect();
    assert!(groups[0] == own && tools.contains(&"Edit") && !tools.contains(&"Bash"), "{groups}");
    assert!(init(&sandbox, "claude").contains("already set up"));
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn the_copy_stays_while_another_profile_runs_it() {
    let sandbox = Sandbox::new();
    let binary = place(&sandbox, ".nvm/v20.1.0/bin/rutter");
    let work = sandbox.home().join("work");
    let at_work = sandbox.with("CLAUDE_CONFIG_DIR", work.to_str().unwrap());
    let copy = sandbox.data_dir().join(format!("bin/rutter{}", std::env::consts::EXE_SUFFIX));
    for profile in [&sandbox, &at_work] {
        profile
            .run(binary.to_str().unwrap(), &["init", "--no-model", "--host", "claude"], b"")
            .ok();
    }
    for (profile, stays) in [(&sandbox, true), (&at_work, false)] {
        profile.run(binary.to_str().unwrap(), &["uninstall", "--host", "claude"], b"").ok();
        assert_eq!(copy.exists(), stays);
    }
}

#[test]
fn a_handler_with_a_list_of_arguments_is_not_doubled() {
    let sandbox = Sandbox::new();
    let stop = json!([{ "hooks": [{ "command": RUTTER, "args": ["hook", "claude"] }] }]);
    sandbox.write(sandbox.home().join(CLAUDE), json!({ "hooks": { "Stop": stop } }).to_string());
    init(&sandbox, "claude");
    assert_eq!(read(&sandbox, CLAUDE)["hooks"]["Stop"], stop);
}

#[test]
fn a_start_says_once_that_the_hooks_are_older_than_the_binary() {
    let sandbox = Sandbox::new();
    let is_told = |session| sandbox.session(session).start().notice.contains("`rutter init`");
    assert!(!is_told("without hooks"));
    for _ in 0..2 {
        init(&sandbox, "claude");
        assert!(!is_told("current"));
        change(&sandbox, CLAUDE, |hooks| hooks["PreToolUse"][0]["matcher"] = "Bash".into());
        assert!(is_told("old"));
        change(&sandbox, CLAUDE, |hooks| hooks["Stop"] = json!([]));
        assert!(!is_told("still old"));
    }
}

#[test]
fn codex_hooks_of_the_users_keep_the_positions_that_they_are_trusted_by() {
    let sandbox = Sandbox::new();
    init(&sandbox, "codex");
    change(&sandbox, CODEX, |hooks| hooks["Stop"].as_array_mut().unwrap().push(group("say done")));
    sandbox.rutter(&["uninstall"]).ok();
    let left = json!({ "hooks": { "Stop": [{ "hooks": [] }, group("say done")] } });
    assert_eq!(read(&sandbox, CODEX), left);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn hooks_and_the_server_outlast_the_folder_that_the_binary_was_installed_in() {
    for (folder, is_linked) in [
        ("Cellar/rutter/1.0/bin", true),
        (".asdf/installs/rutter/1.0/bin", false),
        (".nvm/versions/node/v20.1.0/lib/node_modules/rutter/bin", false),
        (".npm/_npx/6a9b/node_modules/rutter/bin", false),
        (".cache/uv/archive-v0/Zx/bin", false),
    ] {
        let sandbox = Sandbox::new();
        let old = place(&sandbox, &format!("{folder}/rutter"));
        let on_path = sandbox.in_dir("../home/bin").cwd.join("rutter");
        if is_linked {
            symlink(&old, &on_path).unwrap();
        } else {
            sandbox.write(&on_path, "#!/usr/bin/env node\n");
        }
        let sandbox = with_on_path(&sandbox, on_path.parent().unwrap());
        let said = sandbox.run(&old, &["init", "--no-model", "--host", "claude"], b"").ok();
        assert_eq!(said.contains("hooks run a copy"), !is_linked, "{folder}");
        fs::remove_file(old).unwrap();
        if is_linked {
            fs::remove_file(&on_path).unwrap();
            symlink(RUTTER, &on_path).unwrap();
        }

        sandbox.rule("Never push", &[]);
        let line = read(&sandbox, CLAUDE)["hooks"]["SessionStart"][0]["hooks"][0]["command"].take();
        let line = line.as_str().unwrap();
        let reply = sandbox.run("sh", &["-c", line], br#"{"hook_event_name": "SessionStart"}"#);
        assert!(reply.ok().contains("Never push"), "{folder}");
        let server = read(&sandbox, ".claude.json")["mcpServers"]["rutter"]["command"].take();
        assert!(line.starts_with(server.as_str().unwrap()), "{folder}");
        sandbox.rutter(&["uninstall"]).ok();
        assert!(!sandbox.data_dir().join("bin").exists());
    }
}

#[test]
fn any_command_of_a_later_release_replaces_the_copy_and_none_of_an_earlier_one() {
    let sandbox = Sandbox::new();
    let copy = sandbox.data_dir().join("bin/rutter");
    for (version, is_replaced) in [("999.0.0", false), ("0.0.9", true)] {
        sandbox.write(&copy, "old");
        sandbox.write(copy.with_file_name("version"), version);
        sandbox.rutter(&["list"]).ok();
        assert_eq!(fs::metadata(&copy).unwrap().len() > 3, is_replaced);
    }
}

#[test]
fn a_tool_has_settings_and_rules_under_its_own_name() {
    let sandbox = Sandbox::new();
    assert!(sandbox.rutter(&["context", "--host", "mytool"]).error().contains("unknown host"));
    let config = "context_injection: {tools: {mytool: {template: '<r>{title}</r>'}}}";
    sandbox.write(sandbox.home().join(".config/rutter/config.yaml"), config);
    sandbox.rule("Never push", &["--scope", "host:mytool"]);
    sandbox.rule("Write tests", &["--scope", "other"]);
    let start = |host| {
        sandbox.rutter_on(&["hook", host], json!({ "event": "start", "session": host }).to_string())
    };
    for rules in [start("mytool").ok(), sandbox.rutter(&["context", "--host", "mytool"]).ok()] {
        assert!(rules.contains("<r>Never push</r>") && rules.contains("Write tests"), "{rules}");
    }
    let rules = start("another").ok();
    assert!(rules.contains("Write tests") && !rules.contains("Never") && !rules.contains("<r>"));
}
