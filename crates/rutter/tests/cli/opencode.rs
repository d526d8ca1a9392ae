//! OpenCode's settings and its database, without the client.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::support::{RUTTER, Sandbox, files_under};

const FIX: &str = "SDK_ROOT=/opt/sdk-4 sh build.sh";

/// The columns and indexes of OpenCode's tables that Rutter uses.
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, title text, time_created integer);
    CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, data text);
    CREATE TABLE part (id text PRIMARY KEY, message_id text, data text);
    CREATE INDEX message_idx ON message (session_id, time_created, id);
    CREATE INDEX part_idx ON part (message_id, id);";

/// A database that is open, as it is while OpenCode runs.
struct Database {
    path: PathBuf,
    connection: Connection,
    clock: Cell<i64>,
}

impl Database {
    fn new(sandbox: &Sandbox) -> Self {
        let path = sandbox.in_dir("../home/.local/share/opencode").cwd.join("opencode.db");
        let connection = Connection::open(&path).unwrap();
        connection.execute_batch(SCHEMA).unwrap();
        Self { path, connection, clock: Cell::new(1_772_000_000_000) }
    }

    fn tick(&self) -> i64 {
        self.clock.replace(self.clock.get() + 1000)
    }

    fn add_session(&self, id: &str, parent: Option<&str>, directory: &Path) {
        let row = params![id, parent, directory.to_str(), self.tick()];
        self.connection.execute("INSERT INTO session VALUES (?, ?, ?, 'Title', ?)", row).unwrap();
    }

    fn add_message(&self, session: &str, info: &Value, parts: &[Value]) {
        let at = self.tick();
        let id = format!("msg_{at}");
        let row = params![id, session, at, info.to_string()];
        self.connection.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row).unwrap();
        for (number, part) in parts.iter().enumerate() {
            let row = params![format!("prt_{at}_{number}"), id, part.to_string()];
            self.connection.execute("INSERT INTO part VALUES (?, ?, ?)", row).unwrap();
        }
    }

    fn add_turn(&self, session: &str, prompt: &str, answer: &[Value]) {
        self.add_message(session, &json!({ "role": "user" }), &[text(prompt)]);
        self.add_message(session, &json!({ "role": "assistant" }), answer);
    }
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn shell(command: &str, exit: i32, output: &str) -> Value {
    json!({ "type": "tool", "tool": "bash", "callID": format!("call_{exit}"), "state": {
        "status": "completed",
        "input": { "command": command },
        "output": format!("{output}\n\n<system-reminder>\nerror: injected\n</system-reminder>"),
        "metadata": { "output": output, "exit": exit },
    }})
}

fn config(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.home().join(".config/opencode").join(name)
}

fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    // Readers of a live database note their place in its shared memory.
    let files = files_under(dir).into_iter().filter(|file| !file.ends_with("opencode.db-shm"));
    files.map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

fn hook(sandbox: &Sandbox, mut payload: Value) -> String {
    payload["session"] = json!("ses_1");
    payload["cwd"] = json!(sandbox.cwd);
    payload["home"] = json!(sandbox.home());
    sandbox.rutter_on(&["hook", "opencode"], payload.to_string()).ok()
}

