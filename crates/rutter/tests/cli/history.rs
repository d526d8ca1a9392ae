//! The history: keeping turns, searching them, and taking them out again.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_private, eventually, files_under};

const ASKED: &str = "Why is the Redis cache so flaky?";
const ANSWER: &str = "Its eviction policy dropped the sessions, so I moved them to Postgres.";

/// One turn through the hooks.
fn talk(sandbox: &Sandbox, session: &str, prompt: &str, reply: &str) {
    let session = sandbox.session(session);
    session.prompt(prompt);
    session.hook("Stop", json!({ "last_assistant_message": reply }));
}

fn line(session: &str, kind: &str, content: impl Into<Value>) -> String {
    let line = json!({
        "type": kind, "sessionId": session, "cwd": "/gone", "gitBranch": "past",
        "timestamp": "2026-02-01T10:00:00Z", "message": { "content": content.into() },
    });
    format!("{line}\n")
}

/// A transcript in which the user and the agent speak by turns.
fn transcript(session: &str, messages: &[&str]) -> String {
    let kinds = ["user", "assistant"].into_iter().cycle();
    kinds.zip(messages).map(|(kind, text)| line(session, kind, *text)).collect()
}

/// Returns how many turns were new.
fn backfill(sandbox: &Sandbox, transcript: &str) -> Value {
    let path = sandbox.home().join("past.jsonl");
    fs::write(&path, transcript).unwrap();
    sandbox.json(&["backfill", path.to_str().unwrap()])["turns"].take()
}

fn found(sandbox: &Sandbox, arguments: &[&str], field: &str) -> Vec<String> {
    let passages = sandbox.json(&[&["history"], arguments].concat());
    passages.as_array().unwrap().iter().map(|it| it[field].as_str().unwrap().to_owned()).collect()
}

fn texts(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    found(sandbox, arguments, "text")
}

/// Rutter's files that have `word`.
fn files_with(sandbox: &Sandbox, word: &str) -> Vec<PathBuf> {
    let mut files = [files_under(&sandbox.state_dir()), files_under(&sandbox.data_dir())].concat();
    let text = |path: &PathBuf| {
        String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).to_lowercase()
    };
    files.retain(|path| text(path).contains(word));
    files
}

/// Indexes all turns beside many others, and returns the files of the index that hold terms. Those are
/// encoded, so only a file's removal shows that they are gone.
fn indexed(sandbox: &Sandbox) -> Vec<PathBuf> {
    backfill(sandbox, &transcript("other", &["Hello"; 40]));
    let mut files = files_under(&sandbox.state_dir().join("history/index"));
    files.retain(|path| path.extension() == Some("term".as_ref()));
    assert!(!files.is_empty());
    files
}

#[test]
fn a_turn_is_found_as_soon_as_it_ends_and_whatever_becomes_of_the_index() {
    let sandbox = Sandbox::new();
    talk(&sandbox, "one", ASKED, ANSWER);
    let expected = [format!("User: {ASKED}\nAgent: {ANSWER}")];
    assert_eq!(texts(&sandbox, &["flaky", "caches"]), expected);

    sandbox.rutter(&["reindex"]).ok();
    talk(&sandbox, "one", "And the queue?", "Kafka stays.");
    assert_eq!(texts(&sandbox, &["kafka"]).len(), 1);
    sandbox.session("one").end();
    talk(&sandbox, "one", "Resumed", "Kafka goes.");
    assert_eq!(texts(&sandbox, &["kafka"]).len(), 2);
    assert_eq!(found(&sandbox, &["flaky"], "resume"), ["claude --resume one"]);

    let history = sandbox.state_dir().join("history");
    for file in files_under(&history) {
        assert_private(&file);
    }
    for file in files_under(&history.join("index")) {
        fs::write(file, "damaged").unwrap();
    }
    assert_eq!(texts(&sandbox, &["flaky"]), expected);
    fs::remove_dir_all(history.join("index")).unwrap();
    assert_eq!(texts(&sandbox, &["flaky"]), expected);
    assert!(!sandbox.rutter(&["export"]).ok().contains("flaky"));
}

