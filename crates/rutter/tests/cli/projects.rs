//! Which memories a folder sees.

use crate::support::{Sandbox, files_under};

#[test]
fn worktrees_and_subfolders_share_one_memory() {
    let main = Sandbox::new();
    main.git(&["worktree", "add", "--quiet", "--detach", "../other tree"]);
    let deep = main.in_dir("../other tree/src/deep");
    main.remember("From the root", &["--store", "team"]);
    let id = deep.remember("From the worktree", &["--path", "../lib.rs"]);
    assert_eq!(main.titles(), ["From the root", "From the worktree"]);
    assert_eq!(deep.titles(), main.titles());
    assert_eq!(main.json(&["show", &id])["paths"][0], "src/lib.rs");
}

#[test]
fn every_store_works_before_the_first_commit() {
    let sandbox = Sandbox::without_git();
    sandbox.git(&["init", "--quiet"]);
    for store in ["local", "team", "user"] {
        sandbox.remember(store, &["--store", store]);
    }
    assert_eq!(sandbox.titles(), ["local", "team", "user"]);
    assert_eq!(sandbox.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn only_user_memories_follow_to_another_project() {
    let first = Sandbox::new();
    for store in ["local", "team", "user"] {
        first.remember(store, &["--store", store]);
    }
    let second = first.in_dir("../second");
    second.git(&["init", "--quiet"]);
    assert_eq!(second.titles(), ["user"]);
}

#[test]
fn outside_git_a_folder_has_memories_and_stays_empty() {
    let sandbox = Sandbox::without_git();
    let session = sandbox.session("one");
    session.finds_a_fix();
    session.stop();
    assert_eq!(sandbox.in_dir("src").titles(), ["`./build.sh` needs `SDK_ROOT=/opt/sdk`"]);
    assert!(sandbox.in_dir("../neighbour").titles().is_empty());
    assert!(files_under(&sandbox.cwd).is_empty());
    let error = sandbox.rutter(&["remember", "t", "--store", "team"]).error();
    assert!(error.contains("no team store outside a git repository"), "{error}");
}

#[test]
fn sha256_and_reftable_repositories_work() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let sandbox = Sandbox::without_git();
        let init = sandbox.run("git", &["init", "--quiet", format], b"");
        assert_eq!(init.status, Some(0), "the tests need git 2.45 or later: {init}");
        sandbox.remember("One", &["--store", "team"]);
        sandbox.remember("Two", &["--store", "team"]);
        assert_eq!(sandbox.titles(), ["One", "Two"]);
        sandbox.git(&["fsck", "--strict"]);
    }
}

#[test]
fn a_git_hooks_variables_do_not_redirect_a_write() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let in_hook = sandbox.with("GIT_DIR", other.cwd.join(".git").display());
    in_hook.remember("Here", &["--store", "team"]);
    assert_eq!((sandbox.titles().len(), other.titles().len()), (1, 0));
}
