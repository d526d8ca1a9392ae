//! A blocking client with a deadline, for callers such as hooks that have no async runtime.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use prost::Message;
use rutter_core::recall::Hit;
use rutter_core::redact::Redactor;
use rutter_core::settings::{Daemon, is_loopback};
use rutter_core::{Content, Kind, Memory};
use tonic::metadata::MetadataValue;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri};
use tonic::{Request, Status};

use crate::v1::{self, MemoryRule, memory_client::MemoryClient};
use crate::{DEFAULT_PORT, Error};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

type Stub = MemoryClient<InterceptedService<Channel, Bearer>>;

/// The memories that a list call returned, which may stop short of all that the daemon has.
#[derive(Debug)]
pub struct Listing {
    /// Rules come first, in order of rank.
    pub memories: Vec<Memory>,
    /// False if the list was cut off at the caller's size limit.
    pub is_complete: bool,
}

/// A client of one daemon. Each call opens a new connection and fails once the timeout has passed.
///
/// New text is redacted before it is sent, and every memory that arrives is validated and redacted.
pub struct Client<'a> {
    url: String,
    settings: &'a Daemon,
    /// The one address to connect to, and the token for it, in place of those in the settings.
    pinned: Option<(SocketAddr, String)>,
    timeout: Duration,
    redactor: Redactor,
}

impl<'a> Client<'a> {
    /// Returns a client of the daemon in `settings`, or `None` if they name no daemon.
    pub fn new(settings: &'a Daemon, timeout: Duration, redactor: Redactor) -> Option<Self> {
        let url = full_url(settings.url.as_deref()?);
        Some(Self { url, settings, pinned: None, timeout, redactor })
    }

    /// The addresses on loopback that its URL stands for. No name is looked up.
    pub fn loopback_addresses(&self) -> Vec<SocketAddr> {
        let Ok(uri) = self.url.parse::<Uri>() else { return Vec::new() };
        let port =
            uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
        let ips: Vec<IpAddr> = match host(&uri) {
            "localhost" => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            host => host.parse().into_iter().collect(),
        };
        // `rutter serve` prints the wildcard address if it listens on that.
        let dialled = ips.into_iter().map(|ip| match ip {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        });
        dialled.filter(IpAddr::is_loopback).map(|ip| SocketAddr::new(ip, port)).collect()
    }

    /// Makes it send `token`, and connect to `address` alone. `localhost` has two addresses, and
    /// another user could listen on the other one.
    pub fn pinned_to(self, address: SocketAddr, token: String) -> Self {
        Self { pinned: Some((address, token)), ..self }
    }

    /// Lists a project's memories of `kinds`, until their encoded size would exceed `max_bytes`.
    /// With `all`, retired memories and pending rules are included.
    pub fn list(
        &self,
        project_id: Option<&str>,
        kinds: &[Kind],
        all: bool,
        max_bytes: usize,
    ) -> Result<Listing, Error> {
        let mut request = v1::ListMemoriesRequest {
            project_id: project_id.map(str::to_owned),
            kinds: encode_kinds(kinds),
            all,
            ..Default::default()
        };
        let (messages, is_complete) = self.call(async move |mut stub| {
            let mut messages = Vec::new();
            let mut bytes = 0;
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
        // A newer daemon may send a memory that this version cannot read. Skip it and keep the others.
        let memories = messages.into_iter().filter_map(|message| self.decode(message).ok());
        Ok(Listing { memories: memories.collect(), is_complete })
    }

    /// Fetches the memory whose id starts with `id`.
    pub fn get(&self, id: &str) -> Result<Memory, Error> {
        let request = v1::GetMemoryRequest { id: id.to_owned() };
        let response = self.call(async move |mut stub| stub.get_memory(request).await)?;
        self.decode(response.into_inner())
    }

    /// Stores a new memory, and returns it as the daemon stored it.
    pub fn create(&self, content: &Content) -> Result<Memory, Error> {
        let memory = redacted(content.into(), &self.redactor, &[]);
        let request = v1::CreateMemoryRequest { memory: Some(memory) };
        let response = self.call(async move |mut stub| stub.create_memory(request).await)?;
        self.decode(response.into_inner())
    }

    /// Replaces the content of `old`. It fails if the daemon has a newer version than `old`.
    pub fn update(&self, old: &Memory, content: &Content) -> Result<Memory, Error> {
        // Text that the daemon already has is not redacted again. A word that someone else wrote may
        // happen to equal a secret of this machine, and masking it would damage their memory.
        let Content { title, body, tags, paths, rule, .. } = &old.content;
        let scopes = rule.iter().flat_map(|rule| &rule.scopes);
        let existing: Vec<_> =
            [title, body].into_iter().chain(tags).chain(paths).chain(scopes).collect();
        let memory = MemoryRule {
            id: old.id.to_string(),
            version: old.version,
            ..redacted(content.into(), &self.redactor, &existing)
        };
        let request = v1::UpdateMemoryRequest { memory: Some(memory) };
        let response = self.call(async move |mut stub| stub.update_memory(request).await)?;
        self.decode(response.into_inner())
    }

    /// Deletes `memory` from the daemon, whatever its version there.
    pub fn delete(&self, memory: &Memory) -> Result<(), Error> {
        let request = v1::DeleteMemoryRequest { id: memory.id.to_string() };
        self.call(async move |mut stub| stub.delete_memory(request).await)?;
        Ok(())
    }

    /// Searches a project's memories, and returns at most `limit` hits, best first.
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
            kinds: encode_kinds(kinds),
            limit: limit.try_into().unwrap_or(i32::MAX),
        };
        let response = self.call(async move |mut stub| stub.search_memories(request).await)?;
        let decode_hit = |hit: v1::SearchHit| {
            let memory = self.decode(hit.memory?).ok()?;
            Some(Hit { memory, score: hit.score.clamp(0.0, 1.0), signals: None })
        };
        Ok(response.into_inner().hits.into_iter().filter_map(decode_hit).collect())
    }

