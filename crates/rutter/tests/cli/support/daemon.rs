use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use rutter_engine::TokenFile;
use rutter_rpc::v1::memory_client::MemoryClient;
use rutter_rpc::v1::{self, MemoryKind, MemoryRule};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;
use tonic::{Request, Response, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::{Sandbox, tools, workspace};

/// The token for a daemon whose clients have other homes.
pub(crate) const TOKEN: &str = "open-sesame";

#[derive(Clone)]
pub(crate) struct Bearer(String);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let header = format!("Bearer {}", self.0).parse().unwrap();
        request.metadata_mut().insert("authorization", header);
        Ok(request)
    }
}

/// A server that was started for one test, and that ends with it.
pub(crate) struct Daemon {
    child: Child,
    output: BufReader<ChildStdout>,
    errors: File,
    pub(crate) url: String,
    /// The token that it made, or else [`TOKEN`].
    pub(crate) token: String,
}

impl Sandbox {
    /// Starts `rutter serve` on a free port of loopback.
    pub(crate) fn serve(&self) -> Daemon {
        self.serve_with(&["--listen", "127.0.0.1:0"])
    }

    pub(crate) fn serve_with(&self, options: &[&str]) -> Daemon {
        let mut daemon =
            Daemon::start(self.command(env!("CARGO_BIN_EXE_rutter")).arg("serve").args(options));
        let token_file = TokenFile::new(&self.data_dir(), daemon.address().parse().unwrap());
        if let Ok(made) = std::fs::read_to_string(token_file.path()) {
            daemon.token = made;
        }
        daemon
    }

    /// Starts `tests/qdrant_server.py`.
    pub(crate) fn qdrant(&self, options: &[&str]) -> Daemon {
        let script = workspace().join("tests/qdrant_server.py");
        Daemon::start(self.command(tools().join("bin/python")).arg("-B").arg(script).args(options))
    }
}

impl Daemon {
    /// The first line that it prints ends with its URL.
    pub(super) fn start(command: &mut Command) -> Self {
        let errors = tempfile::tempfile().unwrap();
        let mut child =
            command.stdout(Stdio::piped()).stderr(errors.try_clone().unwrap()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut daemon = Self { child, output, errors, url: String::new(), token: TOKEN.into() };
        daemon.url = daemon.line().rsplit(' ').take(1).collect();
        assert!(daemon.url.starts_with("http"), "it did not start: {}", daemon.warnings());
        daemon
    }

    pub(crate) fn line(&mut self) -> String {
        (&mut self.output).lines().next().and_then(Result::ok).unwrap_or_default()
    }

    /// Ends it, and gives all that it printed on stderr.
    pub(crate) fn warnings(mut self) -> String {
        let _ = self.child.kill();
        self.wait();
        self.errors.rewind().unwrap();
        io::read_to_string(&self.errors).unwrap()
    }

    /// What its health service says, when asked without a token.
    pub(crate) fn is_serving(&self) -> bool {
        let reply = self.call(async |_| {
            let channel = Channel::from_shared(self.url.clone()).unwrap().connect_lazy();
            HealthClient::new(channel).check(HealthCheckRequest::default()).await
        });
        reply.unwrap().status() == ServingStatus::Serving
    }

    pub(crate) fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    pub(crate) fn signal(&self, name: &str) {
        super::signal(&self.child, name);
    }

    pub(crate) fn wait(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }

    /// Makes one call, on a connection of its own.
    pub(crate) fn call<T>(
        &self,
        call: impl AsyncFnOnce(
            MemoryClient<InterceptedService<Channel, Bearer>>,
        ) -> Result<Response<T>, Status>,
    ) -> Result<T, Status> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            let channel = Channel::from_shared(self.url.clone()).unwrap().connect_lazy();
            let bearer = Bearer(self.token.clone());
            call(MemoryClient::with_interceptor(channel, bearer)).await.map(Response::into_inner)
        })
    }

    pub(crate) fn create(&self, memory: MemoryRule) -> Result<MemoryRule, Status> {
        self.call(async |mut stub| {
            stub.create_memory(v1::CreateMemoryRequest { memory: Some(memory) }).await
        })
    }

    pub(crate) fn update(&self, memory: MemoryRule) -> Result<MemoryRule, Status> {
        self.call(async |mut stub| {
            stub.update_memory(v1::UpdateMemoryRequest { memory: Some(memory) }).await
        })
    }

    pub(crate) fn get(&self, id: &str) -> Result<MemoryRule, Status> {
        self.call(async |mut stub| stub.get_memory(v1::GetMemoryRequest { id: id.into() }).await)
    }

    pub(crate) fn delete(&self, id: &str) -> Result<(), Status> {
        self.call(async |mut stub| {
            stub.delete_memory(v1::DeleteMemoryRequest { id: id.into() }).await
        })
        .map(drop)
    }

    pub(crate) fn rules(
        &self,
        request: v1::GetMemoryRulesRequest,
    ) -> Result<v1::MemoryRulesResponse, Status> {
        self.call(async |mut stub| stub.get_memory_rules(request).await)
    }

    pub(crate) fn search(
        &self,
        request: v1::SearchMemoriesRequest,
    ) -> Result<Vec<v1::SearchHit>, Status> {
        Ok(self.call(async |mut stub| stub.search_memories(request).await)?.hits)
    }

    /// Has four writers create rules until they fail, `kill` called once some are through, and
    /// gives the rules that were acknowledged.
    pub(crate) fn write_until(&self, rule: &MemoryRule, kill: impl FnOnce()) -> Vec<MemoryRule> {
        let (sender, written) = std::sync::mpsc::channel();
        std::thread::scope(|scope| {
            for sender in vec![sender; 4] {
                scope.spawn(move || {
                    let next =
                        || MemoryRule { body: fastrand::u64(..).to_string(), ..rule.clone() };
                    while let Ok(stored) = self.create(next()) {
                        sender.send(stored).unwrap();
                    }
                });
            }
            let first: Vec<_> = written.iter().take(5).collect();
            assert_eq!(first.len(), 5);
            kill();
            first.into_iter().chain(written).collect()
        })
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A rule for every project.
pub(crate) fn rule(title: &str) -> MemoryRule {
    MemoryRule { kind: MemoryKind::Rule.into(), title: title.into(), ..MemoryRule::default() }
}
