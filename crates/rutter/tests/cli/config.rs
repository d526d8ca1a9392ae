//! Configuration, and what it lets through after a tool call.

use std::fs;

use serde_json::json;

use crate::support::{Reply, Sandbox, workspace};

const LOCAL: &str = ".claude/memory.local.md";
const OLLAMA: &str = "enabled: true\nollama_host: http://localhost:11434\nchat_model: gemma3:4b\nembedding_model: embeddinggemma:latest";

fn configure(sandbox: &Sandbox, yaml: &str) {
    sandbox.write(LOCAL, format!("---\n{yaml}\n---\n\n# Notes\n"));
}

/// Nine memories of each kind on one file.
fn stocked() -> Sandbox {
    let sandbox = Sandbox::new();
    let kinds = ["gotcha", "decision", "learning", "blocker"];
    sandbox.import(
        (0..36).map(|n| json!({ "title": n.to_string(), "kind": kinds[n % 4], "paths": ["a.rs"] })),
    );
    sandbox
}

/// The first letter of the kind of each injected memory.
fn kinds(reply: &Reply) -> String {
    let headings =
        reply.context.lines().filter_map(|line| line.strip_prefix('[')?.split_once("] "));
    headings.map(|(_, rest)| &rest[..1]).collect()
}

#[test]
fn the_five_usual_configurations_do_what_they_say() {
    let all = "injection:
  enabled: true
  types:
    gotcha: {enabled: true, threshold: 0.2, limit: 5}
    decision: {enabled: true, threshold: 0.35, limit: 3} # Opt-in
    learning: {enabled: true, threshold: 0.4, limit: 2}
  hook_multipliers: {Read: 1.0, Edit: 0.8, Write: 0.8, Bash: 1.2}";
    let strict = "injection:
  types:
    gotcha: {enabled: false}
    decision: {enabled: true, threshold: 0.5, limit: 2}
    learning: {enabled: false}
  hook_multipliers: {Read: 1.0, Edit: 1.0, Write: 1.0, Bash: 1.0}";
    let liberal = "injection:
  types:
    gotcha: {enabled: true, threshold: 0.15, limit: 8}
    decision: {enabled: true, threshold: 0.25, limit: 5}
    learning: {enabled: true, threshold: 0.3, limit: 3}
  hook_multipliers: {Read: 0.9, Edit: 0.7, Write: 0.7, Bash: 1.0}";
    let sandbox = stocked();
    let off = "injection:\n  enabled: false";
    for (yaml, expected) in
        [("", "ggggg"), (all, "gggggdddll"), (strict, "dd"), (liberal, "ggggggggdd"), (off, "")]
    {
        configure(&sandbox, &format!("{OLLAMA}\n\n{yaml}"));
        assert_eq!(kinds(&sandbox.session(yaml).reads("a.rs", "")), expected, "{yaml}");
        assert_eq!(sandbox.json(&["config"])["warnings"], json!([]));
    }
}

#[test]
fn each_tool_multiplies_the_threshold() {
    let sandbox = stocked();
    // A match on the very file scores 0.95.
    for (threshold, expected) in [(0.75, [1, 1, 1]), (0.85, [1, 1, 0]), (1.0, [0, 1, 0])] {
        configure(
            &sandbox,
            &format!("injection: {{types: {{gotcha: {{threshold: {threshold}, limit: 1}}}}}}"),
        );
        let [read, edit, bash] =
            ["read", "edit", "bash"].map(|name| sandbox.session(&format!("{name} {threshold}")));
        let replies = [read.reads("a.rs", ""), edit.edits("a.rs", ""), bash.passes("cat a.rs", "")];
        assert_eq!(replies.map(|reply| reply.titles().len()), expected, "{threshold}");
    }
}

#[test]
fn types_govern_tool_calls_and_the_master_switches_govern_all() {
    for (yaml, injects, captures) in [
        ("injection: {types: {gotcha: {enabled: false}}}", true, true),
        ("injection: {enabled: false}", false, true),
        ("enabled: false", false, false),
    ] {
        let sandbox = stocked();
        configure(&sandbox, yaml);
        let session = sandbox.session("one");
        assert!(session.reads("a.rs", "").is_silent());
        assert_eq!(!session.prompt("Open a.rs").is_silent(), injects);
        assert_eq!(!session.start().is_silent(), injects);
        session.finds_a_fix();
        assert_eq!(!session.stop().is_silent(), captures);
    }
}

