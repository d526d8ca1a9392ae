//! Reaching Qdrant, checking its version, and telling what its errors mean for a caller.

use std::time::Duration;

use qdrant_client::{Qdrant, QdrantError};
use rutter_core::redact::Redactor;
use tonic::transport::Uri;
use tonic::{Code, Status};

const TIMEOUT: Duration = Duration::from_secs(20);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// A server that does not know an upsert's filter and mode ignores them, and so loses updates.
const LEAST_VERSION: (u32, u32) = (1, 18);

const REST_PORT: u16 = 6333;

/// Connects to the Qdrant at `url`, and checks that Rutter can run on it.
pub(super) async fn open(url: &str, api_key: Option<&str>) -> Result<Qdrant, Status> {
    let uri = parse_url(url)?;
    let client = Qdrant::from_url(&uri.to_string())
        .api_key(usable_key(api_key)?)
        .timeout(TIMEOUT)
        .connect_timeout(CONNECT_TIMEOUT)
        .skip_compatibility_check()
        .build()
        .map_err(failure)?;
    let reply = client.health_check().await.map_err(|error| {
        let status = failure(error);
        Status::new(status.code(), format!("{}; {}", status.message(), advice(&uri)))
    })?;
    require_supported(&reply.version)?;
    Ok(client)
}

/// Checks the version again, because another server can take the place of the first.
pub(super) async fn check_version(client: &Qdrant) -> Result<(), Status> {
    require_supported(&client.health_check().await.map_err(failure)?.version)
}

/// The status for an error of Qdrant: `UNAVAILABLE` if it may pass by itself, and
/// `FAILED_PRECONDITION` if an operator has to act. The caller's request was already validated, so
/// it is not at fault, even if Qdrant says that an argument is invalid.
#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
pub(super) fn failure(error: QdrantError) -> Status {
    let (code, problem) = match &error {
        QdrantError::ResponseError { status }
        | QdrantError::ResourceExhaustedError { status, .. } => {
            (status.code(), status.message().to_owned())
        }
        other => (Code::InvalidArgument, other.to_string()),
    };
    let problem = if problem.is_empty() { code.description() } else { &problem };
    let problem = Redactor::default().text(problem).into_owned();
    match code {
        Code::Unauthenticated => Status::failed_precondition(format!(
            "the daemon's `qdrant.api_key` is missing or wrong (Qdrant: {problem})"
        )),
        Code::PermissionDenied => Status::failed_precondition(format!(
            "the daemon's `qdrant.api_key` does not allow this; it may be one that can only read \
             (Qdrant: {problem})"
        )),
        Code::InvalidArgument | Code::OutOfRange | Code::Unimplemented | Code::DataLoss => {
            Status::failed_precondition(format!("Qdrant: {problem}"))
        }
        // These include a collection that is not found, which the next check creates.
        _ => Status::unavailable(format!("Qdrant: {problem}")),
    }
}

/// Whether Qdrant answered with `code`.
pub(super) fn has_code(error: &QdrantError, code: Code) -> bool {
    matches!(error, QdrantError::ResponseError { status } if status.code() == code)
}

/// Errors quote the URL, so one that could hold a key is refused without being shown.
fn parse_url(url: &str) -> Result<Uri, Status> {
    if url.contains(['@', '?', '#']) {
        return Err(Status::failed_precondition(
            "`qdrant.url` takes no user, password or query; a key goes in `qdrant.api_key`",
        ));
    }
    let uri = url.trim().parse::<Uri>().ok();
    uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https"))).ok_or_else(|| {
        Status::failed_precondition(
            "`qdrant.url` must be a URL with http or https, like http://localhost:6334",
        )
    })
}

/// The client quotes a key that cannot go into a header, so such a key must not reach it.
fn usable_key(key: Option<&str>) -> Result<Option<&str>, Status> {
    // A key that was read from a file often ends with a line break.
    let key = key.map(str::trim).filter(|key| !key.is_empty());
    if key.is_some_and(|key| !key.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic())) {
        return Err(Status::failed_precondition("`qdrant.api_key` must be printable ASCII"));
    }
    Ok(key)
}

/// What to check when the first call fails. The errors of a wrong port or scheme do not say.
fn advice(uri: &Uri) -> &'static str {
    if uri.port_u16() == Some(REST_PORT) {
        "6333 is Qdrant's REST port, and `qdrant.url` needs its gRPC port, usually 6334"
    } else if uri.scheme_str() == Some("https") {
        "check that `qdrant.url` has Qdrant's gRPC port, usually 6334, and use http if it has no TLS"
    } else {
        "check that `qdrant.url` has Qdrant's gRPC port, usually 6334, and use https if it has TLS"
    }
}

fn require_supported(version: &str) -> Result<(), Status> {
    let mut numbers = version.split(['.', '-']).map(|part| part.parse::<u32>().ok());
    let major = numbers.next().flatten();
    let minor = numbers.next().flatten();
    if major.zip(minor).is_some_and(|found| found >= LEAST_VERSION) {
        return Ok(());
    }
    let (major, minor) = LEAST_VERSION;
    Err(Status::failed_precondition(format!(
        "Qdrant has version {version:?}, which could lose updates; upgrade it to {major}.{minor} or later"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        for version in ["1.18.0", "1.18.1-dev", "1.100.0", "2.0.0"] {
            assert!(require_supported(version).is_ok(), "{version}");
        }
        for version in ["1.17.9", "1.9.0", "0.20.0", "1", "", "latest"] {
            assert!(require_supported(version).is_err(), "{version}");
        }
    }

    #[test]
    fn only_an_error_that_may_pass_is_unavailable() {
        use Code::{FailedPrecondition, Unavailable};
        for (given, expected) in [
            (Code::Internal, Unavailable),
            (Code::DeadlineExceeded, Unavailable),
            (Code::ResourceExhausted, Unavailable),
            (Code::NotFound, Unavailable),
            (Code::InvalidArgument, FailedPrecondition),
            (Code::Unauthenticated, FailedPrecondition),
            (Code::PermissionDenied, FailedPrecondition),
            (Code::Unimplemented, FailedPrecondition),
        ] {
            assert_eq!(failure(Status::new(given, "").into()).code(), expected, "{given:?}");
        }
    }

    #[test]
    fn the_rest_port_is_named() {
        assert!(advice(&Uri::from_static("https://qdrant.example.com:6333")).contains("REST port"));
    }
}
