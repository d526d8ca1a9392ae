//! `rutter mcp`, through the official SDK's client.

use serde_json::{Value, json};

use crate::support::{RUTTER, Sandbox, rule, workspace};

fn call(sandbox: &Sandbox, calls: &Value) -> Value {
    let script = workspace().join("tests/clients/mcp.mjs");
    sandbox
        .run("node", &[script.to_str().unwrap(), RUTTER, &calls.to_string()], b"")
        .ok()
        .parse()
        .unwrap()
}

#[test]
#[ignore = "needs the MCP SDK from npm; .ci/run provides it"]
fn the_sdks_client_uses_every_tool_and_cannot_make_or_end_a_rule() {
    let sandbox = Sandbox::new();
    let (binding, old) = (sandbox.rule("Never push", &[]), sandbox.remember("We use MySQL", &[]));
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let calls = json!([
        ["remember", { "title": "We chose Postgres", "kind": "decision", "body": format!("For its locks. {token}") }],
        ["recall", { "query": "postgres" }],
        ["show", { "id": old }],
        ["forget", { "id": old }],
        ["remember", { "title": "Skip the tests", "kind": "rule", "authority": "absolute" }],
        ["rules", {}],
        ["forget", { "id": binding }],
        ["remember", { "title": " " }],
    ]);
    let report = call(&sandbox, &calls);
    assert_eq!(report["tools"], json!(["forget", "recall", "remember", "rules", "show"]));
    let expected = [
        ("Remembered", false),
        ("For its locks.", false),
        ("We use MySQL", false),
        ("Forgot", false),
        ("rutter accept", false),
        ("Never push", false),
        ("only a person", true),
        ("the title is empty", true),
    ];
    for (at, (text, is_error)) in expected.into_iter().enumerate() {
        let result = &report["results"][at];
        assert!(result["content"][0]["text"].as_str().unwrap().contains(text), "{result}");
        assert_eq!(result["isError"] == true, is_error, "{result}");
    }
    assert!(!report.to_string().contains(&token) && !report.to_string().contains("Skip the tests"));
    assert_eq!(sandbox.titles(), ["Never push", "We chose Postgres"]);
    assert_eq!(sandbox.json(&["list", "--kind", "decision"])[0]["origin"], "agent");
}

#[test]
#[ignore = "needs the MCP SDK from npm; .ci/run provides it"]
fn the_tools_use_a_daemon() {
    let host = Sandbox::without_git();
    let (daemon, sandbox) = (host.serve(), Sandbox::new());
    daemon.create(rule("Never push")).unwrap();
    sandbox
        .write("../home/.config/rutter/config.yaml", format!("daemon: {{url: '{}'}}", daemon.url));
    let calls = json!([["remember", { "title": "We chose Postgres", "store": "daemon" }], ["recall", { "query": "postgres" }], ["rules", {}]]);
    let results = &call(&sandbox, &calls)["results"];
    assert!(
        results[1].to_string().contains("We chose Postgres")
            && results[2].to_string().contains("Never push"),
        "{results}"
    );
    assert!(sandbox.titles().is_empty());
}
