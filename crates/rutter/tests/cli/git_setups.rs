//! Git as people have it: old, with several push URLs, with SHA-256, or behind a banner.

use crate::support::{Sandbox, team, tools};
use crate::sync::{TEAM, history, sync};

const REF: &str = "refs/notes/rutter/memories";

fn url(remote: &Sandbox) -> &str {
    remote.cwd.to_str().unwrap()
}

/// With the programs in `dir` before all others.
fn preferring(sandbox: &Sandbox, dir: &std::path::Path) -> Sandbox {
    sandbox.with("PATH", format!("{}:{}", dir.display(), std::env::var("PATH").unwrap()))
}

/// With a `git` that runs the shell's `script` before the real one.
fn with_git_after(sandbox: &Sandbox, script: &str) -> Sandbox {
    sandbox
        .write("../bin/git", format!("#!/bin/sh\n{script}\nPATH=${{PATH#*:}}\nexec git \"$@\"\n"));
    sandbox.run("chmod", &["+x", "../bin/git"], b"").ok();
    preferring(sandbox, &sandbox.root.join("bin"))
}

#[test]
fn a_sync_and_a_purge_reach_every_push_url_even_past_one_that_is_down() {
    let (first, clones) = team(2);
    let (second, others) = team(1);
    let ada = &clones[0];
    for target in [url(&second), url(&first)] {
        ada.git(&["remote", "set-url", "--add", "--push", "origin", target]);
    }
    clones[1].remember("From the first", &TEAM);
    others[0].remember("From the second", &TEAM);
    let secret = ada.remember("The word is swordfish", &TEAM);
    sync([&clones[1], &others[0], ada, &clones[1], &others[0]]);
    for clone in clones.iter().chain(&others) {
        assert_eq!(clone.titles(), ["From the first", "From the second", "The word is swordfish"]);
    }

    ada.git(&["config", "--unset-all", "remote.origin.pushurl"]);
    for target in ["../nowhere", url(&second), url(&first)] {
        ada.git(&["remote", "set-url", "--add", "--push", "origin", target]);
    }
    ada.rutter(&["forget", &secret, "--purge"]).ok();
    let outcome = ada.rutter(&["sync"]);
    assert!(outcome.status == Some(1) && outcome.stderr.contains("nowhere"), "{outcome}");
    assert!(!history(&first).contains("swordfish") && !history(&second).contains("swordfish"));
}

#[test]
fn each_push_url_is_exchanged_with_and_the_fetch_url_is_only_read() {
    for count in [1, 2] {
        let (upstream, clones) = team(2);
        let (ada, forks): (_, Vec<_>) = (&clones[0], (0..count).map(|_| team(1)).collect());
        let secret = ada.remember("The word is swordfish", &TEAM);
        sync([ada]);
        for (fork, _) in &forks {
            ada.git(&["remote", "set-url", "--add", "--push", "origin", url(fork)]);
        }
        assert_eq!([(); 2].map(|()| ada.json(&["sync"])["sent"].clone()), [1, 0]);
        assert!(forks.iter().all(|(fork, _)| history(fork).contains("swordfish")));

        let teammate = &forks[0].1[0];
        teammate.remember("From the fork", &TEAM);
        clones[1].remember("From upstream", &TEAM);
        sync([teammate, &clones[1], ada]);
        ada.rutter(&["forget", &secret, "--purge"]).ok();
        sync([ada]);
        assert_eq!(ada.json(&["sync"])["sent"], 0);
        assert!(!history(ada).contains("swordfish"));
        for (fork, others) in &forks {
            sync(others);
            assert_eq!(others[0].titles(), ["From the fork", "From upstream"]);
            assert!(!history(fork).contains("swordfish"));
        }
        assert!(!history(&upstream).contains("From the fork"));
    }
}

#[test]
fn a_remote_whose_pushes_are_switched_off_is_read_until_there_is_something_to_send() {
    for placeholder in ["no_push", "DISABLE", "/dev/null"] {
        let (remote, clones) = team(2);
        let reader = &clones[0];
        reader.git(&["remote", "set-url", "--push", "origin", placeholder]);
        sync([reader]);
        clones[1].remember("From upstream", &TEAM);
        sync([&clones[1]]);
        assert_eq!(reader.json(&["sync", "--dry-run"])["received"], 1);
        sync([reader, reader]);
        assert_eq!(reader.titles(), ["From upstream"]);

        reader.remember("Unsent", &TEAM);
        let error = reader.rutter(&["sync"]).error();
        assert!(error.contains(placeholder) && error.contains("records to send"), "{error}");
        assert!(!history(&remote).contains("Unsent"));
    }
}

