//! Memories whose files have gone, changed or moved, and `review`.

use std::fs;

use serde_json::json;

use crate::support::Sandbox;

fn lines(word: &str) -> String {
    (0..20).map(|n| format!("{word} line {n}\n")).collect::<Vec<_>>().concat()
}

/// A gotcha on each of `names`, with the name as its title.
fn anchored(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.write(format!("src/{name}.rs"), lines(name));
    }
    sandbox.commit("Add");
    for name in names {
        sandbox.remember(
            name,
            &[
                "--kind",
                "gotcha",
                "--body",
                "About the cache.",
                "--path",
                &format!("src/{name}.rs"),
            ],
        );
    }
    sandbox
}

fn stale(sandbox: &Sandbox) -> Vec<String> {
    let memories = sandbox.json(&["list"]);
    let reasons =
        memories.as_array().unwrap().iter().filter_map(|memory| memory["stale_because"].as_str());
    let mut reasons: Vec<_> = reasons.map(str::to_owned).collect();
    reasons.sort();
    reasons
}

#[test]
fn deleted_and_rewritten_files_mark_a_memory_and_rank_it_lower() {
    let sandbox = anchored(&["deleted", "rewritten", "touched"]);
    assert!(stale(&sandbox).is_empty());
    fs::remove_file(sandbox.cwd.join("src/deleted.rs")).unwrap();
    sandbox.write("src/rewritten.rs", lines("other"));
    sandbox.write("src/touched.rs", lines("touched").replace("line 3", "changed") + &lines("more"));
    assert_eq!(
        stale(&sandbox),
        ["src/deleted.rs was deleted", "src/rewritten.rs was largely rewritten"]
    );
    assert_eq!(sandbox.titles_of(&["recall", "cache"])[0], "touched");
    let session = sandbox.session("one");
    assert_eq!(session.start().titles(), ["touched"]);
    assert!(session.reads("src/rewritten.rs", "").context.contains("gotcha (stale): rewritten"));

    fs::remove_dir_all(sandbox.state_dir().join("index")).unwrap();
    assert_eq!(stale(&sandbox).len(), 2);
    sandbox.git(&["checkout", "--quiet", "."]);
    assert!(stale(&sandbox).is_empty());
}

#[test]
fn a_rename_is_followed_from_the_next_session_start() {
    let sandbox = anchored(&["old"]);
    sandbox.remember("folder", &["--kind", "gotcha", "--path", "src"]);
    fs::rename(sandbox.cwd.join("src"), sandbox.cwd.join("lib")).unwrap();
    assert_eq!(stale(&sandbox).len(), 2);
    sandbox.commit("Move");
    sandbox.session("one").start();
    assert_eq!(sandbox.session("two").reads("lib/old.rs", "").titles(), ["old", "folder"]);
    sandbox.git(&["mv", "lib/old.rs", "lib/new.rs"]);
    assert_eq!(sandbox.json(&["recall", "old"])[0]["paths"], json!(["lib/new.rs"]));
    assert!(stale(&sandbox).is_empty());
}

#[test]
fn a_file_that_was_never_there_is_not_stale_and_one_added_later_is_watched() {
    let sandbox = Sandbox::new();
    sandbox.remember("Planned", &["--path", "planned.rs"]);
    sandbox.write("new.rs", lines("new"));
    sandbox.remember("Uncommitted", &["--path", "new.rs"]);
    assert!(stale(&sandbox).is_empty());
    fs::remove_file(sandbox.cwd.join("new.rs")).unwrap();
    assert_eq!(stale(&sandbox), ["new.rs was deleted"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn review_keeps_edits_forgets_and_skips() {
    let sandbox = anchored(&["deleted", "rewritten"]);
    fs::remove_file(sandbox.cwd.join("src/deleted.rs")).unwrap();
    sandbox.write("src/rewritten.rs", lines("other"));
    for (day, title) in [(4, "to edit"), (3, "to forget"), (2, "to skip")] {
        sandbox.on_day(day).with("CLAUDECODE", 1).remember(title, &[]);
    }
    assert!(sandbox.rutter(&["review"]).ok().ends_with("Reviewed 0 memories; 5 left.\n"));
    let reviewer = sandbox.with("EDITOR", "sed -i.old s/to.edit/edited/");
    let shown = reviewer.rutter_on(&["review"], "what?\nk\nKeep\ne\nf\ns\n").ok();
    assert!(
        shown.contains("Stale: src/deleted.rs was deleted")
            && shown.ends_with("Reviewed 4 memories; 1 left.\n"),
        "{shown}"
    );
    assert_eq!(sandbox.titles(), ["deleted", "edited", "rewritten", "to skip"]);
    assert_eq!(sandbox.titles_of(&["review"]), ["to skip"]);
}

#[test]
fn a_memory_of_uncommitted_work_is_stale_only_once_that_work_is_rewritten() {
    let sandbox = Sandbox::new();
    sandbox.write("a.py", lines("old"));
    sandbox.commit("Add");
    sandbox.write("a.py", lines("new"));
    sandbox.remember("Quirk", &["--kind", "gotcha", "--path", "a.py"]);
    assert!(stale(&sandbox).is_empty());
    sandbox.write("a.py", lines("new") + "one more\n");
    sandbox.commit("Rewrite");
    assert!(stale(&sandbox).is_empty());
    sandbox.write("a.py", lines("newest"));
    assert_eq!(stale(&sandbox), ["a.py was largely rewritten"]);
}

#[test]
fn a_file_that_is_renamed_and_then_rewritten_is_followed_and_stale() {
    let sandbox = anchored(&["old"]);
    sandbox.git(&["mv", "src/old.rs", "src/new.rs"]);
    sandbox.commit("Move");
    assert!(stale(&sandbox).is_empty());
    sandbox.write("src/new.rs", lines("other"));
    assert_eq!(stale(&sandbox), ["src/new.rs was largely rewritten"]);
    sandbox.rutter_on(&["review"], "k\n").ok();
    assert!(stale(&sandbox).is_empty());
    assert_eq!(sandbox.json(&["list"])[0]["paths"], json!(["src/new.rs"]));
}
