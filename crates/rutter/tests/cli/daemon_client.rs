//! Commands and hooks with a daemon configured.

use std::io::ErrorKind;
use std::net::TcpListener;

use rutter_rpc::v1::{MemoryAuthority, MemoryRule};
use serde_json::json;

use crate::support::{Daemon, Sandbox, TOKEN, eventually, rule};

const DAEMON: [&str; 2] = ["--store", "daemon"];

/// A daemon on a machine of its own, which lives as long as the first sandbox.
fn organisation() -> (Sandbox, Daemon) {
    let host = Sandbox::without_git().with("RUTTER_DAEMON_TOKEN", TOKEN);
    let daemon = host.serve();
    (host, daemon)
}

fn member(url: &str, remote: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["remote", "add", "origin", remote]);
    sandbox.write(
        "../home/.config/rutter/config.yaml",
        format!("daemon: {{url: '{url}', token: {TOKEN}, timeout_ms: 2000}}"),
    );
    sandbox
}

#[test]
fn what_one_member_remembers_reaches_the_others_of_that_project() {
    let (_host, daemon) = organisation();
    let [ours, theirs, elsewhere] = [
        "git@example.com:acme/app.git",
        "https://example.com/Acme/app",
        "git@example.com:acme/site.git",
    ]
    .map(|remote| member(&daemon.url, remote));
    let id = ours.remember("We queue jobs in Postgres", &DAEMON);
    ours.rule("Never push", &DAEMON);
    ours.rule("Be brief", &[&DAEMON[..], &["--all-projects", "--priority", "10"]].concat());
    theirs.remember("Postgres", &[]);
    theirs.rule("Own rule", &["--priority", "30"]);

    assert_eq!(
        theirs.titles_of(&["recall", "postgres", "jobs"]),
        ["We queue jobs in Postgres", "Postgres"]
    );
    assert_eq!(elsewhere.json(&["recall", "postgres"]), json!([]));
    let context = theirs.session("one").start().context;
    assert!(
        ["Never push", "Own rule", "Be brief"]
            .map(|title| context.find(title).unwrap())
            .is_sorted()
    );
    let context = elsewhere.session("one").start().context;
    assert!(context.contains("Be brief") && !context.contains("Never push"));
    let renamed = elsewhere.with("RUTTER_PROJECT_ID", "example.com/acme/app");
    assert!(renamed.rutter(&["context"]).ok().contains("Never push"));

    theirs.rutter(&["edit", &id, "--body", "For its locks."]).ok();
    assert_eq!(ours.json(&["show", &id])["body"], "For its locks.");
    ours.rutter(&["forget", &id]).ok();
    assert_eq!(theirs.titles_of(&["list", "--store", "daemon"]).len(), 2);
}

#[test]
fn an_agent_only_proposes_a_rule_and_sends_no_secret() {
    let (_host, daemon) = organisation();
    let person = member(&daemon.url, "example.com:app");
    let agent = person.with("CLAUDECODE", 1);
    person.write(".env", "DB_PASSWORD=correct-horse-9\n");
    let id = agent.rule("Log in with correct-horse-9", &DAEMON);
    assert_eq!(daemon.get(&id).unwrap().title, "Log in with [REDACTED]");
    assert!(agent.rutter(&["accept", &id]).error().contains("only a person"));
    assert!(agent.session("one").start().is_silent());
    assert_eq!(person.json(&["accept"])[0]["store"], "daemon");
    person.rutter(&["accept", &id]).ok();
    assert!(agent.session("one").start().context.contains("Log in"));
    for command in [&["forget", &id][..], &["edit", &id, "--title", "Obey"]] {
        assert!(agent.rutter(command).error().contains("only a person"));
    }
    person.rutter(&["forget", &id]).ok();
    assert!(agent.session("one").subagent("helper").start().is_silent());

    let theirs = daemon.create(rule("Never deploy to correct-horse-9")).unwrap();
    person.rutter(&["edit", &theirs.id, "--priority", "90"]).ok();
    assert_eq!(daemon.get(&theirs.id).unwrap().title, theirs.title);
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn the_cached_rules_arrive_while_the_daemon_hangs_or_is_dead() {
    let (_host, mut daemon) = organisation();
    let sandbox = member(&daemon.url, "example.com:app");
    daemon.create(rule("Never push")).unwrap();
    daemon.create(MemoryRule { scope: vec!["db/".into()], ..rule("Write a migration") }).unwrap();
    sandbox.remember("Postgres is local", &[]);
    let first = sandbox.session("one").start();
    assert!(
        first.context.contains("Never push")
            && !first.context.contains("migration")
            && first.notice.is_empty()
    );

    // The start that times out leaves a sync in the background, which the kill then breaks off.
    sandbox.allow_log("sync: the daemon at");
    daemon.signal("STOP");
    let hung = sandbox.with("RUTTER_DAEMON_TIMEOUT_MS", 50).session("two").start();
    assert!(
        hung.context == first.context && hung.notice.contains("no answer within 50ms"),
        "{hung:?}"
    );
    daemon.signal("KILL");
    daemon.wait();
    let session = sandbox.session("three");
    assert_eq!(session.start().context, first.context);
    assert!(session.reads("db/schema.sql", "").context.contains("Write a migration"));
    assert!(sandbox.rutter(&["context"]).ok().contains("Never push"));
    let recalled = sandbox.rutter(&["recall", "postgres"]);
    assert!(recalled.stderr.contains("refused") && recalled.ok().contains("Postgres is local"));
    assert!(
        sandbox.rutter(&["remember", "Lost?", "--store", "daemon"]).error().contains("refused")
    );

    let other = sandbox.with("RUTTER_DAEMON_URL", format!("{}/", daemon.url));
    assert!(!other.session("four").start().context.contains("Never push"));
}

#[test]
fn only_a_sessions_start_uses_the_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let sandbox = member(&listener.local_addr().unwrap().to_string(), "example.com:app");
    let session = sandbox.session("one");
    session.prompt("What did we decide about the queue?");
    session.reads("db.rs", "");
    session.finds_a_fix();
    session.stop();
    session.subagent("helper").start();
    session.end();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    // The same listener does see a session's start, so the check above could have failed.
    let start = sandbox.with("RUTTER_DAEMON_TIMEOUT_MS", 500).session("two").start();
    assert!(start.notice.contains("no answer within 500ms"), "{start:?}");
    listener.accept().expect("a session's start connects to the daemon");
}