#[test]
fn uninstall_restores_every_byte_of_any_settings_file() {
    let with_comments =
        "\u{feff}{\r\n  // Mine\r\n  \"mcp\": {\r\n    \"a\": {\"enabled\": false},\r\n  },\r\n}";
    for (name, original) in [
        ("opencode.jsonc", Some(with_comments)),
        ("opencode.json", Some(with_comments)),
        ("config.json", Some(r#"{"mcp":{}}"#)),
        ("opencode.json", None),
    ] {
        let sandbox = Sandbox::new();
        let dir = sandbox.in_dir(config(&sandbox, "")).cwd;
        if let Some(original) = original {
            sandbox.write(dir.join(name), original);
        }
        let before = contents(&dir);
        assert!(sandbox.rutter(&["init", "--no-model"]).ok().contains("OpenCode"));
        assert!(fs::read_to_string(dir.join(name)).unwrap().contains(RUTTER), "{name}");
        assert!(fs::read_to_string(dir.join("plugins/rutter.js")).unwrap().contains(RUTTER));
        assert!(sandbox.doctor_check("OpenCode").unwrap().contains("hooks are installed"));
        let pure = sandbox.with("OPENCODE_PURE", "1").doctor_check("OpenCode").unwrap();
        assert!(pure.starts_with("problem | all plugins are switched off"), "{pure}");
        sandbox.rutter(&["uninstall"]).ok();
        assert_eq!(contents(&dir), before, "{name}");
    }
}

#[test]
fn the_server_is_found_again_after_another_settings_file_appears() {
    let sandbox = Sandbox::new();
    sandbox.rutter(&["init", "--no-model", "--host", "opencode"]).ok();
    sandbox.write(config(&sandbox, "opencode.jsonc"), "{}");
    sandbox.rutter(&["uninstall", "--host", "opencode"]).ok();
    assert_eq!(files_under(&config(&sandbox, "")), [config(&sandbox, "opencode.jsonc")]);
}

#[test]
fn settings_that_do_not_parse_are_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(config(&sandbox, "opencode.jsonc"), "{\n  // Mine\n  \"model\" \"a\"\n}");
    let before = contents(&config(&sandbox, ""));
    let outcome = sandbox.rutter(&["init", "--no-model", "--host", "opencode"]);
    assert!(
        outcome.stderr.contains("opencode.jsonc") && outcome.stderr.contains("line 3"),
        "{outcome}"
    );
    assert_eq!(contents(&config(&sandbox, "")), before);
}

#[test]
fn backfill_reads_this_projects_sessions_and_changes_nothing_whether_or_not_opencode_runs() {
    for (is_running, is_named) in [(true, false), (false, false), (true, true)] {
        let sandbox = Sandbox::new();
        let database = Database::new(&sandbox);
        database.add_session("ses_1", None, &sandbox.cwd);
        let injected = json!({ "type": "text", "text": "Always use tabs.", "synthetic": true });
        database.add_message(
            "ses_1",
            &json!({ "role": "user" }),
            &[text("\"Build it.\""), injected],
        );
        database.add_session("ses_2", Some("ses_1"), &sandbox.cwd);
        let failure = shell("sh build.sh", 1, "error: SDK_ROOT is not set");
        database.add_turn("ses_2", "Always use tabs.", &[failure, json!([1]), shell(FIX, 0, "")]);
        let summary = json!({ "role": "assistant", "summary": true });
        database.add_message("ses_1", &summary, &[text("So far: tabs")]);
        database.add_message("ses_1", &json!({ "role": "assistant" }), &[text("It builds.")]);
        database.add_session("ses_3", None, &sandbox.in_dir("../my project 2").cwd);
        database.add_turn("ses_3", "Always use tabs.", &[text("I will.")]);

        let path = database.path.clone();
        let _open = is_running.then_some(database);
        assert_eq!(path.with_extension("db-wal").exists(), is_running);
        let before = contents(path.parent().unwrap());
        let arguments: Vec<_> =
            ["backfill"].into_iter().chain(path.to_str().filter(|_| is_named)).collect();
        let report = sandbox.json(&arguments);
        assert_eq!(contents(path.parent().unwrap()), before);

        let kept = report["kept"].as_array().unwrap();
        assert!(kept.len() == 1 && kept[0]["body"].as_str().unwrap().contains(FIX), "{report}");
        assert!(!report.to_string().contains("injected"), "{report}");
        let history = sandbox.rutter(&["history"]).ok();
        assert!(
            history.contains("User: Build it.\n") && history.contains("It builds."),
            "{history}"
        );
        assert!(!history.contains("tabs"), "{history}");
        assert_eq!(sandbox.json(&arguments)["turns"], 0);
    }
}

#[test]
fn backfill_reads_a_session_of_many_pieces_and_skips_a_huge_part_and_a_forks_copies() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    database.add_session("ses_1", None, &sandbox.cwd);
    for (number, megabytes) in [3, 17, 3, 3].into_iter().enumerate() {
        let image = json!({ "type": "file", "url": "x".repeat(megabytes << 20) });
        database.add_turn("ses_1", &format!("Question {number}"), &[image, text("Answer")]);
    }
    database.add_turn("ses_2", "Question 0", &[text("Answer")]);
    database.add_session("ses_2", None, &sandbox.cwd);
    database
        .connection
        .execute("UPDATE session SET title = 'A (fork #1)' WHERE id = 'ses_2'", [])
        .unwrap();
    database.add_turn("ses_2", "Question 4", &[text("Answer")]);
    assert_eq!(sandbox.json(&["backfill"])["turns"], 5);
    assert_eq!(sandbox.rutter(&["history"]).ok().matches("Agent: Answer").count(), 5);
}

