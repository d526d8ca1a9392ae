//! Remembering, finding, changing and forgetting at the command line.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::Sandbox;

/// Memories with fixed ids, so that output can be compared whole.
fn stocked() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.import([
        json!({ "id": "a1a1a1a1000000000000000000", "kind": "decision", "tags": ["db"],
            "title": "Use Postgres for the job queue", "body": "Redis lost jobs on restart.",
            "paths": ["src/queue.rs"], "created": "2026-02-20T08:00:00Z" }),
        json!({ "id": "a1b2b2b2000000000000000000", "kind": "gotcha", "title": "Tests need TZ=UTC" }),
    ]);
    sandbox
}

#[test]
fn a_memory_keeps_all_that_it_was_given() {
    let sandbox = Sandbox::new();
    let options = ["--body", "-b", "--kind", "Gotcha", "--tag", "t", "--severity", "sev-2"];
    let id = sandbox.in_dir("src").remember("Title", &[&options[..], &["--path", "a.rs"]].concat());
    let mut memory = sandbox.json(&["show", &id]);
    assert_eq!(memory["commit"].take(), sandbox.git(&["rev-parse", "HEAD"]).trim());
    assert!(memory["id"].take().as_str().unwrap().starts_with(&id));
    let expected = json!({
        "id": null, "kind": "gotcha", "title": "Title", "body": "-b", "tags": ["t"],
        "paths": ["src/a.rs"], "severity": "sev-2", "origin": "person", "commit": null,
        "evidence": [], "state": "active", "store": "local", "stale": false,
        "created": "2026-03-01T12:00:00Z", "updated": "2026-03-01T12:00:00Z",
    });
    assert_eq!(memory, expected);
}

