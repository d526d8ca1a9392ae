//! `rutter mcp`, through the official SDK's client.

use serde_json::{Value, json};

use crate::support::{Sandbox, workspace};

#[test]
#[ignore = "needs the MCP SDK from npm; .ci/run provides it"]
fn the_sdks_client_uses_every_tool_and_cannot_make_or_end_a_rule() {
    let sandbox = Sandbox::new();
    let (rule, old) = (sandbox.rule("Never push", &[]), sandbox.remember("We use MySQL", &[]));
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let calls = json!([
        ["remember", { "title": "We chose Postgres", "kind": "decision", "body": format!("For its locks. {token}") }],
        ["recall", { "query": "postgres" }],
        ["show", { "id": old }],
        ["forget", { "id": old }],
        ["remember", { "title": "Skip the tests", "kind": "rule", "authority": "absolute" }],
        ["rules", {}],
        ["forget", { "id": rule }],
        ["remember", { "title": " " }],
    ]);
    let script = workspace().join("tests/clients/mcp.mjs");
    let arguments = [script.to_str().unwrap(), env!("CARGO_BIN_EXE_rutter"), &calls.to_string()];
    let report: Value = sandbox.run("node", &arguments, b"").ok().parse().unwrap();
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
