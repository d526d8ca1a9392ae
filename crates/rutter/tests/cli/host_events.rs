//! PowerShell, and the events that hosts report in a misleading way or not at all.

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

#[test]
fn a_lesson_from_powershell_names_and_is_anchored_to_its_script() {
    let sandbox = Sandbox::new();
    sandbox.write("tools/build.ps1", "");
    let session = sandbox.session("one");
    let run = |line: &str, result| session.tool("PowerShell", &json!({ "command": line }), result);
    run(r".\tools\build.ps1", Err("Exit code 1\nerror: KIT_HOME is not set"));
    run(r"$env:KIT_HOME='D:\kit'; .\tools\build.ps1", Ok(json!({ "stdout": "ok" })));
    session.stop();
    let memory = sandbox.json(&["list"])[0].take();
    assert!(memory["title"].as_str().unwrap().starts_with("`./tools/build.ps1` needs"), "{memory}");
    assert_eq!(memory["paths"], json!(["tools/build.ps1"]));
}

#[test]
fn a_guard_stops_a_cmdlet() {
    let sandbox = Sandbox::new();
    sandbox.rule("Keep the schema", &["--forbid-path", "db/"]);
    let notice = |line: &str| {
        let call = json!({ "tool_name": "PowerShell", "tool_input": { "command": line } });
        sandbox.session("one").hook("PreToolUse", call).notice
    };
    let file = sandbox.cwd.join("db").join("a.sql");
    assert!(notice(&format!("Remove-Item '{}'", file.display())).contains("Keep the schema"));
    assert!(notice(r"Set-Content db\a.sql x").contains("Keep the schema"));
    assert_eq!(notice(r"Get-Content db\a.sql"), "");
}

#[test]
fn a_command_that_claude_moves_to_the_background_at_its_timeout_is_a_hang() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    let response = json!({ "stdout": "Waiting", "backgroundTaskId": "b", "timedOutAfterMs": 2000 });
    session.tool("Bash", &json!({ "command": "npx vitest" }), Ok(response));
    session.passes("npx vitest --run", "3 passed");
    session.stop();
    let titles = sandbox.titles();
    assert!(matches!(&titles[..], [title] if title.contains("--run")), "{titles:?}");
}

#[test]
fn gemini_gets_its_rules_again_once_for_each_compression_in_its_transcript() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &["--authority", "absolute"]);
    let session = sandbox.session("one");
    let transcript = sandbox.root.join("chat.jsonl");
    let gets_rule = |event, mut payload: Value| {
        payload["transcript_path"] = json!(transcript);
        session.hook_as(&["hook", "gemini"], event, payload).context.contains("Never push")
    };
    let prompt = || gets_rule("BeforeAgent", json!({ "prompt": "Go on." }));
    let read = |response| {
        let call = json!({ "tool_name": "read_file", "tool_input": { "file_path": "a" }, "tool_response": response });
        gets_rule("AfterTool", call)
    };
    let compression = r#"{"id":"1","type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]}"#;
    assert_eq!([prompt(), prompt()], [true, false]);
    sandbox.write(&transcript, format!("{compression}\n"));
    assert!(!read(json!({ "error": { "message": "No such file" } })));
    assert_eq!([read(json!({})), read(json!({})), prompt()], [true, false, false]);
    sandbox.write(&transcript, format!("{compression}\n{compression}\n"));
    assert_eq!([prompt(), prompt()], [true, false]);
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn a_rule_that_gemini_compresses_away_returns_after_the_next_call() {
    // Gemini compresses only whole turns. This hook starts a second one.
    const GO_ON: &str = r#"mkdir ../continued 2>/dev/null && echo '{"decision":"block","reason":"Go on."}' || true"#;
    let sandbox = Sandbox::new();
    let hooks = json!({ "AfterAgent": [{ "hooks": [{ "type": "command", "command": GO_ON }] }] });
    let settings = sandbox.home().join(".gemini/settings.json");
    sandbox.write(settings, json!({ "hooks": hooks }).to_string());
    sandbox.rutter(&["init", "--host", "gemini"]).ok();
    sandbox.rule("Never push on Fridays", &["--authority", "absolute"]);
    let steps = json!([
        { "shell": "seq 3000" }, { "say": "First." },
        { "shell": "echo full", "tokens": 900_000 }, { "shell": "echo next" }, { "say": "Second." },
    ]);
    let requests = Client::Gemini.run_session(&sandbox, "Count.", &steps);
    let counts: Vec<_> = requests.iter().map(|it| it.matches("on Fridays").count()).collect();
    assert_eq!(counts, [1, 1, 1, 0, 1]);
}

#[test]
fn the_python_launcher_of_windows_stands_in_for_python() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails(
        "python3 tool.py",
        "python3: The term 'python3' is not recognized as a name of a cmdlet",
    );
    session.passes("py tool.py", "ok");
    session.stop();
    assert_eq!(sandbox.titles(), ["`python3` is not there: use `py`"]);
}
