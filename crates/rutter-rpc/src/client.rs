//! A client for programs that have no runtime, and no time to lose.

use std::time::Duration;

use prost::Message;
use rutter_core::recall::Hit;
use rutter_core::redact::Redactor;
use rutter_core::settings::{Daemon, is_loopback};
use rutter_core::{Content, Kind, Memory};
use tonic::metadata::MetadataValue;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Request, Status};

use crate::v1::{self, MemoryRule, memory_client::MemoryClient};
use crate::{DEFAULT_PORT, Error};

const CONNECT_WAIT: Duration = Duration::from_secs(5);

type Stub = MemoryClient<InterceptedService<Channel, Bearer>>;

/// The start of a list, or all of it.
#[derive(Debug)]
pub struct Listing {
    /// Rules first, and by rank.
    pub memories: Vec<Memory>,
    /// Whether there are no more.
    pub is_whole: bool,
}

/// One daemon. Each call connects anew, and takes no longer than the client's wait. All new text is
/// redacted on its way out, and every memory is checked and redacted on its way in.
#[derive(Debug)]
pub struct Client<'a> {
    url: String,
    settings: &'a Daemon,
    wait: Duration,
    redactor: Redactor,
}

impl<'a> Client<'a> {
    /// A client of the daemon that `settings` name, if they do. The scheme and the port may be left out.
    pub fn new(
        settings: &'a Daemon,
        wait: Duration,
        redactor: impl FnOnce() -> Redactor,
    ) -> Option<Self> {
        let url = match settings.url.as_deref()? {
            url if url.contains("://") => url.to_owned(),
            address => {
                let scheme = if is_loopback(address) { "http" } else { "https" };
                let port =
                    if address.contains(':') { String::new() } else { format!(":{DEFAULT_PORT}") };
                format!("{scheme}://{address}{port}")
            }
        };
        Some(Self { url, settings, wait, redactor: redactor() })
    }

    /// The memories of `kinds` for a project, as far as they fit into `max_bytes`.
    pub fn list(
        &self,
        project_id: Option<&str>,
        kinds: &[Kind],
        all: bool,
        max_bytes: usize,
    ) -> Result<Listing, Error> {
        let mut request = v1::ListMemoriesRequest {
            project_id: project_id.map(str::to_owned),
            kinds: numbers(kinds),
            all,
            ..Default::default()
        };
        let (messages, is_whole) = self.call(async move |mut stub| {
            let (mut messages, mut bytes) = (Vec::new(), 0);
            loop {
                let page = stub.list_memories(request.clone()).await?.into_inner();
                for message in page.memories {
                    bytes += message.encoded_len();
                    if bytes > max_bytes {
                        return Ok((messages, false));
                    }
                    messages.push(message);
                }
                request.page_token = page.next_page_token;
                if request.page_token.is_empty() {
                    return Ok((messages, true));
                }
            }
        })?;
        // One that a newer daemon has, and that means nothing here, must not cost the others.
        let memories = messages.into_iter().filter_map(|message| self.admit(Some(message)).ok());
        Ok(Listing { memories: memories.collect(), is_whole })
    }

    /// The memory whose id starts with `id`.
    pub fn get(&self, id: &str) -> Result<Memory, Error> {
        let request = v1::GetMemoryRequest { id: id.to_owned() };
        self.admit(Some(
            self.call(async move |mut stub| stub.get_memory(request).await)?.into_inner(),
        ))
    }

    /// Stores a new memory.
    pub fn create(&self, content: &Content) -> Result<Memory, Error> {
        let request =
            v1::CreateMemoryRequest { memory: Some(redacted(content.into(), &self.redactor, &[])) };
        self.admit(Some(
            self.call(async move |mut stub| stub.create_memory(request).await)?.into_inner(),
        ))
    }

    /// Puts `content` in place of `old`, unless that has changed since it was read.
    pub fn update(&self, old: &Memory, content: &Content) -> Result<Memory, Error> {
        // What is a secret on this machine alone must not be masked in words that others wrote.
        let Content { title, body, tags, paths, rule, .. } = &old.content;
        let scopes = rule.iter().flat_map(|rule| &rule.scopes);
        let there: Vec<_> =
            [title, body].into_iter().chain(tags).chain(paths).chain(scopes).collect();
        let memory = MemoryRule {
            id: old.id.to_string(),
            version: old.version,
            ..redacted(content.into(), &self.redactor, &there)
        };
        let request = v1::UpdateMemoryRequest { memory: Some(memory) };
        self.admit(Some(
            self.call(async move |mut stub| stub.update_memory(request).await)?.into_inner(),
        ))
    }

