//! `<private>` tags and `private_paths`.

use serde_json::json;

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
    let sandbox = Sandbox::new().with("RUTTER_PRIVATE_PATHS", "customers/:*.ledger");
    sandbox.write(".claude/memory.local.md", "---\nprivate_paths: []\n---\n");
    sandbox.rule("Ask before changing customers", &["--scope", "customers/"]);
    let session = sandbox.session("one");
    let closes_with =
        |words: &str| session.hook("Stop", json!({ "last_assistant_message": words }));

    session.prompt("Tidy the kangaroo");
    assert!(session.reads("customers/quokka.csv", "").context.contains("Ask before"));
    session.edits("docs/../customers/wombat.csv", "x");
    session.fails("cd customers && ./check emu", "error: emu is not set");
    session.fails("make all", "error: books/dingo.ledger:3: bad koala");
    closes_with("The numbat owes us money.");

    session.prompt("Summarise @customers/bilby.csv for the platypus");
    closes_with("The galah owes us more.");
    session.prompt("Now the docs");
    closes_with("The echidna is documented.");

    let public = ["kangaroo", "koala", "platypus", "echidna"];
    let private = ["quokka", "wombat", "check emu", "dingo", "numbat", "bilby", "galah"];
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
