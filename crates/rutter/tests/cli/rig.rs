//! The test rig itself notices what hooks log.

use std::fs;

use serde_json::json;

use crate::support::Sandbox;

/// Runs a hook that exits 0, prints nothing and logs "unknown host".
fn run_failing_hook(sandbox: &Sandbox) {
    assert_eq!(sandbox.rutter_on(&["hook", "../emacs"], "{}").to_string(), "[exit 0]");
}

#[test]
#[should_panic(expected = "unexpected lines in hook.log")]
fn an_undeclared_line_fails_the_test() {
    run_failing_hook(&Sandbox::without_git());
}

#[test]
fn a_declared_line_passes() {
    let sandbox = Sandbox::without_git();
    sandbox.expect_log("unknown host");
    run_failing_hook(&sandbox);
}

#[test]
#[should_panic(expected = "expected lines are not in hook.log")]
fn an_expected_line_that_never_comes_fails_the_test() {
    Sandbox::without_git().expect_log("unknown host");
}

#[test]
#[should_panic(expected = "unexpected lines in hook.log")]
fn a_line_in_another_data_folder_fails_the_test() {
    let sandbox = Sandbox::without_git();
    run_failing_hook(&sandbox.with("XDG_DATA_HOME", sandbox.root.join("elsewhere").display()));
}

#[test]
#[should_panic(expected = "unexpected lines in hook.log")]
fn a_line_in_a_log_that_was_deleted_fails_the_test() {
    let sandbox = Sandbox::without_git();
    run_failing_hook(&sandbox);
    fs::remove_dir_all(sandbox.data_dir()).unwrap();
}

#[test]
#[should_panic(expected = "unexpected lines in hook.log")]
fn a_panic_that_quotes_a_declared_error_fails_the_test() {
    let sandbox = Sandbox::without_git();
    sandbox.allow_log("could not write");
    let line = json!({ "message": "panicked at src/hook.rs:1:1:\ncould not write" });
    sandbox.write(sandbox.data_dir().join("hook.old"), line.to_string());
}