    /// Redacts and validates a memory that came from the daemon.
    fn decode(&self, message: MemoryRule) -> Result<Memory, Error> {
        let message = redacted(message, &Redactor::default(), &[]);
        Memory::try_from(message).map_err(|malformed| {
            let status = Status::internal(format!("it gave a malformed memory: {malformed}"));
            Error::new(&self.url, &status)
        })
    }

    /// Connects and runs `work` within the timeout. It uses a new thread, because the caller's
    /// thread may already be driving a Tokio runtime, and runtimes cannot be nested.
    fn call<T: Send>(
        &self,
        work: impl AsyncFnOnce(Stub) -> Result<T, Status> + Send,
    ) -> Result<T, Error> {
        let run = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let connect_and_work = async { work(self.connect().await?).await };
            let outcome = runtime
                .block_on(async { tokio::time::timeout(self.timeout, connect_and_work).await });
            // Dropping the runtime would wait for a DNS lookup, which cannot be cancelled.
            runtime.shutdown_background();
            outcome.map_err(|_| {
                Status::deadline_exceeded(format!("no answer within {:?}", self.timeout))
            })?
        };
        match std::thread::scope(|scope| scope.spawn(run).join()) {
            Ok(outcome) => outcome.map_err(|status| Error::new(&self.url, &status)),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    }

    async fn connect(&self) -> Result<Stub, Status> {
        let to_status = |error: tonic::transport::Error| Status::from_error(error.into());
        let mut endpoint = Endpoint::from_shared(self.url.clone()).map_err(to_status)?;
        let uri = endpoint.uri().clone();
        let scheme = uri.scheme_str().unwrap_or_default();
        let mut token = self.settings.token.as_deref();
        if let Some((address, own_token)) = &self.pinned {
            endpoint = Endpoint::from_shared(format!("{scheme}://{address}")).map_err(to_status)?;
            token = Some(own_token);
        }
        if scheme == "https" {
            let tls = self.tls_config()?.domain_name(host(&uri));
            endpoint = endpoint.tls_config(tls).map_err(to_status)?;
        }
        let bearer = Bearer::new(token)?;
        let channel =
            endpoint.connect_timeout(CONNECT_TIMEOUT).connect().await.map_err(to_status)?;
        Ok(MemoryClient::with_interceptor(channel, bearer))
    }

    fn tls_config(&self) -> Result<ClientTlsConfig, Status> {
        let Some(path) = &self.settings.ca_file else {
            return Ok(ClientTlsConfig::new().with_native_roots());
        };
        let pem = std::fs::read(path)
            .map_err(|error| Status::invalid_argument(format!("could not read {path}: {error}")))?;
        Ok(ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)))
    }
}

/// The host in `uri`, without the brackets around an IPv6 address.
fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}

/// Completes an address that has no scheme. Only an address on this machine defaults to plain HTTP.
fn full_url(address: &str) -> String {
    if address.contains("://") {
        return address.to_owned();
    }
    let scheme = if is_loopback(address) { "http" } else { "https" };
    let port = if address.contains(':') { String::new() } else { format!(":{DEFAULT_PORT}") };
    format!("{scheme}://{address}{port}")
}

/// Redacts every text in `message`, except those that equal one of `exempt`.
fn redacted(mut message: MemoryRule, redactor: &Redactor, exempt: &[&String]) -> MemoryRule {
    let MemoryRule { title, body, tags, paths, scope, .. } = &mut message;
    for text in [title, body].into_iter().chain(tags).chain(paths).chain(scope) {
        if !exempt.contains(&&*text) {
            *text = redactor.text(text).into_owned();
        }
    }
    message
}

fn encode_kinds(kinds: &[Kind]) -> Vec<i32> {
    kinds.iter().map(|&kind| kind as i32 + 1).collect()
}

/// Adds the `authorization` header to each request, if there is a token.
#[derive(Clone)]
struct Bearer(Option<MetadataValue<tonic::metadata::Ascii>>);

impl Bearer {
    fn new(token: Option<&str>) -> Result<Self, Status> {
        let header = token.map(|token| format!("Bearer {token}").parse()).transpose();
        header.map(Self).map_err(|_| Status::unauthenticated("the token is not printable ASCII"))
    }
}

impl tonic::service::Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.0 {
            request.metadata_mut().insert("authorization", token.clone());
        }
        Ok(request)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_localhost_and_literal_addresses_count_as_loopback() {
        for (url, expected) in [
            ("localhost", "[127.0.0.1:7341, [::1]:7341]"),
            ("https://127.0.0.2:9/", "[127.0.0.2:9]"),
            ("http://[::1]", "[[::1]:80]"),
            ("http://0.0.0.0:9", "[127.0.0.1:9]"),
            ("http://localhost.example.com:9", "[]"),
            ("http://127.0.0.1:9@example.com:9", "[]"),
            ("http://192.0.2.1:9", "[]"),
        ] {
            let settings = Daemon { url: Some(url.into()), ..Daemon::default() };
            let client = Client::new(&settings, Duration::ZERO, Redactor::default()).unwrap();
            assert_eq!(format!("{:?}", client.loopback_addresses()), expected, "{url}");
        }
    }
}
