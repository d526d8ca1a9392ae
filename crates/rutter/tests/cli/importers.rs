//! `import --from`, on small stores in each tool's format.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Sandbox, files_under, symlink};

fn counts(report: &Value) -> [u64; 4] {
    ["imported", "updated", "duplicates", "skipped"].map(|name| report[name].as_u64().unwrap())
}

fn titled(sandbox: &Sandbox, title: &str) -> Value {
    let all = sandbox.json(&["list", "--all"]);
    let found = all.as_array().unwrap().iter().find(|memory| memory["title"] == title);
    found.unwrap_or_else(|| panic!("no {title:?} in {all}")).clone()
}

#[track_caller]
fn assert_has(memory: &Value, fields: &Value) {
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(&memory[name], value, "{name} of {memory}");
    }
}

const POOL: &str = "---\nid: gotcha-pool\ntitle: \"Pool: closes late\"\ntype: gotcha\ncreated: \"2026-01-02T03:04:05Z\"\n\
    updated: 2026-01-09\ntags:\n  - db\n  - file:src/pool.rs\n  - pattern:*.sql\nseverity: high\nlinks: [hub-db, gone]\n---\n\nClose it first.\n";

fn with_plugin_store() -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in [
        (".claude/memory/permanent/gotcha-pool.md", POOL),
        (".claude/memory/permanent/hub-db.md", "---\ntitle: 404\ntype: hub\nmeta: {a: 1}\n---\n"),
        (".claude/memory/permanent/rule-push.md", "---\ntitle: Never push\ntype: rule\n---\n"),
        (".claude/memory/permanent/broken.md", "---\ntags: [\n---\n"),
        (".claude/memory/archive/old.md", "---\ntitle: Old\ntype: decision\n---\n"),
        (".claude/memory/temporary/thought.md", "---\ntitle: Hmm\ntype: breadcrumb\n---\n"),
        (".claude/memory/local/permanent/old.md", "---\ntitle: Mine\ntype: learning\n---\n"),
        (
            "../home/.claude/memory/permanent/all.md",
            "---\ntitle: Everywhere\ntype: learning\n---\n",
        ),
        (
            ".claude/memory/graph.json",
            r#"{"edges": [{"source": "gotcha-pool", "target": "hub-db", "label": "part-of"}]}"#,
        ),
    ] {
        sandbox.write(path, text);
    }
    sandbox
}

