//! After a purge, nothing that Rutter keeps on this machine has the text.

use std::fs;

use serde_json::json;

use crate::support::{Sandbox, files_under, team};

const WORD: &str = "quokkamerger";
const TITLE: &str = "The client is quokkamerger";

/// The files and git repositories on the machine that hold [`WORD`].
fn holders(sandbox: &Sandbox) -> Vec<String> {
    let has_word = |path: &std::path::PathBuf| {
        let text = if path.ends_with("HEAD") && path.with_file_name("objects").is_dir() {
            let dir = format!("--git-dir={}", path.parent().unwrap().display());
            sandbox.run("git", &[&dir, "cat-file", "--batch-all-objects", "--batch"], b"").stdout
        } else {
            String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
        };
        text.contains(WORD)
    };
    let found = files_under(&sandbox.root).into_iter().filter(has_word);
    found.map(|path| path.display().to_string()).collect()
}

#[track_caller]
fn purge(sandbox: &Sandbox, id: &str) {
    assert!(!holders(sandbox).is_empty());
    sandbox.rutter(&["forget", id, "--purge"]).ok();
    assert_eq!(holders(sandbox), [""; 0]);
}

#[test]
fn no_store_leaves_it_in_a_journal_a_log_an_index_or_another_clone() {
    for store in ["local", "team", "user"] {
        let first = Sandbox::new().with("RUTTER_LOG", 1);
        let id = first.remember(TITLE, &["--store", store, "--kind", "decision"]);
        first.remember("Kept", &["--store", store]);
        let second = first.clone_of(".", "../second");
        second.git(&["fetch", "--quiet", "origin", "refs/notes/*:refs/notes/*"]);
        let mut readers = vec![first.clone(), second.clone()];
        if store == "user" {
            readers.push(first.in_dir("../plain folder"));
        }
        for (number, reader) in readers.iter().enumerate() {
            assert!(reader.injects_at_start(WORD), "{store}");
            let reply = reader.session(&number.to_string()).prompt(&format!("remind me of {WORD}"));
            assert!(reply.context.contains(WORD), "{store}");
        }
        purge(&first, &id);
        assert!(readers.iter().all(|reader| reader.titles() == ["Kept"]), "{store}");
        assert_eq!(holders(&first), [""; 0]);
    }
}

#[test]
fn a_lesson_leaves_its_journal_and_the_rest_of_that_is_still_learned() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails("./report.sh", "error: CLIENT is not set");
    session.passes(&format!("CLIENT={WORD} ./report.sh"), "ok");
    session.stop();
    session.finds_a_fix();
    purge(&sandbox, sandbox.json(&["list"])[0]["id"].as_str().unwrap());
    session.stop();
    assert_eq!(sandbox.titles(), ["`./build.sh` needs `SDK_ROOT=/opt/sdk`"]);
}

#[test]
fn a_restored_memory_leaves_under_each_of_its_ids() {
    for purged in 0..2 {
        let sandbox = Sandbox::new();
        let old = sandbox.remember(TITLE, &[]);
        sandbox.rutter(&["forget", &old]).ok();
        let new = sandbox.json(&["restore", &old])["id"].as_str().unwrap().to_owned();
        purge(&sandbox, &[old, new][purged]);
    }
}

#[test]
fn a_clone_that_was_out_of_reach_drops_it_and_gives_it_to_no_other() {
    let first = Sandbox::new();
    let id = first.remember(TITLE, &[]);
    let second = first.clone_of(".", "../second");
    assert_eq!(second.titles(), [TITLE]);
    let moved = first.in_dir("../moved");
    fs::rename(&second.cwd, &moved.cwd).unwrap();
    first.rutter(&["forget", &id, "--purge"]).ok();
    assert!(!moved.injects_at_start(WORD));
    assert!(first.clone_of(".", "../third").titles().is_empty());
    assert_eq!(holders(&first), [""; 0]);
}

#[test]
fn it_leaves_the_backup_that_a_clone_had_under_an_earlier_remote() {
    let sandbox = Sandbox::new();
    sandbox.git(&["remote", "add", "origin", "../old.git"]);
    let id = sandbox.remember(TITLE, &[]);
    sandbox.git(&["remote", "set-url", "origin", "../new.git"]);
    purge(&sandbox, &id);
}

