//! The whole loop, through the real clients.

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

const SCRIPT: &str = r#"[ -n "$SDK_ROOT" ] || { echo "error: SDK_ROOT is not set" >&2; exit 1; }"#;
const FIX: &str = "SDK_ROOT=/opt/sdk-4 sh build.sh";

fn set_up(clients: &[Client]) -> Sandbox {
    let sandbox = Sandbox::new();
    for client in clients {
        sandbox.rutter(&["init", "--host", client.name()]).ok();
    }
    sandbox.write("build.sh", SCRIPT);
    sandbox.commit("Add the build");
    sandbox
}

fn find_the_fix(sandbox: &Sandbox, client: Client) {
    let steps = json!([{ "shell": "sh build.sh" }, { "shell": FIX }, { "say": "It builds." }]);
    client.run_session(sandbox, "Build it.", &steps);
}

fn first_request(sandbox: &Sandbox, client: Client) -> String {
    client.run_session(sandbox, "Build it again.", &json!([])).remove(0)
}

#[track_caller]
fn assert_left_no_trace(sandbox: &Sandbox) {
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn a_fix_found_in_one_session_reaches_the_model_in_the_next_whatever_the_host() {
    use Client::{Claude, Codex, Copilot, Gemini, OpenCode};
    for (from, to) in [
        (Claude, Claude),
        (Claude, Codex),
        (Codex, Gemini),
        (Gemini, Copilot),
        (Copilot, OpenCode),
        (OpenCode, Claude),
    ] {
        let sandbox = set_up(&[from, to]);
        find_the_fix(&sandbox, from);
        assert!(first_request(&sandbox, to).contains(FIX), "from {from:?} to {to:?}");
        assert_left_no_trace(&sandbox);
    }
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn without_rutter_it_does_not_until_backfill_reads_the_transcript() {
    for client in Client::ALL {
        let sandbox = set_up(&[]);
        find_the_fix(&sandbox, client);
        let request = first_request(&sandbox, client);
        assert!(request.contains("Build it again.") && !request.contains("SDK_ROOT"));
        let kept = sandbox.json(&["backfill"])["kept"].take();
        assert!(
            kept[0]["body"].as_str().is_some_and(|body| body.contains(FIX)),
            "{client:?}: {kept}"
        );
    }
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn sixteen_kilobytes_of_absolute_rules_added_after_init_reach_each_model_whole() {
    let sandbox = set_up(&Client::ALL);
    let rules = sandbox.long_rules(9);
    assert!(rules.concat().len() > 16 * 1024);
    for client in Client::ALL {
        let request = first_request(&sandbox, client);
        let arrived = rules.iter().filter(|rule| request.matches(*rule).count() == 1).count();
        assert_eq!(arrived, rules.len(), "{client:?}");
    }
    assert_left_no_trace(&sandbox);
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn each_client_calls_an_mcp_tool_and_gets_a_rule_with_its_path() {
    for client in Client::ALL {
        let sandbox = set_up(&[client]);
        let id = sandbox.remember("We chose Postgres", &["--tag", "only-show-has-this"]);
        sandbox.rule("Keep the script portable", &["--scope", "*.sh"]);
        let mut call: Value = match client {
            Client::Claude => json!({ "tool": "mcp__rutter__show" }),
            Client::Codex => json!({ "tool": "show", "namespace": "mcp__rutter" }),
            Client::Gemini => json!({ "tool": "mcp_rutter_show" }),
            Client::Copilot => json!({ "tool": "rutter-show" }),
            Client::OpenCode => json!({ "tool": "rutter_show" }),
        };
        call["input"] = json!({ "id": id });
        let requests =
            client.run_session(&sandbox, "Look.", &json!([call, { "read": "build.sh" }]));
        let first_with = |text| requests.iter().position(|request| request.contains(text));
        let places =
            ["call `remember`", "only-show-has-this", "Keep the script portable"].map(first_with);
        // Copilot does not pass a server's instructions on.
        let instructions = (!matches!(client, Client::Copilot)).then_some(0);
        assert_eq!(places, [instructions, Some(1), Some(2)], "{client:?}");
    }
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn each_client_is_asked_about_a_suggestion_and_may_keep_it_without_approval() {
    const WORDS: &str = "Check needs ready.toml";
    for client in Client::ALL {
        let sandbox = set_up(&[client]);
        sandbox.write("check.sh", "[ -e ready.toml ] || { echo 'error: not ready' >&2; exit 1; }");
        // Copilot has no setting that approves a tool in advance, so there its driver approves all.
        let mut keep: Value = match client {
            Client::Claude => json!({ "tool": "mcp__rutter__keep" }),
            Client::Codex => json!({ "tool": "keep", "namespace": "mcp__rutter" }),
            Client::Gemini => json!({ "tool": "mcp_rutter_keep" }),
            Client::Copilot => json!({ "tool": "rutter-keep" }),
            Client::OpenCode => json!({ "tool": "rutter_keep" }),
        };
        keep["find"] = json!(r"Rutter asks \[(\w{8})\]");
        keep["input"] = json!({ "id": "FOUND", "title": WORDS });
        let check = json!({ "shell": "sh check.sh" });
        let steps = json!([check, { "write": "ready.toml", "content": "a = 1\n" }, check, keep]);
        client.run_session_with_approvals(&sandbox, "Check it.", &steps);
        assert_eq!(sandbox.titles(), [WORDS], "{client:?}");
        assert!(first_request(&sandbox, client).contains(WORDS), "{client:?}");
    }
}
