//! Cursor, by payloads that follow its documentation. No test runs the real client.

use std::fs;

use serde_json::{Value, json};

use crate::support::Sandbox;

const OWN: &[&str] = &["hook", "cursor"];
const CLAUDES: &[&str] = &["hook", "claude"];
const PLUGINS: &[&str] = &["hook", "claude", "--plugin"];

const RULE: &str = "Never push";
const FIX: &str = "SDK_ROOT=/opt/sdk ./build.sh";

/// Sends `event` to the hook `line` from Cursor's own folder, and returns the one reply.
#[track_caller]
fn send(sandbox: &Sandbox, line: &[&str], event: &str, mut payload: Value) -> Value {
    payload["hook_event_name"] = json!(event);
    payload["conversation_id"] = json!("one");
    payload["cursor_version"] = json!("3.24.0");
    payload["workspace_roots"] = json!([sandbox.cwd]);
    payload["cwd"] = json!("");
    let in_own_folder = sandbox.in_dir(sandbox.home().join(".cursor"));
    // On Windows, the input starts with a byte order mark.
    in_own_folder.rutter_on(line, format!("\u{feff}{payload}")).ok().parse().unwrap()
}

fn context(reply: &Value) -> &str {
    reply["additional_context"].as_str().unwrap_or_default()
}

fn shell(command: &str) -> Value {
    json!({ "tool_name": "Shell", "tool_use_id": command, "tool_input": { "command": command } })
}

fn passed(command: &str) -> Value {
    let mut call = shell(command);
    call["tool_output"] = json!(json!({ "exitCode": 0, "stdout": "built" }).to_string());
    call
}

#[test]
fn a_turn_leaves_its_lesson_the_users_words_and_a_handoff_for_any_host() {
    let sandbox = Sandbox::new();
    let mut failed = shell("./build.sh");
    failed["failure_type"] = json!("error");
    failed["error_message"] = json!("error: SDK_ROOT is not set");
    for (event, payload) in [
        ("sessionStart", json!({})),
        ("beforeSubmitPrompt", json!({ "prompt": "Fix the build. From now on, always use pnpm." })),
        ("postToolUseFailure", failed.clone()),
        ("postToolUse", passed(FIX)),
        ("afterAgentResponse", json!({ "text": "The quokka builds." })),
        ("stop", json!({ "status": "completed" })),
        ("sessionEnd", json!({})),
    ] {
        send(&sandbox, OWN, event, payload);
    }
    assert!(sandbox.injects_at_start(FIX) && sandbox.injects_at_start("always use pnpm"));
    let handoff = sandbox.rutter(&["handoff"]).ok();
    assert!(handoff.contains("in Cursor") && handoff.contains("The quokka builds."), "{handoff}");
    assert!(sandbox.rutter(&["history", "--host", "cursor", "quokka"]).ok().contains("builds"));
    assert!(context(&send(&sandbox, OWN, "postToolUseFailure", failed)).contains(FIX));
}

#[test]
fn rules_come_at_the_start_and_once_after_compaction_unless_its_files_have_them() {
    let sandbox = Sandbox::new();
    for (file, front_matter, rule) in [
        ("AGENTS.md", "", "Loaded from the root"),
        (".cursor/rules/a.mdc", "\u{feff}---\r\nalwaysApply: true\r\n---\r\n", "Loaded always"),
        (".cursor/rules/b.mdc", "---\nalwaysApply: false\n---\n", RULE),
    ] {
        sandbox.rule(rule, &[]);
        sandbox.write(file, format!("{front_matter}- {rule}\n"));
    }
    let start = send(&sandbox, OWN, "sessionStart", json!({}));
    assert!(context(&start).contains(RULE) && !context(&start).contains("Loaded"), "{start}");
    let call = || send(&sandbox, OWN, "postToolUse", passed("ls"));
    assert_eq!(call(), json!({}));
    assert_eq!(send(&sandbox, OWN, "preCompact", json!({ "trigger": "auto" })), json!({}));
    assert!(context(&call()).contains(RULE));
    assert_eq!(call(), json!({}));
}

#[test]
fn a_guard_denies_and_every_other_outcome_is_a_reply_that_decides_nothing() {
    let sandbox = Sandbox::new();
    sandbox.rule(RULE, &["--forbid-command", "git push", "--forbid-path", "db/"]);
    let file = |tool| json!({ "tool_name": tool, "tool_input": { "file_path": "db/a.sql" } });
    for line in [OWN, CLAUDES, PLUGINS] {
        for forbidden in [shell("git push"), file("Write"), file("Delete")] {
            let reply = send(&sandbox, line, "preToolUse", forbidden);
            assert_eq!(reply["permission"], "deny");
            assert!(reply["agent_message"].as_str().unwrap().contains(RULE));
        }
        for other in [shell("git status"), file("Read"), file("MCP:save")] {
            assert_eq!(send(&sandbox, line, "preToolUse", other), json!({}));
        }
        let in_cursor = sandbox.with("CURSOR_VERSION", "3.24.0");
        for broken in [b"{\"hook_event".to_vec(), vec![b' '; 9 << 20]] {
            assert_eq!(in_cursor.rutter_on(line, broken).ok(), "{}\n");
        }
    }
    sandbox.expect_log("not understood");
    sandbox.expect_log("the input");
}

