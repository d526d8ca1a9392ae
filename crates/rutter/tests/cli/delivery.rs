//! What reaches the model, and when.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn with_no_memories_every_hook_is_silent() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    let replies = [
        session.start(),
        session.prompt("Why did we do it?"),
        session.reads("a.rs", ""),
        session.fails("make", "error"),
        session.stop(),
        session.end(),
    ];
    assert!(replies.iter().all(crate::support::Reply::is_silent), "{replies:?}");
}

#[test]
fn the_brief_holds_ten_with_blockers_decisions_and_recurring_gotchas_first() {
    let sandbox = Sandbox::new();
    sandbox.remember("Staging is down", &["--kind", "blocker"]);
    sandbox.remember("Use Postgres", &["--kind", "decision"]);
    for id in ["one", "two"] {
        let session = sandbox.session(id);
        session.finds_a_fix();
        session.stop();
    }
    sandbox.on_day(5).import((0..20).map(|n| json!({ "title": format!("Trivia {n}") })));
    let brief = sandbox.on_day(6).session("three").start();
    let first = ["Staging is down", "Use Postgres", "`./build.sh` needs `SDK_ROOT=/opt/sdk`"];
    assert_eq!((&brief.titles()[..3], brief.titles().len()), (&first[..], 10));
}

#[test]
fn the_brief_returns_after_compaction_and_for_subagents_but_not_on_resuming() {
    let sandbox = Sandbox::new();
    sandbox.remember("Use Postgres", &["--kind", "decision"]);
    let session = sandbox.session("one");
    let brief = session.start();
    assert_eq!(brief.titles(), ["Use Postgres"]);
    assert!(session.hook("SessionStart", json!({ "source": "resume" })).is_silent());
    assert_eq!(session.hook("SessionStart", json!({ "source": "compact" })), brief);
    assert_eq!(session.subagent("a").start(), brief);
}

#[test]
fn every_trigger_phrase_brings_back_what_matches() {
    let sandbox = Sandbox::new();
    sandbox.remember("Use Postgres for the job queue", &["--kind", "decision"]);
    sandbox.remember("Icons are drawn at 24 pixels", &[]);
    for prompt in [
        "Why did we pick Postgres?",
        "What was the decision on the queue?",
        "REMIND ME about postgres",
        "Continue from the job queue work",
        "Continue where we stopped with Postgres",
        "Last time we talked about Postgres",
        "Previously we chose a job queue",
        "The job queue from earlier",
        "What is the plan for the job queue?",
        "Is the blocker still Postgres?",
        "What happened with Postgres?",
    ] {
        let reply = sandbox.session(prompt).prompt(prompt);
        assert_eq!(reply.titles(), ["Use Postgres for the job queue"], "{prompt}");
    }
    assert!(sandbox.session("other").prompt("Why did we rename the mascot?").is_silent());
}

#[test]
fn a_gotcha_comes_with_its_file_once_for_each_context() {
    let sandbox = Sandbox::new();
    sandbox.remember("Never reorder these", &["--kind", "gotcha", "--path", "db/migrations"]);
    let session = sandbox.session("one");
    assert!(session.reads("db/seeds.sql", "").is_silent());
    assert_eq!(session.reads("db/migrations/1.sql", "").titles(), ["Never reorder these"]);
    assert!(session.edits("db/migrations/2.sql", "").is_silent());
    assert_eq!(session.subagent("a").edits("db/migrations/2.sql", "").titles().len(), 1);
    assert_eq!(sandbox.session("two").passes("cat db/migrations/1.sql", "").titles().len(), 1);
}

#[test]
fn parallel_calls_are_told_once() {
    let sandbox = Sandbox::new();
    sandbox.remember("Generated, do not edit", &["--kind", "gotcha", "--path", "*.pb.go"]);
    let told: usize = std::thread::scope(|scope| {
        let read = || sandbox.session("one").reads("api/a.pb.go", "").titles().len();
        [(); 8].map(|()| scope.spawn(read)).into_iter().map(|call| call.join().unwrap()).sum()
    });
    assert_eq!(told, 1);
}

#[test]
fn a_captured_fix_comes_with_the_same_error_and_no_other() {
    let sandbox = Sandbox::new();
    let first = sandbox.session("one");
    first.finds_a_fix();
    first.stop();
    let second = sandbox.session("two");
    assert!(second.fails("make docs", "error: sphinx crashed").is_silent());
    let reply = second.fails("cd . && ./build.sh --fast", "building\nerror: SDK_ROOT is not set");
    assert!(reply.context.contains("`SDK_ROOT=/opt/sdk ./build.sh`"), "{reply:?}");
}

#[test]
fn a_written_gotcha_comes_with_the_command_error_or_site_that_it_names() {
    let sandbox = Sandbox::new();
    for title in
        ["npm test needs TZ=UTC", "Connection refused on 5432", "docs.example.org refuses robots"]
    {
        sandbox.remember(title, &["--kind", "gotcha"]);
    }
    let session = sandbox.session("one");
    assert!(session.passes("npm run build", "").is_silent());
    assert_eq!(session.passes("npm test -- a", "").titles(), ["npm test needs TZ=UTC"]);
    let reply = session.fails("./serve", "connect to port 5432 failed: Connection refused");
    assert_eq!(reply.titles(), ["Connection refused on 5432"]);
    let reply =
        session.tool("WebFetch", &json!({ "url": "https://docs.example.org/a" }), Err("403"));
    assert_eq!(reply.titles(), ["docs.example.org refuses robots"]);
}

#[test]
fn those_past_the_limit_come_with_the_next_call() {
    let sandbox = Sandbox::new();
    sandbox.import(
        (0..8).map(|n| json!({ "title": n.to_string(), "kind": "gotcha", "paths": ["a.rs"] })),
    );
    let session = sandbox.session("one");
    assert_eq!([(); 3].map(|()| session.reads("a.rs", "").titles().len()), [5, 3, 0]);
}

#[test]
fn what_the_brief_cut_short_comes_whole_with_its_cue_and_not_again_on_resuming() {
    let sandbox = Sandbox::new();
    let body = format!("{}The end.", "Long. ".repeat(100));
    sandbox.remember("Long", &["--kind", "gotcha", "--path", "a.rs", "--body", &body]);
    let session = sandbox.session("one");
    assert!(session.start().context.contains("`rutter show ID` has the rest"));
    assert!(session.hook("SessionStart", json!({ "source": "resume" })).is_silent());
    assert!(session.reads("a.rs", "").context.contains("The end."));
}
