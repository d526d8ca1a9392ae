//! Work that must not grow with the repository or the stores, judged by what git is asked to do.

use std::fs;

use serde_json::json;

use crate::support::{Sandbox, eventually, files_under, team};
use crate::sync::{TEAM, sync};

/// The git commands that are run, also by git itself, while `work` uses the sandbox it is given.
fn git_commands<T>(sandbox: &Sandbox, work: impl FnOnce(&Sandbox) -> T) -> Vec<String> {
    let trace = sandbox.root.join("trace");
    fs::write(&trace, "").unwrap();
    work(&sandbox.with("GIT_TRACE", trace.display()));
    let trace = fs::read_to_string(trace).unwrap();
    trace.lines().filter_map(|line| Some(line.split_once("built-in: git ")?.1.to_owned())).collect()
}

fn count(commands: &[String], part: &str) -> usize {
    commands.iter().filter(|command| command.contains(part)).count()
}

fn text(name: &str) -> String {
    (0..20).map(|n| format!("{name} {n} {name}\n")).collect::<Vec<_>>().concat()
}

/// A memory about each of `names`, each written at another commit.
fn anchored(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.write(name, text(name));
        sandbox.commit("Add");
        sandbox.remember(name, &["--path", name]);
    }
    sandbox
}

/// Each memory's path, followed by a `!` if it is stale.
fn anchors(sandbox: &Sandbox) -> Vec<String> {
    let describe = |memory: &serde_json::Value| {
        let mark = if memory["stale_because"].is_string() { "!" } else { "" };
        format!("{}{mark}", memory["paths"][0].as_str().unwrap())
    };
    let mut all: Vec<_> =
        sandbox.json(&["list"]).as_array().unwrap().iter().map(describe).collect();
    all.sort();
    all
}

#[test]
fn a_committed_deletion_is_not_searched_for_in_the_whole_tree_again() {
    let sandbox = anchored(&["one", "two", "three"]);
    sandbox.git(&["rm", "--quiet", "one", "two", "three"]);
    assert_eq!(count(&git_commands(&sandbox, anchors), "--find-renames"), 1);
    sandbox.commit("Remove");
    assert_eq!(count(&git_commands(&sandbox, anchors), "--find-renames"), 1);

    sandbox.write("other", text("other"));
    sandbox.git(&["add", "other"]);
    assert_eq!(count(&git_commands(&sandbox, anchors), "diff"), 0);
    sandbox.commit("Add another");
    let commands = git_commands(&sandbox, anchors);
    assert_eq!(count(&commands, "--find-renames"), 1);
    assert_eq!(count(&commands, ":(literal)other"), 1);
    assert_eq!(anchors(&sandbox), ["one!", "three!", "two!"]);
}

#[test]
fn a_file_that_a_later_commit_adds_under_another_name_is_followed_from_there() {
    let sandbox = anchored(&["one", "two"]);
    sandbox.git(&["rm", "--quiet", "one", "two"]);
    sandbox.commit("Remove");
    assert_eq!(anchors(&sandbox), ["one!", "two!"]);
    sandbox.write("second", text("two"));
    sandbox.commit("Add again");
    sandbox.git(&["mv", "second", "staged"]);
    assert_eq!(anchors(&sandbox), ["one!", "staged"]);
}

#[test]
fn a_file_outside_a_sparse_checkout_is_not_deleted() {
    let sandbox = anchored(&["in/one", "out/two"]);
    sandbox.git(&["sparse-checkout", "set", "in"]);
    assert_eq!(anchors(&sandbox), ["in/one", "out/two"]);
}

#[test]
fn a_file_in_place_is_compared_by_itself_and_only_if_it_differs() {
    let sandbox = anchored(&[".github/one", "two", "three"]);
    sandbox.write(".github/one", text("other"));
    let commands = git_commands(&sandbox, anchors);
    assert_eq!(count(&commands, "diff"), count(&commands, ":(literal).github/one"));
    assert_eq!(count(&commands, "diff-index"), 0);
    assert_eq!(anchors(&sandbox), [".github/one!", "three", "two"]);
}

#[test]
fn whether_settings_are_tracked_is_asked_once_for_each_state_of_gits_index() {
    let sandbox = anchored(&["one"]);
    sandbox.write(".claude/memory.local.md", "---\nauto_sync: true\n---\n");
    let syncs = |sandbox: &Sandbox| sandbox.json(&["config"])["auto_sync"] == true;
    assert_eq!(count(&git_commands(&sandbox, syncs), "ls-files"), 1);
    assert_eq!(count(&git_commands(&sandbox, syncs), "ls-files"), 0);
    assert!(syncs(&sandbox));
    sandbox.git(&["add", ".claude"]);
    assert!(!syncs(&sandbox));
}

