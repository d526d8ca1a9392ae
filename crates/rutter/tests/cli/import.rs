//! `import` and `export`.

use serde_json::{Value, json};

use crate::support::Sandbox;

#[test]
fn importing_twice_is_the_same_as_once_and_similar_lines_stay_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", "{\"title\":\"Use tabs\"}\n{\"title\":\"Use tabs.\"}\n");
    assert_eq!(sandbox.rutter(&["import", "in.jsonl"]).ok(), "Imported 2 memories.\n");
    assert_eq!(
        sandbox.rutter(&["import", "in.jsonl"]).ok(),
        "Imported 0 memories; 2 duplicates.\n"
    );
    assert_eq!(sandbox.titles(), ["Use tabs", "Use tabs."]);
}

#[test]
fn a_bad_line_is_named_and_nothing_is_stored() {
    let sandbox = Sandbox::new();
    for (line, cause) in [
        (&b"{\"title\":"[..], "not JSON"),
        (b"[1]", "one JSON object"),
        (b"{\"body\":\"b\"}", "\"title\" is missing"),
        (b"{\"title\":\"t\",\"kind\":\"poem\"}", "unknown kind \"poem\""),
        (b"{\"title\":\"t\",\"tags\":\"a\"}", "\"tags\""),
        (b"{\"title\":\"t\",\"created\":\"Monday\"}", "not a time"),
        (b"{\"title\":\"caf\xe9\"}", "not UTF-8"),
    ] {
        let error = sandbox
            .rutter_on(&["import", "-"], [b"{\"title\":\"good\"}\n\n", line].concat())
            .error();
        assert!(error.contains("line 3") && error.contains(cause), "{error}");
    }
    assert!(sandbox.titles().is_empty());
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let text = "\u{feff}{\"Title\":\"Café\",\"kind\":\"Decision\",\"body\":null}\r\n\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let sandbox = Sandbox::new();
        sandbox.rutter_on(&["import", "-"], bytes).ok();
        assert_eq!(sandbox.titles_of(&["list", "--kind", "decision"]), ["Café"]);
    }
}

#[test]
fn an_export_imports_whole_elsewhere_and_changes_nothing_at_home() {
    let (here, there) = (Sandbox::new(), Sandbox::new());
    here.remember("Written", &["--tag", "a", "--path", "src/**", "--severity", "sev-0"]);
    here.remember("For the team", &["--store", "team"]);
    here.remember("For all projects", &["--store", "user"]);
    let newer = json!({ "id": "0".repeat(26), "title": "Newer", "links": [{ "name": "a" }], "reviewed": true, "pinned": [1] });
    here.import([newer]);
    let session = here.on_day(2).session("one");
    session.finds_a_fix();
    session.stop();
    let exported = here.rutter(&["export"]).ok();
    for sandbox in [&here, &there] {
        sandbox.on_day(9).rutter_on(&["import", "-"], &exported).ok();
    }
    assert_eq!(here.rutter(&["export"]).ok(), exported);
    let but_origin = |lines: &str| -> Vec<Value> {
        let mut memories: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
        for memory in &mut memories {
            memory["origin"].take();
        }
        memories
    };
    assert_eq!(but_origin(&there.rutter(&["export"]).ok()), but_origin(&exported));
    assert!(
        but_origin(&exported).len() == 5
            && exported.contains("pinned")
            && exported.contains("reviewed")
    );
}

#[test]
fn a_forgotten_memory_is_not_imported_again() {
    let sandbox = Sandbox::new();
    sandbox.import([json!({ "title": "Wrong" })]);
    sandbox.rutter(&["forget", sandbox.json(&["list"])[0]["id"].as_str().unwrap()]).ok();
    sandbox.import([json!({ "title": "Wrong" })]);
    assert!(sandbox.titles().is_empty());
}

#[test]
fn unknown_fields_are_named_and_still_tell_lines_apart() {
    let sandbox = Sandbox::new();
    let outcome = sandbox
        .rutter_on(&["import", "-"], "{\"title\":\"A\",\"note\":1}\n{\"title\":\"A\",\"note\":2}");
    assert_eq!(
        outcome.stderr,
        "warning: these fields are unknown or unreadable, and are left out: \"note\"\n"
    );
    assert_eq!(sandbox.titles(), ["A", "A"]);
}

#[test]
fn an_export_that_was_changed_by_hand_is_an_edit() {
    let sandbox = Sandbox::new();
    sandbox.remember("Staging is down", &[]);
    let changed = sandbox.rutter(&["export"]).ok().replace("active", "retired");
    assert_eq!(
        sandbox.rutter_on(&["import", "-"], changed).ok(),
        "Imported 0 memories; 1 updated.\n"
    );
    assert!(sandbox.titles().is_empty());
}

#[test]
fn markdown_keeps_each_body_under_its_own_heading() {
    let sandbox = Sandbox::without_git();
    sandbox.import([json!({ "id": "0".repeat(26), "title": "Use tabs", "tags": ["style"], "body": "# Why\n\n```\nopen" })]);
    insta::assert_snapshot!(sandbox.rutter(&["export", "--format", "markdown"]).ok(), @"
    # Memories

    ## Use tabs

    - id: 00000000000000000000000000
    - kind: learning
    - state: active
    - tags: style
    - store: local
    - origin: import
    - created: 2026-03-01 12:00 UTC
    - updated: 2026-03-01 12:00 UTC

    > # Why
    >
    > ```
    > open
    ");
}

#[test]
fn exports_from_another_machine_are_taken_in_their_own_order() {
    let (there, here) = (Sandbox::new(), Sandbox::new().on_day(20));
    let id = there.remember("First", &[]);
    let export = |day, title| {
        there.on_day(day).rutter(&["edit", &id, "--title", title]).ok();
        there.rutter(&["export"]).ok()
    };
    let [first, second, third] = [export(2, "One"), export(3, "Two"), export(4, "Three")];
    let outcome = |export: &str| here.rutter_on(&["import", "-"], export).ok();
    for export in [&first, &second, &third] {
        outcome(export);
    }
    assert!(outcome(&second).contains("the memory here is newer") && here.titles() == ["Three"]);
    for title in ["Four", "Three"] {
        assert!(outcome(&third.replace("Three", title)).contains("1 updated"));
    }
}

#[test]
fn the_team_gets_no_home_folder_no_user_memory_and_nothing_that_it_would_refuse() {
    let sandbox = Sandbox::new();
    let lines = [
        json!({ "title": "See /home/ada/notes" }),
        json!({ "title": "Mine", "id": "0".repeat(26), "store": "user" }),
        json!({ "title": "Grows", "tags": ["password=ab12cd ".repeat(63)] }),
    ];
    sandbox.write("in.jsonl", lines.map(|line| line.to_string()).join("\n"));
    assert!(
        sandbox
            .rutter(&["import", "in.jsonl", "--store", "team"])
            .ok()
            .contains("1 skipped because as it would be stored, with any secrets masked")
    );
    assert_eq!(sandbox.titles_of(&["list", "--store", "team"]), ["See ~/notes"]);
    assert_eq!(sandbox.json(&["import", "in.jsonl", "--store", "team"])["duplicates"], 2);
}
