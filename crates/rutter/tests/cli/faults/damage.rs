//! A store whose git objects or ref are damaged.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Sandbox, files_under};

type Damage = fn(&Path);

const DAMAGES: [Damage; 5] = [
    |store| fs::write(store.join("refs/notes/rutter/memories"), "1".repeat(40)).unwrap(),
    |store| {
        fs::write(store.join("refs/notes/rutter/memories"), "").unwrap();
        fs::remove_dir_all(store.join("logs")).unwrap();
    },
    |store| cut_objects(store, 0),
    |store| cut_objects(store, 30),
    |store| {
        let git = Sandbox::without_git();
        let listed =
            git.git(&["-C", store.to_str().unwrap(), "notes", "--ref", "rutter/memories", "list"]);
        fs::remove_file(store.join("objects").join(&listed[..2]).join(&listed[2..40])).unwrap();
    },
];

fn cut_objects(store: &Path, length: usize) {
    for path in files_under(&store.join("objects")) {
        let bytes = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        fs::write(path, &bytes[..length]).unwrap();
    }
}

/// A sandbox, and its `user` store, which has one memory.
fn furnished() -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    sandbox.remember("Everywhere", &["--store", "user"]);
    let store = sandbox.home().join(".local/share/rutter/user.git");
    (sandbox, store)
}

#[test]
fn it_is_named_and_does_not_silence_the_others() {
    for damage in DAMAGES {
        let (sandbox, store) = furnished();
        damage(&store);
        fs::remove_dir_all(sandbox.state_dir()).unwrap();
        sandbox.rule("Never push", &[]);
        sandbox.rutter(&["forget", &sandbox.remember("Wrong", &["--store", "team"])]).ok();
        sandbox.expect_log("the user store is damaged");
        let opening = sandbox.session("one").start();
        assert!(
            opening.context.contains("Never push") && opening.notice.contains("rutter doctor"),
            "{opening:?}"
        );
        for (command, status) in
            [(&["export"][..], 1), (&["list"], 1), (&["recall", "push"], 0), (&["context"], 0)]
        {
            let outcome = sandbox.rutter(command);
            assert!(
                outcome.status == Some(status)
                    && outcome.stdout.contains("Never push")
                    && outcome.stderr.contains("user.git"),
                "{outcome}"
            );
        }
    }
}

#[test]
fn doctor_finds_it_behind_a_sound_index_and_mends_it_from_that() {
    for damage in DAMAGES {
        let (sandbox, store) = furnished();
        damage(&store);
        assert!(sandbox.rutter(&["doctor"]).stdout.contains("the user store is damaged"));
        // A purge has the index built anew.
        sandbox.rutter(&["forget", &sandbox.remember("Secret", &[]), "--purge"]).ok();
        assert!(sandbox.rutter(&["doctor", "--fix"]).stdout.contains("rebuilt the user store"));
        fs::remove_dir_all(sandbox.state_dir()).unwrap();
        assert_eq!(sandbox.titles_of(&["list", "--store", "user"]), ["Everywhere"]);
    }
}

#[test]
fn a_store_that_is_repaired_is_read_again() {
    let (sandbox, store) = furnished();
    let (objects, aside) = (store.join("objects"), sandbox.root.join("objects"));
    fs::rename(&objects, &aside).unwrap();
    fs::remove_dir_all(sandbox.state_dir()).unwrap();
    assert_eq!(sandbox.rutter(&["list"]).status, Some(1));
    fs::rename(aside, objects).unwrap();
    assert_eq!(sandbox.titles(), ["Everywhere"]);
}

const REF: &str = "refs/notes/rutter/memories";

const STORES: [(&str, &str); 3] = [
    ("local", ".git/rutter.git"),
    ("team", ".git"),
    ("user", "../home/.local/share/rutter/user.git"),
];

/// Changes one byte of the object that `name` stands for in the repository `dir`.
fn flip_a_byte(sandbox: &Sandbox, dir: &str, name: &str) {
    let id = sandbox.git(&["--git-dir", dir, "rev-parse", name]);
    let path = sandbox.cwd.join(dir).join("objects").join(&id[..2]).join(id[2..].trim());
    let mut bytes = fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 0x55;
    fs::remove_file(&path).unwrap();
    fs::write(path, bytes).unwrap();
}

