//! Which project a session belongs to, and how its journal is learned from.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, files_under};

const LESSON: &str = "`./build.sh` needs `SDK_ROOT=/opt/sdk`";

/// A new repository in `dir`, which is relative to the working directory of `sandbox`.
fn repository(sandbox: &Sandbox, dir: &str) -> Sandbox {
    let repository = sandbox.in_dir(dir);
    repository.git(&["init", "--quiet"]);
    repository.commit("Start");
    repository
}

#[test]
fn a_call_in_another_repository_is_learned_where_the_session_started() {
    let project = Sandbox::new();
    let nested = repository(&project, "vendor/tool");
    let outside = project.in_dir("../elsewhere");
    project.session("one").start();
    nested.session("one").fails("./build.sh", "error: SDK_ROOT is not set");
    nested.session("one").passes("SDK_ROOT=/opt/sdk ./build.sh", "built");
    outside.session("one").stop();
    assert_eq!(project.titles(), [LESSON]);
    assert!(nested.titles().is_empty() && outside.titles().is_empty());
}

#[test]
fn a_session_that_starts_above_repositories_follows_each_call() {
    let parent = Sandbox::without_git();
    let api = repository(&parent, "api");
    let web = repository(&parent, "web");
    api.rule("Never edit generated code", &[]);
    web.remember("Rows must stay sorted", &["--kind", "gotcha", "--path", "rows.csv"]);

    let session = parent.session("one");
    assert!(session.start().is_silent());
    assert!(session.passes("cd api && ls", "").context.contains("Never edit generated code"));
    assert!(session.passes("cd api && ls", "").is_silent());
    let in_web = session.reads("web/rows.csv", "");
    assert_eq!(in_web.titles(), ["Rows must stay sorted"]);
    assert!(!in_web.context.contains("generated"));

    api.session("one").finds_a_fix();
    assert!(session.stop().notice.starts_with("Rutter kept 1 gotcha:\n["));
    assert_eq!(api.titles(), ["Never edit generated code", LESSON]);
    assert_eq!(web.titles(), ["Rows must stay sorted"]);
}

#[test]
fn a_session_in_a_submodule_also_has_the_outer_projects_rules() {
    let outer = Sandbox::new();
    let library = repository(&outer, "../library");
    let url = library.cwd.to_str().unwrap();
    outer.git(&["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", url, "libs/a"]);
    outer.rule("Never push to main", &[]);
    outer.rule("Write a migration", &["--scope", "libs/a/db/"]);
    outer.rule("Only for the outer db", &["--scope", "db/"]);
    outer.remember("An outer note", &[]);
    let inner = outer.in_dir("libs/a");
    inner.rule("Keep the API stable", &[]);

    let session = inner.session("one");
    for text in [session.start().context, inner.rutter(&["context"]).ok()] {
        assert!(text.contains("Never push to main") && text.contains("Keep the API stable"));
        assert!(!text.contains("migration") && !text.contains("An outer note"), "{text}");
    }
    let at_path = session.reads("db/schema.sql", "").context;
    assert!(at_path.contains("Write a migration") && !at_path.contains("outer db"), "{at_path}");

    let clone_inside = repository(&outer, "scratch");
    assert!(!clone_inside.injects_at_start("Never push to main"));
}

#[test]
fn claudes_cwd_is_the_folder_that_a_command_ended_in() {
    let project = Sandbox::new();
    project.write("web/a.sql", "");
    project.remember("Run it twice", &["--kind", "gotcha", "--path", "web/a.sql"]);
    project.write("b.sql", "");
    project.remember("Run it last", &["--kind", "gotcha", "--path", "b.sql"]);

    let web = project.in_dir("web");
    assert_eq!(web.session("one").passes("cd web && cat a.sql", "").titles(), ["Run it twice"]);
    assert_eq!(project.session("one").passes("cd .. && cat b.sql", "").titles(), ["Run it last"]);
}

#[test]
fn a_fix_that_only_changes_geminis_dir_path_is_learned() {
    let project = Sandbox::new();
    project.write("web/package.json", "{}");
    let hook = |event: &str, mut payload: Value| {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!("one");
        payload["cwd"] = json!(project.cwd);
        project.rutter_on(&["hook", "gemini"], payload.to_string()).ok();
    };
    let run = |input: Value, output: &str| {
        let response = json!({ "llmContent": output });
        let call = json!({ "tool_name": "run_shell_command", "tool_input": input, "tool_response": response });
        hook("AfterTool", call);
    };
    let error = "Output: npm error enoent Could not read package.json\nExit Code: 254";
    run(json!({ "command": "npm test" }), error);
    run(json!({ "command": "npm test", "dir_path": "web" }), "Output: 3 passing");
    hook("AfterAgent", json!({ "prompt_response": "Done." }));
    let titles = project.titles();
    assert!(matches!(&titles[..], [title] if title.contains("web")), "{titles:?}");
}

