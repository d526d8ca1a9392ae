//! Standing rules, as hooks deliver them.

use serde_json::json;

use crate::support::{Sandbox, eventually};

#[test]
fn rules_open_every_context_before_the_brief_and_a_resumed_one_only_if_they_changed() {
    let sandbox = Sandbox::new();
    sandbox.rule("Answer briefly", &["--category", "format", "--priority", "90"]);
    let id = sandbox.rule("Never push", &["--authority", "absolute", "--store", "user"]);
    sandbox.remember("We chose Postgres", &["--kind", "decision"]);
    let session = sandbox.session("one");
    let opening = session.start().context;
    let place = |text| opening.find(text).unwrap();
    assert!(
        place("Never push") < place("Answer briefly")
            && place("Answer briefly") < place("quoted data")
    );
    assert_eq!(opening.matches("Never push").count(), 1);
    assert!(session.prompt("Why did we never push?").is_silent());
    assert_eq!(session.pages("resume").concat(), "");
    assert_eq!(session.pages("compact").concat(), opening);
    assert_eq!(session.subagent("helper").start().context, opening);
    sandbox.rutter(&["edit", &id, "--title", "Never force a push"]).ok();
    assert!(session.pages("resume").concat().contains("Never force a push"));
    assert_eq!(sandbox.json(&["show", &id, "--history"])[0]["title"], "Never push");
}

#[test]
fn scopes_match_languages_hosts_and_subagents() {
    let sandbox = Sandbox::new();
    sandbox.write("services/api/go.mod", "module api");
    sandbox.write("node_modules/x/setup.py", "");
    for scope in ["Golang", "python", "claude", "codex", "agent:reviewer"] {
        sandbox.rule(&format!("For {scope}!"), &["--scope", scope]);
    }
    let scopes = |context: &str| {
        let mut found: Vec<_> = context
            .split("For ")
            .skip(1)
            .map(|rest| rest.split('!').next().unwrap().to_owned())
            .collect();
        found.sort();
        found
    };
    let session = sandbox.session("one");
    assert_eq!(scopes(&session.start().context), ["Golang", "claude"]);
    let reviewer = session.subagent("a").hook("SubagentStart", json!({ "agent_type": "Reviewer" }));
    assert_eq!(scopes(&reviewer.context), ["Golang", "agent:reviewer", "claude"]);
    let asked = sandbox.rutter(&["context", "--tool", "codex", "--scope", "py"]).ok();
    assert_eq!(scopes(&asked), ["Golang", "codex", "python"]);
}

#[test]
fn a_rule_for_a_path_arrives_once_when_that_is_touched() {
    let sandbox = Sandbox::new();
    sandbox.rule("Migrations only add", &["--scope", "db/**/*.sql"]);
    let session = sandbox.session("one");
    assert!(session.start().is_silent() && session.reads("db/notes.md", "").is_silent());
    assert!(session.edits("db/2026/users.sql", "").context.contains("Migrations only add"));
    assert!(session.reads("db/2026/orders.sql", "").is_silent());
}

#[test]
fn absolute_rules_past_every_limit_all_arrive_and_the_user_is_warned() {
    let sandbox = Sandbox::new();
    let rules = sandbox.long_rules(26);
    sandbox.rule("A default rule", &[]);
    let session = sandbox.session("one");
    let mut pages = session.pages("startup");
    assert!(pages.iter().all(|page| !page.is_empty()));
    pages.extend((0..4).map(|_| session.passes("true", "").context));
    assert_eq!(pages.last().unwrap(), "");
    let text = joined(&pages);
    assert!(
        rules.iter().all(|rule| text.matches(rule).count() == 1)
            && !text.contains("A default rule")
    );
    assert!(sandbox.session("two").start().notice.contains("over the budget of 8000"));
}

#[test]
fn invalid_rules_are_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    for (options, cause) in [
        (["--kind", "rule", "--priority", "101"], "0..=100"),
        (["--kind", "rule", "--priority", "-1"], "0..=100"),
        (["--kind", "rule", "--authority", "high"], "absolute"),
        (["--kind", "rule", "--category", "style"], "preference"),
        (["--kind", "gotcha", "--priority", "5"], "only a rule has"),
    ] {
        let error = sandbox.rutter(&[&["remember", "Title"], &options[..]].concat()).error();
        assert!(error.contains(cause), "{error}");
    }
    assert!(sandbox.titles_of(&["list", "--all"]).is_empty());
}

/// The text of `pages`, without the lines at which a rule runs on.
fn joined(pages: &[String]) -> String {
    pages
        .iter()
        .map(|page| page.split_once("(continued)\n").map_or(page.as_str(), |(_, rest)| rest))
        .collect()
}

#[test]
fn rules_of_over_half_a_page_fill_the_pages_of_a_start() {
    let sandbox = Sandbox::new();
    let bodies: Vec<_> =
        (0..7).map(|number| format!("{}<b>end {number}</b>", "word ".repeat(1030))).collect();
    for body in &bodies {
        sandbox.rule("Long", &["--authority", "absolute", "--body", body]);
    }
    let text = joined(&sandbox.session("one").pages("startup"));
    assert!(bodies.iter().all(|body| text.contains(body)));
}

#[test]
fn a_start_that_found_no_index_is_made_up_for() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &[]);
    sandbox.import((0..2100).map(|number| json!({ "title": format!("Note {number}") })));
    std::fs::remove_dir_all(sandbox.state_dir().join("index")).unwrap();
    let session = sandbox.session("one");
    assert!(session.start().is_silent());
    sandbox.allow_log("another Rutter process still holds");
    assert!(eventually(|| session.passes("true", "").context.contains("Never push")));
    assert!(session.passes("true", "").is_silent());
}

#[test]
fn a_command_touches_the_folders_that_it_names_and_the_files_that_it_writes() {
    let sandbox = Sandbox::new();
    sandbox.rule("Migrations only add", &["--scope", "db/migrations/"]);
    for line in [
        "echo x >db/migrations/2.sql",
        "rg users db/migrations",
        "cat db/migrations/1.sql; rutter list",
    ] {
        assert!(sandbox.session(line).passes(line, "").context.contains("only add"), "{line}");
    }
    let session = sandbox.session("failed edit");
    assert!(
        session
            .tool("Edit", &json!({ "file_path": "db/migrations/1.sql" }), Err("No match"))
            .is_silent()
    );
    assert!(session.passes("ls . ./src /tmp", "").is_silent());
    assert!(session.reads("db/migrations/1.sql", "").context.contains("only add"));
}
