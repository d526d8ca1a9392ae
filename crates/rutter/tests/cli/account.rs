//! `why` and `stats`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::Sandbox;

#[test]
fn every_injection_and_recurrence_is_accounted_for() {
    let sandbox = Sandbox::new();
    let first = sandbox.session("one");
    first.finds_a_fix();
    first.stop();
    let warned = sandbox.on_day(2).session("two");
    warned.start();
    for session in [warned, sandbox.on_day(3).session("three")] {
        for _ in 0..2 {
            session.fails("./build.sh", "error: SDK_ROOT is not set");
        }
    }
    let id = sandbox.json(&["list"])[0]["id"].as_str().unwrap()[..8].to_owned();
    assert_snapshot!(sandbox.rutter(&["why", &id]).ok().replace(&id, "ID"), @"
    ID `./build.sh` needs `SDK_ROOT=/opt/sdk`

    Captured 2026-03-01 12:00 UTC, with a score of 0.90
      seen in session one, call call_0
      seen in session one, call call_1
    In the turn of 2026-03-01 12:00 UTC, claude, on main, session one
        Agent: Done.
        Ran: ./build.sh
        Ran: SDK_ROOT=/opt/sdk ./build.sh
    Injected 3 times
      2026-03-02 12:00 UTC        session start (session two)
      2026-03-02 12:00 UTC  1.00  failure: error: SDK_ROOT is not set (session two)
      2026-03-03 12:00 UTC  0.99  failure: error: SDK_ROOT is not set (session three)
    ");
    let tokens = sandbox.json(&["stats"])["tokens"].as_u64().unwrap();
    assert!((160..210).contains(&tokens), "{tokens}");
    assert_snapshot!(sandbox.rutter(&["stats"]).ok().replace(&format!("about {tokens}"), "about N"), @"
    memories    1 gotcha, 0 retired
    captures    1, and 0 suggestions
    asks        0, and 0 answered
    injections  3 in 2 sessions, since 2026-03-02 12:00 UTC
    tokens      about N for memories, and 32 for rules and the rest
    recurred    1 with a warning, 1 without
    stopped     0 calls by guards
    ");
    assert_eq!(sandbox.json(&["why", &id])["injections"][2]["score"], json!(0.9932));
}

#[test]
fn the_activity_log_is_bounded() {
    let sandbox = Sandbox::new();
    sandbox.remember("Hello", &[]);
    let log = sandbox.state_dir().join("activity.log");
    for session in ["one", "two", "three"] {
        sandbox.write(&log, "x".repeat(1 << 20));
        sandbox.session(session).start();
    }
    assert!(!log.exists() && log.with_extension("old").exists());
    assert_eq!(sandbox.json(&["stats"])["injections"], 1);
}
