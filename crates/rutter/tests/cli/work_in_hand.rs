//! The memories that a file, an edit, the branch and the changed files bring.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::Sandbox;

const TWICE: &str = "Stripe webhooks are delivered more than once";

#[test]
fn a_file_draws_by_tag_and_by_its_words_as_thresholds_and_multipliers_allow() {
    let sandbox = Sandbox::new();
    sandbox.remember(TWICE, &["--kind", "gotcha"]);
    sandbox.remember("Amounts are in cents", &["--kind", "gotcha", "--tag", "billing"]);
    assert_eq!(sandbox.session("a").reads("billing/a.py", "").titles(), ["Amounts are in cents"]);
    assert!(sandbox.session("b").reads("src/theme/stripe.css", "").is_silent());
    assert_eq!(sandbox.session("c").edits("a.ts", "verifyStripeWebhook(body)").titles(), [TWICE]);

    let path = "src/payments/stripe/webhook.ts";
    assert_eq!(sandbox.session("d").reads(path, "").titles(), [TWICE]);
    let strict = sandbox.with("RUTTER_INJECTION_TYPES_GOTCHA_THRESHOLD", 0.45);
    assert!(strict.session("e").reads(path, "").is_silent());
    assert_eq!(strict.session("f").edits(path, "x").titles(), [TWICE]);
}

/// A project with an old gotcha that has `options`, and more newer ones than a brief holds.
fn crowded(options: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("billing/refund.py", "a\n");
    sandbox.commit("Add refunds");
    sandbox.on_day(1).remember(TWICE, &[&["--kind", "gotcha"], options].concat());
    let later = sandbox.on_day(3);
    later.import((0..12).map(|page| json!({ "kind": "gotcha", "title": format!("Page {page}") })));
    later
}

fn is_briefed(sandbox: &Sandbox, session: &str) -> bool {
    sandbox.session(session).start().titles().contains(&TWICE)
}

#[test]
fn the_brief_prefers_what_is_anchored_to_a_changed_file() {
    for anchor in ["billing/refund.py", "billing", "billing/*.py"] {
        let sandbox = crowded(&["--path", anchor]);
        assert!(!is_briefed(&sandbox, "before"), "{anchor}");
        sandbox.write("billing/refund.py", "a\nb\n");
        // The file's clock may not have ticked since the commit.
        let file = File::open(sandbox.cwd.join("billing/refund.py")).unwrap();
        file.set_modified(SystemTime::now() + Duration::from_secs(1)).unwrap();
        assert!(is_briefed(&sandbox, "after"), "{anchor}");
    }
}

#[test]
fn the_brief_prefers_what_the_branch_is_named_for() {
    let sandbox = crowded(&[]);
    sandbox.git(&["checkout", "-qb", "fix/login-form"]);
    assert!(!is_briefed(&sandbox, "other"));
    sandbox.git(&["checkout", "-qb", "fix/stripe-webhooks"]);
    assert!(is_briefed(&sandbox, "named"));
}

#[test]
fn severity_counts_in_the_brief_and_among_equal_answers() {
    assert!(is_briefed(&crowded(&["--severity", "critical"]), "one"));
    let sandbox = Sandbox::new();
    for (title, severity) in
        [("Cache red", "low"), ("Cache blue", "critical"), ("Cache tan", "high")]
    {
        sandbox.remember(title, &["--severity", severity]);
    }
    assert_eq!(sandbox.titles_of(&["recall", "cache"]), ["Cache blue", "Cache tan", "Cache red"]);
}

#[test]
fn a_decision_is_anchored_to_the_files_that_it_names_and_keeps() {
    let sandbox = Sandbox::new();
    sandbox.write("src/db.rs", "a\n");
    for (title, paths) in [
        ("All queries go through `src/db.rs`.", json!(["src/db.rs"])),
        ("We will delete src/db.rs", json!(null)),
        ("Use Node.js and src/absent.rs", json!(null)),
    ] {
        let id = sandbox.remember(title, &["--kind", "decision"]);
        let shown = sandbox.json(&["show", &id]);
        let found = shown["paths"].as_array().filter(|paths| !paths.is_empty());
        assert_eq!(found, paths.as_array(), "{title}");
        sandbox.remember(title, &["--kind", "decision"]);
    }
    assert_eq!(sandbox.titles().len(), 3);
}

#[test]
fn a_lesson_is_anchored_to_the_configuration_that_fixed_it() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", "{}\n");
    for id in ["one", "two"] {
        let session = sandbox.session(id);
        session.fails("npm test", "Error: Cannot find module 'left-pad'");
        session.edits("package.json", "\"left-pad\": \"1\"");
        session.passes("npm test", "ok");
        session.stop();
    }
    assert_eq!(sandbox.json(&["list"])[0]["paths"], json!(["package.json"]));
}

#[test]
fn asking_what_was_decided_draws_the_latest_decisions() {
    let sandbox = Sandbox::new();
    sandbox.remember("Use Postgres", &["--kind", "decision"]);
    sandbox.remember("Builds are slow", &[]);
    for prompt in [
        "What did we decide earlier?",
        "What have we decided so far?",
        "Remind me what we agreed",
        "Which decisions were made last time?",
    ] {
        assert_eq!(sandbox.session(prompt).prompt(prompt).titles(), ["Use Postgres"], "{prompt}");
    }
    assert!(sandbox.session("topic").prompt("What did we decide about fonts?").is_silent());
}

#[test]
fn one_shared_word_of_many_is_no_answer() {
    let sandbox = Sandbox::new();
    sandbox.remember("The staging database is restored from a snapshot every night", &[]);
    let question = "pick a purple logo for the night edition newsletter";
    assert!(sandbox.titles_of(&["recall", question]).is_empty());
    assert!(sandbox.session("one").prompt(&format!("Why did we {question}?")).is_silent());
}
