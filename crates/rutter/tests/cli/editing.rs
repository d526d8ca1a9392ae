//! Edits that meet other edits, and what capture does to an edited memory.

use std::fs;

use crate::support::{RUTTER, Sandbox};

/// `sandbox` with an editor that rewrites the title, after `rutter edit` has run with `options`.
fn with_racing_editor(sandbox: &Sandbox, id: &str, options: &str) -> Sandbox {
    let editor = sandbox.root.join("editor");
    let script = format!(
        "'{RUTTER}' edit {id} {options} >/dev/null\nprintf 'My title\\n\\nOld body\\n' > \"$1\"\n"
    );
    fs::write(&editor, script).unwrap();
    sandbox
        .with("EDITOR", format!("sh {}", editor.display()))
        .with("TMPDIR", sandbox.root.display())
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_change_made_while_the_editor_was_open_is_kept() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("Old title", &["--body", "Old body"]);
    let edited = with_racing_editor(&sandbox, &id, "--tag db --body Theirs").json(&["edit", &id]);
    assert_eq!(edited["title"], "My title");
    assert_eq!(edited["body"], "Theirs");
    assert_eq!(edited["tags"][0], "db");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn two_edits_of_one_field_keep_the_first_and_leave_the_second_in_its_draft() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("Old title", &["--body", "Old body"]);
    let error = with_racing_editor(&sandbox, &id, "--title Theirs").rutter(&["edit", &id]).error();
    assert!(error.contains("the memory has changed"), "{error}");
    assert_eq!(sandbox.titles(), ["Theirs"]);

    let draft = error.split(['/', ',']).find(|part| part.starts_with("rutter-")).unwrap();
    assert!(fs::read_to_string(sandbox.root.join(draft)).unwrap().starts_with("My title"));
}

#[test]
fn parallel_edits_of_different_fields_all_hold() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("Old title", &[]);
    std::thread::scope(|scope| {
        for [option, value] in [["--title", "New"], ["--tag", "db"], ["--severity", "sev-0"]] {
            let edit = ["edit", &id, option, value];
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.rutter(&edit).ok());
        }
    });
    let memory = sandbox.json(&["show", &id]);
    assert_eq!([&memory["title"], &memory["tags"][0], &memory["severity"]], ["New", "db", "sev-0"]);
}

#[test]
fn a_better_capture_keeps_the_kind_and_severity_that_a_person_set() {
    let sandbox = Sandbox::new();
    let first = sandbox.session("one");
    first.finds_a_fix();
    first.stop();
    let id = sandbox.json(&["list"])[0]["id"].as_str().unwrap().to_owned();
    sandbox.rutter(&["edit", &id, "--kind", "decision", "--severity", "sev-3"]).ok();

    let second = sandbox.on_day(2).session("two");
    second.fails("SDK_ROOT=/opt/sdk ./build.sh", "error: SDK_ROOT is not set");
    second.passes("SDK_ROOT=/usr/lib/sdk ./build.sh", "built");
    second.stop();
    let memory = sandbox.json(&["show", &id]);
    assert!(memory["title"].as_str().unwrap().contains("/usr/lib/sdk"), "{memory}");
    assert_eq!([&memory["kind"], &memory["severity"]], ["decision", "sev-3"]);
}

#[test]
fn an_agent_cannot_keep_a_memory_in_review() {
    let sandbox = Sandbox::new();
    let agent = sandbox.with("CODEX_THREAD_ID", "1");
    agent.remember("A guess", &[]);
    let outcome = agent.rutter_on(&["review"], "k\n");
    assert!(outcome.stderr.contains("only a person can review a memory"), "{outcome}");
    assert_eq!(sandbox.titles_of(&["review"]), ["A guess"]);
}
