//! `<private>` tags and `private_paths`.

use serde_json::{Value, json};

use crate::support::{Sandbox, files_under};

/// Those of `words` that are anywhere in the project's state or the data folder.
fn stored<'a>(sandbox: &Sandbox, words: &[&'a str]) -> Vec<&'a str> {
    let files = [sandbox.state_dir(), sandbox.data_dir()].map(|dir| files_under(&dir)).concat();
    let read = |file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
    let all = files.iter().map(read).collect::<String>() + &sandbox.rutter(&["export"]).ok();
    words.iter().copied().filter(|word| all.contains(word)).collect()
}

#[test]
fn text_in_private_tags_is_stored_nowhere_even_if_the_agent_repeats_it() {
    let sandbox = Sandbox::new();
    sandbox.remember("Invoices go out on Mondays", &[]);
    let session = sandbox.session("one");
    let reply = session.prompt("Remind me of invoices for <private>Quokka Ltd</private>, kangaroo");
    assert_eq!(reply.titles(), ["Invoices go out on Mondays"]);
    session.edits("a.txt", "x");
    session.hook("Stop", json!({ "last_assistant_message": "I billed Quokka Ltd, koala." }));
    assert_eq!(stored(&sandbox, &["Quokka", "kangaroo", "koala"]), ["kangaroo", "koala"]);
}

#[test]
fn nothing_about_a_private_path_is_stored_and_a_clone_cannot_shorten_the_list() {
    let sandbox = Sandbox::new().with("RUTTER_PRIVATE_PATHS", "customers/:*.ledger:Tax Returns/");
    sandbox.write(".claude/memory.local.md", "---\nprivate_paths: []\n---\n");
    sandbox.rule("Ask before changing customers", &["--scope", "customers/"]);
    let session = sandbox.session("one");
    let closes_with =
        |words: &str| session.hook("Stop", json!({ "last_assistant_message": words }));

    session.prompt("Tidy the kangaroo");
    session.fails("make all", "error: b/books/dingo.ledger:3: no");
    closes_with("The wallaby owes us.");
    session.prompt("Compare **customers/{possum,gecko}.csv** with “Tax Returns/skink.pdf”, koala");
    session.stop();

    session.prompt("Go on");
    assert!(session.reads("customers/quokka.csv", "").context.contains("Ask before"));
    session.edits("docs/../customers/wombat.csv", "x");
    session.fails("cd customers && ./check emu", "error: emu is not set");
    session.prompt("And be brief");
    session.passes("./bill --client kookaburra", "");
    closes_with("The numbat owes us money.");

    session.prompt("Summarise @customers/bilby.csv for the platypus");
    closes_with("The galah owes us more.");
    session.prompt("Now the docs");
    closes_with("The echidna is documented.");

    let public = ["kangaroo", "koala", "platypus", "echidna"];
    let private = [
        "quokka",
        "wombat",
        "check emu",
        "dingo",
        "numbat",
        "bilby",
        "galah",
        "wallaby",
        "gecko",
        "skink",
        "kookaburra",
    ];
    assert_eq!(stored(&sandbox, &[&public[..], &private].concat()), public);
}

#[test]
fn a_project_in_a_private_folder_stores_nothing() {
    let sandbox = Sandbox::new();
    let sandbox = sandbox.with("RUTTER_PRIVATE_PATHS", sandbox.cwd.display());
    let session = sandbox.session("one");
    session.prompt("Remember that the quokka is ours.");
    session.finds_a_fix();
    session.stop();
    assert_eq!(stored(&sandbox, &["quokka", "SDK_ROOT"]), [""; 0]);
}

/// Writes a transcript of Claude Code with these blocks of content, and returns its path.
fn transcript(sandbox: &Sandbox, blocks: &[(&str, Value)]) -> std::path::PathBuf {
    let line = |(kind, block): &(&str, Value)| {
        let line = json!({
            "type": kind, "sessionId": "one", "cwd": sandbox.cwd, "timestamp": "2020-01-01T00:00:00Z",
            "message": { "content": [block] },
        });
        format!("{line}\n")
    };
    let path = sandbox.home().join("one.jsonl");
    sandbox.write(&path, blocks.iter().map(line).collect::<String>());
    path
}

#[test]
fn a_search_that_only_the_transcript_shows_makes_its_turn_private() {
    let sandbox = Sandbox::new().with("RUTTER_PRIVATE_PATHS", "customers/");
    let path = transcript(
        &sandbox,
        &[
            (
                "assistant",
                json!({ "type": "tool_use", "id": "c", "name": "Grep", "input": { "pattern": "owes" } }),
            ),
            (
                "user",
                json!({ "type": "tool_result", "tool_use_id": "c", "content": "customers/a.txt: quokka owes" }),
            ),
            ("assistant", json!({ "type": "text", "text": "It is the quokka." })),
        ],
    );
    let session = sandbox.session("one");
    session.prompt("Who owes the kangaroo?");
    session.hook(
        "Stop",
        json!({ "transcript_path": path, "last_assistant_message": "It is the quokka." }),
    );
    assert_eq!(stored(&sandbox, &["quokka", "kangaroo"]), ["kangaroo"]);
}

#[test]
fn a_transcript_brings_back_nothing_that_was_purged_or_erased_in_the_middle_of_a_turn() {
    let sandbox = Sandbox::new();
    let remark = json!({ "type": "text", "text": "The client is Zanzibarco, says the koala." });
    let path = transcript(&sandbox, &[("assistant", remark)]);
    let session = sandbox.session("one");
    session.hook("UserPromptSubmit", json!({ "transcript_path": path, "prompt": "Bill them" }));
    session.edits("a.txt", "x");
    let id = sandbox.remember("Client Zanzibarco", &[]);
    sandbox.rutter(&["forget", &id, "--purge"]).ok();
    sandbox.rutter(&["handoff"]).ok();
    assert_eq!(stored(&sandbox, &["Zanzibarco", "koala"]), ["koala"]);

    sandbox.rutter(&["history", "--erase", "one"]).ok();
    session.edits("wombat.txt", "x");
    session.stop();
    assert_eq!(stored(&sandbox, &["koala", "wombat"]), [""; 0]);
}