#[test]
fn with_thousands_of_anchors_a_start_has_them_checked_in_the_background() {
    let sandbox = Sandbox::new();
    let paths = |first: usize| (first..first + 250).map(|n| format!("f{n}")).collect::<Vec<_>>();
    sandbox
        .import((0..9).map(|n| json!({ "title": format!("Many {n}"), "paths": paths(250 * n) })));
    sandbox.write("one", text("one"));
    sandbox.commit("Add");
    sandbox.remember("Watched", &["--path", "one"]);
    sandbox.titles();
    assert!(sandbox.injects_at_start("Watched"));
    sandbox.git(&["rm", "--quiet", "one"]);
    assert!(sandbox.injects_at_start("Watched"));
    assert!(eventually(|| !sandbox.injects_at_start("Watched")));
}

#[test]
fn the_brief_has_the_newest_memories_of_a_store_with_many() {
    let sandbox = Sandbox::new();
    let kind = |n: u8| if n.is_multiple_of(2) { "gotcha" } else { "learning" };
    let ids: Vec<_> = (1..=28)
        .map(|day| sandbox.on_day(day).remember(&format!("Day {day}"), &["--kind", kind(day)]))
        .collect();
    sandbox.rutter(&["forget", &ids[27]]).ok();
    let expected: Vec<_> = (18..28).rev().map(|day| format!("Day {day}")).collect();
    assert_eq!(sandbox.on_day(30).session("one").start().titles(), expected);
}

#[test]
fn a_start_learns_from_a_journal_that_grew_after_an_earlier_start_found_it_read() {
    let sandbox = Sandbox::new();
    let crashing = sandbox.session("crashing");
    crashing.passes("make", "built");
    sandbox.session("one").start();
    crashing.finds_a_fix();
    sandbox.session("two").start();
    assert_eq!(sandbox.titles().len(), 1);
}

#[test]
fn a_write_reads_nothing_back_from_git() {
    let sandbox = anchored(&["one"]);
    let commands = git_commands(&sandbox, |sandbox| sandbox.remember("Two", &[]));
    for reader in ["rev-parse", "diff-tree", "ls-tree", "cat-file"] {
        assert_eq!(count(&commands, reader), 0, "{commands:?}");
    }
    assert_eq!(sandbox.titles(), ["Two", "one"]);
}

#[test]
fn many_writes_leave_few_segments_and_an_index_that_needs_no_rebuild() {
    let sandbox = Sandbox::new();
    for number in 1..=12 {
        let id = sandbox.remember(&format!("Memory {number}"), &[]);
        if number == 7 {
            sandbox.rutter(&["edit", &id, "--title", "Edited"]).ok();
        }
        let files = files_under(&sandbox.state_dir().join("index"));
        assert!(files.iter().filter(|file| file.extension() == Some("term".as_ref())).count() <= 4);
        let commands = git_commands(&sandbox, |sandbox| assert_eq!(sandbox.titles().len(), number));
        assert_eq!(count(&commands, "ls-tree"), 0);
    }
}

#[test]
fn a_memory_names_the_commit_that_is_checked_out_wherever_git_keeps_it() {
    let sandbox = Sandbox::new();
    let named = |sandbox: &Sandbox| {
        let title = format!("Note {}", sandbox.titles().len());
        sandbox.json(&["remember", &title])["commit"].clone()
    };
    let check =
        |sandbox: &Sandbox| assert_eq!(named(sandbox), sandbox.git(&["rev-parse", "HEAD"]).trim());
    check(&sandbox);
    sandbox.git(&["pack-refs", "--all"]);
    check(&sandbox);
    sandbox.git(&["worktree", "add", "--quiet", "../linked"]);
    let linked = sandbox.in_dir("../linked");
    linked.commit("Elsewhere");
    check(&linked);
    linked.git(&["checkout", "--quiet", "--detach", "HEAD~"]);
    check(&linked);
}

#[test]
fn an_idle_sync_only_asks_the_remote_for_its_tip() {
    let (_remote, clones) = team(2);
    let (user_remote, _) = team(0);
    let user = ["sync", "--store", "user", user_remote.cwd.to_str().unwrap()];
    clones[0].remember("Ours", &TEAM);
    clones[0].remember("Mine", &["--store", "user"]);
    for clone in &clones {
        for arguments in [&user[..1], &user] {
            clone.rutter(arguments).ok();
            let commands = git_commands(clone, |clone| clone.rutter(arguments).ok());
            assert_eq!(count(&commands, "ls-remote"), 1);
            for walk in ["ls-tree", "cat-file", "--objects", "fetch"] {
                assert_eq!(count(&commands, walk), 0, "{commands:?}");
            }
        }
    }
}

#[test]
fn a_sync_that_would_be_idle_fetches_a_record_that_doctor_found_missing() {
    let (_remote, clones) = team(1);
    clones[0].remember("Kept", &TEAM);
    sync(&clones);
    let listed = clones[0].git(&["notes", "--ref", "rutter/memories", "list"]);
    let object = format!(".git/objects/{}/{}", &listed[..2], &listed[2..40]);
    fs::remove_file(clones[0].cwd.join(object)).unwrap();
    clones[0].rutter(&["doctor"]);
    sync(&clones);
    assert!(clones[0].git(&["cat-file", "blob", &listed[..40]]).contains("Kept"));
}
