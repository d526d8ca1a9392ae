//! Using an engine, which blocks, from a call, which must not.

use std::sync::Arc;

use jiff::Timestamp;
use rutter_core::{Origin, text};
use rutter_engine::{Caller, Engine, Environment, Error, Project, StoreError, Tips};
use tonic::Status;

#[derive(Clone)]
pub(crate) struct Engines {
    env: Arc<Environment>,
    clock: fn() -> Timestamp,
}

impl Engines {
    pub(crate) fn new(mut env: Environment, clock: fn() -> Timestamp) -> Self {
        // A daemon is not its own client, and each message says who wrote it.
        (env.settings.daemon.url, env.origin) = (None, Origin::Person);
        Self { env: Arc::new(env), clock }
    }

    /// Runs `work` to its end, even if the call that asked for it is cancelled.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Status> {
        let engines = self.clone();
        let running = tokio::task::spawn_blocking(move || {
            work(&engines.one()).map_err(|error| status(&error))
        });
        running.await.map_err(|panic| Status::internal(panic.to_string()))?
    }

    /// Where the `user` store stands. This reads a few small files, and must not queue behind writes.
    pub(crate) fn tips(&self) -> Result<Tips, Status> {
        self.one().tips().map_err(|error| status(&error))
    }

    fn one(&self) -> Engine {
        let env = Environment { now: (self.clock)(), ..Environment::clone(&self.env) };
        Engine::new(Project::of_daemon(&env.data_dir), env, Caller::quiet())
    }
}

pub(crate) fn status(error: &Error) -> Status {
    let message = text::with_causes(error);
    match error {
        Error::NotFound(_) | Error::Forgotten(_) => Status::not_found(message),
        Error::Ambiguous { .. } | Error::Invalid(_) => Status::invalid_argument(message),
        Error::Changed(_) => Status::aborted(message),
        Error::Store(StoreError::Busy(_)) => Status::unavailable(message),
        _ => Status::internal(message),
    }
}