#[test]
fn what_arrived_is_told_even_if_a_push_url_is_down() {
    let (remote, clones) = team(2);
    let ada = &clones[0];
    let id = ada.remember("Deploy on Tuesdays", &TEAM);
    sync(&clones);
    clones[1].rutter(&["forget", &id]).ok();
    sync([&clones[1]]);
    for target in [url(&remote), "../nowhere"] {
        ada.git(&["remote", "set-url", "--add", "--push", "origin", target]);
    }
    let outcome = ada.rutter(&["sync"]);
    assert!(outcome.status == Some(1) && outcome.stderr.contains("nowhere"), "{outcome}");
    for told in ["  forgot  ", "Deploy on Tuesdays", "rutter restore"] {
        assert!(outcome.stdout.contains(told), "{outcome}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_remotes_own_receive_pack_is_used_and_its_refusal_is_told_past_a_banner() {
    let (remote, clones) = team(1);
    let ada = &clones[0];
    ada.remember("Kept", &TEAM);
    let refusing = "yes Welcome | head -n 50 >&2; echo Your key has expired >&2; false";
    ada.git(&["config", "remote.origin.receivepack", refusing]);
    assert!(ada.rutter(&["sync"]).error().contains("Your key has expired"));
    ada.git(&["config", "remote.origin.receivepack", "touch ../received; git receive-pack"]);
    sync([ada]);
    assert!(ada.root.join("received").exists() && history(&remote).contains("Kept"));
}

#[test]
fn the_user_store_syncs_whichever_hash_it_and_its_remote_have() {
    for (own, theirs) in [("sha256", "sha1"), ("sha1", "sha256"), ("sha256", "sha256")] {
        let remote = Sandbox::without_git();
        remote.git(&["init", "--quiet", "--bare", "--object-format", theirs]);
        let machines = [(); 2].map(|()| Sandbox::new().with("GIT_DEFAULT_HASH", own));
        // Earlier releases made their stores in git's default format.
        for name in ["user.git", "user-remote.git"] {
            let store = machines[0].data_dir().join(name);
            machines[0].git(&["init", "--quiet", "--bare", store.to_str().unwrap()]);
        }
        let sync_all = || {
            for machine in machines.iter().chain(&machines) {
                machine.rutter(&["sync", "--store", "user", url(&remote)]).ok();
            }
        };
        let secret = machines[0].remember("The word is swordfish", &["--store", "user"]);
        machines[1].remember("Kept", &["--store", "user"]);
        sync_all();
        assert!(machines.iter().all(|it| it.titles() == ["Kept", "The word is swordfish"]));
        machines[1].rutter(&["forget", &secret, "--purge"]).ok();
        sync_all();
        assert!(machines.iter().all(|it| it.titles() == ["Kept"]), "{own} and {theirs}");
        assert!(!history(&remote).contains("swordfish"));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_write_that_fails_for_another_reason_leaves_the_refs_lock() {
    let sandbox = Sandbox::new();
    let lock = format!(".git/{REF}.lock");
    sandbox.write(&lock, "");
    let full = "case $* in *fast-import*) echo 'fatal: the disk is full' >&2; exit 128; esac";
    let error =
        with_git_after(&sandbox, full).rutter(&["remember", "A", "--store", "team"]).error();
    assert!(error.contains("the disk is full") && sandbox.cwd.join(lock).exists(), "{error}");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_git_that_is_too_old_is_named_as_the_cause() {
    let (_remote, clones) = team(2);
    clones[0].remember("Kept", &TEAM);
    sync(&clones[..1]);
    let old = "case $* in *' version') echo git version 2.25.1; exit;; *--no-write-fetch-head*) exit 129; esac";
    let old = with_git_after(&clones[1], old);
    let cause = "needs git 2.31 or later, and the one on PATH is 2.25";
    assert!(old.rutter(&["sync"]).error().contains(cause));
    assert!(old.doctor_check("Git").unwrap().contains(cause));
    assert!(old.rutter(&["init", "--host", "claude", "--no-model"]).stderr.contains(cause));
    assert_eq!(clones[1].doctor_check("Git"), None);
}

#[test]
#[ignore = "needs the oldest git that is supported, which .ci/run installs"]
fn the_least_version_learns_syncs_purges_and_checks_anchors() {
    let (remote, clones) = team(2);
    let bin = tools().join("least-git/bin");
    let clones: Vec<_> = clones.iter().map(|clone| preferring(clone, &bin)).collect();
    let ada = &clones[0];
    assert_eq!(ada.git(&["version"]).trim(), "git version 2.31.0");
    assert_eq!(ada.doctor_check("Git"), None);
    ada.git(&["config", "remote.origin.receivepack", "git receive-pack"]);
    ada.git(&["config", "filter.own.clean", "cat"]);
    ada.write("a.txt", "one\n".repeat(20));
    ada.commit("Add a file");
    ada.remember("About a", &["--store", "team", "--path", "a.txt"]);
    ada.write("a.txt", "other\n".repeat(20));
    assert_eq!(ada.json(&["list"])[0]["stale_because"], "a.txt was largely rewritten");

    let secret = clones[1].remember("The word is swordfish", &TEAM);
    sync(clones.iter().chain(&clones));
    ada.rutter(&["forget", &secret, "--purge"]).ok();
    sync(&clones);
    assert!(clones[1].titles() == ["About a"] && !history(&remote).contains("swordfish"));

    let session = ada.session("one");
    session.finds_a_fix();
    session.stop();
    assert!(ada.injects_at_start("SDK_ROOT"));
}
