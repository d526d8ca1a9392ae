//! The daemon on a Qdrant that is old, strict, replicated or set up by someone else.

use qdrant_client::Qdrant;
use qdrant_client::qdrant::{
    CreateCollectionBuilder, CreateFieldIndexCollectionBuilder, Distance, FieldType, Modifier,
    SparseVectorParamsBuilder, SparseVectorsConfigBuilder, VectorParamsBuilder,
    VectorsConfigBuilder,
};
use rutter_rpc::v1::{GetMemoryRulesRequest, MemoryRule, SearchMemoriesRequest};
use tonic::Code;

use crate::support::{Daemon, Sandbox, Server, eventually, rule};

/// A stand-in for Qdrant with `options`, and a machine whose daemon uses it.
fn machine_with(options: &[&str]) -> (Sandbox, Daemon) {
    let sandbox = Sandbox::without_git();
    let qdrant = sandbox.qdrant(options);
    (sandbox.with("QDRANT_URL", &qdrant.url), qdrant)
}

fn refusal(sandbox: &Sandbox) -> String {
    sandbox.rutter(&["serve", "--listen", "127.0.0.1:0"]).error()
}

/// Changes Qdrant as its operator would.
fn administer(qdrant: &Daemon, work: impl AsyncFnOnce(Qdrant)) {
    let client = Qdrant::from_url(&qdrant.url).skip_compatibility_check().build().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(Box::pin(work(client)));
}

fn collection(dimensions: u64, modifier: Modifier) -> CreateCollectionBuilder {
    let mut dense = VectorsConfigBuilder::default();
    dense.add_named_vector_params("dense", VectorParamsBuilder::new(dimensions, Distance::Cosine));
    let mut sparse = SparseVectorsConfigBuilder::default();
    sparse
        .add_named_vector_params("sparse", SparseVectorParamsBuilder::default().modifier(modifier));
    CreateCollectionBuilder::new("_agent_memory")
        .vectors_config(dense)
        .sparse_vectors_config(sparse)
}

fn titles(daemon: &Daemon) -> Vec<String> {
    let rules = daemon.rules(GetMemoryRulesRequest::default()).unwrap().rules;
    rules.into_iter().map(|rule| rule.title).collect()
}

fn found(daemon: &Daemon, query: &str) -> Vec<String> {
    let hits = daemon.search(SearchMemoriesRequest { query: query.into(), ..Default::default() });
    hits.unwrap().into_iter().map(|hit| hit.memory.unwrap().title).collect()
}

#[test]
fn a_wrong_url_or_key_is_explained_and_no_key_is_shown() {
    let rest = Server::start(|_, _| (404, String::new()));
    let closed = Server::free_address();
    for (url, key, cause) in [
        (rest.url.clone(), "hush", "gRPC port"),
        (format!("https://{closed}"), "hush", "use http if it has no TLS"),
        (closed.clone(), "hush", "http or https"),
        (format!("grpc://{closed}"), "hush", "http or https"),
        (format!("http://{closed}/?k=hush"), "", "a key goes in `qdrant.api_key`"),
        (format!("http://hush@{closed}"), "", "a key goes in `qdrant.api_key`"),
        (rest.url.clone(), "hush\nhush", "printable ASCII"),
    ] {
        let sandbox = Sandbox::without_git().with("QDRANT_URL", url).with("QDRANT_API_KEY", key);
        let refusal = refusal(&sandbox);
        assert!(refusal.contains(cause) && !refusal.contains("hush"), "{refusal}");
    }
}

#[test]
#[ignore = "needs Qdrant's Python client; .ci/run provides it"]
fn an_old_server_is_refused_at_the_start_and_when_it_takes_the_place_of_a_new_one() {
    let (sandbox, qdrant) = machine_with(&[]);
    let daemon = sandbox.serve();
    let port = qdrant.url.rsplit(':').next().unwrap().to_owned();
    drop(qdrant);
    let _old = sandbox.qdrant(&["--port", &port, "--version", "1.15.5"]);
    assert!(refusal(&sandbox).contains("upgrade it to 1.18"));
    assert!(eventually(|| daemon.create(rule("Lost")).unwrap_err().message().contains("1.15.5")));
    assert!(eventually(|| !daemon.is_serving()));
}

