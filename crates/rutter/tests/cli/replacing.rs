//! Memories that replace others, and memories that end on a date.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn state(sandbox: &Sandbox, id: &str) -> String {
    sandbox.json(&["show", id])["state"].as_str().unwrap().to_owned()
}

#[test]
fn a_replaced_memory_is_retired_and_says_what_replaced_it() {
    let sandbox = Sandbox::new();
    let [first, second] = ["Use npm", "Use yarn"].map(|title| sandbox.remember(title, &[]));
    let error = sandbox.rutter(&["remember", "X", "--replaces", &first, "--replaces", "vvvv"]);
    assert!(error.error().contains("vvvv"));
    assert_eq!(sandbox.titles().len(), 2);

    let new = sandbox.remember("Use pnpm", &["--replaces", &first, "--replaces", &second]);
    assert_eq!(sandbox.titles(), ["Use pnpm"]);
    for command in ["show", "why"] {
        let printed = sandbox.rutter(&[command, &first]).ok();
        assert!(printed.contains(&format!("by {} Use pnpm", &new[..8])), "{printed}");
    }
    assert!(sandbox.rutter(&["keep", &first, "--replaces", &new]).error().contains("not in use"));
    assert!(sandbox.rutter(&["keep", &new, "--replaces", &new]).error().contains("itself"));
    sandbox.rutter(&["edit", &first, "--state", "active"]).ok();
    assert!(sandbox.json(&["show", &first])["replaced_by"].is_null());
}

#[test]
fn an_agents_keep_retires_only_what_a_program_wrote_for_this_user() {
    let sandbox = Sandbox::new();
    let agent = sandbox.for_agent();
    let earlier = sandbox.on_day(1).say("From now on, use npm for every install.");
    let new = sandbox.on_day(2).say("From now on, deploy on Tuesdays only.");
    let later = sandbox.on_day(3).say("From now on, write commit messages in French.");
    let rule = sandbox.rule("A rule", &["--store", "team"]);
    let by_hand = sandbox.remember("By hand", &[]);
    let by_agent = agent.remember("By an agent", &[]);
    let shared = agent.remember("For the team", &["--store", "team"]);
    let notes = sandbox.git(&["for-each-ref", "refs/notes"]);

    let mut mcp = sandbox.mcp("claude");
    for (old, expected) in [
        (&earlier, "retired"),
        (&by_agent, "retired"),
        (&later, "active"),
        (&rule, "active"),
        (&by_hand, "active"),
        (&shared, "active"),
    ] {
        let answer = mcp.call("keep", &json!({ "id": new, "replaces": old })).unwrap();
        assert_eq!(state(&sandbox, old), expected, "{answer}");
        assert_eq!(answer.contains("Retired"), expected == "retired", "{answer}");
    }
    for id in [&rule, &by_hand, &shared] {
        let refusal = mcp.call("keep", &json!({ "id": id, "until": "2020-01-01" })).unwrap_err();
        assert!(refusal.contains("only a person"), "{refusal}");
    }
    assert_eq!(sandbox.git(&["for-each-ref", "refs/notes"]), notes);
    assert!(sandbox.rutter(&["accept", &rule]).ok().contains("the retirement of rule"));
    assert_eq!(state(&sandbox, &rule), "retired");
}

