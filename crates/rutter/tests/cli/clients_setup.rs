//! What `init` and `doctor` assume about the real clients' settings.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, RUTTER, Sandbox, symlink};

/// Each hook as Codex lists it, with its key, its hash and whether it is trusted.
fn codex_hooks(sandbox: &Sandbox) -> Vec<Value> {
    let client = json!({ "clientInfo": { "name": "test", "version": "0" } });
    let requests = [
        json!({ "id": 1, "method": "initialize", "params": client }),
        json!({ "method": "initialized" }),
        json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [sandbox.cwd] } }),
    ];
    sandbox.write("../asked", requests.map(|request| format!("{request}\n")).concat());
    // The server stops at the end of its input, so that stays open until the answer has come.
    let script = r#": >../answered
        { cat ../asked; until grep -q '"id":2' ../answered; do sleep 0.1; done; } |
            CODEX_HOME=$HOME/link codex app-server >../answered"#;
    Client::Codex.run_script(sandbox, script);
    let answers = fs::read_to_string(sandbox.root.join("answered")).unwrap();
    let mut answers = answers.lines().map(|line| line.parse::<Value>().unwrap());
    let listed = answers.find(|answer| answer["id"] == 2).unwrap();
    listed["result"]["data"][0]["hooks"].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn doctor_and_codex_agree_on_trust_and_rutter_costs_no_hook_its_trust() {
    let sandbox = Sandbox::new();
    let dir = sandbox.in_dir("../home/dotfiles").cwd;
    symlink(&dir, sandbox.home().join("link")).unwrap();
    let sandbox = sandbox.with("CODEX_HOME", sandbox.home().join("link").display());
    let init = || sandbox.rutter(&["init", "--no-model", "--host", "codex"]).ok();
    let untrusted =
        || codex_hooks(&sandbox).iter().filter(|hook| hook["trustStatus"] != "trusted").count();
    init();
    let mut file: Value = fs::read_to_string(dir.join("hooks.json")).unwrap().parse().unwrap();
    let users = json!({ "hooks": [{ "type": "command", "command": "say done" }] });
    file["hooks"]["Stop"].as_array_mut().unwrap().push(users);
    file["hooks"]["PreToolUse"][0]["matcher"] = "Bash".into();
    sandbox.write(dir.join("hooks.json"), file.to_string());
    let config = fs::read_to_string(dir.join("config.toml")).unwrap();
    let trust_all = || {
        let trust = |hook: &Value| {
            format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"])
        };
        let states: Vec<_> = codex_hooks(&sandbox).iter().map(trust).collect();
        sandbox.write(dir.join("config.toml"), format!("{config}{}", states.concat()));
    };
    trust_all();

    assert!(init().contains("a hook has changed since you trusted it"));
    assert_eq!(untrusted(), 1);
    trust_all();
    assert!(sandbox.doctor_check("Codex").unwrap().starts_with("note | hooks are installed"));
    sandbox.rutter(&["uninstall", "--host", "codex"]).ok();
    let left = codex_hooks(&sandbox);
    assert!(left.len() == 1 && left[0]["trustStatus"] == "trusted", "{left:?}");
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn the_server_gets_the_variables_that_decide_which_memories_it_finds() {
    for (client, file) in
        [(Client::Codex, ".codex/config.toml"), (Client::Gemini, ".gemini/settings.json")]
    {
        let sandbox = Sandbox::new();
        sandbox.rutter(&["init", "--no-model", "--host", client.name()]).ok();
        let (spy, seen) = (sandbox.root.join("spy"), sandbox.root.join("seen"));
        let report = r#"echo "$RUTTER_DAEMON_TOKEN,$XDG_DATA_HOME""#;
        let script = format!(
            "#!/bin/sh\n[ $1 = mcp ] && {report} >{}\nexec {RUTTER} \"$@\"",
            seen.display()
        );
        sandbox.write(&spy, script);
        sandbox.run("chmod", &["+x", spy.to_str().unwrap()], b"").ok();
        let file = sandbox.home().join(file);
        sandbox.write(
            &file,
            fs::read_to_string(&file).unwrap().replace(RUTTER, spy.to_str().unwrap()),
        );

        client.run_session(&sandbox, "Look.", &json!([]));
        assert_eq!(fs::read_to_string(&seen).unwrap(), ",\n", "{client:?}");
        let data = sandbox.root.join("data").display().to_string();
        let variables = ["RUTTER_DAEMON_TOKEN=t0ken", &format!("XDG_DATA_HOME={data}")];
        client.run_session_with_variables(&sandbox, &variables);
        assert_eq!(fs::read_to_string(&seen).unwrap(), format!("t0ken,{data}\n"), "{client:?}");
    }
}
