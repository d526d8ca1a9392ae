//! Running the engine, which blocks, from gRPC calls, which must not.

use std::sync::Arc;

use jiff::Timestamp;
use rutter_core::Roster;
use rutter_core::settings::Settings;
use rutter_core::{Origin, text};
use rutter_engine::{Environment, Error, Memories, Mode, Project, StoreError, Tips, Workspace};
use tonic::Status;

/// Opens the daemon's workspace afresh for each piece of work, so that each sees the current time.
#[derive(Clone)]
pub(crate) struct Workspaces {
    env: Arc<Environment>,
    settings: Arc<Settings>,
    clock: fn() -> Timestamp,
}

impl Workspaces {
    pub(crate) fn new(env: Environment, mut settings: Settings, clock: fn() -> Timestamp) -> Self {
        // A daemon must not become a client of itself.
        settings.daemon.url = None;
        Self { env: Arc::new(env), settings: Arc::new(settings), clock }
    }

    pub(crate) fn roster(&self) -> Roster {
        self.env.roster
    }

    /// Runs `work` to its end, even if the call that asked for it is cancelled.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Workspace) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Status> {
        let workspaces = self.clone();
        let task = tokio::task::spawn_blocking(move || work(&workspaces.open()));
        let result = task.await.map_err(|panic| Status::internal(panic.to_string()))?;
        result.map_err(|error| status(&error))
    }

    /// Runs `work` on the memories, for `caller`. A client that holds the token is trusted to say
    /// who wrote each message.
    pub(crate) async fn run_as<T: Send + 'static>(
        &self,
        caller: Origin,
        work: impl FnOnce(&Memories<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Status> {
        self.run(move |workspace| work(&Memories::new(workspace, caller))).await
    }

    /// Where the `user` store stands. This reads a few small files, and must not queue behind writes.
    pub(crate) fn tips(&self) -> Result<Tips, Status> {
        self.open().stores().tips().map_err(|error| status(&error.into()))
    }

    pub(crate) fn now(&self) -> Timestamp {
        (self.clock)()
    }

    fn open(&self) -> Workspace {
        let env = Environment { now: self.now(), ..Environment::clone(&self.env) };
        let project = Project::of_daemon(&env.data_dir);
        let settings = Settings::clone(&self.settings);
        Workspace::with_settings(project, settings, env, Mode::quiet_command())
    }
}

/// The gRPC status for an error of the engine.
pub(crate) fn status(error: &Error) -> Status {
    let message = text::with_causes(error);
    match error {
        Error::NotFound(_) | Error::Forgotten(_) => Status::not_found(message),
        Error::Ambiguous { .. } | Error::Invalid(_) => Status::invalid_argument(message),
        Error::Changed(_) => Status::aborted(message),
        Error::NeedsPerson(action) => Status::permission_denied(format!(
            "only a person can {action}, and `origin` is another"
        )),
        Error::Store(StoreError::Busy(_)) => Status::unavailable(message),
        _ => Status::internal(message),
    }
}
