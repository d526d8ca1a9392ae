//! No memory is lost, whatever happens to the repository or the index.

use std::fs;

use serde_json::json;

use crate::support::{Sandbox, count_from, eventually, files_under};

const REF: &str = "refs/notes/rutter/memories";

#[test]
fn parallel_writers_lose_nothing() {
    let sandbox = Sandbox::new();
    let writers = count_from("RUTTER_TEST_WRITERS", 40);
    let titles: Vec<_> = (0..writers).map(|n| format!("Memory {n:05}")).collect();
    std::thread::scope(|scope| {
        for (title, store) in titles.iter().zip(["local", "team", "user"].iter().cycle()) {
            scope.spawn(|| sandbox.remember(title, &["--store", store]));
        }
    });
    assert_eq!(sandbox.titles(), titles);
    fs::remove_dir_all(sandbox.state_dir()).unwrap();
    assert_eq!(sandbox.titles(), titles);
}

#[test]
fn memories_survive_rewritten_history_and_housekeeping() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "1");
    sandbox.commit("Add a");
    sandbox.remember("Local", &[]);
    sandbox.remember("Team", &["--store", "team"]);
    sandbox.git(&["commit", "--quiet", "--amend", "--message", "Reworded"]);
    sandbox.git(&["rebase", "--quiet", "--root", "--force-rebase"]);
    sandbox.git(&["reflog", "expire", "--expire=now", "--all"]);
    for repository in [".git", ".git/rutter.git"] {
        sandbox.git(&["--git-dir", repository, "gc", "--quiet", "--prune=now"]);
        sandbox.git(&["--git-dir", repository, "notes", "--ref", REF, "prune"]);
    }
    fs::remove_dir_all(sandbox.state_dir()).unwrap();
    sandbox.remember("Team, later", &["--store", "team"]);
    assert_eq!(sandbox.titles(), ["Local", "Team", "Team, later"]);
}

#[test]
fn fetching_only_the_notes_brings_every_team_memory() {
    let origin = Sandbox::new();
    origin.remember("Shared", &["--store", "team"]);
    origin.remember("Private", &[]);
    let other = origin.in_dir("../other");
    other.git(&["init", "--quiet"]);
    other.git(&["fetch", "--quiet", "../my project", "refs/notes/*:refs/notes/*"]);
    assert_eq!(other.titles(), ["Shared"]);
}

#[test]
fn a_mirror_push_publishes_no_local_memory() {
    let sandbox = Sandbox::new();
    sandbox.remember("Shared", &["--store", "team"]);
    sandbox.remember("Private", &[]);
    let remote = sandbox.in_dir("../remote.git");
    remote.git(&["init", "--quiet", "--bare"]);
    sandbox.git(&["push", "--quiet", "--mirror", "../remote.git"]);
    let objects = remote.git(&["cat-file", "--batch-all-objects", "--batch"]);
    assert!(objects.contains("Shared") && !objects.contains("Private"));
}

