//! The download of the model, under the variables of Hugging Face's own client.

use crate::support::{Sandbox, Server};

/// What `init` warns of, with `hub` as the mirror.
fn warning(hub: &Server, variables: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new().with("HF_ENDPOINT", &hub.url);
    let sandbox = variables.iter().fold(sandbox, |it, (name, value)| it.with(name, value));
    let outcome = sandbox.rutter(&["init", "--host", "claude"]);
    assert!(outcome.stdout.contains("by keywords alone"), "{outcome}");
    outcome.stderr
}

#[test]
fn a_pinned_revision_is_asked_for_before_the_main_branch() {
    let hub =
        Server::start(|path, _| (if path.contains("/main/") { 200 } else { 404 }, String::new()));
    assert!(warning(&hub, &[]).contains("checksum is wrong"));
    let revisions: Vec<_> =
        hub.requests().iter().map(|path| path.split('/').nth(4).unwrap().to_owned()).collect();
    assert!(matches!(&revisions[..], [pinned, main] if pinned.len() == 40 && main == "main"));
}

#[test]
fn offline_it_asks_nothing() {
    let hub = Server::start(|_, _| (200, String::new()));
    assert!(warning(&hub, &[("HF_HUB_OFFLINE", "True")]).contains("HF_HUB_OFFLINE is set"));
    assert!(hub.requests().is_empty());
    warning(&hub, &[("HF_HUB_OFFLINE", "0")]);
    assert_eq!(hub.requests().len(), 1);
}

#[test]
fn a_token_is_sent_is_dropped_if_refused_and_is_never_shown() {
    let hub = Server::start(|_, _| (401, String::new()));
    let warning = warning(&hub, &[("HF_TOKEN", "swordfish")]);
    assert!(warning.contains("401") && !warning.contains("swordfish"), "{warning}");
    let sent: Vec<_> = hub.heads().iter().map(|head| head.contains("Bearer swordfish")).collect();
    assert_eq!(sent, [true, false]);
}

#[test]
fn a_proxy_is_never_gone_around() {
    let hub = Server::start(|_, _| (200, String::new()));
    let proxy = Server::start(|_, _| (403, String::new()));
    let socks = format!("socks5://{}", Server::free_address());
    assert!(warning(&hub, &[("all_proxy", &socks)]).contains("SOCKS"));
    warning(&hub, &[("all_proxy", &socks), ("http_proxy", &proxy.url)]);
    assert_eq!((hub.requests().len(), proxy.requests().len()), (0, 1));
}

#[test]
fn no_credential_in_the_url_of_a_hub_a_proxy_or_ollama_is_shown() {
    let hub = Server::start(|_, _| (500, String::new()));
    let place = hub.url.strip_prefix("http://").unwrap();
    for url in [
        format!("http://bob:hunter2pw@{place}"),
        format!("http://hunter2pw@{place}"),
        format!("http://bob:a b@hunter2pw@{place}"),
        format!("ftp://bob:hunter2pw@{place}"),
        format!("bob:hunter2pw@{place}"),
        format!("http://{place}/?k=hunter2pw"),
    ] {
        let sandbox = Sandbox::new().with("OLLAMA_HOST", &url).with("RUTTER_EMBEDDING_MODEL", "a");
        sandbox.remember("Jobs are queued in Postgres", &[]);
        let of_ollama = sandbox.rutter(&["recall", "postgres"]).stderr;
        for told in [warning(&hub, &[("HF_ENDPOINT", &url)]), of_ollama] {
            assert!(told.contains(place) && !told.contains("hunter2pw"), "{url}: {told}");
        }
        let told = warning(&hub, &[("http_proxy", &url)]);
        assert!(!told.contains("hunter2pw"), "{url}: {told}");
    }
}
