//! Times `GetMemoryRules` over 10,000 rules, against a health check under the same load.
//!
//! `cargo bench --bench daemon` serves the `user` store of a throwaway home. With `QDRANT_URL` it
//! serves that Qdrant, and leaves the rules there.

#[path = "hooks/corpus.rs"]
#[expect(dead_code, reason = "only its titles are needed")]
mod corpus;

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rutter_core::record::{Change, Subject};
use rutter_core::rules::Rule;
use rutter_core::{Content, Kind, MemoryId, Origin, Record};
use rutter_rpc::v1::memory_client::MemoryClient;
use rutter_rpc::v1::{CreateMemoryRequest, GetMemoryRulesRequest};
use tonic::transport::Channel;
use tonic::{Request, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use wait4::Wait4;

const TOKEN: &str = "for-the-benchmark";
const RULES: usize = 10_000;
const REQUESTS: usize = 2000;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let home = tempfile::tempdir().unwrap();
    let qdrant = std::env::var("QDRANT_URL").ok();
    let project_id = format!("bench/{}", fastrand::u64(..));
    let rules = (0..RULES).map(|number| rule(number, &project_id));
    if qdrant.is_none() {
        write_user_store(home.path(), rules.clone());
    }
    let mut serve = command(env!("CARGO_BIN_EXE_rutter"), home.path());
    serve
        .args(["serve", "--listen", "127.0.0.1:0"])
        .env("RUTTER_DAEMON_TOKEN", TOKEN)
        .envs(qdrant.iter().map(|url| ("QDRANT_URL", url)));
    let mut daemon = serve.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(daemon.stdout.take().unwrap()).lines();
    let ready_line = output.next().unwrap().unwrap();
    let url = ready_line.rsplit(' ').next().unwrap();
    if qdrant.is_some() {
        let mut stub = MemoryClient::with_interceptor(connect(url).await, authorize);
        for rule in rules {
            stub.create_memory(CreateMemoryRequest { memory: Some((&rule).into()) }).await.unwrap();
        }
    }

    println!(
        "| Clients | Median | p99 | p99 of a health check | Ratio |\n| ---: | ---: | ---: | ---: | ---: |"
    );
    let request = GetMemoryRulesRequest { project_id: Some(project_id), ..Default::default() };
    for clients in [10, 100] {
        let check = |channel| async {
            HealthClient::new(channel).check(HealthCheckRequest::default()).await.unwrap();
        };
        let (_, health_p99) = measure(url, clients, check).await;
        let request = request.clone();
        let get = move |channel| {
            let request = request.clone();
            async {
                let response = MemoryClient::with_interceptor(channel, authorize)
                    .get_memory_rules(request)
                    .await;
                let page = response.unwrap().into_inner();
                assert_eq!(page.rules.len(), 1000);
                assert_eq!(usize::try_from(page.total_count), Ok(RULES));
            }
        };
        let (median, p99) = measure(url, clients, get).await;
        println!(
            "| {clients} | {median:.1?} | {p99:.1?} | {health_p99:.1?} | {:.0}× |",
            p99.div_duration_f64(health_p99)
        );
    }
    daemon.kill().unwrap();
    println!("\nThe daemon peaked at {} MB.", daemon.wait4().unwrap().rusage.maxrss / 1_000_000);
}

fn rule(number: usize, project_id: &str) -> Content {
    let scopes = vec![["python", "rust", "codex", "all"][number % 4].to_owned()];
    Content {
        kind: Kind::Rule,
        // Any other rule would wait for acceptance.
        origin: Origin::Person,
        title: corpus::title(number),
        body: [1, 2, 3].map(|part| corpus::title(part * RULES + number)).join(". "),
        project_id: Some(project_id.to_owned()),
        rule: Some(Rule {
            priority: (number % 101).try_into().unwrap(),
            scopes,
            ..Rule::default()
        }),
        ..Content::default()
    }
}

/// Writes the `user` store in one commit, as `docs/storage.md` defines it.
fn write_user_store(home: &Path, rules: impl Iterator<Item = Content>) {
    let mut stream =
        "commit refs/notes/rutter/memories\ncommitter Rutter <> 0 +0000\ndata 0\n".to_owned();
    for rule in rules {
        let subject =
            Subject { id: MemoryId::from_random(fastrand::u128(..).to_le_bytes()), source: None };
        let path = subject.id.to_string();
        let record = Record::new(subject, Timestamp::now(), Change::first(rule));
        let json = serde_json::to_string(&record).unwrap();
        writeln!(stream, "M 100644 inline {path}\ndata {}\n{json}", json.len()).unwrap();
    }
    let repository = home.join(".local/share/rutter/user.git");
    let init = command("git", home).args(["init", "--quiet", "--bare"]).arg(&repository).status();
    assert!(init.unwrap().success());
    let mut import = command("git", home)
        .current_dir(repository)
        .args(["fast-import", "--quiet"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    import.stdin.take().unwrap().write_all(stream.as_bytes()).unwrap();
    assert!(import.wait().unwrap().success());
}

fn command(program: &str, home: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(home)
        .env_clear()
        .env("HOME", home)
        .env("PATH", std::env::var_os("PATH").unwrap());
    command
}

#[expect(clippy::unnecessary_wraps, reason = "an interceptor can refuse")]
fn authorize(mut request: Request<()>) -> Result<Request<()>, Status> {
    request.metadata_mut().insert("authorization", format!("Bearer {TOKEN}").parse().unwrap());
    Ok(request)
}

async fn connect(url: &str) -> Channel {
    Channel::from_shared(url.to_owned()).unwrap().connect().await.unwrap()
}

/// The median and the 99th percentile of `call`, which each client repeats on a connection of its own.
async fn measure<F: Future<Output = ()> + Send>(
    url: &str,
    clients: usize,
    call: impl Fn(Channel) -> F + Clone + Send + 'static,
) -> (Duration, Duration) {
    let mut running = tokio::task::JoinSet::new();
    for _ in 0..clients {
        let channel = connect(url).await;
        let call = call.clone();
        running.spawn(async move {
            let mut times = Vec::new();
            for _ in 0..REQUESTS / clients {
                let started = Instant::now();
                call(channel.clone()).await;
                times.push(started.elapsed());
            }
            times
        });
    }
    let mut times = running.join_all().await.concat();
    times.sort();
    (times[times.len() / 2], times[times.len() * 99 / 100])
}