#[test]
fn the_end_of_a_long_reply_is_found_and_indexed_in_the_background() {
    let sandbox = Sandbox::new();
    let reply = format!("{}The culprit was the zeppelin.", "Nothing to see here.\n".repeat(900));
    talk(&sandbox, "one", "Look", &reply);
    talk(&sandbox, "one", "Look again", &"Still nothing here.\n".repeat(900));
    assert!(texts(&sandbox, &["zeppelin"])[0].contains("The culprit was the zeppelin."));
    assert!(eventually(|| files_under(&sandbox.state_dir().join("history/pending")).is_empty()));
    assert!(sandbox.state_dir().join("history/index").is_dir());
}

#[test]
fn hooks_and_backfills_give_each_turn_once() {
    let sandbox = Sandbox::new();
    talk(&sandbox, "one", "yes", "Second.");
    let messages = ["yes", "First.", "yes", "Second.", "Go on"];
    assert_eq!(backfill(&sandbox, &transcript("one", &messages)), 2);
    assert_eq!(backfill(&sandbox, &transcript("one", &messages)), 0);
    assert_eq!(texts(&sandbox, &[]).len(), 3);

    assert_eq!(backfill(&sandbox, &transcript("two", &["Go on"])), 1);
    talk(&sandbox, "two", "Go on", "Third.");
    assert_eq!(texts(&sandbox, &["--session", "two"]), ["User: Go on\nAgent: Third."]);
}

#[test]
fn a_journal_that_is_read_again_adds_nothing() {
    let sandbox = Sandbox::new();
    talk(&sandbox, "one", ASKED, ANSWER);
    fs::remove_dir_all(sandbox.data_dir().join("sessions")).unwrap();
    talk(&sandbox, "one", "Thanks", "Bye.");
    assert_eq!(texts(&sandbox, &[]).len(), 2);
}

#[test]
fn filters_narrow_a_search_and_neighbours_widen_it() {
    let sandbox = Sandbox::new().on_day(9);
    backfill(
        &sandbox,
        &transcript("old", &["Hello", "Hi.", ASKED, ANSWER, "Thanks", "Bye.", "Wait"]),
    );
    sandbox.git(&["checkout", "-qb", "cache"]);
    sandbox.session("new").prompt("Tune Redis");
    sandbox.session("new").edits("src/cache/pool.rs", "size = 8");
    sandbox.session("new").stop();
    for (filter, expected) in [
        (["--since", "2026-03-09"], &["new"][..]),
        (["--until", "2026-02-01"], &["old"]),
        (["--branch", "past"], &["old"]),
        (["--branch", "cache"], &["new"]),
        (["--path", "src/cache"], &["new"]),
        (["--path", "*.rs"], &["new"]),
        (["--path", "src/cach"], &[]),
        (["--host", "codex"], &[]),
    ] {
        assert_eq!(
            found(&sandbox, &[&["redis"][..], &filter].concat(), "session"),
            expected,
            "{filter:?}"
        );
    }
    assert_eq!(
        found(&sandbox.with("CLAUDE_CODE_SESSION_ID", "new"), &["redis"], "session"),
        ["old"]
    );

    let hit = &sandbox.json(&["history", "eviction", "--around", "1"])[0];
    assert_eq!(hit["before"][0]["text"], "User: Hello\nAgent: Hi.");
    assert_eq!(hit["after"].as_array().unwrap().len(), 1);

    let mut mcp = sandbox.mcp("claude");
    let answer =
        mcp.call("history", &json!({ "query": "eviction", "around": 1, "branch": "" })).unwrap();
    assert!(
        answer.contains(&format!("> Agent: {ANSWER}")) && answer.contains("> User: Thanks"),
        "{answer}"
    );
    assert!(mcp.call("history", &json!({ "since": "last week" })).unwrap_err().contains("`since`"));
}