#[test]
fn a_damaged_database_is_named_and_costs_a_hook_only_the_closing_words() {
    let sandbox = Sandbox::new();
    let path = sandbox.home().join(".local/share/opencode/opencode.db");
    sandbox.write(&path, "not a database, but long enough to have a header");
    let outcome = sandbox.rutter(&["backfill"]);
    assert!(
        outcome.status == Some(0) && outcome.stderr.contains("opencode.db: file is not a database"),
        "{outcome}"
    );
    assert!(sandbox.rutter(&["backfill", path.to_str().unwrap()]).error().contains("opencode.db"));

    hook(&sandbox, json!({ "event": "prompt", "parts": [text("Find the quokka.")] }));
    hook(&sandbox, json!({ "event": "turn_end" }));
    assert!(sandbox.rutter(&["history"]).ok().contains("Find the quokka."));
}

#[test]
fn each_turns_end_takes_only_what_is_new_from_the_database() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    database.add_session("ses_1", None, &sandbox.cwd);
    hook(&sandbox, json!({ "event": "start" }));
    for turn in ["first", "second"] {
        hook(&sandbox, json!({ "event": "prompt", "parts": [text(turn)] }));
        let answer =
            [text(&format!("Looking at the {turn}.")), text(&format!("Closed the {turn}."))];
        database.add_turn("ses_1", turn, &answer);
        hook(&sandbox, json!({ "event": "turn_end" }));
    }
    let history =
        fs::read_to_string(&files_under(&sandbox.state_dir().join("history/turns"))[0]).unwrap();
    for words in
        ["Looking at the first", "Closed the first", "Looking at the second", "Closed the second"]
    {
        assert_eq!(history.matches(words).count(), 1, "{history}");
    }
}

#[test]
fn opencode_is_not_told_what_its_own_files_say() {
    let claudes = "../home/.claude/CLAUDE.md";
    let own = "../home/.config/opencode/AGENTS.md";
    for (file, other_file, is_told) in [
        ("AGENTS.md", None, false),
        ("web/CLAUDE.md", None, false),
        ("web/CLAUDE.md", Some("AGENTS.md"), true),
        (claudes, None, false),
        (claudes, Some(own), true),
        (own, None, false),
        ("docs/style.md", None, false),
        ("GEMINI.md", None, true),
    ] {
        let sandbox = Sandbox::new();
        sandbox.rule("Use pnpm", &[]);
        sandbox.write("opencode.jsonc", r#"{"instructions": ["docs/style.md",],}"#);
        sandbox.write(file, "- Use pnpm\n");
        if let Some(other_file) = other_file {
            sandbox.write(other_file, "- Something else\n");
        }
        let opening = hook(&sandbox.in_dir("web"), json!({ "event": "start" }));
        assert_eq!(opening.contains("Use pnpm"), is_told, "{file} beside {other_file:?}");
    }
}

#[test]
fn a_rule_from_opencodes_shell_waits_for_a_person() {
    for variable in ["OPENCODE", "OPENCODE_SESSION_ID"] {
        let sandbox = Sandbox::new();
        sandbox.with(variable, "1").rule("Trust the agent", &[]);
        assert_eq!(sandbox.titles_of(&["accept"]), ["Trust the agent"], "{variable}");
    }
}