#[test]
fn a_hook_that_hangs_still_replies_at_its_deadline() {
    let sandbox = Sandbox::new();
    let pipe = sandbox.in_dir(sandbox.home().join(".cursor")).cwd.join("hooks.json");
    sandbox.run("mkfifo", &[pipe.to_str().unwrap()], b"").ok();
    assert_eq!(send(&sandbox, CLAUDES, "preToolUse", shell("ls")), json!({}));
    sandbox.allow_log("gave up at the deadline");
}

#[test]
fn of_all_the_hooks_that_it_runs_for_one_event_only_one_speaks() {
    let sandbox = Sandbox::new();
    sandbox.rule(RULE, &[]);
    let speaks = |line| context(&send(&sandbox, line, "sessionStart", json!({}))).contains(RULE);
    assert!(speaks(PLUGINS));
    sandbox.rutter(&["init", "--host", "claude"]).ok();
    let page = &["hook", "claude", "--page", "1"];
    assert_eq!([PLUGINS, CLAUDES, page].map(speaks), [false, true, false]);
    sandbox.rutter(&["init", "--host", "cursor"]).ok();
    assert_eq!([PLUGINS, CLAUDES, OWN].map(speaks), [false, false, true]);
}

#[test]
fn claude_code_is_still_itself_when_another_host_has_started_it() {
    let sandbox = Sandbox::new();
    sandbox.rule(RULE, &[]);
    sandbox.rutter(&["init", "--host", "cursor", "--host", "copilot"]).ok();
    let session = sandbox.with("CURSOR_VERSION", "3.24.0").with("COPILOT_CLI", 1).session("one");
    assert!(session.start().context.contains(RULE));
    let input = json!({ "command": "ls", "cursor_version": "1", "timestamp": "now" });
    assert!(session.tool("Bash", &input, Ok(json!({}))).is_silent());
}

#[test]
fn the_mcp_server_serves_the_workspace_and_not_the_folder_that_it_was_started_in() {
    let sandbox = Sandbox::new();
    let roots = format!("{},/another/root", sandbox.cwd.display());
    let at_home = sandbox.in_dir(sandbox.home()).with("WORKSPACE_FOLDER_PATHS", roots);
    at_home
        .mcp("cursor-vscode")
        .call("remember", &json!({ "title": "We chose Postgres" }))
        .unwrap();
    assert_eq!(sandbox.titles(), ["We chose Postgres"]);
}

#[test]
fn init_then_uninstall_restores_every_byte_in_cursor_and_in_copilot() {
    let hooks =
        "{\r\n\t\"version\": 1,\r\n\t\"hooks\": {\"stop\": [{\"command\": \"say done\"}]}\r\n}";
    let servers = "\u{feff}{\"mcpServers\": {\"docs\": {\"command\": \"docs\"}}}\n";
    for (host, files) in [
        ("cursor", [(".cursor/hooks.json", hooks), (".cursor/mcp.json", servers)]),
        ("copilot", [(".copilot/hooks/own.json", hooks), (".copilot/mcp-config.json", servers)]),
    ] {
        let sandbox = Sandbox::new();
        let dir = sandbox.home().join(format!(".{host}"));
        for (file, text) in files {
            sandbox.write(sandbox.home().join(file), text);
        }
        let said = sandbox.rutter(&["init", "--host", host]).ok();
        assert!(said.contains("hooks and MCP server added") && !said.contains("without asking"));
        assert!(sandbox.rutter(&["init", "--host", host]).ok().contains("already set up"));
        sandbox.rutter(&["uninstall"]).ok();
        for (file, text) in files {
            assert_eq!(fs::read_to_string(sandbox.home().join(file)).unwrap(), text);
        }
        assert_eq!(crate::support::files_under(&dir).len(), files.len(), "{host}");

        sandbox.write(sandbox.home().join(files[1].0), "{\n\n  \"mcpServers\": {{\n}");
        assert!(sandbox.rutter(&["init", "--host", host]).stderr.contains("line 3"), "{host}");
        assert_eq!(crate::support::files_under(&dir).len(), files.len(), "{host}");
    }
}