    /// Removes `memory`.
    pub fn delete(&self, memory: &Memory) -> Result<(), Error> {
        let request = v1::DeleteMemoryRequest { id: memory.id.to_string() };
        self.call(async move |mut stub| stub.delete_memory(request).await).map(drop)
    }

    /// The best `limit` answers to `query` for a project.
    pub fn search(
        &self,
        query: &str,
        project_id: Option<&str>,
        kinds: &[Kind],
        limit: usize,
    ) -> Result<Vec<Hit>, Error> {
        let request = v1::SearchMemoriesRequest {
            query: self.redactor.text(query).into_owned(),
            project_id: project_id.map(str::to_owned),
            kinds: numbers(kinds),
            limit: limit.try_into().unwrap_or(i32::MAX),
        };
        let hits =
            self.call(async move |mut stub| stub.search_memories(request).await)?.into_inner().hits;
        let hit = |hit: v1::SearchHit| {
            Some(Hit {
                memory: self.admit(hit.memory).ok()?,
                score: hit.score.clamp(0.0, 1.0),
                signals: None,
            })
        };
        Ok(hits.into_iter().filter_map(hit).collect())
    }

    fn admit(&self, message: Option<MemoryRule>) -> Result<Memory, Error> {
        let message = redacted(message.unwrap_or_default(), &Redactor::default(), &[]);
        Memory::try_from(message).map_err(|malformed| {
            Error::new(
                &self.url,
                &Status::internal(format!("it gave a malformed memory: {malformed}")),
            )
        })
    }

    /// Runs `work` on a thread of its own, for the caller's may be driving another runtime.
    fn call<T: Send>(
        &self,
        work: impl AsyncFnOnce(Stub) -> Result<T, Status> + Send,
    ) -> Result<T, Error> {
        let run = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let outcome = runtime.block_on(async {
                tokio::time::timeout(self.wait, async { work(self.connect().await?).await }).await
            });
            // A name lookup cannot be cancelled, and must not be waited for.
            runtime.shutdown_background();
            outcome.map_err(|_| {
                Status::deadline_exceeded(format!("no answer within {:?}", self.wait))
            })?
        };
        let outcome = std::thread::scope(|scope| scope.spawn(run).join());
        outcome
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .map_err(|status| Error::new(&self.url, &status))
    }

    async fn connect(&self) -> Result<Stub, Status> {
        let unreachable = |error: tonic::transport::Error| Status::from_error(error.into());
        let mut endpoint = Endpoint::from_shared(self.url.clone())
            .map_err(unreachable)?
            .connect_timeout(CONNECT_WAIT);
        if endpoint.uri().scheme_str() == Some("https") {
            let tls = match &self.settings.ca_file {
                Some(path) => {
                    let pem = std::fs::read(path).map_err(|error| {
                        Status::invalid_argument(format!("could not read {path}: {error}"))
                    })?;
                    ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem))
                }
                None => ClientTlsConfig::new().with_native_roots(),
            };
            endpoint = endpoint.tls_config(tls).map_err(unreachable)?;
        }
        let token =
            self.settings.token.as_ref().map(|token| format!("Bearer {token}").parse()).transpose();
        let token =
            token.map_err(|_| Status::unauthenticated("the token is not printable ASCII"))?;
        Ok(MemoryClient::with_interceptor(
            endpoint.connect().await.map_err(unreachable)?,
            Bearer(token),
        ))
    }
}

fn redacted(mut message: MemoryRule, redactor: &Redactor, spared: &[&String]) -> MemoryRule {
    let lists = [&mut message.tags, &mut message.paths, &mut message.scope];
    let texts =
        [&mut message.title, &mut message.body].into_iter().chain(lists.into_iter().flatten());
    for text in texts.filter(|text| !spared.contains(&&**text)) {
        *text = redactor.text(text).into_owned();
    }
    message
}

fn numbers(kinds: &[Kind]) -> Vec<i32> {
    kinds.iter().map(|&kind| kind as i32 + 1).collect()
}

#[derive(Clone)]
struct Bearer(Option<MetadataValue<tonic::metadata::Ascii>>);

impl tonic::service::Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.0 {
            request.metadata_mut().insert("authorization", token.clone());
        }
        Ok(request)
    }
}
