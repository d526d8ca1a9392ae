//! The scenarios that are timed. Each round uses a new session and a different memory.

use serde_json::{Value, json};

use crate::corpus;
use crate::machine::{Cost, Machine};

const INJECTS: &str = "additionalContext";

pub(crate) struct Scenario {
    pub(crate) name: &'static str,
    pub(crate) rounds: usize,
    pub(crate) run: fn(&Machine, usize) -> Cost,
}

pub(crate) const ALL: &[Scenario] = &[
    Scenario { name: "Read that injects", rounds: 100, run: read },
    Scenario { name: "Failed command that needs a search", rounds: 100, run: failed_command },
    Scenario { name: "Command that passes", rounds: 100, run: passed_command },
    Scenario { name: "Edit that injects", rounds: 100, run: edit },
    Scenario { name: "Prompt with a trigger phrase", rounds: 100, run: trigger },
    Scenario { name: "Prompt with none", rounds: 100, run: prompt },
    Scenario { name: "Subagent start", rounds: 50, run: subagent_start },
    Scenario { name: "Session end", rounds: 50, run: session_end },
    Scenario { name: "Session start", rounds: 50, run: session_start },
    Scenario { name: "Turn end with nothing learned", rounds: 50, run: idle_turn_end },
    Scenario { name: "Turn end with 20 lessons", rounds: 7, run: turn_end_with_lessons },
    Scenario { name: "`rutter remember`", rounds: 15, run: remember },
];

fn read(machine: &Machine, round: usize) -> Cost {
    let call = json!({
        "tool_name": "Read",
        "tool_input": { "file_path": corpus::path(round * 10) },
        "tool_response": { "file": { "content": "let value = compute();\n".repeat(200) } },
    });
    machine.hook(&format!("read {round}"), "PostToolUse", call).expect_output(INJECTS)
}

fn edit(machine: &Machine, round: usize) -> Cost {
    let old = "let retry_limit = 3;";
    let new = "let retry_limit = RetryPolicy::default_limit();";
    let input =
        json!({ "file_path": corpus::path(round * 10), "old_string": old, "new_string": new });
    let call = json!({ "tool_name": "Edit", "tool_input": input });
    machine.hook(&format!("edit {round}"), "PostToolUse", call).expect_output(INJECTS)
}

fn failed_command(machine: &Machine, round: usize) -> Cost {
    let output =
        format!("{}error: {}", "   Compiling a v1.0\n".repeat(20), corpus::title(round * 4));
    let call = failure("cargo test --workspace", &output);
    machine.hook(&format!("failure {round}"), "PostToolUseFailure", call).expect_output(INJECTS)
}

fn passed_command(machine: &Machine, round: usize) -> Cost {
    machine.hook(&format!("success {round}"), "PostToolUse", success("git status && cargo build"))
}

fn trigger(machine: &Machine, round: usize) -> Cost {
    let prompt = json!({ "prompt": format!("Why did we {}?", corpus::title(round)) });
    machine.hook(&format!("trigger {round}"), "UserPromptSubmit", prompt).expect_output(INJECTS)
}

fn prompt(machine: &Machine, round: usize) -> Cost {
    let prompt =
        "Please add a retry to the upload handler, and make the timeout part of the config.";
    machine.hook(&format!("prompt {round}"), "UserPromptSubmit", json!({ "prompt": prompt }))
}

fn session_start(machine: &Machine, round: usize) -> Cost {
    machine.hook(&format!("start {round}"), "SessionStart", json!({})).expect_output(INJECTS)
}

fn subagent_start(machine: &Machine, round: usize) -> Cost {
    machine
        .hook("parent", "SubagentStart", json!({ "agent_id": round.to_string() }))
        .expect_output(INJECTS)
}

fn session_end(machine: &Machine, round: usize) -> Cost {
    machine.hook(&format!("read {round}"), "SessionEnd", json!({}))
}

fn idle_turn_end(machine: &Machine, _: usize) -> Cost {
    machine.hook("idle", "PostToolUse", success("cargo build"));
    machine.hook("idle", "Stop", json!({}))
}

fn turn_end_with_lessons(machine: &Machine, round: usize) -> Cost {
    let session = format!("lessons {round}");
    for lesson in 0..20 {
        let name = corpus::made_up(1000 + round * 20 + lesson);
        let command = format!("./{name}.sh");
        let variable = name.to_uppercase();
        let call = failure(&command, &format!("error: {variable} is not set"));
        machine.hook(&session, "PostToolUseFailure", call);
        machine.hook(&session, "PostToolUse", success(&format!("{variable}=1 {command}")));
    }
    machine.hook(&session, "Stop", json!({})).expect_output("kept 20 gotchas")
}

fn remember(machine: &Machine, round: usize) -> Cost {
    machine.rutter(&["remember", &corpus::title(round)]).expect_output("Remembered")
}

fn success(command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_response": { "stdout": "ok" } })
}

fn failure(command: &str, output: &str) -> Value {
    let error = format!("Exit code 1\n{output}");
    json!({ "tool_name": "Bash", "tool_input": { "command": command }, "error": error })
}
