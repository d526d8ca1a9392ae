//! `rutter mcp` as clients really call it: loosely, wrongly, at once and from anywhere.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::Sandbox;

fn call(id: &str, tool: &str, arguments: &Value) -> Value {
    let params = json!({ "name": tool, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
}

#[test]
fn schemas_have_the_real_ranges_and_only_what_every_host_accepts() {
    let sandbox = Sandbox::without_git();
    let tools = sandbox.mcp("test").tools();
    for schema in tools.iter().map(|tool| &tool["inputSchema"]) {
        assert!(schema["$schema"].is_null(), "{schema}");
        for property in schema["properties"].as_object().unwrap().values() {
            assert!(property["type"].is_string() && property["format"].is_null(), "{property}");
        }
    }
    let remember = tools.iter().find(|tool| tool["name"] == "remember").unwrap();
    let properties = &remember["inputSchema"]["properties"];
    assert_eq!([&properties["priority"]["minimum"], &properties["priority"]["maximum"]], [0, 100]);
    assert_eq!(properties["authority"]["enum"], json!(["absolute", "default"]));
}

#[test]
fn what_hosts_add_is_ignored_and_lists_and_numbers_may_be_text() {
    let sandbox = Sandbox::new();
    let arguments = json!({
        "title": "Never push", "kind": "rule", "priority": "70", "tags": r#"["git", "ci"]"#,
        "paths": "[id]/page.tsx", "body": null, "store": "", "wait_for_previous": true,
    });
    let mut client = sandbox.mcp("test");
    client.call("remember", &arguments).unwrap();
    let memory = sandbox.json(&["list", "--all"])[0].take();
    assert_eq!(memory["priority"], 70);
    assert_eq!(memory["tags"].as_array().unwrap().len(), 2);
    assert_eq!(memory["paths"], json!(["[id]/page.tsx"]));
    client.call("recall", &json!({ "query": 404, "limit": 500.0 })).unwrap();
    client.call("rules", &Value::Null).unwrap();
}

#[test]
fn a_wrong_argument_is_refused_by_its_name() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.mcp("test");
    for (tool, arguments, problem) in [
        ("recall", json!({ "query": "a", "knid": "rule" }), "unknown argument `knid`"),
        ("recall", json!({ "query": ["a"] }), "`query` must be a string"),
        ("recall", json!({}), "`query`"),
        (
            "remember",
            json!({ "title": "A", "priority": 101 }),
            "`priority` must be a whole number from 0 to 100",
        ),
        ("remember", json!({ "title": "A", "tags": "['a', 'b']" }), "`tags` must be a list"),
        ("remember", json!({ "title": "A", "forbid_commands": "rm, dd" }), "send a list"),
        ("remember", json!({ "title": "A", "kind": "tip" }), "gotcha"),
        ("rules", json!({ "offset": 999 }), "`offset`"),
    ] {
        let error = client.call(tool, &arguments).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
    assert!(sandbox.titles().is_empty());
}

#[test]
fn a_malformed_request_gets_an_error_under_its_id_and_the_server_goes_on() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.mcp("test");
    let with_query = |query: &[u8]| {
        let start = br#"{"method":"tools/call","params":{"name":"recall","arguments":{"query":"#;
        [&start[..], query, br#"}},"jsonrpc":"2.0","id":7}"#].concat()
    };
    for (line, id) in [
        (with_query(br#""\ud83d""#), json!(7)),
        (with_query(b"\"caf\xe9\""), json!(7)),
        (with_query(&[[b'['; 200], [b']'; 200]].concat()), json!(7)),
        (with_query(format!("\"{}\"", "x".repeat(17 << 20)).as_bytes()), json!(7)),
        (br#"{"jsonrpc":"2.0","id":"a","method":"ping","params":{"#.to_vec(), json!("a")),
        (br#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#.to_vec(), json!(1.5)),
        (br#"{"id":7,"method":"ping"}"#.to_vec(), json!(7)),
        (br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":3}"#.to_vec(), json!(7)),
        (b"hello".to_vec(), Value::Null),
    ] {
        client.send_line(&line);
        let reply = client.receive();
        assert!(reply["id"] == id && reply["error"]["message"].is_string(), "{reply}");
    }
    client.send(&json!([call("a", "rules", &json!({}))]));
    assert_eq!(client.receive()[0]["id"], "a");

    // Neither a notification nor a response is answered, so the next reply is that of the call.
    client.send_line(br#"{"jsonrpc":"2.0","method":"notifications/x","params":{"a":"\ud83d"}}"#);
    client.send_line(br#"{"jsonrpc":"2.0","id":null,"error":3}"#);
    client.call("rules", &json!({})).unwrap();
}

#[test]
fn a_list_with_commas_becomes_its_items() {
    let sandbox = Sandbox::new();
    let arguments = json!({
        "title": "Never push", "kind": "rule", "paths": "[a.rs, b.rs]", "scopes": "python, rust",
    });
    sandbox.mcp("test").call("remember", &arguments).unwrap();
    let memory = sandbox.json(&["list", "--all"])[0].take();
    assert_eq!(memory["paths"], json!(["a.rs", "b.rs"]));
    assert_eq!(memory["scopes"], json!(["python", "rust"]));
}

#[test]
fn an_error_is_short_however_long_its_request() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.mcp("test");
    let long = "x".repeat(3 << 20);
    for (request, id) in [
        (call("a", "recall", &json!(long)), json!("a")),
        (call("b", &long, &json!({})), json!("b")),
        (json!({ "jsonrpc": "2.0", "id": "c", "method": long }), json!("c")),
        (call(&long, "rules", &json!({})), Value::Null),
        (json!({ "id": long, "method": "ping" }), Value::Null),
        (vec![json!({ "id": 1 }); 10_000].into(), Value::Null),
    ] {
        client.send(&request);
        let reply = client.receive();
        assert!(reply.to_string().len() < 3000, "{id}");
        assert!(reply["id"] == id && reply["error"]["message"].is_string(), "{reply}");
    }
    client.call("rules", &json!({})).unwrap();
}

#[test]
fn a_stalled_call_holds_up_nothing_and_gets_no_reply_once_it_is_cancelled() {
    let ollama = TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = Sandbox::new();
    sandbox.remember("Use Postgres for the job queue", &[]);
    let sandbox = sandbox
        .with("RUTTER_OLLAMA_HOST", format!("http://{}", ollama.local_addr().unwrap()))
        .with("RUTTER_EMBEDDING_MODEL", "any");
    let mut client = sandbox.mcp("test");
    client.send(&call("slow", "recall", &json!({ "query": "which database" })));
    let stalled = ollama.accept().unwrap();

    let params = json!({ "requestId": "slow" });
    client
        .send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }));
    client.send(&json!({ "jsonrpc": "2.0", "id": "ping", "method": "ping" }));
    assert_eq!(client.receive()["id"], "ping");
    drop((stalled, ollama));
    client.call("rules", &json!({})).unwrap();
}

#[test]
fn writes_that_run_side_by_side_are_all_kept() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.mcp("test");
    for n in 0..20 {
        let arguments = json!({ "title": format!("Service {n} listens on port {}", 8000 + n) });
        client.send(&call(&n.to_string(), "remember", &arguments));
    }
    for _ in 0..20 {
        let reply = client.receive();
        assert_eq!(reply["result"]["isError"], false, "{reply}");
    }
    assert_eq!(sandbox.titles().len(), 20);
}

#[test]
fn a_long_memory_comes_in_pages_that_add_up_to_it() {
    let sandbox = Sandbox::new();
    let body = "Ünïcödé line\n".repeat(5000) + "The end";
    let id = sandbox.remember("A long log", &["--body", &body]);
    let mut client = sandbox.mcp("test");
    let mut whole = String::new();
    let mut offset = "0".to_owned();
    loop {
        let reply = client.call("show", &json!({ "id": id, "offset": offset })).unwrap();
        assert!(reply.len() <= 32_000);
        let (page, last_line) = reply.split_once('\n').unwrap_or((&reply, ""));
        whole.push_str(page);
        let Some((_, next)) = last_line.split_once("`offset` ") else { break };
        next.clone_into(&mut offset);
    }
    assert_eq!(whole.parse::<Value>().unwrap()["body"], body);
}

#[test]
fn the_project_is_the_one_that_the_calling_host_names() {
    let sandbox = Sandbox::new();
    sandbox.remember("We chose Postgres", &[]);
    let elsewhere =
        sandbox.in_dir(sandbox.home()).with("CLAUDE_PROJECT_DIR", sandbox.cwd.display());
    for (client, is_found) in [("claude-code", true), ("codex-mcp-client", false)] {
        let reply = elsewhere.mcp(client).call("recall", &json!({ "query": "postgres" })).unwrap();
        assert_eq!(reply.contains("We chose Postgres"), is_found, "{client}");
    }
}
