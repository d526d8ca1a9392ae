//! The log that `RUTTER_LOG` switches on.

use std::fs;

use crate::support::Sandbox;

#[test]
fn it_says_what_a_hook_decided_and_holds_no_secret() {
    let sandbox = Sandbox::new().with("RUTTER_LOG", "debug");
    let id = sandbox.remember("The cache is cold", &["--kind", "gotcha", "--path", "cache.rs"]);
    let session = sandbox.session("one");
    session.reads("cache.rs", "");
    session.reads("cache.rs", "");
    session.reads("config/.env.staging", "API_TOKEN=plum-otter-9431-kettle");
    session.fails("deploy plum-otter-9431-kettle", "error: plum-otter-9431-kettle was refused");
    session.prompt("Connect to postgres://app:s3cr3tpassw0rd@db/app");
    session.finds_a_fix();
    session.stop();

    let log = fs::read_to_string(sandbox.data_dir().join("debug.log")).unwrap();
    for decision in ["chosen", "left out: already in the context"] {
        assert!(log.lines().any(|line| line.contains(decision) && line.contains(&id)), "{log}");
    }
    assert!(log.contains("outcome=Kept") && log.contains("[REDACTED]"), "{log}");
    assert!(!log.contains("plum-otter") && !log.contains("s3cr3tpassw0rd"), "{log}");
}

#[test]
fn it_is_not_written_unless_it_is_asked_for() {
    let sandbox = Sandbox::new();
    for sandbox in [sandbox.clone(), sandbox.with("RUTTER_LOG", "off")] {
        sandbox.session("one").finds_a_fix();
        assert!(!sandbox.data_dir().join("debug.log").exists());
    }
}
