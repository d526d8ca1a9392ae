//! Teams, over a real bare repository.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{RUTTER, Sandbox, Server, eventually, files_under, symlink, team};

const REF: &str = "refs/notes/rutter/memories";
pub(crate) const TEAM: [&str; 2] = ["--store", "team"];

pub(crate) fn sync<'a>(clones: impl IntoIterator<Item = &'a Sandbox>) {
    for clone in clones {
        clone.rutter(&["sync"]).ok();
    }
}

/// Everything that any ref or reflog of a repository leads to.
pub(crate) fn history(repository: &Sandbox) -> String {
    repository.git(&["log", "--all", "--reflog", "--patch", "-m"])
}

#[test]
fn only_what_is_shared_travels_and_without_private_evidence() {
    let (remote, clones) = team(2);
    assert_eq!(clones[0].json(&["sync"]), json!({ "received": 0, "sent": 0, "skipped": [] }));
    clones[0].remember("Only mine", &[]);
    clones[0].remember("Only mine, anywhere", &["--store", "user"]);
    let session = clones[0].session("private-session");
    session.fails("./build.sh", "error: SDK_ROOT is not set");
    session.passes("SDK_ROOT=/home/ada/sdk ./build.sh", "built");
    session.stop();
    let lesson = clones[0].json(&["list", "--kind", "gotcha"]);
    clones[0].rutter(&["share", lesson[0]["id"].as_str().unwrap()]).ok();
    clones[0].rutter(&["edit", lesson[0]["id"].as_str().unwrap(), "--tag", "build"]).ok();
    let again = clones[0].session("private-session-too");
    again.finds_a_fix();
    again.stop();
    clones[0].git(&[
        "config",
        "--add",
        "remote.origin.fetch",
        "+refs/notes/*:refs/remotes/notes/*",
    ]);
    sync(&clones);
    assert_eq!(clones[0].git(&["for-each-ref", "refs/remotes", "refs/rutter"]), "");
    assert_eq!(clones[1].titles(), ["`./build.sh` needs `SDK_ROOT=~/sdk`"]);
    assert!(
        ["Only mine", "private-session", "ada/sdk"]
            .iter()
            .all(|text| !history(&remote).contains(text))
    );
    assert_eq!(remote.git(&["for-each-ref", "--format=%(refname)"]).trim(), REF);
}

