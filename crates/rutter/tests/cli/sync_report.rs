//! What `sync`, `init` and `doctor` say about a team's remote.

use std::collections::BTreeMap;
use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Sandbox, files_under, team};
use crate::sync::{TEAM, sync};

fn files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let with_bytes = |path: PathBuf| (path.clone(), fs::read(path).unwrap());
    files_under(&sandbox.root).into_iter().map(with_bytes).collect()
}

fn deeds(list: &Value) -> Vec<String> {
    let deed = |news: &Value| format!("{} {}", news["action"], news["title"]).replace('"', "");
    let mut deeds: Vec<_> = list.as_array().unwrap().iter().map(deed).collect();
    deeds.sort();
    deeds
}

#[test]
fn a_dry_run_changes_nothing_and_says_what_the_sync_then_does() {
    let (remote, clones) = team(2);
    let (me, mate) = (&clones[0], &clones[1]);
    mate.git(&["config", "user.name", "Mate"]);
    mate.git(&["config", "user.email", "mate@example.com"]);
    let ids = ["Edited", "Forgotten", "Secret"].map(|title| mate.remember(title, &TEAM));
    sync([mate, me]);
    mate.rutter(&["edit", &ids[0], "--body", "More"]).ok();
    mate.rutter(&["forget", &ids[1]]).ok();
    mate.rutter(&["forget", &ids[2], "--purge"]).ok();
    mate.rutter(&["share", &mate.remember("New", &[])]).ok();
    sync([mate]);
    me.remember("Mine", &TEAM);

    let before = (files(me), files(&remote));
    let planned = me.json(&["sync", "--dry-run"]);
    assert!((files(me), files(&remote)) == before);
    let expected = ["added New", "changed Edited", "forgot Forgotten", "purged null"];
    assert_eq!(deeds(&planned["incoming"]), expected);
    assert_eq!(deeds(&planned["outgoing"]), ["added Mine"]);
    assert!(me.rutter(&["sync", "--dry-run"]).ok().contains("New  (by Mate <mate@example.com>)"));

    let done = me.json(&["sync"]);
    for field in ["received", "sent", "incoming", "outgoing"] {
        assert_eq!(done[field], planned[field], "{field}");
    }
}

#[test]
fn the_user_store_has_a_dry_run_before_its_first_sync() {
    let (remote, _) = team(0);
    let (first, second) = (Sandbox::new(), Sandbox::new());
    let line = ["sync", "--store", "user", remote.cwd.to_str().unwrap()];
    first.remember("There", &["--store", "user"]);
    first.rutter(&line).ok();
    second.remember("Here", &["--store", "user"]);
    let before = files(&second);
    let planned = second.json(&[&line[..], &["--dry-run"]].concat());
    assert!(files(&second) == before);
    assert_eq!(deeds(&planned["incoming"]), ["added There"]);
    assert_eq!(second.json(&line), planned);
}

#[test]
fn an_authors_name_cannot_start_a_line_or_steer_the_terminal() {
    let (remote, clones) = team(1);
    let record = json!({
        "v": 1, "id": "qvbtflunqvbtflunqvbtflunqs", "at": "2026-01-02T03:04:05Z", "type": "version",
        "content": { "title": "Hello" }, "author": format!("A\n  forgot\u{1b}[2J{}", " x".repeat(900)),
    });
    let tree = remote.git(&["mktree"]);
    remote.git(&[
        "notes",
        "--ref",
        "rutter/memories",
        "add",
        "-m",
        &record.to_string(),
        tree.trim(),
    ]);
    let said = clones[0].rutter(&["sync"]).ok();
    assert!(said.lines().count() == 3 && !said.contains('\u{1b}') && said.len() < 500, "{said}");
}

#[test]
fn init_and_doctor_ask_for_a_sync_only_while_there_is_something_to_exchange() {
    let (_remote, clones) = team(2);
    let (me, mate) = (&clones[0], &clones[1]);
    let init = || me.rutter(&["init", "--host", "claude", "--no-model"]).ok();
    assert_eq!(me.doctor_check("Team"), None);
    mate.remember("Deploy from tags", &TEAM);
    assert!(mate.doctor_check("Team").unwrap().ends_with("run `rutter sync`"));
    sync([mate]);
    assert!(init().contains("The remote has team memories"));
    assert!(me.doctor_check("Team").unwrap().starts_with("note | the remote has team memories"));
    sync([me]);
    assert!(!init().contains("rutter sync"));
    assert!(me.doctor_check("Team").unwrap().starts_with("ok | "));

    // This remote takes the connection, and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/app.git", silent.local_addr().unwrap());
    me.git(&["remote", "set-url", "origin", &url]);
    assert!(me.doctor_check("Team").unwrap().starts_with("ok | 1 memory for the team, all sent"));
}
