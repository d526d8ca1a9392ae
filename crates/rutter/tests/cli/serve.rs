//! `rutter serve` as a process: who gets in, what is refused, and how it ends.

use rutter_rpc::v1::{GetMemoryRulesRequest, MemoryKind, MemoryRule, SearchMemoriesRequest};
use serde_json::Value;
use tonic::Code;

use crate::support::{Daemon, Outcome, Sandbox, eventually, rule, tools};

fn grpcurl(sandbox: &Sandbox, daemon: &Daemon, options: &[&str], method: &str) -> Outcome {
    sandbox.run(
        tools().join("conda/bin/grpcurl"),
        &[options, &[daemon.address(), method]].concat(),
        b"",
    )
}

fn health(sandbox: &Sandbox, daemon: &Daemon) -> String {
    // The token goes with reflection alone, since the check itself needs none.
    let header = format!("authorization: Bearer {}", daemon.token);
    let options = ["-plaintext", "-reflect-header", &header];
    let answer = grpcurl(sandbox, daemon, &options, "grpc.health.v1.Health/Check").ok();
    answer.parse::<Value>().unwrap()["status"].as_str().unwrap().to_owned()
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn it_serves_the_user_store_as_commands_change_it_and_ends_well_on_a_signal() {
    let sandbox = Sandbox::new();
    sandbox.git(&["remote", "add", "origin", "git@example.com:Acme/app.git"]);
    let mut daemon = sandbox.serve();
    assert_eq!(daemon.rules(GetMemoryRulesRequest::default()).unwrap().total_count, 0);
    sandbox.rule("Mine", &["--store", "user"]);
    sandbox.rule("Only in this clone", &[]);
    let served = daemon.rules(GetMemoryRulesRequest::default()).unwrap().rules;
    assert_eq!(served.iter().map(|rule| &rule.title).collect::<Vec<_>>(), ["Mine"]);

    for project in ["example.com/acme/app", "example.com/acme/other"] {
        daemon.create(MemoryRule { project_id: Some(project.into()), ..rule(project) }).unwrap();
    }
    assert_eq!(sandbox.titles(), ["Mine", "Only in this clone", "example.com/acme/app"]);
    let renamed = sandbox.with("RUTTER_PROJECT_ID", "example.com/acme/other");
    assert_eq!(renamed.titles()[2..], ["example.com/acme/other"]);
    daemon.signal("TERM");
    assert!(daemon.wait().success());
}

#[test]
fn a_bad_request_gets_its_status_and_names_the_cause() {
    let sandbox = Sandbox::without_git();
    let daemon = sandbox.serve();
    let stored = daemon.create(rule("Good")).unwrap();
    let rules = |request| daemon.rules(request).map(drop);
    let create = |memory| daemon.create(memory).map(drop);
    let invalid = [
        (create(rule(" ")), "title is empty"),
        (create(MemoryRule { kind: 0, ..rule("x") }), "`kind` is required"),
        (create(MemoryRule { category: 99, ..rule("x") }), "`category` cannot be 99"),
        (create(MemoryRule { priority: Some(101), ..rule("x") }), "from 0 to 100"),
        (create(MemoryRule { priority: Some(-1), ..rule("x") }), "`priority` cannot be -1"),
        (
            create(MemoryRule { kind: MemoryKind::Gotcha.into(), priority: Some(1), ..rule("x") }),
            "only a rule",
        ),
        (create(MemoryRule { body: "x".repeat(2 << 20), ..rule("x") }), "bytes in the body"),
        (daemon.update(MemoryRule { version: 0, ..stored }).map(drop), "`version` is required"),
        (create(rule(&("a ".repeat(494) + "pwd=Zq8x7yW"))), "characters in the title"),
        (daemon.delete(""), "first 8 characters"),
        (daemon.get("../../etc/passwd").map(drop), "first 8 characters"),
        (daemon.search(SearchMemoriesRequest::default()).map(drop), "`query` is required"),
        (
            rules(GetMemoryRulesRequest { page_size: -1, ..Default::default() }),
            "`page_size` cannot be -1",
        ),
        (
            rules(GetMemoryRulesRequest { page_token: "x".into(), ..Default::default() }),
            "`page_token`",
        ),
    ];
    for (outcome, cause) in invalid {
        let status = outcome.unwrap_err();
        assert!(
            status.code() == Code::InvalidArgument && status.message().contains(cause),
            "{status}"
        );
    }
    let oversized = create(MemoryRule { body: "x".repeat(5 << 20), ..rule("x") });
    assert_eq!(oversized.unwrap_err().code(), Code::OutOfRange);
    assert_eq!(sandbox.titles(), ["Good"]);
}

#[test]
fn it_does_not_start_where_it_would_be_useless() {
    let sandbox = Sandbox::without_git();
    let refusal =
        |sandbox: &Sandbox, address| sandbox.rutter(&["serve", "--listen", address]).error();
    let running = sandbox.serve();
    assert!(refusal(&sandbox, running.address()).contains("could not listen"));
    assert!(refusal(&sandbox.with("QDRANT_URL", &running.url), "127.0.0.1:0").contains("Qdrant"));
}

#[test]
#[ignore = "needs grpcurl and openssl; .ci/run provides both"]
fn grpcurl_finds_the_service_by_reflection_over_tls_and_only_with_the_token() {
    let sandbox = Sandbox::new().with("RUTTER_DAEMON_TOKEN", "0123");
    let certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=rutter \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    sandbox
        .run(tools().join("conda/bin/openssl"), &certify.split(' ').collect::<Vec<_>>(), b"")
        .ok();
    let daemon = sandbox.serve_with(&[
        "--listen",
        "127.0.0.1:0",
        "--tls-cert",
        "cert.pem",
        "--tls-key",
        "key.pem",
    ]);
    let call = |token: &str, data, method| {
        grpcurl(
            &sandbox,
            &daemon,
            &["-cacert", "cert.pem", "-H", &format!("authorization: Bearer {token}"), "-d", data],
            method,
        )
    };
    assert!(call("0123", "", "list").ok().contains("rutter.v1.Memory"));
    assert!(call("123", "", "list").error().contains("Unauthenticated"));
    assert!(call("0123", "{}", "grpc.health.v1.Health/Check").ok().contains(r#""SERVING""#));
    let memory = r#"{"memory": {"kind": "MEMORY_KIND_RULE", "title": "Type every def", "scope": ["python"]}}"#;
    call("0123", memory, "rutter.v1.Memory/CreateMemory").ok();
    let request =
        r#"{"scope": ["python"], "project_id": "app", "category": "MEMORY_CATEGORY_BEHAVIOR"}"#;
    let answer: Value =
        call("0123", request, "rutter.v1.Memory/GetMemoryRules").ok().parse().unwrap();
    assert!(
        answer["totalCount"] == 1 && answer["rules"][0]["title"] == "Type every def",
        "{answer}"
    );

    let client =
        Sandbox::new().with("RUTTER_DAEMON_URL", &daemon.url).with("RUTTER_DAEMON_TOKEN", "0123");
    assert!(client.rutter(&["list", "--store", "daemon"]).error().contains("certificate"));
    let client = client.with("RUTTER_DAEMON_CA_FILE", sandbox.cwd.join("cert.pem").display());
    assert_eq!(client.titles_of(&["list", "--store", "daemon"]), ["Type every def"]);
}

#[test]
#[ignore = "needs Qdrant's Python client and grpcurl; .ci/run provides both"]
fn a_qdrant_that_is_killed_mid_write_loses_nothing_and_blocks_no_agent() {
    let sandbox = Sandbox::without_git();
    let options = ["--path", "points", "--api-key", "key"];
    let mut qdrant = sandbox.qdrant(&options);
    let sandbox = sandbox.with("RUTTER_QDRANT_URL", &qdrant.url);
    assert!(
        sandbox.rutter(&["serve", "--listen", "127.0.0.1:0"]).error().contains("Invalid API key")
    );
    sandbox.write(
        "../home/.config/rutter/config.yaml",
        "qdrant: {api_key: key, shards: 6, replicas: 3}",
    );
    let daemon = sandbox.serve();
    assert_eq!([qdrant.line(), qdrant.line()], ["_memory 6 3", "_agent_memory 6 3"]);

    let agent = Sandbox::new()
        .with("RUTTER_DAEMON_URL", &daemon.url)
        .with("RUTTER_DAEMON_TOKEN", &daemon.token);
    daemon.create(rule("Never push")).unwrap();
    assert!(agent.session("one").start().context.contains("Never push"));
    let written = daemon.write_until(&rule("Kept"), || qdrant.signal("KILL"));
    assert_eq!(
        daemon.rules(GetMemoryRulesRequest::default()).unwrap_err().code(),
        Code::Unavailable
    );
    assert!(agent.session("two").start().context.contains("Never push"));
    assert!(eventually(|| health(&sandbox, &daemon) == "NOT_SERVING"));

    let port = qdrant.url.rsplit(':').next().unwrap();
    let _again = sandbox.qdrant(&[&options[..], &["--port", port]].concat());
    assert!(eventually(|| health(&sandbox, &daemon) == "SERVING"));
    let kept = daemon.rules(GetMemoryRulesRequest::default()).unwrap().rules;
    assert!(written.iter().all(|rule| kept.contains(rule)));
}

#[test]
fn a_memory_outlives_its_twin_that_another_machine_deleted() {
    let remote = Sandbox::without_git();
    remote.git(&["init", "--quiet", "--bare"]);
    let machines = [(); 2].map(|()| Sandbox::without_git());
    let [first, second] = machines.each_ref().map(Sandbox::serve);
    first.delete(&first.create(rule("Prefer tabs")).unwrap().id).unwrap();
    let kept = second.create(rule("Prefer tabs")).unwrap();
    for machine in &machines {
        machine.rutter(&["sync", "--store", "user", remote.cwd.to_str().unwrap()]).ok();
    }
    assert_eq!(second.get(&kept.id).unwrap(), kept);
}