#[test]
fn it_leaves_a_pack_of_the_project_whose_other_objects_all_stay() {
    let (_remote, clones) = team(2);
    let id = clones[0].remember(TITLE, &["--store", "team"]);
    for clone in &clones {
        clone.rutter(&["sync"]).ok();
        clone.git(&["gc", "--quiet"]);
        clone.git(&["multi-pack-index", "write"]);
    }
    let unreachable = clones[0].run("git", &["hash-object", "-w", "--stdin"], b"wanted").ok();
    purge(&clones[0], &id);
    assert_eq!(clones[0].git(&["cat-file", "blob", unreachable.trim()]), "wanted");
    for clone in &clones {
        clone.rutter(&["sync"]).ok();
        assert_eq!(holders(clone), [""; 0]);
        clone.git(&["fsck"]);
        clone.git(&["gc", "--quiet"]);
    }
}

#[test]
fn an_object_that_a_ref_of_the_users_leads_to_is_not_taken_from_under_it() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember(TITLE, &["--store", "team"]);
    sandbox.git(&["branch", "mine", "refs/notes/rutter/memories"]);
    sandbox.rutter(&["forget", &id, "--purge"]).ok();
    sandbox.git(&["fsck"]);
}

#[test]
fn a_rule_leaves_the_rules_file() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &[]);
    let id = sandbox.rule(TITLE, &[]);
    let session = sandbox.session("one");
    let config = sandbox.home().join(".config/rutter/config.yaml");
    let by_file = "{injection_method: file, injection_path: RULES.md}";
    sandbox.write(&config, format!("context_injection: {{tools: {{claude_code: {by_file}}}}}"));
    session.start();
    assert!(fs::read_to_string(sandbox.cwd.join("RULES.md")).unwrap().contains(WORD));
    purge(&sandbox, &id);
    assert!(fs::read_to_string(sandbox.cwd.join("RULES.md")).unwrap().contains("Never push"));
}

#[test]
fn it_leaves_a_damaged_store_and_what_a_repair_has_set_aside() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember(TITLE, &[]);
    let damage = || sandbox.write(".git/rutter.git/refs/notes/rutter/memories", "1".repeat(40));
    damage();
    sandbox.rutter(&["doctor", "--fix"]);
    damage();
    purge(&sandbox, &id);
}

/// Two teammates who have imported the same memory. The first has edited theirs and kept it, and the
/// second has shared theirs. Each comes with their id for it.
fn twins(clones: &[Sandbox]) -> [(&Sandbox, String); 2] {
    let [(keeper, kept), (teammate, shared)] = [&clones[0], &clones[1]].map(|clone| {
        clone.import([json!({"id": "x1", "title": "Deploys need the blue flag"})]);
        (clone, clone.json(&["list"])[0]["id"].as_str().unwrap().to_owned())
    });
    keeper.rutter(&["edit", &kept, "--title", TITLE]).ok();
    teammate.rutter(&["share", &shared]).ok();
    sync([teammate, keeper]);
    [(keeper, kept), (teammate, shared)]
}

fn sync<const N: usize>(clones: [&Sandbox; N]) {
    for clone in clones {
        clone.rutter(&["sync"]).ok();
    }
}

#[test]
fn a_teammates_own_memory_with_the_same_source_stays() {
    let (_remote, clones) = team(2);
    let [(keeper, kept), (teammate, _)] = twins(&clones);
    // The second purge is what a user runs who is unsure whether the first one finished.
    purge(keeper, &kept);
    keeper.rutter(&["forget", &kept, "--purge"]).ok();
    sync([keeper, teammate]);
    assert_eq!(teammate.titles(), ["Deploys need the blue flag"]);
}

#[test]
fn what_a_teammate_purges_or_restores_does_not_stop_a_private_memorys_return() {
    for commands in [&[["forget", "--purge"]][..], &[["forget", "--json"], ["restore", "--json"]]] {
        let (_remote, clones) = team(2);
        let [(keeper, kept), (teammate, shared)] = twins(&clones);
        for [command, flag] in commands {
            teammate.rutter(&[command, &shared, flag]).ok();
        }
        sync([teammate, keeper]);
        keeper.rutter(&["forget", &kept]).ok();
        let restored = keeper.json(&["restore", &kept]);
        assert_eq!([&restored["title"], &restored["store"]], [TITLE, "local"]);
        assert_eq!(keeper.titles(), [TITLE]);
    }
}

#[test]
fn the_original_of_a_memory_that_was_shared_anew_goes_too() {
    let (_remote, clones) = team(2);
    let [(keeper, kept), (teammate, shared)] = twins(&clones);
    teammate.rutter(&["forget", &shared]).ok();
    sync([teammate, keeper]);
    let body = format!("See {}/notes", keeper.home().display());
    keeper.rutter(&["edit", &kept, "--body", &body]).ok();
    purge(keeper, keeper.json(&["share", &kept])["id"].as_str().unwrap());
}

