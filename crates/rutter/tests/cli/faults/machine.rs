//! A machine that is not as it should be.

use std::fs;

use crate::support::{Sandbox, files_under};

const LESSON: &str = "`./build.sh` needs `SDK_ROOT=/opt/sdk`";

/// Runs on a copy of the sandbox on a disk with `$ROOM` KiB free, and then takes the copy back.
const ON_A_FULL_DISK: &str = r#"
    set -e
    disk=$(mktemp -d) here=$PWD
    mount -t tmpfs -o size=16m none "$disk"
    cp -a "$ROOT" "$disk/files"
    head -c "${ROOM}k" /dev/zero > "$disk/room"
    cat /dev/zero > "$disk/filler" 2> /dev/null || rm "$disk/room"
    mount --bind "$disk/files" "$ROOT"
    cd "$here"
    "$@" && status=0 || status=$?
    cd /
    umount --lazy "$ROOT"
    rm -r "$ROOT"/*
    cp -a "$disk/files/." "$ROOT"
    umount --lazy "$disk"
    rmdir "$disk"
    exit $status
"#;

const READ_ONLY: &str = r#"mount --bind -o ro .git .git && exec "$@""#;

/// A memory and a rule that must go on arriving.
fn furnished() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.remember("The cache is cold", &["--kind", "gotcha", "--path", "cache.rs"]);
    sandbox.rule("Never push", &[]);
    sandbox
}

/// Holds a session with a lesson in it, and gives what its start was told.
fn run_session(sandbox: &Sandbox, id: &str) -> String {
    let session = sandbox.session(id);
    let opening = session.start().context;
    session.prompt("Why did we choose the cache?");
    session.reads("cache.rs", "");
    session.finds_a_fix();
    session.stop();
    session.end();
    opening
}

#[test]
#[ignore = "needs mount namespaces; .ci/run provides them"]
fn on_a_full_disk_rules_arrive_and_a_write_is_refused_or_whole() {
    let (sandbox, mut kept) =
        (furnished(), vec!["Never push".to_owned(), "The cache is cold".to_owned()]);
    assert!(
        run_session(&sandbox.mounting(ON_A_FULL_DISK).with("ROOM", 0), "full")
            .contains("Never push")
    );
    let mut refused = 0;
    for room in [0, 4, 8, 12, 16, 20, 24, 28, 32, 48, 64, 96] {
        let title = format!("With {room} free");
        let outcome =
            sandbox.mounting(ON_A_FULL_DISK).with("ROOM", room).rutter(&["remember", &title]);
        if outcome.status == Some(0) {
            kept.push(title);
        } else {
            assert!(outcome.stderr.contains("space"), "{outcome}");
            refused += 1;
        }
    }
    kept.sort();
    assert!(refused > 0 && kept.len() > 2);
    assert_eq!(sandbox.titles(), kept);
    run_session(&sandbox, "roomy");
    assert!(sandbox.titles().contains(&LESSON.to_owned()));
}

#[test]
#[ignore = "needs mount namespaces; .ci/run provides them"]
fn a_read_only_repository_is_read_with_its_index_or_without() {
    let sandbox = furnished();
    let read_only = sandbox.mounting(READ_ONLY);
    sandbox.expect_log("Read-only file system");
    for session in ["indexed", "not indexed"] {
        let opening = run_session(&read_only, session);
        assert!(
            opening.contains("Never push") && opening.contains("The cache is cold"),
            "{session}: {opening}"
        );
        assert_eq!(read_only.titles_of(&["recall", "cache"]), ["The cache is cold"]);
        assert!(read_only.rutter(&["remember", "More"]).error().contains("Read-only file system"));
        let _ = fs::remove_dir_all(sandbox.state_dir());
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_limit_on_the_size_of_files_does_not_end_a_hook() {
    let sandbox = furnished();
    assert!(
        run_session(&sandbox.through(r#"ulimit -f 0 && exec "$@""#), "one").contains("Never push")
    );
}

#[test]
fn without_git_what_is_indexed_still_arrives_and_a_command_says_why_it_cannot_write() {
    let sandbox = furnished().with("PATH", "/nonexistent");
    sandbox.expect_log("could not run git");
    assert!(run_session(&sandbox, "one").contains("The cache is cold"));
    assert!(sandbox.rutter(&["remember", "More"]).error().contains("install git"));
}

#[test]
fn any_file_of_state_can_be_cut_short() {
    let sandbox = furnished();
    sandbox.rutter(&["init", "--host", "claude"]).ok();
    sandbox.remember("Everywhere", &["--store", "user"]);
    run_session(&sandbox, "first");
    for (round, share) in [0, 1, 2].into_iter().enumerate() {
        let open = sandbox.session(&format!("open {round}"));
        open.start();
        open.reads(".env", "TOKEN=correct-horse-9");
        open.fails("make", "error: no rule");
        let folders = [sandbox.state_dir(), sandbox.home().join(".local/share/rutter")];
        let is_state = |path: &std::path::PathBuf| !path.to_string_lossy().contains("user.git");
        for path in folders.iter().flat_map(|folder| files_under(folder)).filter(is_state) {
            let bytes = fs::read(&path).unwrap();
            fs::write(path, &bytes[..bytes.len() * share / 3]).unwrap();
        }
        open.stop();
        let opening = run_session(&sandbox, &format!("after {round}"));
        assert!(
            ["Never push", "Everywhere", LESSON].iter().all(|text| opening.contains(text)),
            "{opening}"
        );
        assert_eq!(sandbox.titles().len(), 4);
        sandbox.rutter(&["stats"]).ok();
    }
    sandbox.rutter(&["uninstall"]).ok();
}

#[test]
fn a_clock_that_is_set_back_changes_no_outcome() {
    let today = furnished();
    let [edited, forgotten] = ["Old words", "Wrong"].map(|title| today.remember(title, &[]));
    let past = today.with("RUTTER_NOW", "1969-07-20T20:17:00Z");
    past.rutter(&["edit", &edited, "--title", "New words"]).ok();
    past.rutter(&["forget", &forgotten]).ok();
    assert!(run_session(&past, "one").contains("The cache is cold"));
    for sandbox in [&past, &today] {
        assert_eq!(sandbox.titles(), ["Never push", "New words", "The cache is cold", LESSON]);
    }
}

#[test]
fn every_shape_of_repository_closes_the_loop_and_syncs() {
    let source = Sandbox::new();
    source.commit("Go on");
    let url = format!("file://{}", source.cwd.display());
    let shapes: [(&str, &[&str]); 4] = [
        ("shallow", &["clone", "--depth=1", &url, "shallow"]),
        ("bare.git", &["clone", "--bare", &url, "bare.git"]),
        ("module", &["-c", "protocol.file.allow=always", "submodule", "add", &url, "module"]),
        ("reftable", &["clone", "--ref-format=reftable", &url, "reftable"]),
    ];
    for (dir, arguments) in shapes {
        let outer = if dir == "module" { Sandbox::new() } else { Sandbox::without_git() };
        outer.git(arguments);
        let inner = outer.in_dir(dir);
        run_session(&inner, "one");
        assert!(run_session(&inner, "two").contains(LESSON), "{dir}");
        inner.remember(dir, &["--store", "team"]);
        inner.rutter(&["sync"]).ok();
        assert!(source.titles().contains(&dir.to_owned()), "{dir}");
        assert!(outer.titles().is_empty(), "{dir}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_git_hook_can_run_it() {
    let sandbox = Sandbox::new();
    let script = format!("#!/bin/sh\n'{}' remember 'From a hook'\n", crate::support::RUTTER);
    sandbox.write(".git/hooks/pre-commit", script);
    sandbox.run("chmod", &["+x", ".git/hooks/pre-commit"], b"").ok();
    sandbox.git(&["worktree", "add", "--quiet", "--detach", "../tree"]);
    // In a linked worktree git hands `GIT_DIR` and `GIT_INDEX_FILE` down.
    sandbox.in_dir("../tree").commit("Run the hook");
    assert_eq!(sandbox.titles(), ["From a hook"]);
    assert_eq!(sandbox.git(&["for-each-ref", "refs/notes"]), "");
}
