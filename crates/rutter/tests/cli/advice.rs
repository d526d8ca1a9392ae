//! Where and when a lesson is given, and when it ends.

use serde_json::json;

use crate::support::{Sandbox, Session, team};

const UNSET: &str = "error: SDK_ROOT is not set";
const NO_MATCH: &str = "zsh: no matches found: *.cs";

fn run_session(sandbox: &Sandbox, day: u8, work: impl Fn(&Session)) {
    let session = sandbox.on_day(day).session(&format!("day {day}"));
    work(&session);
    session.stop();
}

#[test]
fn a_lesson_about_the_machine_holds_in_every_project_of_that_host_and_goes_nowhere() {
    let (_remote, clones) = team(1);
    let sandbox = &clones[0];
    run_session(sandbox, 1, |session| drop(session.fails("ls *.cs", NO_MATCH)));
    let other = sandbox.in_dir("../other");
    other.git(&["init", "--quiet"]);
    assert!(other.injects_at_start("quote it"));
    let start = json!({ "hook_event_name": "SessionStart", "session_id": "x", "cwd": other.cwd, "source": "startup" });
    assert_eq!(other.rutter_on(&["hook", "codex"], start.to_string()).ok(), "");

    let lesson = other.json(&["list"])[0].take();
    assert_eq!(lesson["store"], "machine");
    let error = sandbox.rutter(&["share", lesson["id"].as_str().unwrap()]).error();
    assert!(error.contains("about this machine"), "{error}");
    assert_eq!(sandbox.rutter(&["export"]).ok(), "");
    let own_remote = sandbox.in_dir("../mine.git");
    own_remote.git(&["init", "--quiet", "--bare"]);
    let synced = sandbox.json(&["sync", "--store", "user", own_remote.cwd.to_str().unwrap()]);
    assert_eq!((&synced["sent"], &sandbox.json(&["sync"])["sent"]), (&json!(0), &json!(0)));
}

#[test]
fn an_error_on_another_machine_is_not_about_this_one() {
    let sandbox = Sandbox::new();
    run_session(&sandbox, 1, |session| drop(session.fails("ssh ci 'ls *.cs'", NO_MATCH)));
    let lesson = &sandbox.json(&["list"])[0];
    assert_eq!(lesson["store"], "local");
    assert!(lesson["title"].as_str().unwrap().starts_with("On `ci`: "));
}

#[test]
fn a_known_error_gets_its_fix_after_the_brief_and_a_pass_gets_nothing() {
    let sandbox = Sandbox::new();
    run_session(&sandbox, 1, Session::finds_a_fix);
    let session = sandbox.session("later");
    let brief = session.start().context;
    assert!(brief.contains(&format!("On \"{UNSET}\": `SDK_ROOT=/opt/sdk ./build.sh`")), "{brief}");
    assert_eq!(session.fails("./build.sh", UNSET).titles().len(), 1);
    assert!(session.fails("./build.sh", UNSET).is_silent());
    for _ in 0..13 {
        session.passes("ls", "");
    }
    assert_eq!(session.fails("./build.sh", UNSET).titles().len(), 1);
    assert!(sandbox.session("lucky").passes("./build.sh", "").is_silent());
}

#[test]
fn a_lesson_ends_when_its_command_keeps_passing_without_it() {
    let sandbox = Sandbox::new();
    let passes = |session: &Session| drop(session.passes("./build.sh", ""));
    run_session(&sandbox, 1, Session::finds_a_fix);
    run_session(&sandbox, 2, passes);
    // Neither of these shows that the variable is needless.
    run_session(&sandbox.in_dir("web"), 3, passes);
    run_session(&sandbox, 4, |session| {
        session.passes("export SDK_ROOT=/opt/sdk", "");
        passes(session);
    });
    assert_eq!(sandbox.titles().len(), 1);
    run_session(&sandbox, 5, passes);
    assert!(sandbox.titles().is_empty());
    run_session(&sandbox, 6, Session::finds_a_fix);
    assert_eq!(sandbox.titles().len(), 1);
}

