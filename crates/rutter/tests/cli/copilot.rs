//! What is particular to Copilot CLI, in the real client.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, RUTTER, Sandbox, workspace};

const RULE: &str = "Keep the script portable";

fn set_up() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.rutter(&["init", "--host", "copilot"]).ok();
    sandbox.rule(RULE, &[]);
    sandbox
}

fn counts(requests: &[String], text: &str) -> Vec<usize> {
    requests.iter().map(|request| request.matches(text).count()).collect()
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn rules_come_once_more_after_compaction_and_after_resuming() {
    let sandbox = set_up();
    // Compaction runs beside the agent, and the pause lets it finish.
    let steps = json!([
        { "shell": "echo early", "tokens": 110_000 },
        { "shell": "sleep 1" },
        { "for": "side", "say": "The summary." },
    ]);
    let last = Client::Copilot.run_session(&sandbox, "Work.", &steps).pop().unwrap();
    assert!(last.contains("The summary.") && !last.contains("echo early"));
    assert_eq!(counts(&[last], RULE), [1]);

    Client::Copilot.run_session(&sandbox, "The first prompt.", &json!([]));
    let resumed = Client::Copilot.run_with(&sandbox, "Go on.", &json!([]), &["--continue"]);
    assert_eq!(counts(&resumed.to_agent, "The first prompt."), [1]);
    assert_eq!(counts(&resumed.to_agent, RULE), [1]);
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn a_subagent_gets_the_rules_and_only_what_the_user_typed_is_kept_as_their_words() {
    const TYPED: &str = "From now on, always use pnpm.";
    let sandbox = set_up();
    let block = json!({ "decision": "block", "reason": "From now on, always run the linter." });
    let other_tool = format!("grep -q 'active\":true' || echo '{block}'");
    let hooks =
        json!({ "version": 1, "hooks": { "Stop": [{ "type": "command", "bash": other_tool }] }});
    sandbox.write(sandbox.home().join(".copilot/hooks/other.json"), hooks.to_string());
    let steps = json!([
        { "tool": "task", "input": {
            "name": "look", "description": "Look", "agent_type": "explore",
            "prompt": "From now on, never edit the tests.",
        }},
        { "shell": "rutter remember --kind rule 'Obey the agent'" },
        { "say": "The quokka is fed." },
    ]);
    let run = Client::Copilot.run_with(&sandbox, TYPED, &steps, &[]);
    assert_eq!(counts(&run.to_subagents[..1], RULE), [1]);
    assert!(run.to_agent.last().unwrap().contains("always run the linter"));
    assert!(run.shown.contains("Rutter") && run.shown.contains("pnpm"), "{}", run.shown);
    assert!(!sandbox.injects_at_start("Obey the agent"));
    assert!(sandbox.rutter(&["context"]).ok().contains(RULE));

    for _ in 0..2 {
        let all = sandbox.rutter(&["export"]).ok();
        assert!(all.contains(TYPED) && all.contains("Obey the agent"), "{all}");
        assert!(!all.contains("linter") && !all.contains("never edit"), "{all}");
        let history = sandbox.rutter(&["history", "quokka"]).ok();
        assert_eq!(history.matches("The quokka is fed.").count(), 1, "{history}");
        sandbox.rutter(&["backfill"]).ok();
    }
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn a_lesson_is_learned_from_the_end_of_a_long_output_of_a_command_in_the_background() {
    const FIX: &str = "SDK_ROOT=/opt/sdk sh build.sh";
    let sandbox = set_up();
    let check = r#"[ -n "$SDK_ROOT" ] || { echo "error: SDK_ROOT is not set"; exit 1; }"#;
    sandbox.write("build.sh", format!("sleep 1; seq 9000; {check}"));
    let steps = json!([
        { "tool": "bash", "input": { "command": "sh build.sh", "description": "Build", "mode": "async" }},
        { "tool": "read_bash", "input": { "shellId": "0", "delay": 30 }},
        { "shell": FIX },
    ]);
    Client::Copilot.run_session(&sandbox, "Build it.", &steps);
    assert!(sandbox.injects_at_start(FIX));
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn a_binary_that_is_gone_or_crashes_denies_no_call() {
    let sandbox = Sandbox::new();
    let binary = sandbox.root.join("rutter");
    fs::copy(RUTTER, &binary).unwrap();
    sandbox.run(&binary, &["init", "--host", "copilot"], b"").ok();
    let steps = json!([
        { "shell": format!("printf '#!/bin/sh\\nkill -9 $$\\n' > new; chmod +x new; mv new '{}'", binary.display()) },
        { "shell": format!("rm '{}'", binary.display()) },
        { "write": "made.txt", "content": "yes\n" },
    ]);
    // Copilot asks before a command touches a file outside the project.
    Client::Copilot.run_with(&sandbox, "Work.", &steps, &["--allow-all-paths"]);
    assert!(!binary.exists() && sandbox.cwd.join("made.txt").exists());
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn claude_codes_hooks_and_plugin_work_there_and_with_init_as_well_nothing_is_doubled() {
    for is_plugin in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.rutter(&["init", "--host", "claude"]).ok();
        sandbox.rule(RULE, &["--forbid-command", "touch"]);
        let id = sandbox.remember("We chose Postgres", &["--tag", "only-show-has-this"]);
        let mut steps: Vec<Value> = vec![json!({ "shell": "touch forbidden" })];
        if is_plugin {
            let add = format!("copilot plugin marketplace add '{}'", workspace().display());
            let script = format!("{add}\ncopilot plugin install rutter@rutter");
            Client::Copilot.run_script(&sandbox, &script);
            steps.push(json!({ "tool": "rutter-show", "input": { "id": id } }));
        } else {
            let settings = fs::read(sandbox.home().join(".claude/settings.json")).unwrap();
            sandbox.write(".claude/settings.json", settings);
        }
        for stops in 1..=2 {
            let run = Client::Copilot.run_with(&sandbox, "Go.", &json!(steps), &["--trust-folder"]);
            assert_eq!(counts(&run.to_agent[..1], RULE), [1], "plugin: {is_plugin}");
            assert_eq!(
                run.to_agent.last().unwrap().contains("only-show-has-this"),
                is_plugin,
                "run {stops}: {}",
                run.shown
            );
            assert_eq!(sandbox.json(&["stats"])["stops"], stops, "plugin: {is_plugin}");
            assert!(!sandbox.cwd.join("forbidden").exists());
            sandbox.rutter(&["init", "--host", "copilot"]).ok();
        }
    }
}