#[test]
fn one_bad_object_of_any_kind_costs_one_record_at_most_and_the_rest_keep_their_history() {
    for (store, dir) in STORES {
        for kind in ["blob", "tree", "commit"] {
            let sandbox = Sandbox::new();
            let options = ["--store", store];
            let edited = sandbox.remember("Old words", &options);
            sandbox.rutter(&["edit", &edited, "--title", "New words"]).ok();
            sandbox.rutter(&["forget", &sandbox.remember("Wrong", &options)]).ok();
            sandbox.remember("Last", &options);
            let shown = sandbox.json(&["show", &edited]);
            let name = match kind {
                "blob" => sandbox.git(&["--git-dir", dir, "grep", "-l", "Last", REF]),
                "tree" => format!("{REF}^{{tree}}"),
                _ => REF.to_owned(),
            };
            flip_a_byte(&sandbox, dir, name.trim());
            fs::remove_dir_all(sandbox.state_dir()).unwrap();

            let export = sandbox.rutter(&["export"]);
            let case = format!("{kind} of {store}: {export}");
            assert!(
                export.stdout.contains("New words") && export.stderr.contains("--fix"),
                "{case}"
            );
            let fixed = sandbox.rutter(&["doctor", "--fix"]).stdout;
            assert!(!fixed.contains("damaged"), "{case}: {fixed}");
            assert_eq!(sandbox.json(&["show", &edited]), shown, "{case}");
            let is_lost = store == "team" || (store == "user" && kind == "blob");
            let expected = ["Last", "New words"];
            assert_eq!(sandbox.titles(), expected[usize::from(is_lost)..], "{case}");
            sandbox.git(&["--git-dir", dir, "gc", "--quiet"]);
        }
    }
}

#[test]
fn a_team_record_that_was_never_sent_is_mended_from_the_index() {
    let sandbox = Sandbox::new();
    sandbox.remember("Unsent", &["--store", "team"]);
    let notes = || sandbox.git(&["notes", "--ref", REF, "list"]);
    let before = notes();
    flip_a_byte(&sandbox, ".git", &before[..40]);
    sandbox.rutter(&["doctor", "--fix"]);
    assert_eq!(notes(), before);
    sandbox.git(&["fsck"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_lost_ref_is_found_again() {
    for script in [
        "rm refs/notes/rutter/memories",
        "git pack-refs --all && : > packed-refs",
        "git pack-refs --all && truncate -s -9 packed-refs",
        "git rev-parse $REF~ | sed \"s|$| $REF|\" > packed-refs && rm $REF",
        "git update-ref -d $REF",
        "rm -r refs logs",
    ] {
        let (sandbox, store) = furnished();
        sandbox.rule("Never push", &["--store", "user"]);
        sandbox.in_dir(store).with("REF", REF).run("sh", &["-c", script], b"").ok();
        assert!(sandbox.injects_at_start("Never push"), "{script}");
        assert_eq!(sandbox.titles(), ["Everywhere", "Never push"], "{script}");
    }
}

#[test]
fn a_session_is_told_once_that_lessons_cannot_be_stored_and_they_are_after_a_repair() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &[]);
    flip_a_byte(&sandbox, ".git/rutter.git", REF);
    sandbox.expect_log("git fast-import failed");
    let session = sandbox.session("one");
    session.finds_a_fix();
    assert!(session.stop().notice.starts_with("Rutter cannot save its work"));
    assert!(session.stop().is_silent());
    sandbox.rutter(&["doctor", "--fix"]);
    assert!(session.stop().notice.starts_with("Rutter kept 1"));
}

#[test]
fn the_users_rules_arrive_with_a_notice_when_the_projects_state_or_settings_are_unusable() {
    for (path, notice) in
        [(".git/rutter", "cannot save its work"), (".rutter/config.yaml", "cannot read its config")]
    {
        let sandbox = Sandbox::new();
        sandbox.rule("Never push", &["--store", "user"]);
        fs::remove_dir_all(sandbox.state_dir()).unwrap();
        sandbox.write(path, "a: [");
        sandbox.expect_log(path);
        let session = sandbox.session("one");
        let start = session.start();
        let end = session.stop();
        assert!(start.context.contains("Never push"), "{start:?}");
        assert_eq!([start.notice, end.notice].concat().matches(notice).count(), 1, "{path}");
        assert!(sandbox.rutter(&["doctor"]).stdout.contains(path));
    }
}