#[test]
fn list_show_and_recall_read_well() {
    let sandbox = stocked();
    assert_snapshot!(sandbox.rutter(&["list"]), @"
    a1b2b2b2  gotcha    Tests need TZ=UTC  (today)
    a1a1a1a1  decision  Use Postgres for the job queue  (9d ago)
    [exit 0]
    ");
    assert_snapshot!(sandbox.rutter(&["show", "A1A"]), @"
    Use Postgres for the job queue

        Redis lost jobs on restart.

    id       a1a1a1a1000000000000000000
    kind     decision
    state    active
    tags     db
    paths    src/queue.rs
    store    local
    origin   import
    created  2026-02-20 08:00 UTC
    updated  2026-02-20 08:00 UTC
    [exit 0]
    ");
    assert_snapshot!(sandbox.rutter(&["recall", "why", "postgres", "jobs"]), @"
    0.85  a1a1a1a1  decision  Use Postgres for the job queue  (9d ago)
          Redis lost jobs on restart.
    [exit 0]
    ");
    assert_snapshot!(sandbox.rutter(&["recall", "kubernetes"]), @"
    No memory matches.
    [exit 0]
    ");
}

#[test]
fn bad_input_names_its_cause() {
    let sandbox = stocked();
    assert_snapshot!(sandbox.rutter(&["show", "a1"]), @r#"
    error: "a1" could be a1a1a1a1000000000000000000 or a1b2b2b2000000000000000000
    hint: give more of the id
    [exit 1]
    "#);
    assert_snapshot!(sandbox.rutter(&["forget", "zz"]), @r#"
    error: no memory has an id that starts with "zz"
    hint: `rutter list --all` shows the ids
    [exit 1]
    "#);
    assert_snapshot!(sandbox.rutter(&["remember", " "]), @"
    error: the title is empty
    [exit 1]
    ");
    assert_snapshot!(sandbox.rutter(&["remember", "t", "--store", "cloud"]), @r#"
    error: invalid value 'cloud' for '--store <STORE>': unknown store "cloud", expected one of: local, team, user, daemon, machine

    For more information, try '--help'.
    [exit 2]
    "#);
    assert_snapshot!(sandbox.rutter(&["edit", "a1a"]), @"
    error: there is no editor to open
    hint: set EDITOR, or give `rutter edit` an option such as --title
    [exit 1]
    ");
    assert_snapshot!(sandbox.with("RUTTER_NOW", "noon").rutter(&["list"]), @r#"
    error: RUTTER_NOW is "noon", which is not a time like 2026-01-31T09:30:00Z
    [exit 1]
    "#);
    assert_eq!(sandbox.titles().len(), 2);
}

#[test]
fn remembering_a_stale_memory_again_anchors_it_anew() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "1\n2\n3\n4\n");
    sandbox.commit("Add");
    let id = sandbox.remember("Sorted", &["--path", "a.txt"]);
    sandbox.write("a.txt", "5\n6\n7\n8\n");
    sandbox.commit("Rewrite");
    assert_eq!(sandbox.json(&["show", &id])["stale"], true);
    assert_eq!(sandbox.remember("Sorted", &["--path", "a.txt"]), id);
    assert_eq!(sandbox.json(&["show", &id])["stale"], false);
}

#[test]
fn the_same_words_for_the_same_place_are_one_memory() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("Deploy from tags", &[]);
    let said = sandbox.rutter(&["remember", "deploy  from tags.", "--tag", "ci"]).ok();
    assert_eq!(said, format!("Already remembered: {} Deploy from tags\n", &id[..8]));
    assert_eq!(sandbox.json(&["show", &id])["tags"][0], "ci");
    for other in [["--store", "team"], ["--kind", "rule"], ["--path", "a"], ["--body", "Why"]] {
        let first = sandbox.remember("Deploy from tags", &other);
        assert_ne!(first, id);
        assert_eq!(sandbox.remember("Deploy from tags", &other), first);
    }
    sandbox.rutter(&["edit", &id, "--state", "retired"]).ok();
    assert_ne!(sandbox.remember("Deploy from tags", &[]), id);
}

#[test]
fn an_edit_keeps_the_id_and_what_it_does_not_name() {
    let sandbox = stocked();
    let edited = sandbox.json(&["edit", "a1a", "--title", "Use SQLite for the job queue"]);
    assert_eq!(edited["id"], "a1a1a1a1000000000000000000");
    assert_eq!(
        (&edited["tags"], &edited["created"]),
        (&json!(["db"]), &json!("2026-02-20T08:00:00Z"))
    );
    assert_eq!(sandbox.titles_of(&["recall", "sqlite"]), ["Use SQLite for the job queue"]);
    assert!(sandbox.titles_of(&["recall", "postgres"]).is_empty());
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn with_no_option_edit_opens_the_editor() {
    let sandbox = stocked();
    sandbox.write("editor.sh", r#"printf 'New title\r\n\r\nNew body\r\n' > "$1""#);
    let edited = sandbox.with("EDITOR", "sh editor.sh").json(&["edit", "a1b"]);
    assert_eq!((&edited["title"], &edited["body"]), (&json!("New title"), &json!("New body")));
    assert!(
        sandbox
            .with("EDITOR", "false")
            .rutter(&["edit", "a1b"])
            .error()
            .contains("nothing was changed")
    );
}

#[test]
fn retired_memories_are_listed_on_request_and_forgotten_ones_never() {
    let sandbox = stocked();
    sandbox.rutter(&["edit", "a1b", "--state", "retired"]).ok();
    sandbox.rutter(&["forget", "a1a"]).ok();
    assert!(sandbox.titles().is_empty());
    assert!(sandbox.titles_of(&["recall", "postgres tests"]).is_empty());
    assert_eq!(sandbox.titles_of(&["list", "--all"]), ["Tests need TZ=UTC"]);
    assert_eq!(
        sandbox.rutter(&["show", "a1a"]).error(),
        "error: memory a1a was forgotten\nhint: `rutter restore ID` brings it back\n"
    );
}

#[test]
fn recall_keeps_to_its_limit_and_filters() {
    let sandbox = Sandbox::new();
    sandbox.import((0..30).map(|n| json!({ "title": format!("Cache note {n}") })));
    sandbox.remember("Cache decision", &["--kind", "decision"]);
    for (limit, count) in [("0", 0), ("3", 3), ("18446744073709551615", 31)] {
        assert_eq!(sandbox.titles_of(&["recall", "--limit", limit, "cache"]).len(), count);
    }
    assert_eq!(sandbox.titles_of(&["recall", "--kind", "decision", "cache"]), ["Cache decision"]);
}

#[test]
fn stored_text_stays_text() {
    let sandbox = Sandbox::new();
    let title = "--force title:(a OR b)* \x1b[2J $(touch pwned)";
    let id = sandbox.remember(title, &["--body", "done\ndata 0\nreset refs/heads/main"]);
    assert_eq!(sandbox.titles_of(&["recall", "--", title]), [title]);
    for command in [&["list"][..], &["show", &id], &["recall", "force"]] {
        let shown = sandbox.with("CLICOLOR_FORCE", 1).rutter(command).ok();
        assert!(shown.contains(r"\u{1b}[2J") && !shown.contains("\x1b[2J"), "{shown}");
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn what_an_agent_writes_says_so() {
    let memory = Sandbox::new().with("CLAUDECODE", 1).json(&["remember", "By the agent"]);
    assert_eq!(memory["origin"], "agent");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the /dev/ptmx of Linux")]
fn a_terminal_in_an_ide_is_a_persons_unless_the_agent_opened_it() {
    let ide = Sandbox::new().with("CLAUDECODE", 1).through(r#"exec "$@" </dev/ptmx"#);
    assert_eq!(ide.json(&["remember", "By me"])["origin"], "person");
    let agent = ide.with("CLAUDE_CODE_CHILD_SESSION", 1);
    assert_eq!(agent.json(&["remember", "By the agent"])["origin"], "agent");
}

#[test]
fn a_title_or_query_can_start_with_a_dash() {
    let sandbox = Sandbox::new();
    for title in ["-bash: nvm: not found", "--force is refused", "-h is the host", "- a=b fails"] {
        let memory = sandbox.json(&["remember", title, "--body", "- a list", "--tag=a b"]);
        assert_eq!(
            [&memory["title"], &memory["body"], &memory["tags"][0]],
            [title, "- a list", "a b"]
        );
        assert_eq!(sandbox.titles_of(&["recall", title, "-n", "1"]), [title]);
    }
    assert_eq!(sandbox.titles_of(&["recall", "--force", "-n", "1"]), ["--force is refused"]);
}

#[test]
fn a_mistyped_option_is_not_taken_for_text() {
    let sandbox = Sandbox::new();
    for line in [
        &["remember", "--jsno"][..],
        &["recall", "cache", "--limt", "3"],
        &["recall", "cache", "-Werror"],
    ] {
        assert!(sandbox.rutter(line).error().contains("put it last, after '--'"), "{line:?}");
    }
    assert!(
        sandbox.rutter(&["remember", "--body", "- a list", "--json"]).error().contains("<TITLE>")
    );
    assert_eq!(sandbox.titles().len(), 0);
}

#[test]
fn pages_neither_skip_nor_repeat_memories_of_one_time_whose_ids_start_alike() {
    let sandbox = Sandbox::new();
    sandbox.import((0..12).map(|number| {
        let id =
            format!("{:a<25}{}", ["k", "b", "v"][number % 3], &"cdefghijklmn"[number..=number]);
        let tags = vec!["even"; 1 - number % 2];
        serde_json::json!({ "id": id, "title": format!("Note {number}"), "tags": tags })
    }));
    for filter in [&[][..], &["--tag", "even"]] {
        let list = |options: &[&str]| sandbox.json(&[&["list"], filter, options].concat());
        let all = list(&[]).as_array().unwrap().clone();
        assert_eq!(all.len(), if filter.is_empty() { 12 } else { 6 });
        for (at, memory) in all.iter().enumerate() {
            let page = list(&["--limit", "2", "--after", memory["id"].as_str().unwrap()]);
            assert_eq!(page.as_array().unwrap()[..], all[at + 1..all.len().min(at + 3)]);
        }
        assert!(all[0]["id"].as_str().unwrap().starts_with("baaaaaaa"));
    }
}