/// A new clone of the first one's user, and a memory that they shared and it has not pulled.
fn clone_before_its_pull(remote: &Sandbox, clones: &[Sandbox]) -> (Sandbox, String) {
    let (author, teammate) = (&clones[0], &clones[1]);
    author.git(&["push", "--quiet", "origin", "HEAD"]);
    let id = author.remember(TITLE, &[]);
    author.rutter(&["share", &id]).ok();
    sync([author, teammate]);
    let next = author.clone_of(&format!("file://{}", remote.cwd.display()), "../next");
    fs::remove_dir_all(&author.cwd).unwrap();
    (next, id)
}

#[test]
fn a_shared_copy_that_had_not_been_pulled_goes_with_the_next_sync() {
    let (remote, clones) = team(2);
    let (next, id) = clone_before_its_pull(&remote, &clones);
    purge(&next, &id);
    let planned = next.json(&["sync", "--dry-run"]);
    assert_eq!(planned["outgoing"][0]["action"], "purged");
    assert_eq!(next.json(&["sync"])["sent"], planned["sent"]);
    sync([&clones[1]]);
    assert_eq!(holders(&next), [""; 0]);
    assert!(clones[1].titles().is_empty());
}

#[test]
fn an_agents_purge_never_reaches_the_team() {
    for flags in [&["--purge"][..], &["--purge", "--unattended"]] {
        let (remote, clones) = team(2);
        let (next, id) = clone_before_its_pull(&remote, &clones);
        let line = [&["forget", &id], flags].concat();
        if flags.contains(&"--unattended") {
            clones[1].expect_log("only a person");
        }
        assert!(clones[1].for_agent().rutter(&line).error().contains("only a person"));
        next.for_agent().rutter(&line).ok();
        assert_eq!(next.json(&["sync", "--dry-run"])["sent"], 0);
        sync([&next, &clones[1]]);
        assert_eq!(clones[1].titles(), [TITLE], "{flags:?}");
    }
}

#[test]
fn a_moved_memory_leaves_under_each_of_its_ids() {
    for purged in 0..2 {
        let sandbox = Sandbox::new();
        let old = sandbox.remember(TITLE, &[]);
        let new = sandbox.json(&["move", &old])["id"].as_str().unwrap().to_owned();
        purge(&sandbox, &[old, new][purged]);
    }
}

#[test]
fn a_purge_names_the_memory_that_keeps_the_text_through_a_merge() {
    for (purged, left) in [(0, 1), (1, 0)] {
        let sandbox = Sandbox::new();
        let ids = ["Clients", TITLE].map(|title| sandbox.remember(title, &[]));
        sandbox.rutter(&["merge", &ids[0], &ids[1]]).ok();
        sandbox.rutter(&["edit", &ids[0], "--revert", "1"]).ok();
        let warning = sandbox.rutter(&["forget", &ids[purged], "--purge"]).stderr;
        assert!(warning.contains(&format!("forget {} --purge", &ids[left][..8])), "{warning}");
        purge(&sandbox, &ids[left]);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_purge_that_was_interrupted_is_finished_by_the_next() {
    for (store, step) in [("local", "gc"), ("team", "--indexed-objects")] {
        let sandbox = Sandbox::new();
        let id = sandbox.remember(TITLE, &["--store", store]);
        let git = sandbox.run("sh", &["-c", "command -v git"], b"").stdout;
        let failing = format!(
            "#!/bin/sh\nfor word; do [ $word = {step} ] && exit 128; done\nexec {} \"$@\"\n",
            git.trim()
        );
        sandbox.write("../failing/git", failing);
        sandbox.run("chmod", &["+x", "../failing/git"], b"").ok();
        let path = format!("{}:/usr/bin:/bin", sandbox.cwd.join("../failing").display());
        sandbox.with("PATH", path).rutter(&["forget", &id, "--purge"]).error();
        purge(&sandbox, &id);
    }
}

#[test]
fn a_suggestion_leaves_with_the_failure_that_its_session_is_watching() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails(&format!("pnpm lint {WORD}"), &format!("error: something odd about {WORD}"));
    session.passes("pnpm rebuild", "");
    session.passes(&format!("pnpm lint {WORD}"), "");
    session.stop();
    purge(&sandbox, sandbox.json(&["list", "--suggested"])[0]["id"].as_str().unwrap());
}