#[test]
fn an_agent_cannot_take_a_memory_out_of_use_for_the_team() {
    let sandbox = Sandbox::new();
    let agent = sandbox.for_agent();
    let shared = sandbox.remember("Use npm", &["--store", "team"]);
    for state in ["retired", "active"] {
        sandbox.rutter(&["edit", &shared, "--state", state]).ok();
    }
    let mut exported: Value = sandbox.rutter(&["export"]).ok().parse().unwrap();
    exported["state"] = "retired".into();
    let notes = sandbox.git(&["for-each-ref", "refs/notes"]);

    let arguments = json!({ "title": "Use yarn", "replaces": [shared] });
    let answer = sandbox.mcp("claude").call("remember", &arguments).unwrap();
    assert!(answer.contains("stays in use"), "{answer}");
    let new = agent.remember("Use pnpm", &["--replaces", &shared]);
    assert!(sandbox.json(&["show", &new])["links"].is_null());
    for command in [
        &["edit", &shared, "--state", "retired"][..],
        &["edit", &shared, "--until", "2020-01-01"],
        &["edit", &shared, "--revert", "2"],
        &["remember", "Use npm", "--store", "team", "--until", "2020-01-01"],
    ] {
        assert!(agent.rutter(command).error().contains("only a person"), "{command:?}");
    }
    let import = agent.rutter_on(&["import", "-"], exported.to_string());
    assert!(import.to_string().contains("only a person"), "{import}");
    assert_eq!(sandbox.git(&["for-each-ref", "refs/notes"]), notes);

    let rule = agent.rule("Use bun", &["--replaces", &shared]);
    assert_eq!(state(&sandbox, &shared), "active");
    sandbox.rutter(&["accept", &rule]).ok();
    assert_eq!(state(&sandbox, &shared), "retired");
}

#[test]
fn a_proposed_rule_replaces_nothing_until_it_is_accepted() {
    let sandbox = Sandbox::new();
    let old = sandbox.rule("Use npm", &[]);
    let arguments = json!({ "title": "Use pnpm", "kind": "rule", "replaces": [old] });
    sandbox.mcp("claude").call("remember", &arguments).unwrap();
    assert_eq!(sandbox.titles(), ["Use npm"]);
    assert!(sandbox.rutter(&["accept"]).ok().contains(&format!("(replaces {})", &old[..8])));
    sandbox.rutter_on(&["review"], "a\n").ok();
    assert_eq!(sandbox.titles(), ["Use pnpm"]);
}

#[test]
fn a_memory_holds_through_its_last_day_and_then_reaches_no_agent() {
    let sandbox = Sandbox::new();
    let first_day = sandbox.on_day(1);
    let until = ["--until", "2026-03-05"];
    let quote = first_day.say("From now on, mind the freeze on every branch.");
    first_day.for_agent().rutter(&[&["keep", &quote][..], &until].concat()).ok();
    first_day.rule("The freeze forbids merges", &until);
    first_day.rule("The freeze covers db", &[&until[..], &["--scope", "db/"]].concat());
    let options = [&until[..], &["--kind", "gotcha", "--path", "db/a.sql"]].concat();
    let gotcha = first_day.remember("The freeze breaks CI", &options);

    for (day, expected) in [(5, [3, 2, 4, 4]), (6, [0; 4])] {
        let today = sandbox.on_day(day);
        let texts = [
            today.session(&format!("start {day}")).start().context,
            today.session(&format!("read {day}")).reads("db/a.sql", "").context,
            today.titles_of(&["recall", "freeze"]).concat(),
            today.titles().concat(),
        ];
        let counts = texts.each_ref().map(|text| text.matches("freeze").count());
        // The read brings the rule for its path and the gotcha.
        assert_eq!(counts, expected, "{texts:?}");
    }
    let after = sandbox.on_day(6);
    assert_eq!(after.rutter(&["list", "--all"]).ok().matches("ended 2026-03-05").count(), 4);
    assert_eq!(after.json(&["show", &gotcha])["ended"], true);
    after.rutter(&["edit", &gotcha, "--until", ""]).ok();
    assert_eq!(after.titles(), ["The freeze breaks CI"]);
}

#[test]
fn memories_that_have_ended_take_no_place_in_the_brief() {
    let sandbox = Sandbox::new();
    sandbox.on_day(1).remember("Lasting", &["--until", "2027-01-01"]);
    for number in 0..11 {
        sandbox.on_day(2).remember(&format!("Passing {number}"), &["--until", "2026-03-02"]);
    }
    assert_eq!(sandbox.on_day(3).session("one").start().titles(), ["Lasting"]);
}

#[test]
fn a_date_that_cannot_be_read_stores_nothing() {
    let sandbox = Sandbox::new();
    let arguments = json!({ "title": "Freeze", "until": "Friday" });
    assert!(sandbox.mcp("claude").call("remember", &arguments).unwrap_err().contains("`until`"));
    assert_eq!(sandbox.titles().len(), 0);
}