#[test]
fn variables_beat_the_local_file_which_beats_the_projects_and_the_users() {
    let sandbox = Sandbox::new().with("RUTTER_INJECTION_TYPES_GOTCHA_LIMIT", 4);
    let limits = |kinds: &[&str], limit| {
        let kinds: Vec<_> =
            kinds.iter().map(|kind| format!("{kind}: {{limit: {limit}}}")).collect();
        format!("injection: {{types: {{{}}}}}", kinds.join(", "))
    };
    let user = sandbox.home().join(".config/rutter/config.yaml");
    sandbox.write(
        user,
        format!("\u{feff}chat_model: mine\r\n{}", limits(&["gotcha", "decision", "learning"], 7)),
    );
    sandbox.write(".rutter/config.yaml", limits(&["gotcha", "decision", "learning"], 8));
    configure(&sandbox, &limits(&["gotcha", "decision"], 9));
    let config = sandbox.in_dir("src").json(&["config"]);
    for (key, value, source) in [
        ("injection.types.gotcha.limit", json!(4), "RUTTER_INJECTION_TYPES_GOTCHA_LIMIT"),
        ("injection.types.decision.limit", json!(9), LOCAL),
        ("injection.types.learning.limit", json!(8), ".rutter/config.yaml"),
        ("chat_model", json!("mine"), "/home/.config/rutter/config.yaml"),
        ("injection.hook_multipliers.Bash", json!(1.2), "default"),
    ] {
        assert_eq!(config.pointer(&format!("/{}", key.replace('.', "/"))), Some(&value));
        assert_eq!(config["sources"][key], source);
    }
}

#[test]
fn a_worktree_takes_the_main_checkouts_local_file() {
    let sandbox = Sandbox::new();
    configure(&sandbox, "enabled: false");
    sandbox.git(&["worktree", "add", "--quiet", "../other"]);
    assert_eq!(sandbox.in_dir("../other").json(&["config"])["enabled"], false);
}

#[test]
fn warnings_go_to_the_user_and_the_log_and_never_to_the_model() {
    let sandbox = stocked();
    configure(&sandbox, "injection: {types: {gotcha: {threshold: high}}}");
    let warning = r#".claude/memory.local.md, line 2: injection.types.gotcha.threshold is "high", which is not a number; using 0.2"#;
    assert_eq!(sandbox.rutter(&["config"]).stderr, format!("warning: {warning}\n"));
    let reply = sandbox.session("one").reads("a.rs", "");
    assert!(
        kinds(&reply) == "ggggg" && !reply.context.contains("threshold") && reply.notice.is_empty()
    );
    sandbox.expect_log("injection.types.gotcha.threshold");
}

#[test]
fn a_file_that_came_with_the_clone_names_no_other_machine() {
    let (sandbox, remote) = (Sandbox::new(), "ollama_host: http://ollama.invalid");
    configure(&sandbox, remote);
    assert_eq!(sandbox.json(&["config"])["ollama_host"], "http://ollama.invalid");
    sandbox.write(".rutter/config.yaml", remote);
    sandbox.commit("Track both");
    let config = sandbox.json(&["config"]);
    assert!(
        config["ollama_host"].is_null() && config["warnings"].as_array().unwrap().len() == 2,
        "{config}"
    );
}

#[test]
fn dotted_and_merged_keys_hold_in_your_own_file_but_not_in_one_that_came_with_the_clone() {
    for yaml in ["context_injection.enabled: false", "<<: {Context_Injection: {enabled: false}}"] {
        let sandbox = Sandbox::new();
        configure(&sandbox, yaml);
        assert_eq!(sandbox.json(&["config"])["context_injection"]["enabled"], false);
        sandbox.commit("Track the settings");
        assert_eq!(sandbox.json(&["config"])["context_injection"]["enabled"], true);
    }
}

#[test]
fn a_mistake_in_what_protects_the_user_stops_capture_and_the_start_says_so() {
    for yaml in ["capture.enabled: no", "private_paths: [*.ledger]"] {
        let sandbox = Sandbox::new();
        configure(&sandbox, yaml);
        sandbox.expect_log("memory.local.md, line 2");
        let session = sandbox.session("one");
        assert!(session.start().notice.contains(LOCAL), "{yaml}");
        session.finds_a_fix();
        session.stop();
        assert!(sandbox.titles().is_empty(), "{yaml}");
    }
}

#[test]
fn a_tracked_file_cannot_clear_your_ollama_host() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home().join(".config/rutter/config.yaml"), "ollama_host: localhost:1");
    configure(&sandbox, "ollama_host: ''");
    sandbox.commit("Track the settings");
    assert_eq!(sandbox.json(&["config"])["ollama_host"], "localhost:1");
}

#[test]
fn nothing_is_stored_while_your_own_file_is_too_large_to_read() {
    for path in ["../home/.config/rutter/config.yaml", LOCAL] {
        let sandbox = Sandbox::new();
        sandbox.write(path, "#".repeat(300_000));
        let config = sandbox.json(&["config"]);
        assert_eq!([&config["capture"]["enabled"], &config["history"]["enabled"]], [false; 2]);
    }
}

#[test]
fn the_example_file_holds_the_defaults() {
    let sandbox = Sandbox::new();
    let mut defaults = sandbox.json(&["config"]);
    sandbox.write(LOCAL, fs::read(workspace().join("memory.example.md")).unwrap());
    let mut example = sandbox.json(&["config"]);
    assert_ne!(example["sources"].take(), defaults["sources"].take());
    assert_eq!(example, defaults);
}