#[test]
#[ignore = "needs Qdrant's Python client; .ci/run provides it"]
fn a_collection_of_another_shape_is_refused_with_the_cure() {
    let (sandbox, qdrant) = machine_with(&[]);
    let fit = || collection(384, Modifier::Idf);
    for (definition, cause) in [
        (collection(768, Modifier::Idf), "has no vector `dense` of 384"),
        (collection(384, Modifier::None), "has no sparse vector"),
        (fit().replication_factor(3), "set its `write_consistency_factor` to 2"),
        (fit(), "has an index of another type on `version`"),
    ] {
        administer(&qdrant, async |client| {
            client.delete_collection("_agent_memory").await.unwrap();
            client.create_collection(definition).await.unwrap();
            let index =
                CreateFieldIndexCollectionBuilder::new("_agent_memory", "version", FieldType::Text);
            client.create_field_index(index).await.unwrap();
        });
        let refusal = refusal(&sandbox);
        assert!(refusal.contains("`_agent_memory`") && refusal.contains(cause), "{refusal}");
    }
}

#[test]
#[ignore = "needs Qdrant's Python client; .ci/run provides it"]
fn a_collection_that_is_dropped_is_made_again() {
    let (sandbox, qdrant) = machine_with(&["--strict", "100"]);
    let daemon = sandbox.serve();
    administer(&qdrant, async |client| {
        client.delete_collection("_memory").await.unwrap();
    });
    assert!(eventually(|| {
        daemon.create(rule("Kept")).is_ok()
            && daemon.rules(GetMemoryRulesRequest::default()).is_ok()
    }));
    assert_eq!(titles(&daemon), ["Kept"]);
    assert!(eventually(|| daemon.is_serving()));
}

#[test]
#[ignore = "needs Qdrant's Python client; .ci/run provides it"]
fn strict_mode_changes_no_answer() {
    let (sandbox, _qdrant) = machine_with(&["--strict", "2"]);
    let daemon = sandbox.serve();
    let all = ["Ants", "Bees", "Cats", "Dogs", "Eels"];
    for (rank, title) in (0..).zip(all) {
        let stored =
            daemon.create(MemoryRule { priority: Some(90 - rank), ..rule(title) }).unwrap();
        daemon.update(MemoryRule { body: "Mind them.".into(), ..stored }).unwrap();
    }
    assert_eq!(titles(&daemon), all);
    let page = daemon.rules(GetMemoryRulesRequest { page_size: 3, ..Default::default() }).unwrap();
    assert_eq!((page.rules.len(), page.total_count), (3, 5));
    assert_eq!(found(&daemon, "cats"), ["Cats"]);
}

#[test]
#[ignore = "needs Qdrant's Python client; .ci/run provides it"]
fn a_key_that_can_only_read_serves_what_is_there_and_says_so() {
    let (sandbox, _qdrant) =
        machine_with(&["--api-key", "writer", "--read-only-api-key", "reader"]);
    let reader = sandbox.with("QDRANT_API_KEY", "reader\n");
    assert!(refusal(&reader).contains("can only read"));
    sandbox.with("QDRANT_API_KEY", "writer").serve().create(rule("Never push")).unwrap();

    let daemon = reader.serve();
    assert_eq!(titles(&daemon), ["Never push"]);
    let refused = daemon.create(rule("Lost")).unwrap_err();
    assert_eq!(refused.code(), Code::FailedPrecondition);
    assert!(refused.message().contains("can only read") && daemon.is_serving());
    assert!(daemon.warnings().contains("will refuse every write"));
}

#[test]
#[ignore = "needs Qdrant's Python client; .ci/run provides it"]
fn a_read_shows_every_acknowledged_write_while_replicas_differ() {
    for replicas in ["lagging,current,current", "current,lagging", "current,lagging,down"] {
        let (sandbox, _qdrant) = machine_with(&["--replicas", replicas]);
        let count = replicas.split(',').count();
        sandbox
            .write("../home/.config/rutter/config.yaml", format!("qdrant: {{replicas: {count}}}"));
        let daemon = sandbox.serve();
        let first = daemon.create(rule("Indent with tabs")).unwrap();
        assert_eq!([titles(&daemon), found(&daemon, "indent")], [["Indent with tabs"]; 2]);
        let second =
            daemon.update(MemoryRule { title: "Indent with spaces".into(), ..first }).unwrap();
        assert_eq!(daemon.get(&second.id).unwrap(), second, "{replicas}");
        assert_eq!([titles(&daemon), found(&daemon, "indent")], [["Indent with spaces"]; 2]);
        daemon.delete(&second.id).unwrap();
        assert!(titles(&daemon).is_empty() && found(&daemon, "indent").is_empty(), "{replicas}");
    }
}
