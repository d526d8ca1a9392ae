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
fn doctor_finds_it_behind_a_sound_index_and_what_that_has_can_be_saved() {
    for damage in DAMAGES {
        let (sandbox, store) = furnished();
        damage(&store);
        assert!(sandbox.rutter(&["doctor"]).stdout.contains("the user store is damaged"));
        // A purge has the index built anew.
        sandbox.rutter(&["forget", &sandbox.remember("Secret", &[]), "--purge"]).ok();
        let saved = sandbox.rutter(&["export"]).stdout;
        fs::remove_dir_all(store).unwrap();
        sandbox.rutter_on(&["import", "-"], saved).ok();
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
