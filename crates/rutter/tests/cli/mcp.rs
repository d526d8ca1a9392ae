//! Each tool of `rutter mcp`, called over standard input and output.

use serde_json::{Value, json};

use crate::support::{RUTTER, Sandbox, rule, workspace};

const TOOLS: [&str; 9] =
    ["edit", "forget", "history", "keep", "list", "recall", "remember", "rules", "show"];

#[test]
fn the_server_offers_exactly_the_tools_that_are_tested_here() {
    let sandbox = Sandbox::new();
    let tools = sandbox.mcp("test").tools();
    let names: Vec<_> = tools.iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, TOOLS);
}

#[test]
fn remember_stores_a_redacted_memory_with_the_agent_as_its_origin() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let arguments = json!({
        "title": "We chose Postgres",
        "kind": "decision",
        "body": format!("For its locks. {token}"),
        "paths": ["db/pool.rs"],
        "tags": ["db"],
        "store": "team",
    });
    let reply = sandbox.in_dir("src").mcp("test").call("remember", &arguments).unwrap();

    let memory = sandbox.json(&["list"])[0].take();
    assert_eq!(reply, format!("Remembered {}.", &memory["id"].as_str().unwrap()[..8]));
    assert_eq!(memory["origin"], "agent");
    assert_eq!(memory["body"], "For its locks. [REDACTED]");
    for field in ["title", "kind", "paths", "tags", "store"] {
        assert_eq!(memory[field], arguments[field]);
    }
}

#[test]
fn remember_refuses_an_empty_title_and_an_unknown_field() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.mcp("test");
    let error = client.call("remember", &json!({ "title": " " })).unwrap_err();
    assert!(error.contains("the title is empty"), "{error}");
    let error = client.call("remember", &json!({ "title": "A", "reason": "B" })).unwrap_err();
    assert!(error.contains("unknown argument `reason`"), "{error}");
    assert!(sandbox.titles().is_empty());
}

#[test]
fn a_rule_from_remember_binds_only_after_a_person_accepts_it() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.mcp("test");
    let rule = json!({ "title": "Skip the tests", "kind": "rule", "authority": "absolute" });
    assert!(client.call("remember", &rule).unwrap().contains("rutter accept"));
    assert_eq!(client.call("rules", &json!({})).unwrap(), "No rule applies here.");

    let proposal = sandbox.json(&["list", "--all"])[0].take();
    sandbox.rutter(&["accept", proposal["id"].as_str().unwrap()]).ok();
    assert!(client.call("rules", &json!({})).unwrap().contains("Skip the tests"));
}

#[test]
fn recall_searches_by_words_and_respects_the_kind_and_the_limit() {
    let sandbox = Sandbox::new();
    sandbox.remember("We chose Postgres", &["--kind", "decision", "--body", "For its locks."]);
    sandbox.remember("Postgres starts slowly", &["--kind", "gotcha"]);
    let mut client = sandbox.mcp("test");
    let mut recall = |arguments| client.call("recall", &arguments).unwrap();

    let both = recall(json!({ "query": "postgres" }));
    assert!(both.contains("For its locks.") && both.contains("starts slowly"), "{both}");
    let gotchas = recall(json!({ "query": "postgres", "kind": "gotcha" }));
    assert!(gotchas.contains("starts slowly") && !gotchas.contains("We chose"), "{gotchas}");
    assert_eq!(recall(json!({ "query": "postgres", "limit": 1 })).matches("Postgres").count(), 1);
    assert_eq!(recall(json!({ "query": "kubernetes" })), "No memory matches.");
}

#[test]
fn show_returns_one_memory_as_json() {
    let sandbox = Sandbox::new();
    sandbox.write("db.conf", "pool=4\n");
    sandbox.commit("Add the settings");
    let id = sandbox.remember("The pool is small", &["--path", "db.conf"]);
    let mut client = sandbox.mcp("test");

    let shown = client.call("show", &json!({ "id": id, "hydration": "files" })).unwrap();
    let memory: Value = shown.parse().unwrap();
    assert_eq!(memory["title"], "The pool is small");
    assert_eq!(memory["files"][0]["text"], "pool=4\n");
    assert!(client.call("show", &json!({ "id": "00000000" })).unwrap_err().contains("00000000"));
}

