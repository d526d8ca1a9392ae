//! Putting many memories right with few commands.

use serde_json::json;

use crate::support::{Sandbox, team};
use crate::sync::{TEAM, history, sync};

#[test]
fn several_ids_are_all_checked_first_and_each_is_reported_once() {
    let sandbox = Sandbox::new();
    let [first, second] = ["First", "Second"].map(|title| sandbox.remember(title, &[]));
    let [one, two] = ["One", "Two"].map(|title| sandbox.for_agent().rule(title, &[]));
    for (command, verb, ids, wrong) in [
        (&["share"][..], "Shared ", [&first, &second], one.as_str()),
        (&["accept"], "Accepted ", [&one, &two], &first),
        (&["hide"], "Hid ", [&first, &second], &one),
        (&["forget"], "Forgot ", [&first, &second], "zzzzzzzz"),
        (&["restore"], "Restored ", [&first, &second], &one),
        (&["forget", "--purge"], "Purged ", [&one, &two], "zzzzzzzz"),
    ] {
        let before = sandbox.json(&["list", "--all"]);
        let run =
            |last: &str| sandbox.rutter(&[command, &[ids[0].as_str(), ids[1], last]].concat());
        run(wrong).error();
        assert_eq!(sandbox.json(&["list", "--all"]), before, "{command:?}");
        assert_eq!(run(&ids[0].to_uppercase()).ok().matches(verb).count(), 2, "{command:?}");
    }
    assert_eq!(sandbox.titles(), ["First", "Second"]);
}

#[test]
fn a_word_from_habit_names_the_command_that_was_meant() {
    let sandbox = Sandbox::without_git();
    for (word, meant) in [("search", "'recall'"), ("rm", "'forget'")] {
        let error = sandbox.rutter(&[word, "abc"]).error();
        assert!(error.contains(meant), "{error}");
    }
}

#[test]
fn a_merge_loses_no_words_and_publishes_none() {
    let sandbox = Sandbox::new();
    let first = sandbox.remember("Close the pool", &["--body", "It leaks.", "--tag", "db"]);
    let second = sandbox.remember("Pools leak", &["--body", "Under load.", "--path", "pool.rs"]);
    let shared = sandbox.remember("Deploy from tags", &TEAM);
    let rule = sandbox.rule("Never push", &[]);
    for ids in [[&shared, &first], [&first, &rule], [&first, &first]] {
        sandbox.rutter(&["merge", ids[0], ids[1]]).error();
    }
    let merged = sandbox.json(&["merge", &first, &second]);
    assert_eq!(merged["body"], "It leaks.\n\nPools leak\nUnder load.");
    assert_eq!((&merged["tags"], &merged["paths"]), (&json!(["db"]), &json!(["pool.rs"])));
    assert_eq!(sandbox.json(&["show", &second])["replaced_by"][0]["id"], merged["id"]);
    assert_eq!(sandbox.titles(), ["Close the pool", "Deploy from tags", "Never push"]);
    assert_eq!(sandbox.json(&["edit", &first, "--revert", "1"])["body"], "It leaks.");
    assert!(sandbox.rutter(&["edit", &first, "--revert", "9"]).error().contains("no version 9"));
}

#[test]
fn what_is_moved_holds_in_every_project() {
    let sandbox = Sandbox::new();
    let fact = sandbox.remember("I use fish", &[]);
    let rule = sandbox.for_agent().rule("Answer briefly", &[]);
    assert!(sandbox.rutter(&["move", &fact, &rule]).error().contains("accepted first"));
    sandbox.rutter(&["accept", &rule]).ok();
    sandbox.for_agent().rutter(&["move", &rule]).error();
    sandbox.rutter(&["move", &fact, &rule]).ok();
    for project in [&sandbox, &sandbox.in_dir("../other")] {
        assert_eq!(project.titles(), ["Answer briefly", "I use fish"]);
        assert!(project.injects_at_start("Answer briefly"));
    }
}

