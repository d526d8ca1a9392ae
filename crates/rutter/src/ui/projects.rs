//! This user's projects, and running one call in one of them.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use axum::Json;
use axum::extract::{FromRequestParts, Path};
use axum::http::StatusCode;
use axum::http::request::Parts;
use itertools::Itertools;
use rutter_core::Origin;
use rutter_engine::{Memories, Mode, Project, Workspace};
use serde::{Deserialize, Serialize};

use super::failure::Failure;
use crate::system;

/// How many digits of a project's key stand for it in an address.
const ID_DIGITS: usize = 10;

/// What a call answers.
pub(super) type Answer<T> = Result<Json<T>, Failure>;

/// The projects that the page can open. A call names one by its id, and never by a path.
pub(super) struct Projects {
    /// The one that `rutter ui` was started in.
    own: Project,
    pub(super) caller: Origin,
    listed: Mutex<Vec<Listed>>,
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Listed {
    id: String,
    name: String,
    path: String,
    #[serde(skip)]
    root: PathBuf,
}

impl Listed {
    fn of(project: &Project) -> Self {
        let root = project.root();
        Self {
            id: project.key().as_str()[..ID_DIGITS].to_owned(),
            name: root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned(),
            path: root.to_string_lossy().into_owned(),
            root: root.to_owned(),
        }
    }
}

impl Projects {
    pub(super) fn around(own: &Project, caller: Origin) -> Self {
        Self { own: own.clone(), caller, listed: Mutex::new(vec![Listed::of(own)]) }
    }

    /// Lists them anew: the own one, and then by name the others that Rutter has run in.
    pub(super) fn list(&self) -> Vec<Listed> {
        let others = self.own.known_clones();
        let usable = others.iter().filter(|it| it.refusal().is_none() && it.root().is_dir());
        let others =
            usable.map(Listed::of).sorted_by_key(|it| (it.name.to_lowercase(), it.path.clone()));
        let all: Vec<_> = [Listed::of(&self.own)]
            .into_iter()
            .chain(others)
            .unique_by(|it| it.id.clone())
            .collect();
        self.listed.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&all);
        all
    }
}

/// The project that a call's path names.
pub(super) struct InProject {
    root: PathBuf,
    caller: Origin,
}

#[derive(Deserialize)]
struct Named {
    project: String,
}

impl FromRequestParts<Arc<Projects>> for InProject {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, all: &Arc<Projects>) -> Result<Self, Failure> {
        let named = Path::<Named>::from_request_parts(parts, all).await.ok();
        let listed = all.listed.lock().unwrap_or_else(PoisonError::into_inner);
        let found = named.and_then(|named| listed.iter().find(|it| it.id == named.project));
        let found = found.ok_or(Failure::new(StatusCode::NOT_FOUND, "there is no such project"))?;
        Ok(Self { root: found.root.clone(), caller: all.caller })
    }
}

impl InProject {
    /// Opens the project as it is now, and answers with what `call` makes of its memories.
    pub(super) async fn run<T: Send + 'static>(
        self,
        call: impl FnOnce(&Memories<'_>) -> Result<T, Failure> + Send + 'static,
    ) -> Answer<T> {
        blocking(move || {
            let env = system::environment()?;
            let project = env.project_at(&self.root);
            let workspace = Workspace::open(project, env, Mode::quiet_command());
            call(&Memories::new(&workspace.without_anchor_checks(), self.caller))
        })
        .await
    }
}

/// Runs `call` on a thread where it may wait for files, locks and git.
pub(super) async fn blocking<T: Send + 'static>(
    call: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Answer<T> {
    let outcome = tokio::task::spawn_blocking(call).await;
    let crashed = |error: tokio::task::JoinError| {
        Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    };
    outcome.map_err(crashed)?.map(Json)
}
