//! The plugin and the extension.

use serde_json::json;

use crate::support::{Client, Sandbox, workspace};

/// The commands of `docs/hosts.md`, in a checkout.
fn install(client: Client, sandbox: &Sandbox) {
    let manual = std::fs::read_to_string(workspace().join("docs/hosts.md")).unwrap();
    let lines: Vec<_> =
        manual.lines().filter(|line| line.starts_with(&format!("{} ", client.name()))).collect();
    assert!(!lines.is_empty());
    let script = lines.iter().map(|line| format!("yes | {line}")).collect::<Vec<_>>().join("\n");
    client.run_script(sandbox, &format!("cd '{}'\n{script}", workspace().display()));
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn each_client_installs_it_and_with_init_as_well_nothing_is_doubled() {
    for client in [Client::Claude, Client::Codex, Client::Gemini] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "../home/.claude/settings.json",
            r#"{"permissions": {"allow": ["mcp__plugin_rutter_rutter__show"]}}"#,
        );
        install(client, &sandbox);
        sandbox.rule("Keep the script portable", &[]);
        let id = sandbox.remember("We chose Postgres", &["--tag", "only-show-has-this"]);
        let mut call = match client {
            Client::Claude => json!({ "tool": "mcp__plugin_rutter_rutter__show" }),
            Client::Codex => json!({ "tool": "show", "namespace": "mcp__rutter" }),
            Client::Gemini => json!({ "tool": "mcp_rutter-extension_show" }),
            Client::Copilot => unreachable!("it takes Claude Code's plugin, and has its own test"),
            Client::OpenCode => unreachable!("only `init` sets it up"),
        };
        call["input"] = json!({ "id": id });
        let counts = |request: &str| {
            ["Keep the script portable", "We chose Postgres", "call `remember`"]
                .map(|text| request.matches(text).count())
        };
        let requests = client.run_session(&sandbox, "Look.", &json!([call]));
        assert_eq!(counts(&requests[0]), [1; 3], "{client:?}, with the plugin");
        assert!(requests[1].contains("only-show-has-this"), "{client:?}");
        assert!(
            sandbox
                .rutter(&["doctor"])
                .stdout
                .contains("the plugin's hooks are installed; one last ran"),
            "{client:?}"
        );

        sandbox.rutter(&["init", "--host", client.name()]).ok();
        assert_eq!(
            counts(&client.run_session(&sandbox, "Look.", &json!([]))[0]),
            [1; 3],
            "{client:?}, with both"
        );
    }
}

#[test]
fn a_plugins_hook_speaks_only_while_those_of_init_cannot() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &[]);
    let speaks = || {
        !sandbox
            .session("one")
            .hook_as(&["hook", "claude", "--plugin"], "SessionStart", json!({}))
            .is_silent()
    };
    assert!(speaks());
    std::fs::copy(crate::support::RUTTER, sandbox.root.join("rutter")).unwrap();
    sandbox.run(sandbox.root.join("rutter"), &["init", "--host", "claude"], b"").ok();
    assert!(!speaks());
    std::fs::remove_file(sandbox.root.join("rutter")).unwrap();
    assert!(speaks());
}
