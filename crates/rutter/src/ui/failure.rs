//! Errors as the page gets them.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use rutter_engine::Error as EngineError;
use serde::{Serialize, Serializer};

use crate::error::Error;

/// What went wrong, in the words that a command would use.
#[derive(Debug, Serialize)]
pub(super) struct Failure {
    #[serde(serialize_with = "as_number")]
    status: StatusCode,
    error: String,
    hint: Option<&'static str>,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn as_number<S: Serializer>(status: &StatusCode, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u16(status.as_u16())
}

impl Failure {
    pub(super) fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into(), hint: None }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use EngineError::{
            EndsForTeam, Forgotten, NeedsPerson, NotAsSeen, NotFound, Store, UnknownSession,
        };
        let status = match &error {
            Error::Engine(NotFound(_) | Forgotten(_) | UnknownSession(_)) => StatusCode::NOT_FOUND,
            Error::Engine(NeedsPerson(_) | EndsForTeam(_)) => StatusCode::FORBIDDEN,
            Error::Engine(NotAsSeen(_)) => StatusCode::CONFLICT,
            Error::Engine(Store(_)) | Error::Io { .. } => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        Self { status, error: error.message(), hint: error.hint() }
    }
}

impl From<EngineError> for Failure {
    fn from(error: EngineError) -> Self {
        Error::from(error).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
    }
}