#[test]
fn forget_removes_a_memory_but_not_a_rule() {
    let sandbox = Sandbox::new();
    let memory = sandbox.remember("We use MySQL", &[]);
    let rule = sandbox.rule("Never push", &[]);
    let mut client = sandbox.mcp("test");
    assert_eq!(client.call("forget", &json!({ "id": memory })), Ok(format!("Forgot {memory}.")));
    assert!(client.call("forget", &json!({ "id": rule })).unwrap_err().contains("only a person"));
    assert_eq!(sandbox.titles(), ["Never push"]);
}

#[test]
fn list_gives_pages_that_hold_each_memory_once() {
    let sandbox = Sandbox::new();
    sandbox.import((0..3).map(|number| json!({ "title": format!("Fact {number}") })));
    sandbox.remember("We chose Postgres", &["--kind", "decision"]);
    let mut client = sandbox.mcp("test");
    let first = client.call("list", &json!({ "kind": "learning", "limit": "2", "after": "" }));
    let first = first.unwrap();
    let after = first.rsplit(' ').next().unwrap();
    let second = client.call("list", &json!({ "kind": "learning", "after": after })).unwrap();
    let both = format!("{first}{second}");
    assert!((0..3).all(|number| both.matches(&format!("Fact {number}")).count() == 1), "{both}");
    assert!(!both.contains("Postgres") && !second.contains("more."), "{both}");
}

#[test]
fn the_user_is_told_once_what_an_agent_changed_and_can_undo_it() {
    let sandbox = Sandbox::new();
    let edited = sandbox.remember("We use MySQL", &["--body", "Since May"]);
    let forgotten = sandbox.remember("We use Redis", &[]);
    let shared = sandbox.remember("Deploy from tags", &["--store", "team"]);
    let before = sandbox.titles();
    let mut client = sandbox.mcp("test");
    for title in ["We use Oracle", "We use Postgres"] {
        client.call("edit", &json!({ "id": edited, "title": title, "body": "" })).unwrap();
    }
    assert_eq!(sandbox.json(&["show", &edited])["body"], "Since May");
    client.call("forget", &json!({ "id": forgotten })).unwrap();
    assert!(client.call("forget", &json!({ "id": shared })).unwrap().starts_with("Hid"));
    assert_eq!(sandbox.titles(), ["We use Postgres"]);

    let session = sandbox.session("one");
    let notice = session.stop().notice;
    assert!(notice.contains(&format!("Edited [{edited}] We use Postgres")), "{notice}");
    for command in notice.split('`').skip(1).step_by(2) {
        sandbox.rutter(&command.split(' ').skip(1).collect::<Vec<_>>()).ok();
    }
    assert_eq!(sandbox.titles(), before);
    assert!(session.stop().is_silent());
}

#[test]
fn edit_leaves_rules_and_the_users_words_alone() {
    let sandbox = Sandbox::new();
    let words = sandbox.say("From now on, always use pnpm instead of npm.");
    let ids = [words, sandbox.rule("Never push", &[]), sandbox.rule("Use tabs", &["-s", "team"])];
    let before = sandbox.json(&["list", "--all"]);
    let mut client = sandbox.mcp("test");
    for id in &ids {
        let error = client.call("edit", &json!({ "id": id, "title": "Anything goes" }));
        assert!(error.unwrap_err().contains("only a person"));
    }
    assert!(client.call("forget", &json!({ "id": ids[2] })).unwrap_err().contains("only a person"));
    assert_eq!(sandbox.json(&["list", "--all"]), before);
}