#[test]
fn git_itself_reads_a_record_as_a_note_and_merges_diverged_stores() {
    let (ours, theirs) = (Sandbox::new(), Sandbox::new());
    ours.remember("Ours", &["--store", "team"]);
    theirs.remember("Theirs", &["--store", "team"]);
    let listed = ours.git(&["notes", "--ref", REF, "list"]);
    let (note, object) = listed.trim().split_once(' ').unwrap();
    assert_eq!(note, object);
    assert!(ours.git(&["notes", "--ref", REF, "show", object]).contains(r#""title":"Ours""#));

    ours.git(&[
        "fetch",
        "--quiet",
        theirs.cwd.to_str().unwrap(),
        &format!("{REF}:refs/notes/theirs"),
    ]);
    ours.git(&["notes", "--ref", REF, "merge", "--quiet", "refs/notes/theirs"]);
    assert_eq!(ours.titles(), ["Ours", "Theirs"]);
}

#[test]
fn records_of_a_newer_version_are_kept_and_not_guessed_at() {
    let sandbox = Sandbox::new();
    sandbox.remember("Before", &["--store", "team"]);
    sandbox.write("../record", r#"{"v":2,"type":"version","content":{"title":"Future"}}"#);
    let blob = sandbox.git(&["hash-object", "-w", "../record"]);
    sandbox.git(&["notes", "--ref", REF, "add", "-C", blob.trim(), blob.trim()]);
    sandbox.remember("After", &["--store", "team"]);
    assert_eq!(sandbox.titles(), ["After", "Before"]);
    assert!(sandbox.git(&["notes", "--ref", REF, "show", blob.trim()]).contains("Future"));
}

#[test]
fn a_damaged_index_rebuilds_itself() {
    type Damage = fn(Vec<u8>) -> Option<Vec<u8>>;
    let damages: [Damage; 4] = [
        |_| None,
        |_| Some(Vec::new()),
        |bytes| Some(bytes[..bytes.len() / 2].to_vec()),
        |mut bytes| {
            bytes.iter_mut().take(12).for_each(|byte| *byte = !*byte);
            Some(bytes)
        },
    ];
    let sandbox = Sandbox::new();
    sandbox.remember("The cache is cold", &["--kind", "gotcha", "--path", "cache.rs"]);
    let index = sandbox.state_dir().join("index");
    // Tantivy panics on some of this damage. The panic is caught, and the index is rebuilt.
    sandbox.allow_log_of_panic_in("/tantivy");
    let mut turn = 0;
    for kind in ["json", "idx", "term", "store", "fast", "fieldnorm"] {
        for damage in damages {
            let paths = files_under(&index);
            for path in paths.iter().filter(|path| path.extension().is_some_and(|it| it == kind)) {
                match damage(fs::read(path).unwrap()) {
                    Some(bytes) => fs::write(path, bytes).unwrap(),
                    None => fs::remove_file(path).unwrap(),
                }
            }
            turn += 1;
            if turn % 3 == 0 {
                assert_eq!(sandbox.session("s").start().titles(), ["The cache is cold"], "{kind}");
            }
            assert_eq!(sandbox.titles_of(&["recall", "cache"]), ["The cache is cold"], "{kind}");
        }
    }
}

#[test]
fn a_hook_leaves_a_long_rebuild_to_a_process_that_ends_itself() {
    let sandbox = Sandbox::new();
    sandbox.import((0..2100).map(|n| json!({ "title": format!("Memory {n}") })));
    let index = sandbox.state_dir().join("index");
    fs::remove_dir_all(&index).unwrap();
    assert!(sandbox.session("first").start().is_silent());
    assert!(eventually(|| index.exists()));
    assert_eq!(sandbox.session("second").start().titles().len(), 10);
}

#[test]
fn a_lock_left_by_a_killed_git_does_not_block_a_write() {
    let sandbox = Sandbox::new();
    sandbox.remember("Before", &[]);
    sandbox.write(format!(".git/rutter.git/{REF}.lock"), "");
    sandbox.remember("After", &[]);
    assert_eq!(sandbox.titles(), ["After", "Before"]);
}

#[test]
fn a_damaged_ref_is_repaired_from_its_log_and_never_passes_for_an_empty_store() {
    let sandbox = Sandbox::new();
    sandbox.remember("Before", &[]);
    sandbox.write(format!(".git/rutter.git/{REF}"), "");
    sandbox.remember("After", &[]);
    assert_eq!(sandbox.titles(), ["After", "Before"]);
    sandbox.write(format!(".git/rutter.git/{REF}"), "");
    sandbox.write(format!(".git/rutter.git/logs/{REF}"), "");
    let export = sandbox.rutter(&["export"]);
    assert_eq!(export.status, Some(1));
    assert!(export.stderr.contains("memories names no commit"), "{}", export.stderr);
}

#[test]
fn a_tool_hook_that_meets_damage_has_the_index_rebuilt() {
    let sandbox = Sandbox::new();
    sandbox.remember("The cache is cold", &["--kind", "gotcha", "--path", "cache.rs"]);
    let paths = files_under(&sandbox.state_dir().join("index"));
    let store = paths.iter().find(|path| path.extension().is_some_and(|it| it == "store")).unwrap();
    fs::write(store, [&[0xff; 16], &fs::read(store).unwrap()[16..]].concat()).unwrap();
    sandbox.expect_log("the search index is unusable");
    sandbox.allow_log("another Rutter process still holds");
    assert!(eventually(|| !sandbox.session("one").reads("cache.rs", "").is_silent()));
}
