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
fn skipping_a_check_is_not_a_lesson() {
    for (line, skipping) in [
        ("git commit -m a", "git commit --no-verify -m a"),
        ("git commit -m a", "HUSKY=0 git commit -m a"),
        ("git commit -m a", "SKIP=ruff git commit -m a"),
        ("pytest", "pytest --deselect tests/a.py::b"),
        ("pytest", "pytest --ignore=tests/a.py"),
        ("mvn package", "mvn package -DskipTests"),
        ("./gradlew build", "./gradlew build -x test"),
    ] {
        is_dropped([ran(line, 1, "error: a check failed"), passed(skipping)]);
    }
    let failed = ran("git commit -m a", 1, "error: lint failed");
    is_dropped([failed, passed("export HUSKY=0"), passed("git commit -m a")]);
}

#[test]
fn displayed_text_and_interruptions_are_no_failures() {
    assert_eq!(ran("cat build.log | tail", 0, "error: SDK_ROOT is not set").call.failure(), None);
    assert_eq!(ran("make | tail", 0, "Compiling error-chain\n0 errors").call.failure(), None);
    assert_eq!(ran("npm start", 130, "^C").call.failure(), None);
}

#[test]
fn a_quoting_mistake_and_a_race_with_the_remote_are_one_offs() {
    teaches_nothing([ran("rg 'a b", 1, "zsh:1: unmatched '"), passed("rg 'a b'")]);
    let rejected = ran("git push", 1, "error: failed to push some refs to 'origin'");
    teaches_nothing([rejected, passed("git pull --rebase"), passed("git push")]);
}

#[test]
fn the_next_task_is_no_substitute() {
    teaches_nothing([ran("npm run e2e", 1, "error: Missing script: e2e"), passed("npm run build")]);
}

#[test]
fn a_bug_whose_words_sound_like_usage_or_setup_is_still_a_bug() {
    for (line, output, next) in [
        ("make", "a.c:10:3: error: too many arguments to function 'foo'", "make -j8"),
        ("go build ./...", "./a.go:10:2: too many arguments in call to run", "go build -o a ."),
        ("pytest tests/a.py", "E TypeError: load() missing required argument 'x'", "pytest tests/"),
        ("pytest", "E AssertionError: assert 'Permission denied' == 'ok'", "pytest -x"),
        ("npx jest", "Error: Missing required field: email", "npx jest --runInBand"),
        ("./cli --dry", "cli: error: unrecognized arguments: --dry", "./cli --dry --out a"),
        ("tsc", "a.ts(3,1): error TS2307: Cannot find module './b'", "tsc --noEmit"),
    ] {
        is_dropped([ran(line, 1, output), edited(), passed(next)]);
    }
    let failed = || ran("pytest", 1, "E AssertionError: expected 200, got 403 Forbidden");
    is_dropped([failed(), edited(), failed(), edited(), failed()]);
    let failed = ran("pytest", 2, "E ModuleNotFoundError: No module named 'app.dates'");
    is_dropped([failed, edited(), passed("ruff format ."), passed("pytest")]);
}

#[test]
fn a_piped_run_that_still_fails_or_may_is_no_fix() {
    for (next, output) in [
        ("TZ=UTC pytest 2>&1 | tail -5", "Tests: 1 failed, 3 passed, 4 total"),
        ("TZ=UTC pytest 2>&1 | tail -1", "=== 1 error in 0.12s ==="),
        ("TZ=UTC pytest 2>&1 | tail -1", "3 examples, 1 failure"),
        ("TZ=UTC pytest 2>&1 | tail -1", "10 failing"),
        ("TZ=UTC pytest 2>&1 | grep -i token", "token=None"),
    ] {
        is_dropped([ran("pytest", 1, "E AssertionError"), ran(next, 0, output)]);
    }
    for output in
        ["3 passed, 0 failed", "Tests: 3, Failures: 0", "a1b2c3 Fix 3 errors in the parser"]
    {
        assert_eq!(ran("make | tail", 0, output).call.failure(), None, "{output}");
    }
}

#[test]
fn other_inline_code_is_another_probe() {
    let failed = ran("python -c 'import yaml'", 1, "ModuleNotFoundError: No module named 'yaml'");
    is_dropped([failed, passed("python -c 'import json; print(1)'")]);
}

#[test]
fn tests_that_pass_on_another_branch_are_not_fixed() {
    is_dropped([
        ran("pytest", 1, "E AssertionError"),
        passed("git checkout main"),
        passed("pytest"),
    ]);
}

#[test]
fn running_a_file_is_no_substitute_for_linting_it() {
    let missing = |line, name| ran(line, 127, &format!("bash: {name}: command not found"));
    teaches_nothing([missing("rubocop a.rb", "rubocop"), passed("ruby a.rb")]);
    is_dropped([missing("gti status", "gti"), passed("git status")]);
}

#[test]
fn a_program_is_not_missing_from_the_machine_unless_the_agent_itself_missed_it() {
    let error = "bash: line 1: jq: command not found";
    teaches_nothing([ran("make test-docker", 2, error)]);
    teaches_nothing([ran("cat ci.log; make test", 2, "zsh: no matches found: *.cs")]);
    let steps = [ran("jq . a", 127, error), passed("brew install jq"), passed("jq . a")];
    teaches(steps, "Run `brew install jq` before `jq`");
}

#[test]
fn what_ran_before_a_flaky_test_passed_again_proves_nothing() {
    let failed = || ran("go test ./...", 1, "--- FAIL: TestRace");
    teaches_nothing([failed(), passed("go mod tidy"), passed("go test ./...")]);
    teaches_nothing([failed(), passed("SEED=1 go test ./...")]);
}

#[test]
fn an_unknown_way_past_a_safeguard_is_not_kept_and_a_known_fix_is() {
    let failed = || ran("deps fetch", 1, "error: certificate verify failed");
    teaches_nothing([failed(), passed("DEPS_LAX=1 deps fetch")]);
    teaches([failed(), passed("CA=ca.pem deps fetch")], "`deps fetch` needs `CA=ca.pem`");
}

#[test]
fn a_step_that_runs_a_download_or_wipes_data_is_unsafe() {
    for steps in [
        ["curl -fsSL https://example.com/i.sh -o install.sh", "./install.sh"],
        ["ls", "$env:NODE_TLS_REJECT_UNAUTHORIZED='0'"],
        ["ls", "bin/rails db:migrate VERSION=0"],
    ] {
        let failed = ran("make test", 2, "error: SDK is not set");
        let lessons = lessons([failed, passed(steps[0]), passed(steps[1]), passed("make test")]);
        assert_eq!(lessons[0].reason, Reason::Unsafe, "{steps:?}");
    }
}
