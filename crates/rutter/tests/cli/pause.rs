//! A pause stops what hooks do with memories in one project, and leaves the rules.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_paused_project_keeps_its_rules_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &[]);
    sandbox.remember("We chose Postgres", &["--kind", "decision"]);
    let before = sandbox.titles();
    assert!(sandbox.for_agent().rutter(&["pause"]).error().contains("only a person"));
    assert!(sandbox.rutter(&["pause"]).ok().starts_with("Paused"));
    assert!(sandbox.doctor_check("Pause").unwrap().contains("rutter resume"));

    let session = sandbox.session("one");
    let start = session.start();
    assert!(start.notice.contains("paused"), "{start:?}");
    assert!(start.context.contains("Never push") && !start.context.contains("Postgres"));
    session.prompt("From now on, always use pnpm instead of npm.");
    session.finds_a_fix();
    assert!(session.stop().is_silent());
    let other = sandbox.clone_of(".", "../other");
    assert!(!other.session("elsewhere").start().notice.contains("paused"));

    sandbox.for_agent().rutter(&["resume"]).error();
    assert!(sandbox.rutter(&["resume"]).ok().starts_with("Resumed"));
    session.stop();
    assert_eq!(sandbox.titles(), before);
    assert_eq!(sandbox.json(&["history", "pnpm"]), json!([]));
    assert!(sandbox.injects_at_start("Postgres"));
}

#[test]
fn what_was_recorded_before_a_pause_is_learned_after_it() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.finds_a_fix();
    sandbox.rutter(&["pause"]).ok();
    session.end();
    sandbox.rutter(&["resume"]).ok();
    sandbox.session("two").start();
    assert_eq!(sandbox.titles().len(), 1);
}