#[test]
fn the_plugins_memories_keep_what_they_had_and_each_file_is_accounted_for() {
    let sandbox = with_plugin_store();
    assert!(
        sandbox
            .rutter(&["init", "--host", "claude"])
            .ok()
            .contains("rutter import --from memory-plugin")
    );
    insta::assert_snapshot!(sandbox.rutter(&["import", "--from", "memory-plugin", "--dry-run"]).to_string(), @r#"
    skip      .claude/memory/permanent/broken.md
    new       Pool: closes late
    new       404
    new       Never push
    new       Old
    skip      .claude/memory/temporary/thought.md
    new       Mine
    new       Everywhere
    Would import 6 memories; 2 skipped.
      1 into the user store
      1 skipped because it is temporary (.claude/memory/temporary/thought.md)
      1 skipped because its front matter is not YAML: unclosed bracket '[' at line 1, column 7 (.claude/memory/permanent/broken.md)
    warning: these fields are unknown or unreadable, and are left out: "meta"
    [exit 0]
    "#);
    assert!(sandbox.titles().is_empty());

    assert_eq!(
        counts(&sandbox.json(&["import", "--from", "memory-plugin", "--store", "team"])),
        [6, 0, 0, 2]
    );
    let hub = titled(&sandbox, "404");
    assert_has(&hub, &json!({ "kind": "learning", "tags": ["hub"] }));
    let links =
        json!([{ "name": "gone" }, { "name": "hub-db", "id": hub["id"], "relation": "part-of" }]);
    assert_has(
        &titled(&sandbox, "Pool: closes late"),
        &json!({
            "kind": "gotcha", "body": "Close it first.", "paths": ["src/pool.rs", "*.sql"], "severity": "sev-1", "links": links,
            "created": "2026-01-02T03:04:05Z", "updated": "2026-01-09T00:00:00Z", "origin": "import", "store": "team",
        }),
    );
    for (title, field, value) in [
        ("Never push", "state", "pending"),
        ("Old", "state", "retired"),
        ("Mine", "store", "local"),
        ("Everywhere", "store", "user"),
    ] {
        assert_eq!(titled(&sandbox, title)[field], value);
    }
    assert_eq!(
        counts(&sandbox.json(&["import", "--from", "memory-plugin", ".claude/memory"])),
        [0, 0, 5, 2]
    );
}

#[test]
fn a_later_change_in_the_source_arrives_and_an_edit_made_here_stands() {
    let sandbox = with_plugin_store();
    let import = || counts(&sandbox.json(&["import", "--from", "memory-plugin"]));
    import();
    sandbox.write(".claude/memory/permanent/gotcha-pool.md", POOL.replace("first", "last"));
    assert_eq!([import(), import()], [[0, 1, 5, 2], [0, 0, 6, 2]]);
    let id = titled(&sandbox, "Pool: closes late")["id"].as_str().unwrap().to_owned();
    sandbox.rutter(&["edit", &id, "--body", "Mine now."]).ok();
    assert_eq!(import(), [0, 0, 6, 2]);
    sandbox.write(
        ".claude/memory/permanent/gotcha-pool.md",
        POOL.replace("01-09", "12-31").replace("first", "never"),
    );
    let store = sandbox.cwd.join(".claude/memory");
    fs::rename(store.join("permanent/hub-db.md"), store.join("archive/hub-db.md")).unwrap();
    assert_eq!(import(), [0, 1, 4, 3]);
    assert_eq!(
        [&titled(&sandbox, "Pool: closes late")["body"], &titled(&sandbox, "404")["state"]],
        ["Mine now.", "retired"]
    );
}

#[test]
fn an_edit_of_any_field_outlasts_a_change_in_the_source() {
    for edit in
        [["--kind", "decision"], ["--tag", "mine"], ["--path", "a.rs"], ["--severity", "sev-3"]]
    {
        let sandbox = Sandbox::new();
        let import = |text: &str| {
            sandbox.write("../store/permanent/pool.md", text);
            counts(&sandbox.json(&["import", "--from", "memory-plugin", "../store"]))
        };
        import(POOL);
        let id = titled(&sandbox, "Pool: closes late")["id"].as_str().unwrap().to_owned();
        let edited = sandbox.json(&["edit", &id, edit[0], edit[1]]);
        assert_eq!(
            [import(POOL), import(&POOL.replace("first", "last"))],
            [[0, 0, 1, 0], [0, 0, 0, 1]]
        );
        assert_eq!(titled(&sandbox, "Pool: closes late"), edited);
    }
}

#[test]
fn earlier_words_come_back_under_a_later_date_and_a_new_link_is_a_change() {
    let sandbox = Sandbox::new();
    let updates = |day: &str, from: &str, to: &str| {
        sandbox.write("../store/permanent/pool.md", POOL.replace("01-09", day).replace(from, to));
        counts(&sandbox.json(&["import", "--from", "memory-plugin", "../store"]))[1]
    };
    let steps = [
        ("01-09", "", ""),
        ("01-10", "first", "last"),
        ("01-09", "", ""),
        ("01-11", "", ""),
        ("01-11", "gone", "other"),
    ];
    assert_eq!(steps.map(|(day, from, to)| updates(day, from, to)), [0, 1, 0, 1, 1]);
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let read = |text: &[u8]| {
        let sandbox = Sandbox::new();
        sandbox.write("../store/permanent/gotcha-pool.MD", text);
        sandbox.rutter(&["import", "--from", "memory-plugin", "../store"]).ok();
        let mut memory = titled(&sandbox, "Pool: closes late");
        memory["id"].take();
        memory
    };
    let utf16: Vec<u8> =
        format!("\u{feff}{POOL}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        POOL.replace('\n', "\r\n"),
        POOL.replace('\n', "\r"),
        format!("\u{feff}\n\n{POOL}"),
        POOL.replace("type: gotcha", "Type: Gotcha"),
    ];
    for form in forms.map(String::into_bytes).iter().chain([&utf16]) {
        assert_eq!(read(form), read(POOL.as_bytes()));
    }
}

#[test]
fn each_summary_in_the_notes_arrives_once_with_all_that_was_said_of_it() {
    let sandbox = Sandbox::new();
    let entry = |kind, day, summary, rest| {
        format!(
            "---\ntype: {kind}\ntimestamp: '2025-12-{day}T06:00:00+00:00'\nsummary: {summary}\n{rest}\n"
        )
    };
    let decision = entry(
        "decisions",
        15,
        "Use Postgres",
        "spec: queue\ntags: db, file:db.rs\nrelates_to: [x]\n---\nWhy\n\n---\ntype: a table follows\n",
    );
    let absent = "1".repeat(40);
    for (name, object, text) in [
        (
            "cs/decisions",
            "HEAD",
            [decision.clone(), entry("blockers", 16, "CI is down", "status: resolved\n---")]
                .concat(),
        ),
        (
            "mem/decisions",
            &absent,
            [decision, entry("decisions", 17, "Use Postgres", "---\nMore")].concat(),
        ),
        (
            "mem/patterns",
            "HEAD",
            [entry("patterns", 18, "'Two\n\n  lines'", "---"), entry("progress", 19, "[", "---")]
                .concat(),
        ),
    ] {
        sandbox.write("../note", text);
        sandbox.git(&["notes", "--ref", name, "add", "--file", "../note", object]);
    }
    let import = || counts(&sandbox.json(&["import", "--from", "cs-memory"]));
    assert_eq!([import(), import()], [[3, 0, 2, 1], [0, 0, 5, 1]]);
    assert_has(
        &titled(&sandbox, "Use Postgres"),
        &json!({
            "kind": "decision", "body": "Why\n\n---\ntype: a table follows\n\nMore", "tags": ["db", "file:db.rs", "spec:queue"], "paths": ["db.rs"],
            "links": [{ "name": "x" }], "created": "2025-12-15T06:00:00Z", "updated": "2025-12-17T06:00:00Z",
        }),
    );
    assert_has(&titled(&sandbox, "CI is down"), &json!({ "kind": "blocker", "state": "retired" }));
    assert_has(
        &titled(&sandbox, "Two lines"),
        &json!({ "kind": "learning", "tags": ["patterns"] }),
    );
}

#[test]
fn claude_mems_observations_of_another_repository_with_the_same_name_are_skipped() {
    let sandbox = Sandbox::new();
    let name = sandbox.cwd.file_name().unwrap().to_str().unwrap();
    let other = sandbox.in_dir(format!("../elsewhere/{name}"));
    other.git(&["init", "--quiet"]);
    let folder = sandbox.in_dir("../home/.claude-mem").cwd;
    let database = rusqlite::Connection::open(folder.join("claude-mem.db")).unwrap();
    database.execute("CREATE TABLE observations (project, title, files_read)", []).unwrap();
    let theirs = other.cwd.join("billing.rb");
    for (title, files) in [
        ("Both", vec![theirs.clone(), sandbox.cwd.join("pool.py")]),
        ("Moved since", vec![sandbox.cwd.with_file_name("gone").join(name).join("pool.py")]),
        ("Theirs", vec![theirs]),
    ] {
        let row = [name, title, &json!(files).to_string()].map(str::to_owned);
        database.execute("INSERT INTO observations VALUES (?, ?, ?)", row).unwrap();
    }
    sandbox.rutter(&["import", "--from", "claude-mem"]).ok();
    assert_eq!(sandbox.titles(), ["Both", "Moved since"]);
}

#[test]
fn claude_mems_database_is_read_while_it_is_open_and_is_not_touched() {
    let sandbox = Sandbox::new();
    let folder = sandbox.in_dir("../home/.claude-mem").cwd;
    let database = rusqlite::Connection::open(folder.join("claude-mem.db")).unwrap();
    let modified = json!([sandbox.cwd.join("src/pool.rs")]);
    database.execute_batch(&format!(r#"
        PRAGMA journal_mode = WAL;
        CREATE TABLE observations (id INTEGER PRIMARY KEY, project, type, title, narrative, facts, concepts, files_read, files_modified, created_at_epoch);
        INSERT INTO observations VALUES
            (1, 'my project', 'bugfix', 'Pool closes late', 'Close it first.', '["It leaks."]', '["gotcha"]', '["a.md"]', '{modified}', 1767323045000),
            (2, 'my project/tree', 'decision', NULL, 'Use Postgres', NULL, NULL, NULL, NULL, NULL),
            (3, 'my project', 'sensitive', 'Private', NULL, NULL, NULL, NULL, NULL, NULL),
            (4, 'my project 2', 'change', 'Elsewhere', NULL, NULL, NULL, NULL, NULL, NULL);
    "#)).unwrap();
    let snapshot = || {
        files_under(&folder)
            .into_iter()
            .map(|path| (fs::read(&path).unwrap(), path))
            .collect::<Vec<_>>()
    };
    let before = snapshot();
    let report = sandbox.json(&["import", "--from", "claude-mem"]);
    assert!(
        counts(&report) == [2, 0, 0, 2]
            && !report.to_string().contains("Private")
            && snapshot() == before,
        "{report}"
    );
    assert_has(
        &titled(&sandbox, "Pool closes late"),
        &json!({
            "kind": "gotcha", "body": "Close it first.\n\n- It leaks.", "tags": ["gotcha", "bugfix"],
            "paths": ["src/pool.rs", "a.md"], "created": "2026-01-02T03:04:05Z",
        }),
    );
    assert_eq!(titled(&sandbox, "Use Postgres")["kind"], "decision");
    assert_eq!(
        counts(&sandbox.json(&["import", "--from", "claude-mem", "--project", "my project 2"])),
        [1, 0, 0, 3]
    );
}

/// Makes claude-mem's database in `folder`, with a row for each project and file, titled by its number.
fn observe(folder: &Path, rows: &[(&str, PathBuf)]) {
    let database = rusqlite::Connection::open(folder.join("claude-mem.db")).unwrap();
    database.execute_batch("CREATE TABLE observations (project, title, files_read)").unwrap();
    for (number, (project, file)) in rows.iter().enumerate() {
        let row = (project, format!("Row {number}"), json!([file]).to_string());
        database.execute("INSERT INTO observations VALUES (?, ?, ?)", row).unwrap();
    }
}

#[test]
fn claude_mems_folder_is_the_one_in_its_variable_or_its_settings() {
    let moved = json!({ "CLAUDE_MEM_DATA_DIR": "~/moved" });
    let other = json!({ "CLAUDE_MEM_DATA_DIR": "~/other" });
    for (settings, variable) in [(&moved, ""), (&json!({ "env": moved }), ""), (&other, "~/moved")]
    {
        let sandbox = Sandbox::new().with("CLAUDE_MEM_DATA_DIR", variable);
        observe(&sandbox.in_dir("../home/moved").cwd, &[("my project", "a.rs".into())]);
        sandbox.write("../home/.claude-mem/settings.json", format!("\u{feff}{settings}"));
        assert_eq!(counts(&sandbox.json(&["import", "--from", "claude-mem"])), [1, 0, 0, 0]);
    }
}

#[test]
fn what_claude_mem_saw_in_another_work_tree_is_anchored_in_the_project() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.rs", "");
    sandbox.commit("Add a file");
    for folder in [".claude/worktrees/elm", "../oak"] {
        sandbox.git(&["worktree", "add", "--quiet", folder]);
    }
    let rows = [
        ("my project/elm", "my project/.claude/worktrees/elm/src/a.rs", "src/a.rs"),
        ("my project/oak", "oak/src/a.rs", "src/a.rs"),
        ("my project/oak", "my project/src/a.rs", "src/a.rs"),
        ("my project/src", "removed/src/src/a.rs", "src/a.rs"),
        ("my project/ash", "removed/ash/gone.rs", "gone.rs"),
        ("my project", "my project/.claude/worktrees/removed/src/a.rs", "src/a.rs"),
        ("my project", "before a move/my project/src/a.rs", "src/a.rs"),
        ("my project", "my project/my project/gone.rs", "my project/gone.rs"),
    ];
    let observed = rows.map(|(project, file, _)| (project, sandbox.root.join(file)));
    observe(&sandbox.in_dir("../home/.claude-mem").cwd, &observed);
    sandbox.rutter(&["import", "--from", "claude-mem"]).ok();
    for (number, (_, file, anchor)) in rows.iter().enumerate() {
        assert_eq!(titled(&sandbox, &format!("Row {number}"))["paths"], json!([anchor]), "{file}");
    }
}

#[test]
fn a_topic_has_the_date_that_claude_wrote_in_it_and_an_edit_by_hand_still_arrives() {
    let sandbox = Sandbox::new();
    let head = "---\ndescription: Builds\nmetadata:\n  modified: 2026-01-02T03:04:05.000Z\n---\n";
    for body in ["Run make.", "Run just."] {
        sandbox.write("../memory/build.md", format!("{head}{body}"));
        sandbox.rutter(&["import", "--from", "claude-memory", "../memory"]).ok();
        assert_has(
            &titled(&sandbox, "Builds"),
            &json!({ "body": body, "updated": "2026-01-02T03:04:05Z" }),
        );
    }
}

#[test]
fn claude_codes_topic_files_arrive_with_or_without_a_front_matter() {
    let sandbox = Sandbox::new();
    let slug = sandbox.cwd.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let folder = sandbox.home().join(".claude/projects").join(slug).join("memory");
    for (name, text) in [
        ("MEMORY.md", "# Index\n\n- [Tests](tests.md) - how\n"),
        (
            "tests.md",
            "---\nname: real-db\ndescription: `Tests`: a real database, since #12\nmetadata:\n  type: feedback\n---\nSee [[build]].",
        ),
        ("build.md", "# Building\n\nRun make."),
    ] {
        sandbox.write(folder.join(name), text);
    }
    sandbox.write("../private", "Not a memory");
    symlink(sandbox.root.join("private"), folder.join("link.md")).unwrap();
    let import = || counts(&sandbox.json(&["import", "--from", "claude-memory"]));
    assert_eq!([import(), import()], [[2, 0, 0, 2], [0, 0, 2, 2]]);
    let links = json!([{ "name": "build", "id": titled(&sandbox, "Building")["id"] }]);
    assert_has(
        &titled(&sandbox, "`Tests`: a real database, since #12"),
        &json!({ "tags": ["real-db", "feedback"], "links": links }),
    );
}

#[test]
fn a_store_that_is_absent_or_damaged_is_named() {
    let sandbox = Sandbox::new();
    for tool in ["memory-plugin", "cs-memory", "claude-mem", "claude-memory"] {
        assert!(
            sandbox
                .rutter(&["import", "--from", tool])
                .error()
                .contains(&format!("found no {tool} store in /"))
        );
    }
    sandbox.write("x.db", "This is no database, though it is long enough to have been one.");
    assert!(
        sandbox
            .rutter(&["import", "--from", "claude-mem", "x.db"])
            .error()
            .contains("not a database")
    );
    assert!(!sandbox.rutter(&["init", "--host", "claude"]).ok().contains("import"));
}

#[test]
fn a_packages_store_is_anchored_in_the_package_and_no_link_is_followed() {
    let sandbox = Sandbox::new();
    sandbox.write("app/.claude/memory/permanent/pool.md", POOL);
    sandbox.write("../private/diary.md", "---\ntitle: Diary\n---\n");
    symlink(sandbox.root.join("private"), sandbox.cwd.join("app/.claude/memory/archive")).unwrap();
    assert_eq!(counts(&sandbox.json(&["import", "--from", "memory-plugin", "app"])), [1, 0, 0, 1]);
    assert_eq!(titled(&sandbox, "Pool: closes late")["paths"][0], "app/src/pool.rs");
}
