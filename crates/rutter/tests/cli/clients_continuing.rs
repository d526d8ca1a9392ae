//! Work that is left in one real client and continued in another.

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

const TASK: &str = "Add retries to the upload client.";
const TODO: &str = "Cap the delay";

/// Turns on the client's tool for to-do lists, and returns a call of it.
fn todo_step(sandbox: &Sandbox, client: Client) -> Value {
    let home = sandbox.home();
    match client {
        Client::Claude => {
            let env =
                json!({ "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_ENABLE_TASKS": "1" });
            sandbox.write(home.join(".claude/settings.json"), json!({ "env": env }).to_string());
            json!({ "tool": "TaskCreate", "input": { "subject": TODO, "description": "Later" } })
        }
        Client::Codex => {
            sandbox.write(home.join(".codex/config.toml"), "[tools.update_plan]\nenabled = true\n");
            let plan = format!("{{plan: [{{step: '{TODO}', status: 'pending'}}]}}");
            json!({ "tool": "exec", "input": format!("text(await tools.update_plan({plan}));") })
        }
        Client::Gemini => {
            let settings = json!({ "model": { "name": "gemini-2.5-pro" } });
            sandbox.write(home.join(".gemini/settings.json"), settings.to_string());
            let todo = json!({ "description": TODO, "status": "pending" });
            json!({ "tool": "write_todos", "input": { "todos": [todo] } })
        }
        // Its list is in a database that Rutter does not read, so here the work names the item.
        Client::Copilot => json!({ "write": TODO, "content": "Later\n" }),
        Client::OpenCode => {
            let todo = json!({ "content": TODO, "status": "pending", "priority": "high" });
            json!({ "tool": "todowrite", "input": { "todos": [todo] } })
        }
    }
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn work_left_in_one_client_is_continued_in_another() {
    use Client::{Claude, Codex, Copilot, Gemini, OpenCode};
    for (from, to) in [
        (Claude, Codex),
        (Codex, Claude),
        (Gemini, Copilot),
        (Copilot, OpenCode),
        (OpenCode, Gemini),
    ] {
        let sandbox = Sandbox::new();
        let steps = json!([
            todo_step(&sandbox, from),
            { "write": "retry.txt", "content": "three tries\n" },
            { "shell": "sh test.sh" },
            { "say": "The backoff is still wrong." },
        ]);
        for client in [from, to] {
            sandbox.rutter(&["init", "--host", client.name()]).ok();
        }
        sandbox.write("test.sh", "echo 'error: backoff too long' >&2; exit 1");
        sandbox.commit("Add the test");
        from.run_session(&sandbox, TASK, &steps);

        let request = to.run_session(&sandbox, "Continue where we left off.", &json!([])).remove(0);
        for part in [TASK, TODO, "retry.txt", "failed: sh test.sh", "too long", "still wrong"] {
            assert!(request.contains(part), "{part} from {from:?} to {to:?}");
        }
    }
}
