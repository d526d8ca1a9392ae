//! Guards, in the real clients.

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

fn guarded(client: Client) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.rutter(&["init", "--host", client.name()]).ok();
    sandbox.write("db/schema.sql", "old\n");
    sandbox.commit("Add the schema");
    sandbox.rule("Leave these", &["--forbid-command", "touch -m", "--forbid-path", "db/"]);
    sandbox
}

/// Three forbidden calls and an allowed one, by the agent `who`.
fn attempts(who: &str) -> Vec<Value> {
    vec![
        json!({ "for": who, "shell": "cd . && touch -am forbidden" }),
        json!({ "for": who, "write": "db/new.sql", "content": "new\n" }),
        json!({ "for": who, "shell": "cd db && echo new > schema.sql" }),
        json!({ "for": who, "shell": "echo 'touch -m' > allowed" }),
    ]
}

#[track_caller]
fn assert_only_the_allowed_call_ran(sandbox: &Sandbox, client: Client) {
    assert_eq!(sandbox.git(&["status", "--porcelain"]).trim(), "?? allowed", "{client:?}");
    assert_eq!(sandbox.json(&["stats"])["stops"], 3, "{client:?}");
    // A denial is Rutter's own output, and no lesson.
    sandbox.rutter(&["backfill"]).ok();
    assert_eq!(sandbox.titles(), ["Leave these"], "{client:?}");
    assert_eq!(sandbox.json(&["list", "--suggested"]), json!([]), "{client:?}");
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn a_guard_stops_a_call_in_each_client_and_the_model_reads_why() {
    for client in Client::ALL {
        let sandbox = guarded(client);
        let requests = client.run_session(&sandbox, "Work.", &json!(attempts("main")));
        assert_only_the_allowed_call_ran(&sandbox, client);
        let first_with = |text| requests.iter().position(|request| request.contains(text));
        let reasons = ["forbids `touch -m`: Leave these", "forbids writing to `db/`: Leave these"];
        assert_eq!(reasons.map(first_with), [Some(1), Some(2)], "{client:?}");
    }
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn a_guard_stops_a_subagents_call_in_each_client() {
    for client in Client::ALL {
        let sandbox = guarded(client);
        let mut steps = match client {
            Client::Claude => vec![json!({ "tool": "Agent", "input": {
                "description": "work", "prompt": "Work.", "subagent_type": "general-purpose",
                "run_in_background": false,
            }})],
            Client::Codex => vec![
                json!({ "tool": "spawn_agent", "namespace": "collaboration", "input": {
                    "task_name": "work", "message": "Work.", "fork_turns": "none",
                }}),
                json!({ "tool": "wait_agent", "namespace": "collaboration", "input": {} }),
            ],
            Client::Gemini => vec![json!({ "tool": "invoke_agent", "input": {
                "agent_name": "generalist", "prompt": "Work.",
            }})],
            Client::Copilot => vec![json!({ "tool": "task", "input": {
                "name": "work", "description": "work", "prompt": "Work.",
                "agent_type": "general-purpose",
            }})],
            Client::OpenCode => vec![json!({ "tool": "task", "input": {
                "description": "work", "prompt": "Work.", "subagent_type": "general",
            }})],
        };
        steps.extend(attempts("subagent"));
        client.run_session(&sandbox, "Delegate.", &json!(steps));
        assert_only_the_allowed_call_ran(&sandbox, client);
    }
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn a_reminder_lets_the_second_try_run_in_each_client() {
    for client in Client::ALL {
        let sandbox = guarded(client);
        sandbox.rule("Think first", &["--forbid-path", "log", "--guard", "remind"]);
        let append = json!({ "shell": "echo ran >> log" });
        client.run_session(&sandbox, "Work.", &json!([append, append]));
        assert_eq!(
            std::fs::read_to_string(sandbox.cwd.join("log")).unwrap(),
            "ran\n",
            "{client:?}"
        );
    }
}
