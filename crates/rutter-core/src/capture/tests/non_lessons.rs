//! One session for each kind of failure that teaches nothing.

use super::*;

#[test]
fn a_bug_fixed_by_editing_is_work_in_progress() {
    let failed = ran("cargo test", 101, "error[E0308]: mismatched types");
    teaches_nothing([failed, edited(), passed("cargo fmt"), passed("cargo test --quiet")]);
}

#[test]
fn looking_for_something_is_a_probe() {
    teaches_nothing([ran("grep -r todo src", 1, ""), passed("grep -ri todo src")]);
    teaches_nothing([ran("ls docs", 2, "ls: docs: No such file or directory"), passed("ls doc")]);
}

#[test]
fn a_plain_retry_and_an_unsolved_failure_teach_no_fix() {
    teaches_nothing([ran("git fetch", 128, "fatal: connection reset"), passed("git fetch")]);
    teaches_nothing([
        ran("./run", 1, "PORT is not set"),
        ran("PORT=1 ./run", 1, "PORT is not set"),
    ]);
}

#[test]
fn an_edit_through_the_shell_is_an_edit() {
    let failed = || ran("go test ./...", 1, "--- FAIL: TestSum");
    for edit in ["sed -i s/1/2/ sum.go", "python3 -c \"open('sum.go', 'w').write('')\""] {
        teaches_nothing([failed(), passed(edit), passed("go test -race ./...")]);
    }
}

#[test]
fn running_other_tests_or_printing_more_fixes_nothing() {
    let failed = || ran("pytest", 1, "E AssertionError");
    for next in ["pytest -k other", "pytest tests/other.py", "RUST_BACKTRACE=1 pytest -v"] {
        teaches_nothing([failed(), passed(next)]);
    }
}

#[test]
fn skipping_a_check_is_not_handed_on() {
    let failed = ran("git commit -m a", 1, "error: lint failed");
    teaches_nothing([failed, passed("git commit --no-verify -m a")]);
}

#[test]
fn displayed_text_and_interruptions_are_no_failures() {
    assert_eq!(ran("cat build.log | tail", 0, "error: SDK_ROOT is not set").failure, None);
    assert_eq!(ran("make | tail", 0, "Compiling error-chain\n0 errors").failure, None);
    assert_eq!(ran("npm start", 130, "^C").failure, None);
}

#[test]
fn a_slip_in_quoting_and_a_race_with_the_remote_are_one_offs() {
    teaches_nothing([ran("rg 'a b", 1, "zsh:1: unmatched '"), passed("rg 'a b'")]);
    let rejected = ran("git push", 1, "error: failed to push some refs to 'origin'");
    teaches_nothing([rejected, passed("git pull --rebase"), passed("git push")]);
}

#[test]
fn the_next_task_is_no_substitute() {
    teaches_nothing([ran("npm run e2e", 1, "error: Missing script: e2e"), passed("npm run build")]);
}
