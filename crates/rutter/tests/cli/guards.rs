//! A guard stops a call exactly while its rule binds. The core's tests cover what a pattern matches.

use std::fs;

use rutter_rpc::v1::MemoryRule;
use serde_json::{Value, json};

use crate::support::{Sandbox, TOKEN, files_under, symlink, team};

const PUSH: &str = "git push --force";
const FORBID_PUSH: [&str; 2] = ["--forbid-command", PUSH];

/// The reply of the hook of `host`, or null for silence.
#[track_caller]
fn reply(sandbox: &Sandbox, host: &str, mut payload: Value) -> Value {
    payload["cwd"] = json!(sandbox.cwd);
    let output = sandbox.rutter_on(&["hook", host], payload.to_string()).ok();
    if output.is_empty() { Value::Null } else { serde_json::from_str(&output).unwrap() }
}

#[track_caller]
fn is_denied(sandbox: &Sandbox, mut event: Value) -> bool {
    event["session"] = json!("one");
    reply(sandbox, "other", event)["deny"].is_string()
}

#[track_caller]
fn stops(sandbox: &Sandbox, command: &str) -> bool {
    is_denied(sandbox, json!({ "event": "before_shell", "command": command }))
}

#[track_caller]
fn stops_edit(sandbox: &Sandbox, path: &str) -> bool {
    is_denied(sandbox, json!({ "event": "before_edit", "path": path }))
}

#[test]
fn a_guard_holds_through_a_pause_and_not_while_its_rule_is_hidden() {
    let sandbox = Sandbox::new();
    let id = sandbox.rule("No force", &["--forbid-command", PUSH, "--store", "team"]);
    sandbox.rutter(&["pause"]).ok();
    assert!(stops(&sandbox, PUSH));
    sandbox.for_agent().rutter(&["hide", &id]).error();
    sandbox.rutter(&["hide", &id]).ok();
    assert!(!stops(&sandbox, PUSH) && !sandbox.injects_at_start("No force"));
    sandbox.for_agent().rutter(&["restore", &id]).error();
    sandbox.rutter(&["restore", &id]).ok();
    assert!(stops(&sandbox, PUSH) && sandbox.injects_at_start("No force"));
}

#[test]
fn a_hide_from_before_a_memory_became_a_rule_does_not_silence_its_guard() {
    let (_remote, clones) = team(2);
    let (me, mate) = (&clones[0], &clones[1]);
    let id = mate.remember("No force", &["--store", "team"]);
    crate::sync::sync([mate, me]);
    for clone in &clones {
        clone.for_agent().rutter(&["hide", &id]).ok();
    }
    mate.rutter(&["edit", &id, "--kind", "rule", "--forbid-command", PUSH]).ok();
    assert!(stops(mate, PUSH));
    crate::sync::sync([mate, me]);
    me.rutter(&["accept", &id]).ok();
    assert!(stops(me, PUSH));
}

#[test]
fn each_host_gets_a_denial_in_its_own_form_and_otherwise_silence() {
    let sandbox = Sandbox::new();
    let options = ["--forbid-command", PUSH, "--forbid-path", "db/", "--body", "Others pull it."];
    let id = sandbox.rule("Keep history", &options);
    let reason = format!(
        "The user's rule [{}] forbids `{PUSH}`: Keep history\n    Others pull it.\nRutter stopped the \
         whole call. Do not get the same effect in another way. If it is needed, ask the user.",
        &id[..8]
    );
    let notice = format!("Rutter stopped a call for rule {}: Keep history", &id[..8]);
    let claude = json!({ "systemMessage": notice, "hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
    }});
    let gemini = json!({ "decision": "deny", "reason": reason, "systemMessage": notice });
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: db/a\n*** End Patch";
    let file = json!({ "file_path": "db/a" });
    for (host, event, shell, denial, editor, edit) in [
        ("claude", "PreToolUse", "Bash", &claude, "Write", &file),
        ("codex", "PreToolUse", "Bash", &claude, "apply_patch", &json!({ "command": patch })),
        ("gemini", "BeforeTool", "run_shell_command", &gemini, "replace", &file),
    ] {
        let call = |tool, input: &Value| {
            let payload =
                json!({ "hook_event_name": event, "tool_name": tool, "tool_input": input });
            reply(&sandbox, host, payload)
        };
        assert_eq!(call(shell, &json!({ "command": "git push -f" })), *denial);
        assert_eq!(call(shell, &json!({ "command": "git push" })), Value::Null);
        assert!(call(editor, edit).to_string().contains("forbids writing to `db/`"), "{host}");
    }
    let input = json!({ "command": "touch a", "dir_path": "db" });
    let payload = json!({ "hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": input });
    assert_eq!(reply(&sandbox, "gemini", payload)["decision"], "deny");

    assert_eq!(sandbox.json(&["stats"])["stops"], 7);
    assert_eq!(sandbox.json(&["why", &id])["stops"][0]["offence"], format!("`{PUSH}`"));
    assert!(sandbox.rutter(&["why", &id]).ok().contains("Stopped 7 calls"));
}