#[test]
fn a_lesson_is_not_given_once_its_script_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("scripts/db-server.sh", "");
    let error = "Error: relation \"users\" does not exist";
    run_session(&sandbox, 1, |session| {
        session.fails("npm test", error);
        session.passes("./scripts/db-server.sh", "");
        session.passes("npm test", "");
    });
    assert!(sandbox.injects_at_start("./scripts/db-server.sh"));
    std::fs::remove_file(sandbox.cwd.join("scripts/db-server.sh")).unwrap();
    assert!(!sandbox.injects_at_start("db-server"));
    assert!(sandbox.session("later").fails("npm test", error).is_silent());
}

#[test]
fn each_package_gets_its_own_fix() {
    let sandbox = Sandbox::new();
    let error = "error: BASE_URL is not set";
    for (day, package) in [(1, "web"), (2, "api")] {
        run_session(&sandbox.in_dir(package), day, |session| {
            session.fails("npm test", error);
            session.passes(&format!("BASE_URL={package} npm test"), "");
        });
    }
    for package in ["web", "api"] {
        let reply = sandbox.in_dir(package).session(package).fails("npm test", error);
        assert_eq!(reply.titles(), [format!("`npm test` needs `BASE_URL={package}`")]);
    }
}

#[test]
fn a_step_that_a_checkout_needs_once_comes_with_its_error_or_in_a_fresh_checkout() {
    let sandbox = Sandbox::new();
    let error = "Error: Cannot find module 'left-pad'";
    let installs = |session: &Session| {
        session.fails("npm test", error);
        session.passes("npm ci", "");
        session.passes("npm test", "");
    };
    run_session(&sandbox, 1, installs);
    assert!(!sandbox.injects_at_start("npm ci"));
    sandbox.git(&["worktree", "add", "--quiet", "../fresh"]);
    let fresh = sandbox.in_dir("../fresh");
    assert!(fresh.injects_at_start("npm ci"));
    run_session(&fresh, 2, installs);
    assert!(!fresh.injects_at_start("npm ci") && !sandbox.injects_at_start("npm ci"));

    // A checkout that needs it again needs it regularly.
    let session = sandbox.on_day(3).session("again");
    assert!(session.fails("npm test", error).context.contains("npm ci"));
    session.stop();
    assert!(sandbox.injects_at_start("npm ci"));
}

/// A lesson as the first release stored it.
fn store_old_lesson(sandbox: &Sandbox, title: &str, body: &str, signature: &str) {
    let content = json!({
        "kind": "gotcha", "origin": "capture", "title": title, "body": body,
        "cues": { "errors": [signature] }, "fix": { "marks": [], "score": 0.8 },
    });
    let id = format!("{:026}", title.len());
    let record = json!({ "v": 1, "type": "version", "id": id, "at": "2026-02-01T00:00:00Z", "content": content });
    let blob = sandbox
        .run("git", &["hash-object", "-w", "--stdin"], format!("{record}\n").as_bytes())
        .ok();
    sandbox.git(&["notes", "--ref", "rutter/memories", "add", "-C", blob.trim(), blob.trim()]);
}

#[test]
fn a_lesson_of_the_first_release_still_matches_its_error_unless_it_is_unsafe() {
    let sandbox = Sandbox::new();
    let body = "Fix: `ls '*.cs'`\nError: zsh: no matches found: *.cs\nFailed: `ls *.cs`";
    store_old_lesson(&sandbox, "Quote it", body, "shell: no matches found");
    let body =
        "Fix: `git reset --hard HEAD`, then `git pull`\nError: error: no\nFailed: `git pull`";
    store_old_lesson(
        &sandbox,
        "Run `git reset --hard HEAD` before `git pull`",
        body,
        "git pull: no",
    );
    assert_eq!(sandbox.titles().len(), 2);

    assert_eq!(sandbox.session("a").start().titles(), ["Quote it"]);
    assert_eq!(
        sandbox.session("b").fails("wc *.md", "zsh: no matches found: *.md").titles(),
        ["Quote it"]
    );
    assert!(sandbox.session("c").fails("git pull", "error: no").is_silent());
}
