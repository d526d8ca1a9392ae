//! Small sessions, one for each kind of lesson and of non-lesson.

use jiff::Timestamp;

use super::*;
use crate::Severity;
use crate::event::Status;
use crate::shell::Script;

fn step(deed: Deed, failure: Option<Failure>) -> Step {
    let (session, call) = ("s".into(), String::new());
    Step { session, agent: None, call, at: Timestamp::UNIX_EPOCH, deed, failure }
}

fn ran(line: &str, exit: i32, output: &str) -> Step {
    let status = if exit == 0 { Status::Passed } else { Status::Failed(Some(exit)) };
    step(Deed::Ran(line.into()), Failure::of_command(&Script::parse(line), status, output))
}

fn passed(line: &str) -> Step {
    ran(line, 0, "")
}

fn edited() -> Step {
    step(Deed::Edited("src/app.c".into()), None)
}

fn kept(steps: impl IntoIterator<Item = Step>) -> Vec<Lesson> {
    let numbered = |(number, step): (usize, Step)| Step { call: number.to_string(), ..step };
    let steps: Vec<_> = steps.into_iter().enumerate().map(numbered).collect();
    lessons(&steps).into_iter().filter(|lesson| lesson.score >= 0.6).collect()
}

#[track_caller]
fn teaches(steps: impl IntoIterator<Item = Step>, title: &str) {
    let titles: Vec<_> = kept(steps).into_iter().map(|lesson| lesson.content.title).collect();
    assert_eq!(titles, [title]);
}

#[track_caller]
fn teaches_nothing(steps: impl IntoIterator<Item = Step>) {
    assert_eq!(kept(steps), []);
}

#[test]
fn a_lesson_has_the_fix_the_telling_line_and_the_failure() {
    let output = "\x1b[1mBuilding\x1b[0m\n\x1b[31merror: SDK_ROOT is not set\x1b[0m\nmake: *** [all] Error 1";
    let lesson = kept([ran("make all", 2, output), passed("SDK_ROOT=/opt/sdk make all")]).remove(0);
    assert_eq!(lesson.content.title, "`make all` needs `SDK_ROOT=/opt/sdk`");
    assert_eq!(
        lesson.content.body,
        "Fix: `SDK_ROOT=/opt/sdk make all`\nError: error: SDK_ROOT is not set\nFailed: `make all`"
    );
    let calls: Vec<_> = lesson.content.evidence.iter().map(|evidence| &evidence.call).collect();
    assert_eq!(calls, ["0", "1"]);
}

#[test]
fn an_added_flag() {
    let failed = ran("npm install", 1, "npm error code ERESOLVE");
    teaches(
        [failed, passed("npm install --legacy-peer-deps")],
        "`npm install` needs `--legacy-peer-deps`",
    );
}

#[test]
fn a_refused_flag() {
    let failed = ran("du --max-depth=1 src", 64, "du: unrecognized option `--max-depth=1'");
    teaches([failed, passed("du -d 1 src")], "`du` does not accept `--max-depth`");
}

#[test]
fn a_step_run_first_alone_or_in_the_same_line() {
    let failed = || ran("./check.sh", 1, "schema.json is missing");
    let title = "Run `make schema` before `./check.sh`";
    teaches([failed(), passed("ls"), passed("make schema"), passed("./check.sh")], title);
    teaches([failed(), passed("make schema && ./check.sh")], title);
}

#[test]
fn a_variable_that_makes_tests_pass() {
    let failed = ran("pytest", 1, "E AssertionError: 09:00 != 10:00");
    teaches([failed, passed("TZ=UTC pytest")], "`pytest` needs `TZ=UTC`");
}

#[test]
fn severity_follows_the_output() {
    for (output, severity) in [
        ("", Severity::Silent),
        ("fatal: no licence", Severity::Hard),
        ("request timed out", Severity::Recoverable),
    ] {
        let lesson = kept([ran("./sync", 1, output), passed("MODE=slow ./sync")]).remove(0);
        assert_eq!(lesson.content.severity, Some(severity));
    }
}

#[test]
fn one_lesson_twice_in_a_session_is_one() {
    let episode = || [ran("./run", 1, "PORT is not set"), passed("PORT=1 ./run")];
    teaches(episode().into_iter().chain(episode()), "`./run` needs `PORT=1`");
}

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