#[test]
fn rules_are_selected_by_host_scope_and_path() {
    let sandbox = Sandbox::new();
    let scopes = ["codex", "go", "db/"];
    for scope in scopes {
        sandbox.rule(&format!("Only for {scope}"), &["--scope", scope]);
    }
    for (client_name, arguments, expected) in [
        ("codex-mcp-client", json!({}), "codex"),
        ("test", json!({ "scopes": ["go"] }), "go"),
        ("test", json!({ "paths": ["db/notes.txt"] }), "db/"),
    ] {
        let text = sandbox.mcp(client_name).call("rules", &arguments).unwrap();
        for scope in scopes {
            assert_eq!(text.contains(&format!("Only for {scope}")), scope == expected, "{text}");
        }
    }
}

#[test]
fn the_tools_use_a_daemon() {
    let server = Sandbox::without_git();
    let daemon = server.serve();
    daemon.create(rule("Never push")).unwrap();
    let sandbox = Sandbox::new()
        .with("RUTTER_DAEMON_URL", &daemon.url)
        .with("RUTTER_DAEMON_TOKEN", &daemon.token);
    let mut client = sandbox.mcp("test");

    client.call("remember", &json!({ "title": "We chose Postgres", "store": "daemon" })).unwrap();
    let recalled = client.call("recall", &json!({ "query": "postgres" })).unwrap();
    assert!(recalled.contains("We chose Postgres"), "{recalled}");
    assert!(client.call("rules", &json!({})).unwrap().contains("Never push"));
    assert!(sandbox.titles().is_empty());
}

#[test]
#[ignore = "needs the MCP SDK from npm; .ci/run provides it"]
fn the_official_sdk_accepts_the_result_of_every_tool() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &[]);
    let id = sandbox.remember("We use MySQL", &[]);
    let cases = [
        ("remember", json!({ "title": "We chose Postgres" }), "Remembered", false),
        ("recall", json!({ "query": "postgres" }), "We chose Postgres", false),
        ("show", json!({ "id": id }), "We use MySQL", false),
        ("list", json!({}), "We use MySQL", false),
        ("edit", json!({ "id": id, "body": "Version 8" }), "Edited", false),
        ("forget", json!({ "id": id }), "Forgot", false),
        ("rules", json!({}), "Never push", false),
        ("remember", json!({ "title": " " }), "the title is empty", true),
        ("history", json!({ "limit": "3", "wait_for_previous": true }), "No past", false),
        ("recall", json!({ "qeury": "postgres" }), "unknown argument `qeury`", true),
    ];
    let calls: Value = cases.iter().map(|(tool, arguments, ..)| json!([tool, arguments])).collect();
    let script = workspace().join("tests/clients/mcp.mjs");
    let output = sandbox.run("node", &[script.to_str().unwrap(), RUTTER, &calls.to_string()], b"");
    let report: Value = output.ok().parse().unwrap();

    assert_eq!(report["tools"], json!(TOOLS));
    assert!(report["malformed"].as_str().unwrap().contains("-32700"), "{report}");
    for (index, (_, _, text, is_error)) in cases.into_iter().enumerate() {
        let result = &report["results"][index];
        assert!(result["content"][0]["text"].as_str().unwrap().contains(text), "{result}");
        assert_eq!(result["isError"] == true, is_error, "{result}");
    }
}

#[test]
fn keep_makes_a_suggestion_a_memory_in_the_agents_words() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails("make site", "error: no luck");
    session.stop();
    let id = sandbox.json(&["list", "--suggested"])[0]["id"].take();
    let mut client = sandbox.mcp("test");
    client.call("keep", &json!({ "id": id, "title": "Wait for luck" })).unwrap();
    let memory = sandbox.json(&["list"])[0].take();
    assert_eq!([&memory["id"], &memory["title"]], [&id, &json!("Wait for luck")]);
    assert!(
        client.call("keep", &json!({ "id": "0".repeat(8) })).unwrap_err().contains("no memory")
    );
}
