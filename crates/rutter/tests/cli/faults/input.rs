//! A hook exits 0 and keeps quiet, whatever it meets.

use std::process::Stdio;

use crate::support::{Outcome, Sandbox, files_under, hostile};

#[track_caller]
fn assert_quiet(outcome: &Outcome) {
    assert_eq!(outcome.to_string(), "[exit 0]");
}

#[test]
fn bad_arguments_are_logged() {
    let sandbox = Sandbox::new();
    for arguments in
        [&["hook"][..], &["hook", "../emacs"], &["hook", "--bogus"], &["hook", "claude", "x"]]
    {
        assert_quiet(&sandbox.rutter_on(arguments, "{}"));
    }
    for host in ["", "../emacs", "--bogus"] {
        sandbox.expect_log(&format!("unknown host {host:?}"));
    }
    sandbox.expect_log("missing field `hook_event_name`");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the `ulimit -d` of Linux")]
fn input_that_makes_no_sense_is_survived_in_little_memory() {
    let sandbox = Sandbox::new();
    sandbox.remember("Something to find", &[]);
    sandbox.rule("Something to stop", &["--forbid-command", "rm -rf", "--forbid-path", "db"]);
    sandbox.expect_log("the hook's input is not understood");
    sandbox.expect_log("the input is larger than 8388608 bytes");
    sandbox.expect_log("the event's paths are too long or too many");
    let capped = sandbox.through(r#"ulimit -d 131072 && exec "$@""#);
    for (host, event, tool) in [
        ("claude", "PostToolUse", "Bash"),
        ("claude", "PreToolUse", "Bash"),
        ("codex", "PostToolUse", "Bash"),
        ("gemini", "AfterTool", "run_shell_command"),
    ] {
        for input in hostile::inputs(event, tool) {
            let outcome = capped.rutter_on(&["hook", host], input);
            assert_eq!(outcome.stderr, "");
            assert!(outcome.ok().lines().all(|reply| reply.parse::<serde_json::Value>().is_ok()));
        }
    }
}

#[test]
fn half_a_surrogate_pair_costs_no_lesson() {
    let sandbox = Sandbox::new();
    let failure = r#"{"hook_event_name":"PostToolUseFailure","session_id":"one","tool_name":"Bash","tool_use_id":"first",
        "tool_input":{"command":"./build.sh"},"error":"Exit code 1\nerror: SDK_ROOT is not set\n\ud83d"}"#;
    assert_quiet(&sandbox.rutter_on(&["hook", "claude"], failure));
    let session = sandbox.session("one");
    session.passes("SDK_ROOT=/opt/sdk ./build.sh", "built");
    session.stop();
    assert_eq!(sandbox.titles().len(), 1);
}

#[test]
fn a_host_that_never_closes_the_input_is_given_up_on() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_rutter"));
    let mut hook = command.args(["hook", "claude"]).stdin(Stdio::piped()).spawn().unwrap();
    let _held_open = hook.stdin.take();
    assert!(hook.wait().unwrap().success());
    sandbox.expect_log("gave up at the deadline");
}

#[test]
fn a_host_that_never_reads_a_large_reply_is_given_up_on() {
    let sandbox = Sandbox::new();
    for title in ["One", "Two", "Three"] {
        sandbox.rule(title, &["--authority", "absolute", "--body", &"Check it. ".repeat(10_000)]);
    }
    let start = serde_json::json!({ "hook_event_name": "SessionStart", "source": "startup", "session_id": "one", "cwd": sandbox.cwd });
    sandbox.write("../start.json", start.to_string());
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_rutter"));
    command.stdin(std::fs::File::open(sandbox.root.join("start.json")).unwrap());
    let mut hook = command.args(["hook", "codex"]).stdout(Stdio::piped()).spawn().unwrap();
    assert!(hook.wait().unwrap().success());
    sandbox.expect_log("gave up at the deadline");
}

#[test]
fn a_session_id_is_never_a_path() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("../../../escaped");
    session.finds_a_fix();
    assert!(!session.stop().is_silent());
    assert!(
        files_under(&sandbox.root).iter().all(|path| !path.to_string_lossy().contains("escaped"))
    );
}

#[test]
fn without_git_on_the_path_the_journal_waits() {
    let sandbox = Sandbox::new();
    let session = sandbox.with("PATH", "/nonexistent").session("one");
    session.finds_a_fix();
    assert!(session.stop().is_silent() && session.end().is_silent());
    sandbox.expect_log("could not run git");
    sandbox.session("two").start();
    assert_eq!(sandbox.titles().len(), 1);
}

#[test]
fn a_state_folder_that_cannot_be_made_costs_only_a_log_line() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.state_dir(), "a file in the way");
    let session = sandbox.session("one");
    assert!(session.start().is_silent() && session.fails("make", "error").is_silent());
    sandbox.expect_log("could not write");
}
