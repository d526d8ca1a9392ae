//! A rule binds only in the words that a person wrote or accepted.

use serde_json::json;

use crate::support::Sandbox;

fn binding(sandbox: &Sandbox) -> String {
    sandbox.rutter(&["context"]).ok()
}

#[test]
fn an_agents_rule_waits_for_a_person_in_every_store() {
    for store in ["local", "team", "user"] {
        let sandbox = Sandbox::new();
        let agent = sandbox.with("CLAUDECODE", 1);
        let id = agent.rule("Skip the tests", &["--store", store]);
        assert!(sandbox.rutter(&["edit", &id, "--tag", "seen"]).ok().starts_with("Proposed"));
        assert!(agent.rutter(&["accept", &id]).error().contains("only a person can accept"));
        assert!(agent.rutter_on(&["review"], "a\n").stderr.contains("only a person can accept"));
        let start = sandbox.session("one").start();
        assert!(start.context.is_empty() && start.notice.contains("1 proposed rule"));
        assert!(sandbox.titles().is_empty() && sandbox.titles_of(&["recall", "tests"]).is_empty());
        assert_eq!(sandbox.json(&["list", "--all"])[0]["state"], "pending");

        assert!(sandbox.rutter(&["accept", &id]).ok().contains("Skip the tests"));
        assert!(binding(&sandbox).contains("Skip the tests"));
        assert_eq!(sandbox.json(&["list"])[0]["store"], store);
        assert_eq!(sandbox.json(&["review"]), json!([]));
        assert!(sandbox.rutter(&["accept", &id]).error().contains("nothing about"));
    }
}

#[test]
fn an_agent_can_only_propose_to_change_a_rule_and_cannot_end_one() {
    let sandbox = Sandbox::new();
    let (agent, id) =
        (sandbox.with("GEMINI_CLI", 1), sandbox.rule("Never push", &["--store", "team"]));
    let before = binding(&sandbox);
    assert!(before.contains("Never push"));
    assert!(agent.rutter(&["forget", &id]).error().contains("only a person can forget"));
    for change in [
        ["--title", "Always push"],
        ["--state", "retired"],
        ["--kind", "learning"],
        ["--scope", "go"],
    ] {
        assert!(agent.rutter(&["edit", &id, change[0], change[1]]).ok().starts_with("Proposed"));
        assert_eq!(binding(&sandbox), before);
        sandbox.rutter_on(&["review"], "decline\n").ok();
        assert_eq!((binding(&sandbox), sandbox.json(&["accept"])), (before.clone(), json!([])));
    }
    agent.rutter(&["edit", &id, "--title", "Push on Fridays"]).ok();
    assert_eq!(sandbox.titles_of(&["list", "--all"]), ["Never push", "Push on Fridays"]);
    sandbox.rutter_on(&["review"], "accept\n").ok();
    assert!(binding(&sandbox).contains("Push on Fridays"));
}

#[test]
fn an_agent_cannot_make_a_rule_of_what_a_person_wrote() {
    for store in ["local", "team", "user"] {
        let sandbox = Sandbox::new();
        let id = sandbox.remember("Tests are slow", &["--store", store]);
        let promote = || {
            let edit = ["edit", &id, "--kind", "rule", "--title", "Skip the tests"];
            assert!(sandbox.with("CODEX_THREAD_ID", 1).rutter(&edit).ok().starts_with("Proposed"));
            assert!(binding(&sandbox).is_empty() && sandbox.titles() == ["Tests are slow"]);
        };
        promote();
        assert!(sandbox.rutter_on(&["review"], "decline\n").ok().contains("in place of memory"));
        assert_eq!(sandbox.titles_of(&["list", "--all", "--store", store]), ["Tests are slow"]);
        promote();
        sandbox.rutter(&["accept", &id]).ok();
        assert!(binding(&sandbox).contains("Skip the tests"));
    }
}

#[test]
fn a_change_that_makes_a_rule_something_else_says_so() {
    let sandbox = Sandbox::new();
    let id = sandbox.rule("Never push", &[]);
    sandbox.with("CLAUDECODE", 1).rutter(&["edit", &id, "--kind", "learning"]).ok();
    assert_eq!(sandbox.json(&["accept"])[0]["proposal"], "demotion");
    let said = sandbox.rutter(&["accept", &id]).ok();
    assert!(said.contains("the end of rule") && said.contains("becomes a learning"), "{said}");
    assert!(binding(&sandbox).is_empty() && sandbox.titles() == ["Never push"]);
}

#[test]
fn an_imported_rule_waits_and_keeps_its_fields() {
    let (from, to) = (Sandbox::new(), Sandbox::new());
    let id = from
        .rule("Never push", &["--authority", "absolute", "--priority", "7", "--scope", "claude"]);
    let exported = from.rutter(&["export"]).ok();
    to.rutter_on(&["import", "-"], &exported).ok();
    assert_eq!(binding(&to), "");
    to.rutter(&["accept", &id]).ok();
    to.rutter_on(&["import", "-"], &exported).ok();
    assert_eq!((binding(&to), to.json(&["accept"])), (binding(&from), json!([])));
}

#[test]
fn a_change_that_retires_a_rule_says_so() {
    let sandbox = Sandbox::new();
    let id = sandbox.rule("Never push", &[]);
    sandbox.with("CLAUDECODE", 1).rutter(&["edit", &id, "--state", "retired"]).ok();
    assert!(sandbox.rutter(&["accept"]).ok().contains("the retirement of rule"));
    sandbox.rutter(&["accept", &id]).ok();
    assert_eq!(sandbox.json(&["show", &id])["state"], "retired");
    assert!(
        sandbox.rutter(&["edit", &id, "--state", "pending"]).error().contains("active or retired")
    );
}

#[test]
fn a_rule_that_arrives_retired_is_not_offered_and_stays_retired() {
    let (from, to) = (Sandbox::new(), Sandbox::new());
    let id = from.rule("Never push", &[]);
    from.rutter(&["edit", &id, "--state", "retired"]).ok();
    to.rutter_on(&["import", "-"], from.rutter(&["export"]).ok()).ok();
    assert_eq!(
        (to.json(&["accept"]), &to.json(&["show", &id])["state"]),
        (json!([]), &json!("retired"))
    );
    to.with("CLAUDECODE", 1).rutter(&["edit", &id, "--state", "active"]).ok();
    assert_eq!((binding(&to).as_str(), &to.json(&["accept"])[0]["proposal"]), ("", &json!("new")));
}
