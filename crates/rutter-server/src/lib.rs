//! Rutter's daemon: the gRPC service `rutter.v1.Memory`, on the `user` store or on Qdrant.
//!
//! `service` checks requests and `backend` says what a store must do for them. The daemon keeps no
//! state of its own, so several can serve one store.

mod backend;
mod embedded;
mod qdrant;
mod service;
mod token;
mod workspaces;

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::settings::Settings;
use rutter_engine::{Environment, StoreError, TokenFile};
use rutter_rpc::v1::memory_server::{MemoryServer, SERVICE_NAME};
use rutter_rpc::{DESCRIPTOR, MAX_MESSAGE_BYTES};
use tokio::sync::oneshot;
use tonic::Status;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

pub use rutter_rpc::DEFAULT_PORT;

use crate::backend::Backend;
use crate::embedded::Embedded;
use crate::qdrant::Qdrant;
use crate::service::Service;
use crate::token::Token;
use crate::workspaces::Workspaces;

/// How long calls that are under way may go on after a signal. A health watch never ends by itself.
const GRACE: Duration = Duration::from_secs(10);
const HEALTH_INTERVAL: Duration = Duration::from_secs(2);

/// A store that takes longer to check is too slow for clients, which wait this long for a read.
const HEALTH_TIMEOUT: Duration = Duration::from_secs(5);

/// How many calls use the stores at once. The others wait their turn, which takes no memory.
const BLOCKING_THREADS: usize = 4;

/// How to serve.
pub struct Options {
    /// Where to listen. Port 0 takes any that is free.
    pub listen: SocketAddr,
    /// A certificate chain and its key, as PEM.
    pub tls: Option<[Vec<u8>; 2]>,
    /// The user's folders.
    pub env: Environment,
    /// The user's settings.
    pub settings: Settings,
    /// Gives the current time.
    pub clock: fn() -> Timestamp,
    /// Tells the operator what is wrong with the store.
    pub warn: fn(&str),
}

/// The daemon could not start, or could not go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No client could send the configured token.
    #[error("daemon.token must be printable ASCII, with no space at either end")]
    UnusableToken,
    /// The token that it made could not be left for clients.
    #[error("could not store the daemon's token")]
    TokenFile(#[source] StoreError),
    /// The address is taken, or is not this machine's.
    #[error("could not listen on {0}")]
    Listen(SocketAddr, #[source] io::Error),
    /// The store is out of reach, or cannot keep memories safely.
    #[error("could not open the daemon's store: {}", .0.message())]
    Store(Status),
    /// The certificate or its key is unusable.
    #[error("could not set up TLS")]
    Tls(#[source] tonic::transport::Error),
    /// Anything else.
    #[error("could not serve")]
    Serve(#[from] Box<dyn std::error::Error + Send + Sync>),
}

/// Serves until the process is interrupted or terminated. Once calls are taken, `ready` is told the
/// address, and the file that holds the token if the daemon had to make one.
pub fn serve(options: Options, ready: impl FnOnce(SocketAddr, Option<&Path>)) -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build();
    runtime.map_err(failed)?.block_on(run(options, ready))
}

async fn run(
    Options { listen, tls, env, settings, clock, warn }: Options,
    ready: impl FnOnce(SocketAddr, Option<&Path>),
) -> Result<(), Error> {
    let mut server = Server::builder();
    if let Some([certificate, key]) = tls {
        server = server
            .tls_config(ServerTlsConfig::new().identity(Identity::from_pem(certificate, key)))
            .map_err(Error::Tls)?;
    }
    let incoming = TcpIncoming::bind(listen)
        .map_err(|error| Error::Listen(listen, error))?
        .with_nodelay(Some(true));
    let address = incoming.local_addr().map_err(failed)?;
    let token_file = TokenFile::new(&env.data_dir, address);
    let (token, token_lock) = match &settings.daemon.token {
        Some(token) => (Token::configured(token)?, None),
        None => Token::make(&token_file).map(|(token, lock)| (token, Some(lock)))?,
    };
    let qdrant = settings.qdrant.clone();
    let workspaces = Workspaces::new(env, settings, clock);
    let hosts = workspaces.roster();
    let backend: Arc<dyn Backend> = match &qdrant.url {
        Some(url) => Arc::new(
            Box::pin(Qdrant::open(url, &qdrant, workspaces, warn)).await.map_err(Error::Store)?,
        ),
        None => Arc::new(Embedded::open(workspaces).await.map_err(Error::Store)?),
    };

    let (reporter, health) = tonic_health::server::health_reporter();
    report(&reporter, ServingStatus::Serving).await;
    let watching = tokio::spawn(watch(Arc::clone(&backend), reporter.clone(), warn));
    let memory = MemoryServer::new(Service { backend, roster: hosts })
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTOR)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let router = server
        .add_service(health)
        .add_service(InterceptedService::new(memory, token.clone()))
        .add_service(InterceptedService::new(
            reflection().build_v1().map_err(failed)?,
            token.clone(),
        ))
        .add_service(InterceptedService::new(reflection().build_v1alpha().map_err(failed)?, token));

    let signal = signal().map_err(failed)?;
    let (stop, stopped) = oneshot::channel();
    ready(address, token_lock.is_some().then(|| token_file.path()));
    let grace_is_over = async {
        signal.await;
        // Clients must stop sending the token before the port is free for someone else.
        drop(token_lock);
        watching.abort();
        report(&reporter, ServingStatus::NotServing).await;
        let _ = stop.send(());
        tokio::time::sleep(GRACE).await;
    };
    let told_to_stop = async { stopped.await.unwrap_or_default() };
    let serving = router.serve_with_incoming_shutdown(incoming, told_to_stop);
    tokio::select! {
        ended = serving => ended.map_err(failed),
        () = grace_is_over => Ok(()),
    }
}

/// Keeps the health service in step with whether a read would succeed, and tells why not.
async fn watch(backend: Arc<dyn Backend>, reporter: HealthReporter, warn: fn(&str)) {
    let mut last_failure = None;
    loop {
        tokio::time::sleep(HEALTH_INTERVAL).await;
        let checked = tokio::time::timeout(HEALTH_TIMEOUT, backend.check()).await;
        let checked = checked.unwrap_or_else(|_| Err(Status::unavailable("the store is too slow")));
        let failure = checked.as_ref().err().map(Status::code);
        if failure == std::mem::replace(&mut last_failure, failure) {
            continue;
        }
        match checked {
            Ok(()) => report(&reporter, ServingStatus::Serving).await,
            Err(status) => {
                warn(&format!("not serving: {}", status.message()));
                report(&reporter, ServingStatus::NotServing).await;
            }
        }
    }
}

async fn report(reporter: &HealthReporter, status: ServingStatus) {
    for service in ["", SERVICE_NAME] {
        reporter.set_service_status(service, status).await;
    }
}

/// Completes at the first signal to stop. It listens from this call on, even before it is awaited.
#[cfg(unix)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}

fn failed(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Serve(error.into())
}
