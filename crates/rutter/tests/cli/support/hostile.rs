//! Hook input that no host should send. The benchmark times it too.

use serde_json::json;

/// For a host that reports its shell `tool` with `event`.
pub(crate) fn inputs(event: &str, tool: &str) -> Vec<Vec<u8>> {
    let call = |input: &str| {
        format!(r#"{{"hook_event_name":"{event}","tool_name":"{tool}","tool_input":{input}}}"#)
            .into_bytes()
    };
    let command = |line: String| call(&json!({ "command": line }).to_string());
    vec![
        Vec::new(),
        b"{\"hook_event_name\":\"Sto".to_vec(),
        b"\xff\xfe\0".to_vec(),
        b"[]".to_vec(),
        br#"{"hook_event_name":"Invented"}"#.to_vec(),
        call("7"),
        call(r#"{"command":"echo \udc00"}"#),
        call(&"[".repeat(200_000)),
        call(&["[".repeat(200_000), "]".repeat(200_000)].concat()),
        command("$(".repeat(50_000)),
        command(["$(".repeat(50_000), ")".repeat(50_000)].concat()),
        command(format!("cat {}", "a/".repeat(50_000))),
        command(format!("touch {}", "a/".repeat(50_000))),
        command("f() { f; f; }; f".to_owned()),
        json!({ "hook_event_name": event, "tool_name": "Read", "tool_input": { "file_path": "a/".repeat(50_000) } }).to_string().into(),
        json!({ "hook_event_name": "UserPromptSubmit", "prompt": "a/".repeat(8000) + "a.rs" }).to_string().into(),
        json!({ "hook_event_name": "SessionStart", "cwd": "/a".repeat(2 << 20) }).to_string().into(),
        command("cat .env ".repeat(800_000)),
        call(&format!(r#"{{"command":"{}"}}"#, "x".repeat(50 << 20))),
    ]
}
