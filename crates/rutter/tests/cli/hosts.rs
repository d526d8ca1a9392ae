//! Codex, Gemini CLI and the neutral hook, by their payloads.

use serde_json::{Value, json};

use crate::support::Sandbox;

const ERROR: &str = "error: SDK_ROOT is not set";
const FIX: &str = "SDK_ROOT=/opt/sdk ./build.sh";

#[test]
fn codex_learns_from_output_alone_and_sees_every_file_of_a_patch() {
    let sandbox = Sandbox::new();
    sandbox.rule("Keep the schema in step", &["--scope", "db/"]);
    let session = sandbox.session("one");
    let tool = |name, command, output| {
        let call = json!({ "tool_name": name, "tool_input": { "command": command }, "tool_response": output });
        session.hook_as(&["hook", "codex"], "PostToolUse", call)
    };
    tool("Bash", "./build.sh", ERROR);
    tool("Bash", FIX, "built");
    assert!(session.hook_as(&["hook", "codex"], "Stop", json!({})).notice.contains("1 gotcha"));
    let patch =
        "*** Begin Patch\n*** Update File: a.txt\n+x\n*** Add File: db/b.sql\n+y\n*** End Patch";
    assert!(tool("apply_patch", patch, "Success.").context.contains("Keep the schema in step"));
}

#[test]
fn gemini_is_told_at_its_first_prompt_and_again_after_its_context_is_emptied() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &[]);
    sandbox.remember("We chose Postgres", &["--kind", "decision"]);
    let session = sandbox.session("one");
    let hook = |event, payload| session.hook_as(&["hook", "gemini"], event, payload).context;
    let prompt = || hook("BeforeAgent", json!({ "prompt": "Go on." }));
    assert_eq!(hook("SessionStart", json!({ "source": "startup" })), "");
    let opening = prompt();
    assert!(opening.contains("Never push") && opening.contains("We chose Postgres"));
    hook("PreCompress", json!({ "trigger": "auto" }));
    assert_eq!(prompt(), "");
    hook("PreCompress", json!({ "trigger": "manual" }));
    assert_eq!(prompt(), opening);
    hook("AfterTool", json!({ "tool_name": "invoke_agent" }));
    assert_eq!(prompt(), opening);
}

#[test]
fn a_third_party_closes_the_loop_through_the_neutral_hook() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &[]);
    let hook = |event: Value| sandbox.rutter_on(&["hook", "other"], event.to_string()).ok();
    hook(
        json!({ "event": "shell", "session": "a", "command": "./build.sh", "exit_code": 1, "output": ERROR }),
    );
    hook(json!({ "event": "shell", "session": "a", "command": FIX, "exit_code": 0 }));
    assert!(hook(json!({ "event": "turn_end", "session": "a" })).contains("1 gotcha"));
    let reply: Value = hook(json!({ "event": "start", "session": "b" })).parse().unwrap();
    let context = reply["context"].as_str().unwrap();
    assert!(context.contains("Never push") && context.contains(FIX));
}