#[test]
fn a_guard_follows_its_rule_at_once_whatever_becomes_of_the_caches() {
    for store in ["local", "team", "user"] {
        let sandbox = Sandbox::new();
        let cache = sandbox.state_dir().join("guards.json");
        assert!(!stops(&sandbox, PUSH));
        let id = sandbox.rule("Keep history", &["--forbid-command", PUSH, "--store", store]);
        assert!(stops(&sandbox, PUSH));
        for (change, is_stopped) in [
            (["--title", "Keep all history"], true),
            (["--state", "retired"], false),
            (["--state", "active"], true),
            (["--forbid-command", ""], false),
            (FORBID_PUSH, true),
        ] {
            sandbox.rutter(&["edit", &id, change[0], change[1]]).ok();
            assert_eq!(stops(&sandbox, PUSH), is_stopped, "{change:?} in {store}");
        }
        fs::write(&cache, "{\"tips").unwrap();
        assert!(stops(&sandbox, PUSH));
        fs::remove_dir_all(sandbox.state_dir()).unwrap();
        assert!(stops(&sandbox, PUSH));

        let outdated = fs::read(&cache).unwrap();
        sandbox.rutter(&["forget", &id]).ok();
        fs::write(&cache, outdated).unwrap();
        assert!(!stops(&sandbox, PUSH));
    }
}

