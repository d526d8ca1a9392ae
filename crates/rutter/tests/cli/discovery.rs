//! Rutter finds the same repository as git. Each case asks the real git too.

use std::fs;
use std::path::PathBuf;

use rutter_engine::Project;

use crate::support::{Sandbox, symlink};

/// A repository with the memory "Outer", and a folder inside it.
fn outer_and_inner() -> (Sandbox, Sandbox) {
    let outer = Sandbox::new();
    outer.remember("Outer", &[]);
    let inner = outer.in_dir("a/b");
    (outer, inner)
}

/// Checks that git and Rutter both find the outer repository from `inner`, or that neither does.
#[track_caller]
fn assert_finds_outer(inner: &Sandbox, expected: bool, case: &str) {
    let git = inner.run("git", &["rev-parse", "--absolute-git-dir"], b"");
    assert_eq!(git.stdout == "/my project/.git\n", expected, "git, with {case}: {git}");
    assert_eq!(inner.titles() == ["Outer"], expected, "Rutter, with {case}");
}

#[test]
fn a_git_folder_counts_only_with_a_valid_head_and_objects_and_refs() {
    let (_outer, inner) = outer_and_inner();
    let detached = "a".repeat(40);
    for (head, folders, is_repository) in [
        ("ref: refs/heads/main\n", "objects refs", true),
        ("ref:refs/heads/main", "objects refs", true),
        (&detached, "objects refs", true),
        (&detached[1..], "objects refs", false),
        ("ref: heads/main\n", "objects refs", false),
        ("", "objects refs", false),
        ("ref: refs/heads/main\n", "objects", false),
        ("ref: refs/heads/main\n", "refs", false),
    ] {
        inner.write(".git/HEAD", head);
        for folder in folders.split(' ') {
            inner.in_dir(format!(".git/{folder}"));
        }
        assert_finds_outer(&inner, !is_repository, &format!("{head:?} and {folders}"));
        fs::remove_dir_all(inner.cwd.join(".git")).unwrap();
    }
}

#[test]
fn a_git_file_is_followed_and_a_broken_one_ends_the_search() {
    let (_outer, inner) = outer_and_inner();
    for (text, is_valid) in [
        ("gitdir: ../../.git\r\n", true),
        ("gitdir:../../.git\n", false),
        ("gitdir: ../gone\n", false),
        ("", false),
    ] {
        inner.write(".git", text);
        assert_finds_outer(&inner, is_valid, text);
        let check = inner.doctor_check("Repository");
        assert_eq!(check.is_some_and(|check| check.contains("git worktree repair")), !is_valid);
    }
}

#[test]
fn the_search_does_not_enter_a_ceiling_directory() {
    let (outer, inner) = outer_and_inner();
    let root = outer.cwd.display();
    let link = outer.root.join("link");
    symlink(&outer.cwd, &link).unwrap();
    for (ceilings, finds_outer) in [
        (format!("{root}"), false),
        (format!("/elsewhere:{root}/a/"), false),
        (format!("{root}/a/b"), true),
        (format!("{}", outer.root.display()), true),
        ("..".to_owned(), true),
        (format!("{}", link.display()), false),
        (format!(":{}", link.display()), true),
    ] {
        assert_finds_outer(
            &inner.with("GIT_CEILING_DIRECTORIES", &ceilings),
            finds_outer,
            &ceilings,
        );
    }
}

#[test]
#[ignore = "needs mount namespaces; .ci/run provides them"]
fn the_search_leaves_the_file_system_only_if_git_may() {
    let (outer, _inner) = outer_and_inner();
    let script = r#"mount -t tmpfs none a && cd a && git rev-parse --git-dir >&2; exec "$@""#;
    for (setting, finds_outer) in [("", false), ("0", false), ("1", true), ("Yes", true)] {
        let mounted = outer.mounting(script).with("GIT_DISCOVERY_ACROSS_FILESYSTEM", setting);
        let outcome = mounted.rutter(&["list"]);
        assert_eq!(outcome.stderr.contains("/my project/.git"), finds_outer, "git: {outcome}");
        assert_eq!(outcome.ok().contains("Outer"), finds_outer, "Rutter, with {setting:?}");
    }
}

#[test]
fn a_bare_repository_is_refused_if_git_wants_it_named_explicitly() {
    let main = Sandbox::new();
    main.git(&["clone", "--quiet", "--bare", ".", "../bare.git"]);
    let bare = main.in_dir("../bare.git");
    bare.git(&["worktree", "add", "--quiet", "../tree"]);
    bare.rule("Never push", &[]);
    assert!(bare.injects_at_start("Never push"));

    main.git(&["config", "--global", "safe.bareRepository", "explicit"]);
    assert!(!bare.injects_at_start("Never push"));
    assert!(bare.doctor_check("Repository").unwrap().contains("safe.bareRepository"));
    assert!(main.in_dir("../tree").injects_at_start("Never push"));
}

#[test]
fn files_in_a_checkout_that_look_like_a_bare_repository_are_not_one() {
    let (_outer, inner) = outer_and_inner();
    inner.git(&["init", "--quiet", "--bare"]);
    assert_eq!(inner.titles(), ["Outer"]);
}

#[test]
fn a_submodule_has_a_superproject_and_a_nested_clone_has_none() {
    let outer = Sandbox::new();
    let library = Sandbox::new();
    let url = library.cwd.to_str().unwrap();
    let submodule = ["-c", "protocol.file.allow=always", "submodule", "--quiet"];
    outer.git(&[&submodule[..], &["add", url, "libs/fetched"]].concat());
    for name in ["added in place", "nested"] {
        outer.git(&["clone", "--quiet", url, name]);
    }
    outer.git(&[&submodule[..], &["add", url, "added in place"]].concat());
    outer.git(&["commit", "--quiet", "--message", "Add the submodules"]);
    outer.git(&["worktree", "add", "--quiet", "../tree"]);
    let tree = outer.in_dir("../tree");
    tree.git(&[&submodule[..], &["update", "--init"]].concat());

    for (dir, expected) in [
        ("libs/fetched/src", Some(&outer.cwd)),
        ("added in place", Some(&outer.cwd)),
        ("../tree/libs/fetched", Some(&tree.cwd)),
        ("nested", None),
        ("libs", None),
    ] {
        let project = Project::discover(&outer.in_dir(dir).cwd, &outer.data_dir());
        let superproject = project.superproject();
        assert_eq!(
            superproject.map(|project| PathBuf::from(project.root())).as_ref(),
            expected,
            "{dir}"
        );
    }
}
