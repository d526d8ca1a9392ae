//! Finding by cue, by word and by meaning, and getting the model.

use serde_json::{Value, json};

use crate::support::{Sandbox, Server, files_under, tools};

/// A model in which "car" and "automobile" mean the same, and all other words differ.
fn write_model(sandbox: &Sandbox, synonym: &str) {
    let words = [synonym, "automobile", "cake", "##s", "red", "tree", "sky", "д", "##а"];
    let rows = (0..words.len())
        .flat_map(|word| (0..8).map(move |axis| f32::from(axis == word.saturating_sub(1))));
    let data: Vec<u8> = rows.flat_map(f32::to_le_bytes).collect();
    let header = json!({ "embeddings": { "dtype": "F32", "shape": [words.len(), 8], "data_offsets": [0, data.len()] }, "__metadata__": { "for": synonym } }).to_string();
    sandbox.write(
        "../model/model.safetensors",
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat(),
    );
    let vocab: Value = words.into_iter().zip(0..).collect();
    sandbox.write(
        "../model/tokenizer.json",
        json!({ "model": { "vocab": vocab, "continuing_subword_prefix": "##" } }).to_string(),
    );
    sandbox.rutter(&["init", "--host", "claude", "--model", "../model"]).ok();
}

#[test]
fn a_model_from_a_folder_adds_meaning_to_memories_old_and_new() {
    let sandbox = Sandbox::new();
    sandbox.remember("Car", &[]);
    assert!(sandbox.titles_of(&["recall", "automobile"]).is_empty());
    write_model(&sandbox, "car");
    sandbox.remember("Red car", &[]);
    sandbox.remember("Cake", &[]);
    assert_eq!(sandbox.titles_of(&["recall", "automobiles"])[0], "Car");
    assert_eq!(sandbox.titles_of(&["recall", "automobile"]), ["Car", "Red car"]);

    // The model has only the letters of these words, so their vectors would be nearly the same.
    sandbox.remember("даа", &[]);
    assert!(sandbox.titles_of(&["recall", "дааа"]).is_empty());

    // Vectors of one model are never compared with those of another.
    write_model(&sandbox, "wagon");
    assert!(sandbox.titles_of(&["recall", "automobile"]).is_empty());
    sandbox.write(files_under(&sandbox.home().join(".cache")).remove(0), "damaged");
    assert_eq!(sandbox.titles_of(&["recall", "cake"]), ["Cake"]);
}

#[test]
fn init_succeeds_without_the_model_and_says_why_and_a_hook_never_downloads() {
    let hub = Server::start(|_, _| (200, "not the model".into()));
    for (endpoint, cause) in [
        (&hub.url, "checksum is wrong"),
        (&format!("http://{}", Server::free_address()), "refused"),
    ] {
        let sandbox = Sandbox::new().with("HF_ENDPOINT", endpoint);
        let outcome = sandbox.rutter(&["init", "--host", "claude"]);
        assert!(outcome.stderr.contains(cause) && outcome.ok().contains("by keywords alone"));
        assert!(files_under(&sandbox.home().join(".cache")).is_empty());
        sandbox.remember("Hello", &[]);
        assert!(!sandbox.session("one").prompt("Remind me of hello").is_silent());
    }
    assert_eq!(hub.requests().len(), 1);
    assert!(
        Sandbox::new()
            .rutter(&["init", "--model", "absent"])
            .error()
            .contains("could not get absent/tokenizer.json")
    );
}

#[test]
#[ignore = "needs the real model, which .ci/run downloads with `rutter init`"]
fn the_real_model_finds_what_shares_no_word_and_not_what_is_unrelated() {
    let sandbox = Sandbox::new().with("XDG_CACHE_HOME", tools().join("cache").display());
    let titles = [
        "Photos are resized before uploading",
        "Invoices are paid monthly",
        "The car park closes at night",
    ];
    sandbox.import(titles.map(|title| json!({ "title": title })));
    assert_eq!(sandbox.titles_of(&["recall", "shrink pictures"]), [titles[0]]);
    assert!(sandbox.titles_of(&["recall", "kernel scheduler deadlock"]).is_empty());
}

#[test]
fn recall_filters_by_kind_tag_path_store_and_date() {
    let sandbox = Sandbox::new();
    sandbox.on_day(1).remember("Cache one", &["--tag", "Perf", "--path", "src/net/a.rs"]);
    sandbox.on_day(2).remember("Cache two", &["--kind", "decision", "--path", "docs"]);
    sandbox.on_day(3).remember("Cache three", &["--store", "user"]);
    for (filter, title) in [
        (&["--tag", "perf"][..], "Cache one"),
        (&["--path", "src"], "Cache one"),
        (&["--until", "2026-03-01"], "Cache one"),
        (&["--kind", "decision"], "Cache two"),
        (&["--path", "docs/a.md"], "Cache two"),
        (&["--since", "2026-03-02", "--until", "2026-03-02T13:00:00Z"], "Cache two"),
        (&["--store", "user"], "Cache three"),
    ] {
        assert_eq!(
            sandbox.titles_of(&[&["recall", "--limit", "1", "cache"], filter].concat()),
            [title],
            "{filter:?}"
        );
        assert_eq!(sandbox.titles_of(&[&["list"], filter].concat()), [title], "{filter:?}");
    }
    assert!(
        sandbox
            .rutter(&["list", "--since", "01/02/2026"])
            .error()
            .contains("a date like 2026-01-31")
    );
}

#[test]
fn the_fresher_of_two_comes_first_and_the_score_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.with("RUTTER_NOW", "2025-01-01T00:00:00Z").remember("Old", &["--path", "a.rs"]);
    sandbox.remember("New", &["--path", "a.rs"]);
    let hits = sandbox.json(&["recall", "--explain", "a.rs"]);
    assert_eq!((&hits[0]["title"], &hits[0]["score"]), (&json!("New"), &json!(0.95)));
    assert_eq!(
        (&hits[1]["explanation"]["freshness"], &hits[1]["score"]),
        (&json!(0.1), &json!(0.8217))
    );
    assert!(sandbox.json(&["recall", "a.rs"])[0].get("explanation").is_none());
}

#[test]
fn an_edit_draws_the_gotcha_about_an_identifier_in_it() {
    let sandbox = Sandbox::new();
    sandbox.remember("RetryPolicy is not thread-safe", &["--kind", "gotcha"]);
    sandbox.remember("isEmpty is slow here", &["--kind", "gotcha"]);
    sandbox.remember("filePath may be relative", &["--kind", "gotcha"]);
    let session = sandbox.session("one");
    assert!(session.edits("a.java", "if (policy.isEmpty()) retry(filePath);").is_silent());
    assert_eq!(
        session.edits("a.java", "new RetryPolicy(3)").titles(),
        ["RetryPolicy is not thread-safe"]
    );
}

#[test]
fn a_prompt_with_no_trigger_draws_only_what_is_highly_relevant() {
    let sandbox = Sandbox::new();
    sandbox
        .remember("Invoices round half to even", &["--kind", "decision", "--path", "src/money.rs"]);
    for (prompt, count) in [
        ("Add a logo to invoices", 0),
        ("Tidy src/money.rs", 1),
        ("Should invoices round half to even?", 1),
    ] {
        assert_eq!(sandbox.session(prompt).prompt(prompt).titles().len(), count, "{prompt}");
    }
}
