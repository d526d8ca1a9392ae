//! Letting in only those who have the token.

use rutter_core::Digest;
use subtle::ConstantTimeEq;
use tonic::service::Interceptor;
use tonic::{Request, Status};

/// The digest of the token that calls must carry, if there is one. Comparing digests hides its length too.
#[derive(Clone)]
pub(crate) struct Token(Option<Digest>);

impl Token {
    pub(crate) fn new(token: Option<&str>) -> Self {
        Self(token.map(Digest::of))
    }

    pub(crate) fn is_open(&self) -> bool {
        self.0.is_none()
    }
}

impl Interceptor for Token {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        let Some(expected) = &self.0 else { return Ok(request) };
        let header = request
            .metadata()
            .get("authorization")
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let given = header
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| Digest::of(token));
        if given.is_some_and(|given| {
            given.as_str().as_bytes().ct_eq(expected.as_str().as_bytes()).into()
        }) {
            return Ok(request);
        }
        Err(Status::unauthenticated("the token is missing or wrong"))
    }
}
