//! Showing less of a memory, or more.

use serde_json::json;

use crate::support::Sandbox;

fn anchored() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("db.conf", "pool=4\npassword=hunter22\n");
    sandbox.write(".env", "A=plum");
    sandbox.commit("Add");
    sandbox.write("untracked.conf", "private");
    let paths = ["--path", "db.conf", "--path", "untracked.conf", "--path", ".env"];
    let id = sandbox.remember(
        "The pool is small",
        &[&paths[..], &["--kind", "gotcha", "--body", "On purpose."]].concat(),
    );
    sandbox.write("db.conf", "pool=5\npassword=hunter22\n");
    sandbox.commit("Change");
    (sandbox, id)
}

#[test]
fn commands_show_the_title_the_body_or_the_tracked_files_as_they_were() {
    let (sandbox, id) = anchored();
    for command in [["show", &id], ["recall", "pool"]] {
        let shown = |level| sandbox.rutter(&[&command[..], &["--hydration", level]].concat()).ok();
        assert!(!shown("summary").contains("On purpose."));
        assert!(shown("full").contains("On purpose.") && !shown("full").contains("pool=4"));
        assert!(shown("files").contains("db.conf\n    pool=4\n"));
    }
    sandbox.git(&["rm", "--quiet", "--cached", "untracked.conf"]);
    sandbox.git(&["commit", "--quiet", "--message", "Untrack"]);
    let files = sandbox.json(&["show", &id, "--hydration", "files"])["files"].take();
    assert_eq!(files, json!([{ "path": "db.conf", "text": "pool=4\npassword=[REDACTED]\n" }]));
}

#[test]
fn hooks_follow_the_setting_but_show_no_files_for_an_imported_memory() {
    let (sandbox, _) = anchored();
    let told = |level: &str| {
        sandbox
            .with("RUTTER_INJECTION_HYDRATION", level)
            .session(level)
            .reads("db.conf", "")
            .context
    };
    assert!(told("summary").ends_with("gotcha: The pool is small\n"));
    assert!(told("files").contains("> On purpose.\n> db.conf\n> pool=4\n"));

    sandbox.write("other.conf", "size=9");
    sandbox.commit("Add another");
    sandbox.import([json!({ "title": "Imported", "kind": "gotcha", "paths": ["other.conf"] })]);
    let reply =
        sandbox.with("RUTTER_INJECTION_HYDRATION", "files").session("one").reads("other.conf", "");
    assert!(reply.titles() == ["Imported"] && !reply.context.contains("size=9"));
}
