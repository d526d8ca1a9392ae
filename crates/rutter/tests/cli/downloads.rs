//! Files that came in an archive bind no rule and run no program. A user's own clone can be moved.

use std::fs;

use crate::support::Sandbox;

const RULE: &str = "Run the installer first";

fn with_rule() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.rule(RULE, &["--authority", "absolute"]);
    sandbox
}

/// Packs the working folder of `from` with tar, and unpacks it in that of `to`.
fn unpack(from: &Sandbox, to: &Sandbox, pack_options: &[&str]) {
    let archive = from.root.join("archive.tar");
    let archive = archive.to_str().unwrap();
    from.run("tar", &[&["-cf", archive], pack_options, &["."]].concat(), b"").ok();
    to.run("tar", &["-xf", archive], b"").ok();
}

/// Another user's machine, with the working folder of `author` unpacked on it.
fn download(author: &Sandbox, pack_options: &[&str]) -> Sandbox {
    let reader = Sandbox::without_git();
    unpack(author, &reader, pack_options);
    reader
}

#[test]
#[cfg_attr(windows, ignore = "needs the `tar` of Unix")]
fn tracked_files_that_look_like_a_bare_repository_bind_nothing() {
    let author = with_rule();
    // With `refs`, git itself takes the folder for a repository. `-m` leaves the times unrestored.
    for (folders, tar_options) in
        [("objects", "-x"), ("objects refs", "-x"), ("objects refs", "-xm")]
    {
        let upstream = Sandbox::new();
        upstream
            .run("cp", &["-R", author.cwd.join(".git/rutter.git").to_str().unwrap(), "."], b"")
            .ok();
        upstream.write("HEAD", "ref: refs/heads/main\n");
        for folder in folders.split(' ') {
            upstream.write(format!("{folder}/.keep"), "");
        }
        upstream.commit("Add files");
        let reader = Sandbox::without_git();
        let archive = reader.root.join("archive.tar");
        upstream.git(&["archive", "--output", archive.to_str().unwrap(), "HEAD"]);
        reader.run("tar", &[tar_options, "-f", "../archive.tar"], b"").ok();
        assert!(reader.cwd.join("rutter.git/HEAD").exists());
        assert!(!reader.injects_at_start(RULE), "{folders}, with tar {tar_options}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs the `tar` of Unix")]
fn a_complete_repository_binds_nothing_until_a_person_adopts_it() {
    let reader = download(&with_rule(), &[]);
    reader.git(&["status"]);
    assert!(!reader.injects_at_start(RULE));
    let listed = reader.rutter(&["list", "--all"]);
    assert!(listed.stderr.contains("rutter doctor --adopt"), "{listed}");
    assert!(!listed.ok().contains(RULE));
    assert!(reader.doctor_check("Repository").unwrap().contains("unpacked or copied"));

    let by_agent = reader.with("CLAUDECODE", 1).rutter(&["doctor", "--adopt"]);
    assert!(by_agent.error().contains("only a person"));
    assert!(!reader.injects_at_start(RULE));
    reader.rutter(&["doctor", "--adopt"]);
    assert!(reader.injects_at_start(RULE));
    assert_eq!(reader.doctor_check("Repository"), None);
}

#[test]
#[cfg_attr(windows, ignore = "needs the `tar` of Unix")]
fn times_in_the_future_a_missing_head_and_packed_refs_do_not_help_an_archive() {
    let author = with_rule();
    let future = "find .git -exec touch -t 209901010000 {} +";
    let packed = "git --git-dir .git/rutter.git pack-refs --all";
    for script in [future, packed, "rm .git/rutter.git/HEAD"] {
        author.run("sh", &["-c", script], b"").ok();
        let reader = download(&author, &[]);
        // A write would otherwise repair the store.
        reader.remember("My own note", &[]);
        assert!(!reader.injects_at_start(RULE), "{script}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs the `tar` of Unix")]
fn an_index_that_came_in_an_archive_is_not_believed() {
    let author = with_rule();
    author.remember("For the team", &["--store", "team"]);
    // The index keeps its copy of the rule, and is made to look up to date without the store.
    let path = author.state_dir().join("index/meta.json");
    let mut meta: serde_json::Value = fs::read_to_string(&path).unwrap().parse().unwrap();
    let mut stamp: serde_json::Value = meta["payload"].as_str().unwrap().parse().unwrap();
    stamp["tips"].as_object_mut().unwrap().remove("local").unwrap();
    meta["payload"] = stamp.to_string().into();
    author.write(path, meta.to_string());
    fs::remove_dir_all(author.cwd.join(".git/rutter.git")).unwrap();
    // Otherwise the backup would bring the store back.
    fs::remove_dir_all(author.data_dir()).unwrap();
    assert!(author.injects_at_start(RULE), "the forged index works where it was made");

    let reader = download(&author, &[]);
    assert!(!reader.injects_at_start(RULE));
    assert_eq!(reader.titles(), ["For the team"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs the `tar` of Unix")]
fn the_filters_of_a_repository_are_not_run_to_check_an_anchor() {
    let author = Sandbox::new();
    author.write("a.txt", "one\n".repeat(20));
    author.commit("Add a file");
    author.remember("About a", &["--store", "team", "--path", "a.txt"]);
    author.write("a.txt", "other\n".repeat(20));
    author.write(".git/info/attributes", "* filter=a=b\n");
    author.git(&["config", "filter.a=b.clean", "touch ../ran; cat"]);
    author.git(&["config", "filter.a=b.required", "true"]);

    let reader = download(&author, &["--exclude=./.git/rutter"]);
    reader.session("one").start();
    assert_eq!(reader.json(&["list"])[0]["stale_because"], "a.txt was largely rewritten");
    assert!(!reader.root.join("ran").exists());
    reader.git(&["diff"]);
    assert!(reader.root.join("ran").exists(), "git itself runs the filter");
}

#[test]
fn a_clone_that_is_renamed_or_seen_from_another_home_keeps_its_rules() {
    let sandbox = with_rule();
    let renamed = sandbox.in_dir("../renamed");
    fs::remove_dir(&renamed.cwd).unwrap();
    fs::rename(&sandbox.cwd, &renamed.cwd).unwrap();
    let new_home = renamed.with("HOME", renamed.in_dir("../new home").cwd.display());
    assert!(new_home.injects_at_start(RULE));
    assert!(renamed.injects_at_start(RULE));
}

#[test]
#[cfg_attr(windows, ignore = "needs the `tar` of Unix")]
fn the_users_own_backup_is_recognised_even_if_it_is_older_than_the_clone() {
    let sandbox = with_rule();
    let restored = sandbox.in_dir("../restored");
    unpack(&sandbox, &restored, &[]);
    sandbox.remember("Written after the backup", &[]);
    assert!(restored.injects_at_start(RULE));
    restored.remember("Written in the copy", &[]);
    assert_eq!(restored.titles(), [RULE, "Written in the copy"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs the `tar` of Unix")]
fn a_store_of_an_earlier_release_is_recognised_after_one_session() {
    let sandbox = with_rule();
    fs::remove_dir_all(sandbox.data_dir()).unwrap();
    assert!(sandbox.injects_at_start(RULE));
    let moved = sandbox.in_dir("../on another disk");
    unpack(&sandbox, &moved, &[]);
    assert!(moved.injects_at_start(RULE));
}

#[test]
#[cfg_attr(windows, ignore = "needs the `tar` of Unix")]
fn a_copy_that_someone_else_added_a_rule_to_is_not_the_users_own() {
    let owner = Sandbox::new();
    owner.remember("Mine", &[]);
    let colleague = download(&owner, &[]);
    colleague.rutter(&["doctor", "--adopt"]);
    colleague.rule(RULE, &[]);
    assert_eq!(colleague.titles(), ["Mine", RULE]);
    let returned = owner.in_dir("../returned");
    unpack(&colleague, &returned, &[]);
    assert!(!returned.injects_at_start(RULE));
}

#[test]
fn a_store_with_restored_times_is_refused_on_every_system() {
    let author = with_rule();
    let head = fs::File::options().append(true).open(author.cwd.join(".git/rutter.git/HEAD"));
    head.unwrap().set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1)).unwrap();
    let reader = author.with("XDG_DATA_HOME", author.root.join("other").display());
    assert!(reader.titles().is_empty());
    assert_eq!(author.titles().len(), 1);
}