#[test]
fn a_lesson_that_rests_on_a_remark_survives_another_sessions_start() {
    for other_starts_first in [false, true] {
        let project = Sandbox::new();
        let transcript = project.root.join("one.jsonl");
        let line = |role: &str, block: Value| {
            let message = json!({ "role": role, "content": [block] });
            let line = json!({ "type": role, "sessionId": "one", "cwd": project.cwd, "timestamp": "2026-03-01T10:00:00Z", "message": message });
            format!("{line}\n")
        };
        let input = json!({ "command": "cargo fetch" });
        let error = "Exit code 1\nerror: failed to get serde: Could not resolve host";
        let lines = [
            line(
                "assistant",
                json!({ "type": "tool_use", "id": "call_0", "name": "Bash", "input": input }),
            ),
            line(
                "user",
                json!({ "type": "tool_result", "tool_use_id": "call_0", "content": error, "is_error": true }),
            ),
            line("assistant", json!({ "type": "text", "text": "The sandbox has no network." })),
        ];
        let session = project.session("one");
        session.tool("Bash", &input, Err(error));
        session.passes("cargo fetch", "ok");
        if other_starts_first {
            project.session("two").start();
            assert!(project.titles().is_empty());
        }
        fs::write(&transcript, lines.concat()).unwrap();
        session.hook("Stop", json!({ "transcript_path": transcript }));
        assert_eq!(project.titles().len(), 1, "{other_starts_first}");
    }
}

#[test]
fn rules_arrive_while_another_process_is_learning() {
    let project = Sandbox::new();
    project.rule("Never push to main", &[]);
    project.session("crashed").finds_a_fix();
    let lock = fs::File::create(project.state_dir().join("learn.lock")).unwrap();
    lock.lock().unwrap();
    assert!(project.injects_at_start("Never push to main"));
    assert_eq!(project.titles(), ["Never push to main"]);

    drop(lock);
    project.session("later").start();
    assert_eq!(project.titles(), ["Never push to main", LESSON]);
}

#[test]
fn a_long_journal_is_learned_across_its_pieces() {
    let project = Sandbox::new();
    let session = project.session("one");
    let filler = |count| {
        for _ in 0..count {
            session.prompt(&format!("# Log\n{}", "line of a log\n".repeat(600)));
        }
    };
    // The failure is in the first piece of 256 KiB, and its fix in the second.
    filler(28);
    session.fails("./build.sh", "error: SDK_ROOT is not set");
    filler(6);
    session.passes("SDK_ROOT=/opt/sdk ./build.sh", "built");
    session.stop();
    session.end();
    assert_eq!(project.titles(), [LESSON]);
    assert!(files_under(&project.state_dir().join("journals")).is_empty());
}

#[test]
fn a_resumed_session_is_learned_from_the_start_of_its_new_journal() {
    let project = Sandbox::new();
    let session = project.session("one");
    session.passes("ls", "");
    session.stop();
    session.end();
    session.finds_a_fix();
    session.stop();
    assert_eq!(project.titles(), [LESSON]);
}

#[test]
fn a_journal_that_will_never_be_learned_from_is_removed() {
    let project = Sandbox::new();
    project.session("one").prompt("Something private");
    project.with("RUTTER_CAPTURE_ENABLED", false).session("one").end();
    assert!(files_under(&project.state_dir().join("journals")).is_empty());
}

#[test]
fn parallel_hooks_of_one_session_inject_a_memory_once() {
    let project = Sandbox::new();
    project.remember("The cache is cold", &["--kind", "gotcha", "--path", "cache.rs"]);
    let injections = std::thread::scope(|scope| {
        let read = || project.session("one").reads("cache.rs", "").titles().len();
        let hooks: Vec<_> = (0..8).map(|_| scope.spawn(read)).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).sum::<usize>()
    });
    assert_eq!(injections, 1);
}

#[test]
fn session_state_goes_into_the_project_if_the_data_folder_is_read_only() {
    let project = Sandbox::new();
    project.remember("The cache is cold", &["--kind", "gotcha", "--path", "cache.rs"]);
    let script = r#"mount --bind "$HOME" "$HOME" && mount -o remount,bind,ro "$HOME" && exec "$@""#;
    let session = project.mounting(script).session("one");
    assert_eq!(session.reads("cache.rs", "").titles(), ["The cache is cold"]);
    assert!(session.reads("cache.rs", "").is_silent());
    session.finds_a_fix();
    assert!(!session.stop().is_silent());
}
