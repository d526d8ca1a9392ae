//! The `local` store outlives its clone, and reaches no other project.

use std::fs;

use crate::support::{Sandbox, assert_private, files_under};

const RULE: &str = "Never push to main";

/// A clone of `../remote.git`, with one rule.
fn cloned() -> Sandbox {
    let source = Sandbox::new();
    source.git(&["clone", "--quiet", "--bare", ".", "../remote.git"]);
    let clone = source.clone_of("../remote.git", "../first");
    clone.rule(RULE, &[]);
    clone
}

fn delete(clone: &Sandbox) -> Sandbox {
    let parent = clone.in_dir("..");
    fs::remove_dir_all(&clone.cwd).unwrap();
    parent
}

#[test]
fn the_next_clone_starts_with_the_same_records() {
    let first = cloned();
    first.rutter(&["edit", &first.remember("Old words", &[]), "--title", "New words"]).ok();
    first.rutter(&["forget", &first.remember("Wrong", &[])]).ok();
    let exported = first.rutter(&["export"]).ok();
    let parent = delete(&first);
    let url = format!("file://{}/remote.git", parent.cwd.display());
    for (name, depth) in [("first", "--no-tags"), ("shallow", "--depth=1")] {
        parent.git(&["clone", "--quiet", depth, &url, name]);
        let next = parent.in_dir(name);
        assert!(next.injects_at_start(RULE), "{name}");
        assert_eq!(next.rutter(&["export"]).ok(), exported);
        delete(&next);
    }
    for path in files_under(&parent.data_dir().join("backups")) {
        for part in [&path, path.parent().unwrap()] {
            assert_private(part);
        }
    }
}

#[test]
fn clones_that_write_at_the_same_time_end_up_with_everything() {
    let first = cloned();
    let clones = [first.clone_of("../remote.git", "../second"), first];
    let mut titles: Vec<_> = (10..22).map(|n| format!("Memory {n}")).collect();
    std::thread::scope(|scope| {
        for (title, clone) in titles.iter().zip(clones.iter().cycle()) {
            scope.spawn(|| clone.remember(title, &[]));
        }
    });
    titles.push(RULE.to_owned());
    assert_eq!(clones.map(|clone| clone.titles()), [titles.clone(), titles]);
}

#[test]
fn a_store_from_before_backups_gets_one_with_its_next_session() {
    let first = cloned();
    fs::remove_dir_all(first.data_dir()).unwrap();
    first.session("one").start();
    assert_eq!(delete(&first).clone_of("remote.git", "next").titles(), [RULE]);
}

#[test]
fn a_project_keeps_its_backup_when_it_gets_a_remote() {
    for (has_session, name) in [(true, "elsewhere"), (false, "my project")] {
        let first = Sandbox::new();
        first.rule(RULE, &[]);
        first.git(&["clone", "--quiet", "--bare", ".", "../remote.git"]);
        first.git(&["remote", "add", "origin", "../remote.git"]);
        if has_session {
            first.session("one").end();
        }
        assert_eq!(delete(&first).clone_of("remote.git", name).titles(), [RULE], "{name}");
    }
}

#[test]
fn a_fork_gets_nothing_unless_a_person_says_that_it_is_the_project() {
    let parent = delete(&cloned());
    parent.git(&["clone", "--quiet", "--bare", "remote.git", "fork.git"]);
    let fork = parent.clone_of("fork.git", "first");
    assert!(fork.titles().is_empty());
    assert!(fork.doctor_check("Backup").unwrap().contains("rutter doctor --adopt"));
    fork.with("CLAUDECODE", 1).rutter(&["doctor", "--adopt"]).error();
    assert!(fork.titles().is_empty());
    fork.rutter(&["doctor", "--adopt"]);
    assert!(fork.injects_at_start(RULE));
    assert_eq!(fork.doctor_check("Backup"), None);
}

#[test]
fn another_project_at_the_same_address_gets_nothing() {
    let parent = delete(&cloned());
    delete(&parent.in_dir("remote.git"));
    parent.in_dir("my project").remember("Of the folder", &[]);
    let other = delete(&parent.in_dir("my project")).in_dir("my project");
    other.git(&["init", "--quiet"]);
    assert!(other.titles().is_empty());
    other.commit("Another start");
    assert!(other.titles().is_empty());
    other.git(&["clone", "--quiet", "--bare", ".", "../remote.git"]);
    assert!(parent.clone_of("remote.git", "first").titles().is_empty());
}

#[test]
#[cfg_attr(windows, ignore = "needs the `tar` of Unix")]
fn an_archive_that_names_the_projects_remote_neither_gets_nor_gives_memories() {
    let first = cloned();
    first.clone_of("../remote.git", "../packed").run("tar", &["-cf", "../a.tar", "."], b"").ok();
    let unpacked = first.in_dir("../unpacked");
    unpacked.run("tar", &["-xf", "../a.tar"], b"").ok();
    unpacked.remember("From the archive", &[]);
    unpacked.git(&["config", "core.abbrev", "9"]);
    assert_eq!(unpacked.titles(), ["From the archive"]);
    assert_eq!(first.titles(), [RULE]);
}

#[test]
fn a_damaged_line_of_the_backup_costs_that_record_and_reaches_no_store() {
    let first = cloned();
    first.remember("Round half to even", &[]);
    let parent = delete(&first);
    for path in files_under(&parent.data_dir().join("backups")) {
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("Never", "Often")).unwrap();
    }
    assert_eq!(parent.clone_of("remote.git", "next").titles(), ["Round half to even"]);
}

#[test]
fn a_repair_gives_the_backup_what_it_has_lost() {
    let first = cloned();
    for path in files_under(&first.data_dir().join("backups")) {
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("Never", "Often")).unwrap();
    }
    first.rutter(&["doctor", "--fix"]);
    assert_eq!(delete(&first).clone_of("remote.git", "next").titles(), [RULE]);
}

#[test]
fn a_start_needs_no_git_once_the_backup_is_in_step() {
    let first = cloned();
    first.remember("Another", &[]);
    assert!(first.with("PATH", "/nonexistent").injects_at_start(RULE));
}