#[test]
fn a_question_that_no_memory_answers_draws_passages_once_and_only_if_they_are_relevant() {
    let sandbox = Sandbox::new().on_day(3).with("RUTTER_HANDOFF_ENABLED", false);
    let question = "Why did we abandon the flaky Redis cache?";
    talk(&sandbox, "one", ASKED, ANSWER);
    assert_eq!(sandbox.session("one").prompt(question).context, "");

    let session = sandbox.session("two");
    for unrelated in [
        "Remind me why the Redis license changed owners",
        "The earlier Redis cache was flaky",
        ASKED,
    ] {
        assert_eq!(session.prompt(unrelated).context, "", "{unrelated}");
    }
    let context = session.prompt(question).context;
    assert!(
        context.contains("From 2026-03-03") && context.contains(&format!("> Agent: {ANSWER}")),
        "{context}"
    );
    assert_eq!(session.prompt(question).context, "");

    talk(&sandbox, "three", &format!("Look:\n{context}"), "Seen.");
    assert_eq!(found(&sandbox, &["eviction"], "session"), ["one"]);
    sandbox.remember("The Redis cache was flaky because of its eviction policy", &[]);
    let context = sandbox.session("four").prompt(question).context;
    assert!(context.contains("eviction") && !context.contains("Postgres"), "{context}");
}

#[test]
fn an_erased_session_leaves_no_bytes_and_does_not_come_back() {
    let sandbox = Sandbox::new();
    talk(&sandbox, "kept", ASKED, ANSWER);
    talk(&sandbox, "gone", "Plan the zeppelin", "Planned.");
    let term_files = indexed(&sandbox);
    assert!(sandbox.rutter(&["history", "--erase", "gon"]).error().contains("nothing is stored"));

    sandbox.rutter(&["history", "--erase", "gone"]).ok();
    assert_eq!(backfill(&sandbox, &transcript("gone", &["Plan the zeppelin", "Planned."])), 0);
    assert_eq!(files_with(&sandbox, "zeppelin"), [] as [PathBuf; 0]);
    assert!(!term_files.iter().any(|file| file.exists()));
    talk(&sandbox, "gone", "More", "Done.");
    assert_eq!(found(&sandbox, &["more", "done", "redis"], "session"), ["kept"]);
}

#[test]
fn a_purge_masks_its_words_in_the_history_and_in_later_backfills() {
    let sandbox = Sandbox::new().on_day(1);
    talk(&sandbox, "one", "Bill Zeppelin today", "Billed.");
    let term_files = indexed(&sandbox);
    let id = sandbox.remember("Zeppelin", &[]);
    sandbox.rutter(&["forget", "--purge", &id]).ok();
    assert_eq!(backfill(&sandbox, &transcript("two", &["Bill zeppelin twice", "Billed."])), 1);

    assert_eq!(files_with(&sandbox, "zeppelin"), [] as [PathBuf; 0]);
    assert!(!term_files.iter().any(|file| file.exists()));
    assert_eq!(texts(&sandbox, &["twice"]), ["User: Bill [REDACTED] twice\nAgent: Billed."]);
}

#[test]
fn a_secret_that_shows_later_is_masked_in_earlier_turns_and_in_the_index() {
    let sandbox = Sandbox::new();
    talk(&sandbox, "one", "Log in with zeppelinwalrus", "Logged in.");
    let term_files = indexed(&sandbox);
    sandbox.session("one").reads(".env", "DB_PASSWORD=zeppelinwalrus\n");
    assert_eq!(texts(&sandbox, &["log"]), ["User: Log in with [REDACTED]\nAgent: Logged in."]);
    assert!(eventually(|| files_under(&sandbox.state_dir().join("history/pending")).is_empty()));
    assert_eq!(files_with(&sandbox, "zeppelin"), [] as [PathBuf; 0]);
    assert!(!term_files.iter().any(|file| file.exists()));
}

#[test]
#[cfg_attr(windows, ignore = "its transcript has paths without a drive")]
fn a_transcript_of_many_pieces_reads_as_one() {
    let sandbox = Sandbox::new();
    let padding = line("one", "progress", "x".repeat(5 << 20));
    let read = json!([{ "type": "tool_use", "id": "c", "name": "Read", "input": { "file_path": ".env" } }]);
    let result = json!([{ "type": "tool_result", "tool_use_id": "c", "content": "DB_PASSWORD=zeppelinwalrus" }]);
    let parts = [
        transcript("one", &["Log in with zeppelinwalrus", "Trying."]),
        line("one", "assistant", read),
        line("one", "user", result),
        line("one", "assistant", "Logged in."),
    ];
    assert_eq!(backfill(&sandbox, &parts.join(&padding)), 1);
    let expected =
        "User: Log in with [REDACTED]\nAgent: Trying.\nAgent: Logged in.\nFile: /gone/.env";
    assert_eq!(texts(&sandbox, &["log"]), [expected]);
}

