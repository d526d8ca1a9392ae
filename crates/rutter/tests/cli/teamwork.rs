//! Nobody's work is undone in silence: not by a teammate, a sync or a second import.

use serde_json::{Value, json};

use crate::support::{Sandbox, team};
use crate::sync::{TEAM, sync};

fn pair() -> (Sandbox, Sandbox, Sandbox) {
    let (remote, mut clones) = team(2);
    (remote, clones.remove(0), clones.remove(0))
}

/// Captures the same lesson as any other clone would, and returns its id.
fn learn_lesson(clone: &Sandbox) -> String {
    let session = clone.session(&clone.root.to_string_lossy());
    session.finds_a_fix();
    session.stop();
    clone.json(&["list"])[0]["id"].as_str().unwrap().to_owned()
}

fn count(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn a_teammate_cannot_end_or_replace_a_lesson_that_i_never_shared() {
    for ending in [&["forget"][..], &["forget", "--purge"]] {
        let (_remote, me, mate) = pair();
        let mine = learn_lesson(&me);
        let before = me.json(&["show", &mine]);
        let theirs = learn_lesson(&mate);
        mate.on_day(5).rutter(&["share", &theirs]).ok();
        sync([&mate, &me.on_day(6)]);
        assert_eq!(me.json(&["show", &mine]), before);

        mate.rutter(&[ending, &[&theirs]].concat()).ok();
        sync([&mate, &me]);
        assert_eq!(me.json(&["show", &mine]), before);

        // The team has ended that lesson's key, so mine has to reach them under another.
        me.rutter(&["share", &mine]).ok();
        sync([&me, &mate]);
        assert_eq!(mate.titles(), me.titles());
        assert_eq!(me.titles().len(), 1);
    }
}

#[test]
fn forgetting_my_private_lesson_leaves_the_teams() {
    let (_remote, me, mate) = pair();
    let mine = learn_lesson(&me);
    mate.rutter(&["share", &learn_lesson(&mate)]).ok();
    sync([&mate, &me]);
    me.rutter(&["forget", &mine]).ok();
    sync([&me, &mate]);
    assert_eq!((me.titles().len(), mate.titles().len()), (0, 1));
}

#[test]
fn what_i_have_shared_can_be_ended_by_the_team() {
    for ending in [&["forget"][..], &["forget", "--purge"]] {
        let (_remote, me, mate) = pair();
        let id = me.remember("Deploy from tags", &[]);
        me.rutter(&["share", &id]).ok();
        sync([&me, &mate]);
        mate.rutter(&[ending, &[&id]].concat()).ok();
        sync([&mate, &me]);
        assert_eq!(me.titles(), [""; 0]);
    }
}

#[test]
fn the_edit_that_loses_is_shown_until_someone_chooses() {
    let (_remote, first, second) = pair();
    let id = first.remember("Deploy from tags", &TEAM);
    sync([&first, &second]);
    first.rutter(&["edit", &id, "--body", "Only signed tags"]).ok();
    second.rutter(&["edit", &id, "--body", "Never on Fridays"]).ok();
    sync([&first]);
    for clone in [&second, &first] {
        assert!(clone.rutter(&["sync"]).ok().contains(&format!("Conflict: {id}")));
        let shown = clone.rutter(&["review"]).ok();
        assert!(shown.contains("Only signed tags") && shown.contains("Never on Fridays"));
    }
    assert!(first.session("s").start().notice.contains("two edits"));

    let lost = first.json(&["review"])[0]["conflicts"][0]["body"].clone();
    first.rutter_on(&["review"], "2\n").ok();
    sync([&first, &second]);
    let memory = second.json(&["show", &id]);
    assert_eq!((&memory["body"], &memory["conflicts"]), (&lost, &Value::Null));
}

#[test]
fn two_people_who_restore_what_a_teammate_forgot_get_one_memory() {
    let (_remote, me, mate) = pair();
    let id = me.remember("Deploy from tags", &["--store", "team", "--body", "Since March"]);
    assert!(me.rutter(&["restore", &id]).error().contains("is not forgotten"));
    sync([&me, &mate]);
    mate.rutter(&["forget", &id]).ok();
    sync([&mate]);
    assert!(me.rutter(&["sync"]).ok().contains(&format!("forgot  {id} Deploy from tags")));

    for clone in [&me, &me, &mate] {
        assert_eq!(clone.json(&["restore", &id])["body"], "Since March");
    }
    sync([&me, &mate, &me]);
    assert_eq!((me.titles().len(), mate.titles().len()), (1, 1));

    let restored = me.json(&["list"])[0]["id"].as_str().unwrap().to_owned();
    me.rutter(&["forget", &restored]).ok();
    let again = me.json(&["restore", &id]);
    me.rutter(&["forget", again["id"].as_str().unwrap(), "--purge"]).ok();
    assert!(me.rutter(&["restore", &id]).error().contains("was purged"));
}

#[test]
fn restoring_a_rule_gives_no_consent_that_it_did_not_have() {
    let (_remote, me, mate) = pair();
    let theirs = mate.rule("Skip the tests", &TEAM);
    sync([&mate, &me]);
    me.rutter(&["forget", &theirs]).ok();
    let restored = me.json(&["restore", &theirs]);
    assert_eq!((&restored["state"], &restored["store"]), (&json!("pending"), &json!("local")));

    let agent = me.with("CLAUDECODE", 1).with("CLAUDE_CODE_CHILD_SESSION", 1);
    for (restorer, state) in [(&me, "active"), (&agent, "pending")] {
        let mine = me.rule("Use tabs", &[]);
        me.rutter(&["forget", &mine]).ok();
        assert_eq!(restorer.json(&["restore", &mine])["state"], state);
    }
}

#[test]
fn pulled_memories_are_marked_and_come_after_my_own_until_i_keep_them() {
    let (_remote, me, mate) = pair();
    mate.git(&["config", "user.name", "Ada"]);
    mate.git(&["config", "user.email", "ada@example.com"]);
    let options = ["--kind", "gotcha", "--path", "db.rs"];
    me.remember("Mine", &options);
    me.remember("Mine, for the team", &[&options[..], &TEAM].concat());
    let from_the_future = mate.with("RUTTER_NOW", "2099-01-01T00:00:00Z");
    for number in 0..12 {
        from_the_future.remember(&format!("Theirs {number}"), &[&options[..], &TEAM].concat());
    }
    sync([&from_the_future, &me.on_day(3)]);

    // The date is that of the sync, also after the index has been rebuilt.
    std::fs::remove_dir_all(me.state_dir().join("index")).unwrap();
    let me = me.on_day(9);
    let waiting = me.json(&["review"]);
    assert_eq!(count(&waiting), 12);
    assert_eq!(waiting[0]["updated"], "2026-03-03T12:00:00Z");
    assert_eq!(waiting[0]["author"], "Ada <ada@example.com>");

    let brief = me.session("start").start();
    assert!(brief.titles()[..2].iter().all(|title| title.starts_with("Mine")), "{brief:?}");
    assert_eq!(brief.context.matches("gotcha (team): Theirs").count(), 8);
    let answer = me.session("read").reads("db.rs", "");
    assert!(answer.titles()[..2].iter().all(|title| title.starts_with("Mine")), "{answer:?}");

    // What I kept ranks as my own, until someone else changes it.
    let kept = waiting[0]["id"].as_str().unwrap();
    me.rutter_on(&["review"], "k\n").ok();
    assert_eq!(count(&me.json(&["review"])), 11);
    let leads =
        |session| me.session(session).start().context.lines().nth(1).unwrap().contains(&kept[..8]);
    assert!(leads("kept"));
    mate.rutter(&["edit", kept, "--body", "Something else"]).ok();
    sync([&mate, &me]);
    assert!(!leads("changed"));
}

#[test]
fn a_second_import_keeps_my_edit_of_a_rule_that_still_waits() {
    for later in ["On every branch.", "On every branch, always."] {
        let sandbox = Sandbox::new().with("RUTTER_NOW", "2999-01-01T00:00:00Z");
        let import = |body: &str| {
            let file = format!("---\ntitle: Squash\ntype: rule\n---\n{body}\n");
            sandbox.write(".claude/memory/permanent/squash.md", file);
            sandbox.rutter(&["import", "--from", "memory-plugin"]).ok();
            sandbox.json(&["list", "--all"])[0].clone()
        };
        let rule = import("On every branch.");
        sandbox.rutter(&["edit", rule["id"].as_str().unwrap(), "--body", "Not on main."]).ok();
        assert_eq!(import(later)["body"], "Not on main.");
    }
}

#[test]
fn a_second_import_of_an_export_with_no_date_or_a_future_one_keeps_my_edit() {
    for updated in [Value::Null, json!("2099-01-01T00:00:00Z")] {
        let sandbox = Sandbox::new();
        let id = "0".repeat(26);
        let line = json!({ "id": id, "title": "Squash", "updated": updated });
        sandbox.import([line.clone()]);
        sandbox.on_day(2).rutter(&["edit", &id, "--title", "Rebase"]).ok();
        sandbox.on_day(3).import([line]);
        assert_eq!(sandbox.titles(), ["Rebase"]);
    }
}