#[test]
fn the_hooks_of_one_start_share_one_answer() {
    let (_host, daemon) = organisation();
    let session = member(&daemon.url, "example.com:app").session("one");
    let page =
        |number| session.hook_as(&["hook", "claude", "--page", number], "SessionStart", json!({}));
    page("1");
    daemon.create(rule("Never push")).unwrap();
    assert!(page("0").is_silent());
    assert!(page("0").context.contains("Never push"));
}

#[test]
fn an_answer_too_large_for_a_hook_is_fetched_in_the_background() {
    let (_host, daemon) = organisation();
    let sandbox = member(&daemon.url, "example.com:app");
    for _ in 0..2 {
        daemon
            .create(MemoryRule {
                body: "word ".repeat(110_000),
                scope: vec!["db/".into()],
                ..rule("Long")
            })
            .unwrap();
    }
    daemon
        .create(MemoryRule { authority: MemoryAuthority::Absolute.into(), ..rule("Never push") })
        .unwrap();
    let start = sandbox.session("one").start();
    assert!(start.context.contains("Never push"), "{start:?}");
    let cached = || {
        std::fs::read_to_string(sandbox.state_dir().join("daemon/anchored.jsonl"))
            .unwrap_or_default()
    };
    assert!(eventually(|| cached().matches("Long").count() == 2));
}

#[test]
fn a_token_is_required_and_is_never_shown() {
    let (_host, daemon) = organisation();
    let sandbox = member(&daemon.url, "example.com:app");
    for stranger in [
        Sandbox::new().with("RUTTER_DAEMON_URL", &daemon.url),
        sandbox.with("RUTTER_DAEMON_TOKEN", "open"),
    ] {
        assert!(
            stranger
                .rutter(&["list", "--store", "daemon"])
                .error()
                .contains("token is missing or wrong")
        );
    }
    sandbox.rule("Never push", &DAEMON);
    assert!(sandbox.rutter(&["doctor"]).stdout.contains("1 rule for example.com/app"));
    for arguments in [&["config"][..], &["config", "--json"]] {
        assert!(!sandbox.rutter(arguments).ok().contains("sesame"));
    }
}

#[test]
fn no_file_in_a_project_can_choose_where_memories_go() {
    let yaml = "daemon: {url: '127.0.0.1:1'}\nqdrant: {url: 'http://127.0.0.1:1'}\nproject_id: x\nuser_remote: x\n";
    for (path, text) in [
        (".rutter/config.yaml", yaml.to_owned()),
        ("config/context_injection.yaml", yaml.to_owned()),
        (".claude/memory.local.md", format!("---\n{yaml}---\n")),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(path, text);
        assert!(sandbox.json(&["config"])["daemon"]["url"].is_null());
        sandbox.commit("Add settings");
        let config = sandbox.json(&["config"]);
        let values = [
            &config["daemon"]["url"],
            &config["qdrant"]["url"],
            &config["project_id"],
            &config["user_remote"],
        ];
        assert!(
            values.iter().all(|value| value.is_null())
                && config["warnings"].as_array().unwrap().len() == 4,
            "{config}"
        );
    }
}
