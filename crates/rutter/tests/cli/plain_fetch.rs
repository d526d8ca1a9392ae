//! The `team` store in a clone whose own `git fetch` also covers notes.

use crate::support::{Sandbox, team};
use crate::sync::{TEAM, history, sync};

fn fetch(clone: &Sandbox) {
    clone.git(&["fetch", "--quiet", "origin", "+refs/notes/*:refs/notes/*"]);
}

fn prune(clone: &Sandbox) {
    clone.git(&["fetch", "--quiet", "--prune", "origin", "+refs/notes/*:refs/notes/*"]);
    clone.git(&["gc", "--quiet", "--prune=now"]);
}

fn objects(clone: &Sandbox) -> String {
    clone.git(&["cat-file", "--batch-all-objects", "--batch"])
}

/// A team of two, of which the second has a partial clone.
fn with_a_partial_clone() -> (Sandbox, Vec<Sandbox>) {
    let (remote, clones) = team(2);
    remote.git(&["config", "uploadpack.allowFilter", "true"]);
    clones[1].git(&["fetch", "--quiet", "--filter=blob:none", "origin"]);
    (remote, clones)
}

#[test]
fn records_that_a_plain_fetch_overwrote_are_taken_back() {
    let (_remote, clones) = team(2);
    clones[0].remember("Sent", &TEAM);
    sync([&clones[0]]);
    clones[1].remember("Unsent", &TEAM);
    fetch(&clones[1]);
    clones[1].remember("Later", &TEAM);
    sync(clones.iter().rev());
    assert_eq!(clones[0].titles(), ["Later", "Sent", "Unsent"]);
}

#[test]
fn records_that_a_pruning_fetch_deleted_are_taken_back() {
    let (remote, clones) = team(1);
    let clone = &clones[0];
    clone.remember("First", &TEAM);
    let id = clone.remember("The word is swordfish", &TEAM);
    prune(clone);
    clone.remember("Second", &TEAM);
    prune(clone);
    clone.rutter(&["forget", &id, "--purge"]).ok();
    prune(clone);
    sync([clone]);
    assert_eq!(remote.titles(), ["First", "Second"]);
    assert!(!objects(clone).contains("swordfish"));
}

#[test]
fn a_plain_fetch_before_or_after_a_purge_loses_nothing_and_brings_nothing_back() {
    for order in ["fetch purge", "purge fetch", "fetch purge fetch"] {
        let (remote, clones) = team(1);
        let clone = &clones[0];
        let sent = clone.remember("The word is swordfish", &TEAM);
        sync([clone]);
        let unsent = clone.remember("It is still swordfish", &[]);
        clone.rutter(&["share", &unsent]).ok();
        clone.remember("Unsent", &TEAM);
        for step in order.split(' ') {
            if step == "fetch" {
                fetch(clone);
                continue;
            }
            for id in [&unsent, &sent] {
                clone.rutter(&["forget", id, "--purge"]).ok();
            }
        }
        sync([clone]);
        assert_eq!(remote.titles(), ["Unsent"], "{order}");
        assert!(!(history(&remote) + &history(clone)).contains("swordfish"), "{order}");
    }
}

#[test]
fn a_purge_that_came_by_a_plain_fetch_leaves_the_log_too() {
    let (_remote, clones) = team(2);
    let id = clones[0].remember("The word is swordfish", &TEAM);
    sync(&clones);
    clones[0].rutter(&["forget", &id, "--purge"]).ok();
    sync([&clones[0]]);
    fetch(&clones[1]);
    sync([&clones[1]]);
    assert!(!history(&clones[1]).contains("swordfish"));
}

#[test]
fn every_command_sees_what_a_fetch_has_hidden() {
    let (_remote, clones) = team(1);
    let clone = &clones[0];
    let id = clone.remember("First", &TEAM);
    prune(clone);
    clone.write(".git/RUTTER_HEAD", "");
    assert!(clone.rutter(&["export"]).ok().contains("First"));
    sync([clone]);
    clone.rutter(&["edit", &id, "--body", "Unsent"]).ok();
    fetch(clone);
    clone.rutter(&["edit", &id, "--title", "Second"]).ok();
    let memory = clone.json(&["show", &id]);
    assert!(memory["title"] == "Second" && memory["body"] == "Unsent");
    fetch(clone);
    clone.remember("Third", &TEAM);
    assert_eq!(clone.titles(), ["Second", "Third"]);
}

#[test]
fn a_hidden_tip_that_is_damaged_stops_no_purge_and_no_sync() {
    let (remote, clones) = team(1);
    let clone = &clones[0];
    clone.remember("Sent", &TEAM);
    sync([clone]);
    clone.remember("Damaged", &TEAM);
    let tree = clone.git(&["rev-parse", "RUTTER_HEAD^{tree}"]);
    let object = clone.cwd.join(".git/objects").join(&tree[..2]).join(tree[2..].trim_end());
    clone.git(&["update-ref", "refs/notes/rutter/memories", "RUTTER_HEAD^"]);
    std::fs::remove_file(object).unwrap();
    clone.rutter(&["forget", &clone.remember("The word is swordfish", &[]), "--purge"]).ok();
    clone.remember("Later", &TEAM);
    sync([clone]);
    assert_eq!(remote.titles(), ["Later", "Sent"]);
}

#[test]
fn a_partial_clone_gets_whole_records_that_a_purge_can_remove() {
    let (_remote, clones) = with_a_partial_clone();
    let id = clones[0].remember("The word is swordfish", &TEAM);
    sync(&clones);
    assert_eq!(clones[1].titles(), ["The word is swordfish"]);
    clones[1].rutter(&["forget", &id, "--purge"]).ok();
    clones[1].git(&["gc", "--quiet", "--prune=now"]);
    assert!(!objects(&clones[1]).contains("swordfish"));
}

#[test]
fn what_a_partial_clone_lacks_is_fetched_by_a_sync_and_by_no_hook() {
    let (remote, clones) = with_a_partial_clone();
    clones[0].remember("Sent", &TEAM);
    sync([&clones[0]]);
    fetch(&clones[1]);
    clones[1].session("one").start();
    clones[1].expect_log("the team store is damaged: 1 record");
    assert!(!objects(&clones[1]).contains("Sent"));
    clones[1].remember("Unsent", &TEAM);
    sync([&clones[1]]);
    assert!(clones[1].titles() == ["Sent", "Unsent"] && remote.titles() == ["Sent", "Unsent"]);
}