#[test]
fn the_transcripts_of_every_host_are_read() {
    let at = "2026-02-01T10:00:00Z";
    let codex =
        |kind: &str, payload: Value| json!({ "timestamp": at, "type": kind, "payload": payload });
    let messages = [("1", "user", ASKED), ("2", "gemini", ANSWER)].map(
        |(id, kind, text)| json!({ "id": id, "timestamp": at, "type": kind, "content": text }),
    );
    let [asked, answered] = &messages;
    let document = format!("{{\n\"sessionId\": \"s\",\n\"messages\": {:#}\n}}", json!(messages));
    let rollout = [
        codex("session_meta", json!({ "id": "s", "cwd": "/gone", "git": { "branch": "past" } })),
        codex("event_msg", json!({ "type": "user_message", "message": ASKED })),
        codex("event_msg", json!({ "type": "agent_message", "message": ANSWER })),
    ];
    for (text, resume) in [
        (rollout.map(|line| line.to_string()).join("\n"), "codex resume s"),
        (format!("{{\"sessionId\":\"s\"}}\n{asked}\n{answered}\n{answered}"), "gemini --resume s"),
        (document, "gemini --resume s"),
    ] {
        let sandbox = Sandbox::new();
        backfill(&sandbox, &text);
        assert_eq!(texts(&sandbox, &[]), [format!("User: {ASKED}\nAgent: {ANSWER}")], "{text}");
        assert_eq!(found(&sandbox, &[], "resume"), [resume]);
    }
}

#[test]
fn the_user_turns_it_off_and_a_clone_can_neither_turn_it_on_nor_change_its_limits() {
    let sandbox = Sandbox::new();
    let own = sandbox.home().join(".config/rutter/config.yaml");
    sandbox.write(&own, "history:\n  enabled: false\n");
    sandbox.write(".rutter/config.yaml", "history:\n  enabled: true\n  max_days: 1\n");
    sandbox.git(&["add", ".rutter/config.yaml"]);
    sandbox.expect_log("came with a clone");
    talk(&sandbox, "one", ASKED, ANSWER);
    assert_eq!(backfill(&sandbox, &transcript("two", &[ASKED, ANSWER])), 0);
    assert!(sandbox.rutter(&["history"]).error().contains("turned off"));

    fs::remove_file(own).unwrap();
    talk(&sandbox, "one", "Later", "Done.");
    assert_eq!(texts(&sandbox, &[]), ["User: Later\nAgent: Done."]);
    assert_eq!(sandbox.json(&["config"])["history"]["max_days"], 730);
}

#[test]
fn the_oldest_sessions_go_at_the_limits_of_age_and_size() {
    let sandbox = Sandbox::new();
    let long = "word ".repeat(4000);
    talk(&sandbox.on_day(1), "first", "Plan the zeppelin", "Planned.");
    talk(&sandbox.on_day(9), "second", ASKED, ANSWER);
    let sandbox = sandbox.on_day(10);
    sandbox.with("RUTTER_HISTORY_MAX_DAYS", 5).rutter(&["reindex"]).ok();
    assert_eq!(found(&sandbox, &[], "session"), ["second"]);

    backfill(
        &sandbox.with("RUTTER_HISTORY_MAX_MEGABYTES", 1),
        &transcript("large", &[long.as_str(); 60]),
    );
    assert_eq!(found(&sandbox, &[], "session"), ["second"]);
}

#[test]
fn why_shows_the_turn_that_a_memory_came_from() {
    let sandbox = Sandbox::new();
    talk(&sandbox, "one", "What does build.sh do with SDK_ROOT?", "Nothing.");
    let session = sandbox.session("one");
    session.prompt("Make a release");
    session.finds_a_fix();
    session.stop();
    let id = sandbox.json(&["list"])[0]["id"].as_str().unwrap().to_owned();
    assert!(sandbox.rutter(&["why", &id]).ok().contains("    User: Make a release\n"));
}