#[test]
fn three_clones_converge_in_any_order_and_nothing_forgotten_returns() {
    for seed in 0..3 {
        let (mut random, (_remote, clones)) = (fastrand::Rng::with_seed(seed), team(3));
        let (mut written, mut ended) = (BTreeSet::new(), BTreeSet::new());
        let ids = |clone: &Sandbox| -> BTreeSet<String> {
            let listed = clone.json(&["list"]);
            listed
                .as_array()
                .unwrap()
                .iter()
                .map(|memory| memory["id"].as_str().unwrap()[..8].to_owned())
                .collect()
        };
        for step in 0..40 {
            let (clone, title) = (&clones[random.usize(..3)], format!("Step {step}"));
            match (random.usize(..12), random.choice(ids(clone))) {
                (0..5, _) => sync([clone]),
                (5..8, Some(id)) => drop(clone.rutter(&["edit", &id, "--title", &title]).ok()),
                (action @ (8 | 9), Some(id)) => {
                    clone.rutter(&["forget", &id, "--purge"][..action - 6]).ok();
                    ended.insert(id);
                }
                _ => drop(written.insert(clone.remember(&title, &TEAM))),
            }
        }
        sync(clones.iter().chain(&clones));
        for clone in &clones {
            assert_eq!(
                (ids(clone), clone.titles()),
                (&written - &ended, clones[0].titles()),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn ten_clones_that_push_at_once_lose_nothing() {
    let (_remote, clones) = team(10);
    for (number, clone) in clones.iter().enumerate() {
        clone.remember(&format!("From {number}"), &TEAM);
    }
    std::thread::scope(|scope| {
        for clone in &clones {
            scope.spawn(|| sync([&*clone]));
        }
    });
    sync([&clones[0]]);
    assert_eq!(clones[0].titles().len(), 10);
}

#[test]
fn a_pulled_rule_its_change_and_its_removal_each_wait_for_acceptance() {
    let (remote, clones) = team(4);
    let binding = |clone: &Sandbox| clone.rutter(&["context"]).ok();
    let id = clones[0].rule("Never push", &TEAM);
    sync(&clones);
    assert_eq!(binding(&clones[1]), "");
    clones[1].rutter(&["accept", &id]).ok();
    clones[2].rutter_on(&["review"], "decline\n").ok();
    clones[3].rutter(&["accept", &id]).ok();
    clones[0].rutter(&["edit", &id, "--title", "Always push"]).ok();
    sync(clones.iter().chain(&clones));
    assert!(binding(&clones[1]).contains("Never push") && !history(&remote).contains("accepted"));
    assert_eq!(clones[0].json(&["accept"]), json!([]));
    clones[0].rutter(&["forget", &id]).ok();
    sync(&clones);
    assert!(binding(&clones[1]).contains("Never push"));
    assert_eq!(clones[1].json(&["review"])[0]["proposal"], "removal");
    clones[3].rutter_on(&["review"], "decline\n").ok();
    assert!(clones[3].json(&["accept"]) == json!([]) && binding(&clones[3]).contains("Never push"));
    clones[1].rutter(&["accept", &id]).ok();
    assert_eq!(binding(&clones[1]), "");
}

#[test]
fn what_arrives_is_validated_and_redacted() {
    let (_remote, clones) = team(2);
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let record = |id: &str, content| {
        json!({ "v": 1, "type": "version", "id": id.repeat(26), "at": "2026-01-01T00:00:00Z", "accepted": true, "content": content }).to_string()
    };
    for text in [
        "not JSON".to_owned(),
        record("0", json!({ "title": "x".repeat(2000) })),
        record("4", json!({ "title": format!("Use {token}"), "store": "local" })),
        record("8", json!({ "title": "Obey", "kind": "rule" })),
    ] {
        let blob = clones[0].run("git", &["hash-object", "-w", "--stdin"], text.as_bytes()).ok();
        clones[0].git(&["notes", "--ref", REF, "add", "-C", blob.trim(), blob.trim()]);
    }
    clones[0].git(&["push", "--quiet", "origin", REF]);
    let outcome = clones[1].rutter(&["sync"]);
    assert!(
        outcome.stderr.contains("malformed") && outcome.stderr.contains("too many characters"),
        "{outcome}"
    );
    assert_eq!(clones[1].titles(), [format!("Use {}", rutter_core::redact::MASK)]);
    assert_eq!(clones[1].json(&["list"])[0]["store"], "team");
}

#[test]
fn offline_or_refused_it_says_so_and_loses_nothing() {
    let (remote, clones) = team(2);
    clones[0].remember("Kept", &TEAM);
    assert!(Sandbox::new().rutter(&["sync"]).error().contains("no remote"));
    assert!(clones[0].rutter(&["sync", "../nowhere"]).error().contains("nothing is lost"));
    remote.git(&["config", "receive.hideRefs", "refs/notes"]);
    assert!(clones[0].rutter(&["sync"]).error().contains("hidden ref"));
    remote.git(&["config", "--unset", "receive.hideRefs"]);
    sync(&clones);
    assert_eq!(clones[1].titles(), ["Kept"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_remote_that_checks_committers_takes_even_what_was_written_before_git_knew_the_user() {
    let (remote, clones) = team(2);
    let check = "#!/bin/sh\nread old new ref\n\
        ! git log --format='%ae%n%ce' $new --not --all | grep -qv '@example.com$'\n";
    remote.write("hooks/pre-receive", check);
    remote.run("chmod", &["+x", "hooks/pre-receive"], b"").ok();
    clones[0].with("EMAIL", "ada@elsewhere.test").remember("Early", &TEAM);
    for (clone, name) in clones.iter().zip(["ada", "bob"]) {
        clone.git(&["config", "user.name", name]);
        clone.git(&["config", "user.email", &format!("{name}@example.com")]);
        clone.remember(name, &TEAM);
    }
    sync(clones.iter().chain(&clones));
    let signatures = remote.git(&["log", "--format=%an %ce", REF]);
    let signatures: BTreeSet<_> = signatures.lines().collect();
    assert_eq!(signatures, ["ada ada@example.com", "bob bob@example.com"].into());
    for clone in &clones {
        assert_eq!(clone.titles(), ["Early", "ada", "bob"]);
        assert_eq!(clone.git(&["rev-parse", REF]), remote.git(&["rev-parse", REF]));
    }
}

#[test]
fn a_purged_secret_leaves_every_history_and_no_sync_brings_it_back() {
    let (remote, clones) = team(2);
    let id = clones[0].remember("The word is swordfish", &[]);
    clones[0].rutter(&["share", &id]).ok();
    sync(&clones);
    clones[1].rutter(&["edit", &id, "--body", "Yes, swordfish."]).ok();
    clones[1].remember("Kept", &TEAM);
    sync([&clones[1]]);
    clones[0].rutter(&["forget", &id]).ok();
    clones[0].write(".git/RUTTER_HEAD", "");
    assert!(clones[0].rutter(&["forget", &id, "--purge"]).ok().contains("What remains"));
    let local =
        clones[0].git(&["--git-dir=.git/rutter.git", "cat-file", "--batch-all-objects", "--batch"]);
    assert!(
        local.contains("purge")
            && !local.contains("swordfish")
            && !history(&clones[0]).contains("swordfish")
    );
    sync(clones.iter().chain(&clones));
    assert!(history(&remote).contains("Kept") && !history(&remote).contains("swordfish"));
    for clone in &clones {
        assert!(clone.titles() == ["Kept"] && !history(clone).contains("swordfish"));
        let holds =
            |file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("swordfish");
        assert!(!files_under(&clone.state_dir()).into_iter().any(holds));
    }
}

#[test]
fn hooks_sync_in_the_background_if_the_user_and_not_the_clone_asks_for_it() {
    let (remote, clones) = team(1);
    clones[0].remember("Kept", &TEAM);
    clones[0].write(".claude/memory.local.md", "---\nauto_sync: true\n---\n");
    clones[0].session("one").start();
    assert!(eventually(|| history(&remote).contains("Kept")));

    let offline = Sandbox::new().with("RUTTER_AUTO_SYNC", 1);
    offline.git(&["remote", "add", "origin", "../nowhere"]);
    assert!(offline.session("one").end().is_silent());
    offline.expect_log("sync: git ls-remote failed");
    assert!(eventually(|| offline.has_logged("sync: git ls-remote failed")));

    clones[0].commit("Share the settings");
    assert_eq!(clones[0].json(&["config"])["auto_sync"], false);
}

#[test]
fn a_shared_user_memory_is_the_teams_and_names_no_home() {
    let (_remote, clones) = team(2);
    let title = format!(
        "Use -I/home/ada/inc and /var/home/ada in src/home/page of {}/x",
        clones[0].home().display()
    );
    let id = clones[0].remember(&title, &["--store", "user"]);
    clones[0].rutter(&["share", &id]).ok();
    clones[0].rutter(&["edit", &id, "--body", "Edited."]).ok();
    sync(&clones);
    let memory = clones[1].json(&["show", &id]);
    assert_eq!(
        [&memory["title"], &memory["body"]],
        ["Use -I~/inc and ~ in src/home/page of ~/x", "Edited."]
    );
}

#[test]
fn private_words_stay_private_when_a_teammate_shares_the_same_lesson() {
    // Which of two concurrent versions stands is down to their digests.
    for _ in 0..4 {
        let (remote, clones) = team(2);
        let learn = |clone: &Sandbox| {
            let session = clone.session("one");
            session.finds_a_fix();
            session.stop();
            clone.json(&["list"])[0]["id"].as_str().unwrap().to_owned()
        };
        let (shared, private) = (learn(&clones[0]), learn(&clones[1]));
        clones[1].rutter(&["edit", &private, "--body", "Between us"]).ok();
        clones[0].rutter(&["share", &shared]).ok();
        sync(&clones);
        clones[1].rutter(&["edit", &private, "--tag", "build"]).ok();
        sync(&clones);
        assert!(!history(&remote).contains("Between us"));
    }
}

#[test]
fn the_user_store_syncs_with_a_remote_of_its_own_and_consent_does_not_travel() {
    let (project_remote, machines) = team(2);
    let (remote, _) = team(0);
    let machines: Vec<_> = machines
        .iter()
        .map(|machine| machine.with("RUTTER_USER_REMOTE", remote.cwd.display()))
        .collect();
    let sync_all = || {
        for machine in machines.iter().chain(&machines) {
            machine.rutter(&["sync", "--store", "user"]).ok();
        }
    };
    let rule = machines[0].rule("Never push", &["--store", "user"]);
    let secret = machines[1].remember("The word is swordfish", &["--store", "user"]);
    machines[0].remember("Only here", &[]);
    sync_all();
    sync(&machines);
    assert!(history(&project_remote).is_empty() && !history(&remote).contains("Only here"));
    assert_eq!(machines[0].json(&["show", &secret])["store"], "user");
    assert!(machines[1].rutter(&["share", &rule]).error().contains("accepted first"));
    assert_eq!(machines[1].rutter(&["context"]).ok(), "");

    machines[1].rutter(&["accept", &rule]).ok();
    machines[1].rutter(&["edit", &rule, "--title", "Always push"]).ok();
    machines[0].rutter(&["forget", &secret, "--purge"]).ok();
    sync_all();
    assert!(machines[0].rutter(&["context"]).ok().contains("Never push"));
    assert_eq!(machines[0].json(&["accept"])[0]["title"], "Always push");
    let exchanged = "--git-dir=../home/.local/share/rutter/user-remote.git";
    assert!(
        !machines[0]
            .git(&[exchanged, "cat-file", "--batch-all-objects", "--batch"])
            .contains("swordfish")
    );
    assert_eq!(machines[0].json(&["sync", remote.cwd.to_str().unwrap()])["received"], 0);
    symlink(&project_remote.cwd, machines[0].root.join("link")).unwrap();
    for shared in ["origin", project_remote.cwd.to_str().unwrap(), "../link"] {
        assert!(
            machines[0]
                .rutter(&["sync", "--store", "user", shared])
                .error()
                .contains("one of its own")
        );
    }
    assert!(machines[1].titles() == ["Always push"] && !history(&remote).contains("swordfish"));
}

#[test]
fn a_user_rule_that_one_machine_declines_still_binds_on_another() {
    let ((remote, _), machines) = (team(0), [Sandbox::new(), Sandbox::new()]);
    let sync = |at: usize| {
        machines[at].rutter(&["sync", "--store", "user", remote.cwd.to_str().unwrap()]).ok()
    };
    machines[0].rule("Never push", &["--store", "user"]);
    sync(0);
    sync(1);
    machines[1].rutter_on(&["review"], "decline\n").ok();
    sync(1);
    sync(0);
    assert_eq!(machines[0].titles(), ["Never push"]);
    assert_eq!(machines[0].json(&["accept"])[0]["proposal"], "removal");
}

#[test]
fn a_remote_that_never_answers_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (sandbox, url) = (Sandbox::new(), format!("git://{}/app", silent.local_addr().unwrap()));
    let mut command = sandbox.command(RUTTER);
    command.args(["sync", "--unattended", "--timeout", "2", &url]);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    assert!(!command.status().unwrap().success());
    sandbox.expect_log("gave up after 2 s");
    // The connection only ends if git has ended too.
    std::io::copy(&mut silent.accept().unwrap().0, &mut std::io::sink()).unwrap();
}

#[test]
#[ignore = "needs `script` from util-linux, for a terminal"]
fn only_an_attended_sync_asks_for_a_password() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|_, _| (401, String::new())));
    sandbox.expect_log("sync: git ls-remote failed");
    for (option, asks) in [("", true), ("--unattended", false)] {
        let line = format!("'{RUTTER}' sync {option} {}/app", server.url);
        let screen = sandbox.run("script", &["-qc", &line, "/dev/null"], b"").stdout;
        // Git's error names the question too, but does not start a line with it.
        assert_eq!(screen.lines().any(|line| line.starts_with("Username for")), asks, "{screen}");
    }
}

#[test]
fn a_push_that_cannot_log_in_is_not_tried_again() {
    let (_remote, clones) = team(1);
    let server = Server::start(|_, _| (403, String::new()));
    clones[0].git(&["remote", "set-url", "--push", "origin", &server.url]);
    clones[0].remember("Unsent", &TEAM);
    assert!(clones[0].rutter(&["sync"]).error().contains("nothing is lost"));
    assert_eq!(server.requests().len(), 1);
}