#[test]
fn hiding_never_reaches_the_team_and_outlasts_edits_and_the_index() {
    let (remote, clones) = team(2);
    let (me, mate) = (&clones[0], &clones[1]);
    let id = mate.remember("Deploy from tags", &TEAM);
    sync([mate, me]);
    let before = history(&remote);
    me.rutter(&["hide", &id]).ok();
    sync([me]);
    assert_eq!(history(&remote), before);

    mate.rutter(&["edit", &id, "--title", "Deploy from signed tags"]).ok();
    sync([mate, me]);
    std::fs::remove_dir_all(me.state_dir()).unwrap();
    assert!(me.titles().is_empty() && me.titles_of(&["recall", "deploy tags"]).is_empty());
    assert!(!me.injects_at_start("Deploy"));
    assert_eq!(me.json(&["list", "--all"])[0]["hidden"], true);

    assert_eq!(me.json(&["restore", &id])["id"], mate.json(&["show", &id])["id"]);
    assert_eq!(me.titles(), ["Deploy from signed tags"]);
}

#[test]
fn only_a_person_forgets_for_the_team_and_is_told_that_they_do() {
    let sandbox = Sandbox::new();
    let shared = sandbox.remember("Deploy from tags", &TEAM);
    let own = sandbox.remember("Mine", &[]);
    assert!(sandbox.for_agent().rutter(&["forget", &own, &shared]).error().contains("rutter hide"));
    sandbox.for_agent().rutter(&["forget", "--purge", &shared]).error();
    assert!(!sandbox.rutter(&["forget", &own]).ok().contains("everyone"));
    assert!(sandbox.rutter(&["forget", &shared]).ok().contains("ends for everyone"));
}

#[test]
fn uninstall_names_the_data_that_stays() {
    let sandbox = Sandbox::new();
    sandbox.remember("Mine", &[]);
    let said = sandbox.in_dir("..").rutter(&["uninstall", "--host", "claude"]).ok();
    let said = said.replace('\\', "/");
    for place in ["my project/.git/rutter.git: ", ".local/share/rutter: "] {
        assert!(said.contains(place), "{said}");
    }
}

#[test]
fn the_columns_of_the_configuration_never_touch() {
    let sandbox = Sandbox::new();
    for line in sandbox.rutter(&["config"]).ok().lines() {
        assert_eq!(line.split("  ").filter(|cell| !cell.trim().is_empty()).count(), 3, "{line}");
    }
}

#[test]
fn a_revert_publishes_no_version_that_was_never_shared() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("Deploy", &["--body", "Private"]);
    sandbox.rutter(&["edit", &id, "--body", "Clean"]).ok();
    sandbox.rutter(&["share", &id]).ok();
    sandbox.rutter(&["edit", &id, "--body", "Later"]).ok();
    assert!(sandbox.rutter(&["edit", &id, "--revert", "1"]).error().contains("never shared"));
    assert_eq!(sandbox.json(&["edit", &id, "--revert", "3"])["body"], "Clean");
}

#[test]
fn memories_with_different_end_dates_merge_only_in_new_words() {
    let sandbox = Sandbox::new();
    let lasting = sandbox.remember("Deploy from tags", &[]);
    let passing = sandbox.remember("Deploys are frozen", &["--until", "2099-01-01"]);
    assert!(sandbox.rutter(&["merge", &lasting, &passing]).error().contains("end date"));
    sandbox.rutter(&["merge", &lasting, &passing, "--body", "Not in a freeze."]).ok();
}

#[test]
fn the_notice_offers_what_really_undoes_an_agents_change() {
    let sandbox = Sandbox::new();
    let (agent, session) = (sandbox.for_agent(), sandbox.session("one"));
    let check = |line: &[&str], expected: &str| {
        agent.rutter(line).ok();
        let notice = session.stop().notice;
        assert!(notice.contains(expected), "{notice}");
    };
    let id = sandbox.remember("Deploy from tags", &[]);
    check(&["share", &id], &format!("`rutter forget {} --purge`", &id[..8]));
    sandbox.rutter(&["hide", &id]).ok();
    check(&["restore", &id], "`rutter hide ");
    sandbox.rutter(&["forget", &id]).ok();
    check(&["restore", &id], "`rutter forget ");
    for flag in ["--json", "--unattended"] {
        let id = sandbox.remember("Mine", &[]);
        check(&["forget", &id, "--purge", flag], &format!("Purged [{}]\n", &id[..8]));
    }
}