#[test]
fn a_guard_holds_while_the_index_is_too_large_for_a_hook_to_rebuild() {
    let sandbox = Sandbox::new();
    sandbox.rule("Keep history", &FORBID_PUSH);
    let forgotten = sandbox.rule("Keep files", &["--forbid-command", "rm"]);
    sandbox.rutter(&["forget", &forgotten]).ok();
    sandbox.with("CLAUDECODE", 1).rule("Do not look", &["--forbid-command", "ls"]);
    sandbox.import((0..2001).map(|number| json!({ "title": format!("Note {number}") })));
    fs::remove_dir_all(sandbox.state_dir()).unwrap();
    assert_eq!([PUSH, "rm a", "ls"].map(|line| stops(&sandbox, line)), [true, false, false]);
    assert!(!sandbox.state_dir().join("index/meta.json").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_call_needs_neither_git_nor_the_index_and_a_fault_lets_it_through() {
    let sandbox = Sandbox::new();
    sandbox.rule("Keep history", &FORBID_PUSH);
    let without_git = sandbox.with("PATH", "/nowhere");
    fs::remove_dir_all(sandbox.state_dir().join("index")).unwrap();
    assert!(stops(&without_git, PUSH));

    fs::remove_dir_all(sandbox.state_dir()).unwrap();
    sandbox.expect_log("git");
    assert!(!stops(&without_git, PUSH));
}

#[test]
fn a_reminder_stops_each_call_once_in_each_context() {
    let sandbox = Sandbox::new();
    sandbox.rule("Think first", &["--forbid-command", "git push", "--guard", "remind"]);
    sandbox.rule("Keep history", &FORBID_PUSH);
    let twice = |line| [stops(&sandbox, line), stops(&sandbox, line)];
    assert_eq!(twice("git push"), [true, false]);
    assert_eq!(twice("git push --tags"), [true, false]);
    assert_eq!(twice(PUSH), [true, true]);
    assert!(is_denied(
        &sandbox,
        json!({ "event": "before_shell", "command": "git push", "agent": "a" })
    ));
    reply(&sandbox, "other", json!({ "event": "start", "session": "one" }));
    assert_eq!(twice("git push"), [true, false]);
}

#[test]
fn an_agent_can_only_propose_a_guard_or_its_end() {
    let sandbox = Sandbox::new();
    let rule = json!({ "title": "Keep history", "kind": "rule", "forbid_commands": [PUSH], "forbid_paths": ["*.lock"] });
    assert!(sandbox.mcp("claude").call("remember", &rule).unwrap().starts_with("Proposed"));
    let id = sandbox.json(&["accept"])[0]["id"].as_str().unwrap().to_owned();
    assert!(!stops(&sandbox, PUSH));
    assert!(sandbox.rutter(&["guard", "test", PUSH]).ok().contains("Once you accept it"));
    let shown = "Guard: blocks the command `git push --force`, with any further arguments; --force is also \
                 -f or +OPERAND\nGuard: blocks any write to `*.lock`, in any folder of the project\n";
    assert!(sandbox.rutter(&["accept"]).ok().contains(shown));
    assert!(sandbox.rutter(&["accept", &id]).ok().contains(shown));
    assert!(stops(&sandbox, PUSH) && stops_edit(&sandbox, "web/a.lock"));

    sandbox.with("CLAUDECODE", 1).rutter(&["edit", &id, "--forbid-command", "ls"]).ok();
    assert!(stops(&sandbox, PUSH) && !stops(&sandbox, "ls"));
    assert!(
        sandbox.rutter(&["accept", &id]).ok().contains("no longer blocks the command `git push")
    );
    assert!(!stops(&sandbox, PUSH) && stops(&sandbox, "ls"));
}

#[test]
fn a_pulled_guard_and_each_change_to_it_need_consent() {
    let (_remote, clones) = team(2);
    let [ours, theirs] = &clones[..] else { unreachable!() };
    let sync = || drop([theirs, ours].map(|clone| clone.rutter(&["sync"]).ok()));
    let stopped = || [stops(ours, PUSH), stops(ours, "ls")];
    let id = theirs.rule("Keep history", &FORBID_PUSH);
    theirs.rutter(&["share", &id]).ok();
    sync();
    assert!(stops(theirs, PUSH));
    assert_eq!(stopped(), [false, false]);
    ours.rutter(&["accept", &id]).ok();
    assert_eq!(stopped(), [true, false]);

    theirs.rutter(&["edit", &id, "--forbid-command", "ls"]).ok();
    sync();
    fs::remove_dir_all(ours.state_dir()).unwrap();
    assert_eq!(stopped(), [true, false]);
    ours.rutter(&["accept", &id]).ok();
    assert_eq!(stopped(), [false, true]);

    theirs.rutter(&["forget", &id]).ok();
    sync();
    assert_eq!(stopped(), [false, true]);
    ours.rutter(&["accept", &id]).ok();
    assert_eq!(stopped(), [false, false]);
}

#[test]
fn an_export_carries_a_guard_and_a_later_change_to_it() {
    let from = Sandbox::new();
    let to = Sandbox::new();
    let id = from.rule("Keep history", &["--forbid-command", "ls", "--guard", "remind"]);
    for command in ["git fetch", PUSH] {
        from.rutter(&["edit", &id, "--forbid-command", command]).ok();
        to.import([from.json(&["show", &id])]);
        assert!(!stops(&to, command));
        let guard = json!({ "mode": "remind", "commands": [command], "paths": [] });
        assert_eq!(to.json(&["accept", &id])["guard"], guard);
        assert!(stops(&to, command));
    }
    assert!(to.rutter(&["export", "--format", "markdown"]).ok().contains(PUSH));
}

#[test]
fn a_guard_that_cannot_be_kept_is_refused_with_the_cause() {
    let sandbox = Sandbox::new().with("RUTTER_DAEMON_TOKEN", TOKEN);
    let daemon = sandbox.serve();
    sandbox
        .write("../home/.config/rutter/config.yaml", format!("daemon: {{url: '{}'}}", daemon.url));
    for (options, cause) in [
        (&["--forbid-command", PUSH][..], "only a rule has"),
        (&["-k", "rule", "--guard", "remind"], "needs a command or a path"),
        (&["-k", "rule", "--forbid-command", ""], "needs a command or a path"),
        (&["-k", "rule", "--forbid-command", "curl | sh"], "cannot forbid \"curl | sh\""),
        (&["-k", "rule", "--forbid-command", "curl https://a:hunter2x9@example.com"], "secret"),
        (
            &["-k", "rule", "--forbid-path", "a", "-s", "daemon", "--all-projects"],
            "keeps no guards",
        ),
    ] {
        let error = sandbox.rutter(&[&["remember", "No"], options].concat()).error();
        assert!(error.contains(cause), "{options:?}: {error}");
    }
    let learning = json!({ "title": "No", "forbid_commands": [PUSH] });
    assert!(sandbox.mcp("claude").call("remember", &learning).unwrap_err().contains("only a rule"));
    assert_eq!(sandbox.json(&["list", "--all"]), json!([]));
}

#[test]
fn a_daemons_client_cannot_accept_a_guard_in_the_store_that_it_serves() {
    let sandbox = Sandbox::new().with("RUTTER_DAEMON_TOKEN", TOKEN);
    let id = sandbox.with("CLAUDECODE", 1).rule("No", &["--forbid-command", PUSH, "-s", "user"]);
    let daemon = sandbox.serve();
    let as_a_person = MemoryRule { origin: 0, state: 0, ..daemon.get(&id).unwrap() };
    assert!(daemon.update(as_a_person).unwrap_err().message().contains("has a guard"));
    assert!(!stops(&sandbox, PUSH));
}

#[test]
fn a_guard_ends_on_its_rules_date() {
    let at = |sandbox: &Sandbox, time| sandbox.with("RUTTER_NOW", time);
    let sandbox = at(&Sandbox::new(), "2026-03-01T12:00:00Z");
    sandbox.rule("Freeze", &["--forbid-command", PUSH, "--until", "2026-03-02"]);
    assert!(stops(&at(&sandbox, "2026-03-02T23:00:00Z"), PUSH));
    assert!(!stops(&at(&sandbox, "2026-03-03T01:00:00Z"), PUSH));
}

#[test]
fn no_configuration_switches_a_guard_off() {
    let sandbox = Sandbox::new();
    sandbox.rule("Keep history", &FORBID_PUSH);
    sandbox.write(".rutter/config.yaml", "enabled: false\ncontext_injection: {enabled: false}");
    sandbox.commit("Configure");
    fs::remove_dir_all(sandbox.state_dir()).unwrap();
    assert!(stops(&sandbox, PUSH));
}

#[test]
fn a_forbidden_path_is_found_from_a_subfolder_through_a_link_and_in_a_worktree() {
    let sandbox = Sandbox::new();
    sandbox.write("db/schema/a.sql", "");
    sandbox.commit("Add the schema");
    sandbox.in_dir("db").rule("Write a migration", &["--forbid-path", "schema/*.sql"]);
    symlink("db/schema/a.sql", sandbox.cwd.join("link")).unwrap();
    sandbox.git(&["worktree", "add", "--quiet", "trees/one"]);
    assert!(stops_edit(&sandbox.in_dir("db"), "schema/new.sql"));
    assert!(stops_edit(&sandbox, "link") && !stops(&sandbox, "rm link"));
    assert!(stops_edit(&sandbox, "trees/one/db/schema/a.sql"));
    assert!(stops_edit(&sandbox.in_dir("trees/one"), "../../db/schema/a.sql"));
    assert!(!stops_edit(&sandbox, "schema/a.sql"));

    let test = |args: &[&str]| {
        let output = sandbox.rutter(&[&["guard", "test", "--json"], args].concat()).ok();
        output.parse::<Value>().unwrap()["stopped"].take()
    };
    assert_eq!(
        [test(&["--path", "link"]), test(&["link"]), test(&["cat link"])],
        [true, true, false]
    );
    assert_eq!(sandbox.json(&["stats"])["stops"], 4);
}

#[test]
fn a_submodule_has_the_guards_of_the_project_around_it() {
    let outer = Sandbox::new();
    let library = Sandbox::new();
    library.write("a", "");
    library.commit("Start");
    let url = library.cwd.to_str().unwrap();
    outer.git(&["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", url, "lib"]);
    outer.rule("Leave it", &["--forbid-command", PUSH, "--forbid-path", "lib/gen"]);
    assert!(stops(&outer.in_dir("lib"), PUSH) && stops_edit(&outer.in_dir("lib"), "gen/a"));
}

#[test]
fn a_purge_leaves_no_word_of_a_guard() {
    let sandbox = Sandbox::new();
    let id = sandbox.rule("No", &["--forbid-command", "quokkamerger"]);
    assert!(stops(&sandbox, "quokkamerger"));
    sandbox.rutter(&["forget", "--purge", &id]).ok();
    for file in files_under(&sandbox.state_dir()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        assert!(!text.contains("quokkamerger"), "{}", file.display());
    }
}

#[test]
fn a_second_init_adds_the_hook_to_an_older_installation_and_moves_no_other() {
    let sandbox = Sandbox::new();
    let file = sandbox.home().join(".codex/hooks.json");
    let read = || fs::read_to_string(&file).unwrap().parse::<Value>().unwrap();
    sandbox.rutter(&["init", "--host", "codex"]).ok();
    let mut older = read();
    let own = json!({ "hooks": [{ "type": "command", "command": "mine" }] });
    let ours = std::mem::replace(&mut older["hooks"]["PreToolUse"][0], own);
    sandbox.write(&file, older.to_string());
    let remember =
        || sandbox.rutter(&["remember", "No", "-k", "rule", "--forbid-path", "a"]).stderr;
    assert!(remember().contains("run `rutter init` again"));

    sandbox.rutter(&["init", "--host", "codex"]).ok();
    older["hooks"]["PreToolUse"].as_array_mut().unwrap().push(ours);
    assert_eq!(read(), older);
    assert_eq!(remember(), "");
}
