//! The optional help of Ollama.

use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Sandbox, Server, eventually, files_under, signal, tools};

const TITLE: &str = "`./build.sh` needs `SDK_ROOT=/opt/sdk`";

fn using(url: &str) -> Sandbox {
    Sandbox::new()
        .with("RUTTER_OLLAMA_HOST", url)
        .with("RUTTER_EMBEDDING_MODEL", "minilm")
        .with("RUTTER_CHAT_MODEL", "smollm")
}

fn learn(sandbox: &Sandbox) {
    let session = sandbox.session("one");
    session.finds_a_fix();
    session.stop();
}

/// Says `title` to anything, and gives one vector to all texts that have "ZZ" and another to the rest.
fn mock(title: &'static str) -> Server {
    Server::start(move |_, body| {
        let request: Value = body.parse().unwrap();
        let vector = |text: &Value| if text.to_string().contains("ZZ") { [1, 0] } else { [0, 1] };
        let embeddings: Vec<_> =
            request["input"].as_array().into_iter().flatten().map(vector).collect();
        (200, json!({ "embeddings": embeddings, "message": { "content": title } }).to_string())
    })
}

#[test]
fn absent_slow_or_refusing_it_costs_only_a_warning() {
    let refusing = Server::start(|_, _| (404, r#"{"error":"model not found"}"#.into()));
    let never_answering = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let slow = never_answering.local_addr().unwrap().to_string();
    for (host, cause) in [
        (Server::free_address(), "refused"),
        (refusing.url.clone(), "model not found"),
        (slow, "timeout"),
    ] {
        let sandbox = using(&host);
        sandbox.remember("Use Postgres", &[]);
        let outcome = sandbox.rutter(&["recall", "postgres"]);
        assert!(
            outcome.stderr.starts_with("warning: Ollama") && outcome.stderr.contains(cause),
            "{outcome}"
        );
        assert!(outcome.ok().contains("Use Postgres"));
    }
    let unset = Sandbox::new().rutter(&["recall", "--answer", "postgres"]);
    assert_eq!(unset.to_string(), "No memory matches.\nwarning: chat_model is not set\n[exit 0]");
}

#[test]
fn no_hook_calls_it_and_it_sees_no_secret() {
    let server = mock("An answer.");
    let sandbox = using(&server.url);
    sandbox.remember("Use Postgres", &["--kind", "gotcha"]);
    let session = sandbox.session("one");
    assert!(!session.prompt("Why did we use Postgres?").is_silent());
    session.start();
    session.fails("make", "error: postgres");
    session.stop();
    assert!(server.requests().is_empty());

    assert_eq!(
        sandbox.json(&["recall", "--answer", "postgres://app:hunter22@db"])["answer"],
        "An answer."
    );
    assert!(server.requests().len() == 3 && !server.requests().concat().contains("hunter22"));
}

#[test]
fn a_text_is_embedded_once_for_each_model() {
    let server = mock("");
    let sandbox = using(&server.url);
    sandbox.remember("ZZtop", &[]);
    sandbox.remember("Other", &[]);
    for (model, times) in [("a", 1), ("a", 1), ("b", 2)] {
        assert_eq!(
            sandbox.with("RUTTER_EMBEDDING_MODEL", model).titles_of(&["recall", "ZZ9"]),
            ["ZZtop"]
        );
        assert_eq!(server.requests().concat().matches("ZZtop").count(), times);
    }
}

#[test]
fn a_title_is_tidied_after_the_turn_and_only_if_it_keeps_the_fix() {
    let faithful = "Set `SDK_ROOT=/opt/sdk` to run `./build.sh`";
    for (offered, title) in
        [(faithful, faithful), ("Set `SDK_ROOT=/usr` to run `./build.sh`", TITLE)]
    {
        let server = mock(offered);
        let sandbox = using(&server.url);
        learn(&sandbox);
        assert!(eventually(|| sandbox.json(&["list"])[0]["fix"]["tidied"] == true));
        assert_eq!(sandbox.titles(), [title]);
        assert!(eventually(|| sandbox.rutter(&["tidy"]).stdout == "Reworded 0 titles.\n"));
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn its_own_variable_names_it_unless_rutters_does() {
    let server = mock("");
    let port = format!(":{}", server.url.rsplit(':').next().unwrap());
    let inheriting = Sandbox::new().with("RUTTER_EMBEDDING_MODEL", "a").with("OLLAMA_HOST", port);
    for sandbox in [inheriting, using(&server.url).with("OLLAMA_HOST", Server::free_address())] {
        sandbox.remember("ZZtop", &[]);
        assert_eq!(sandbox.titles_of(&["recall", "ZZ9"]), ["ZZtop"]);
    }
}

#[test]
fn what_a_search_has_no_time_to_embed_is_embedded_after_it() {
    let server = Server::start(|_, body| {
        let count = body.parse::<Value>().unwrap()["input"].as_array().unwrap().len();
        if count > 1 {
            std::thread::sleep(std::time::Duration::from_secs(6));
        }
        (200, json!({ "embeddings": vec![[0, 1]; count] }).to_string())
    });
    let sandbox = using(&server.url);
    sandbox.import(["One", "Two", "Three"].map(|title| json!({ "title": title })));
    assert!(sandbox.rutter(&["recall", "one"]).stderr.contains("not embedded every memory"));
    let cached = || {
        let files = files_under(&sandbox.state_dir().join("vectors"));
        files
            .iter()
            .map(|file| std::fs::read_to_string(file).unwrap().split_whitespace().count())
            .sum::<usize>()
    };
    assert!(eventually(|| cached() == 3));
    assert_eq!(sandbox.rutter(&["recall", "one"]).stderr, "");
}

#[test]
fn an_empty_answer_keeps_the_title_and_is_not_asked_for_again() {
    let server = mock("");
    let sandbox = Sandbox::new();
    learn(&sandbox);
    let tidying = sandbox.with("RUTTER_OLLAMA_HOST", &server.url).with("RUTTER_CHAT_MODEL", "a");
    for _ in 0..2 {
        assert_eq!(tidying.rutter(&["tidy"]).ok(), "Reworded 0 titles.\n");
    }
    assert!(sandbox.titles() == [TITLE] && server.requests().len() == 1);
}

struct Stopping(Child);

impl Drop for Stopping {
    fn drop(&mut self) {
        // Ollama only ends its runners if it is asked to stop, and not if it is killed.
        signal(&self.0, "TERM");
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs the real Ollama and two models, which .ci/run installs"]
fn the_real_one_embeds_answers_and_is_offered_titles() {
    let address = Server::free_address();
    let sandbox = using(&address);
    let host = sandbox
        .with("OLLAMA_HOST", &address)
        .with("OLLAMA_MODELS", tools().join("ollama-models").display());
    let mut serve = host.with("OLLAMA_NO_CLOUD", 1).command(tools().join("ollama/bin/ollama"));
    let _server =
        Stopping(serve.arg("serve").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    assert!(eventually(|| std::net::TcpStream::connect(&address).is_ok()));

    let titles = ["Photos are resized before uploading", "Invoices are paid monthly"];
    sandbox.import(titles.map(|title| json!({ "title": title })));
    assert_eq!(sandbox.rutter(&["reindex"]).to_string(), "[exit 0]");
    assert_eq!(sandbox.titles_of(&["recall", "shrink pictures"]), [titles[0]]);

    learn(&sandbox);
    assert!(eventually(|| sandbox.json(&["list", "--kind", "gotcha"])[0]["fix"]["tidied"] == true));
    assert!(sandbox.titles_of(&["list", "--kind", "gotcha"])[0].contains("`SDK_ROOT=/opt/sdk`"));
    let answer =
        sandbox.json(&["recall", "--answer", "How often are invoices paid?"])["answer"].take();
    assert!(answer.as_str().unwrap().to_lowercase().contains("invoice"), "{answer}");
}
