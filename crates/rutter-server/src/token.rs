//! Letting in only those who have the token.

use std::fs::File;

use rutter_core::Digest;
use rutter_engine::TokenFile;
use subtle::ConstantTimeEq;
use tonic::service::Interceptor;
use tonic::{Request, Status};

use crate::Error;

/// The digest of the token that calls must carry. Comparing digests hides its length too.
#[derive(Clone)]
pub(crate) struct Token(Digest);

impl Token {
    /// The token that the user has set, unless no client could send it in a header.
    pub(crate) fn configured(token: &str) -> Result<Self, Error> {
        let is_printable = token.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        if is_printable && token == token.trim() {
            Ok(Self(Digest::of(token)))
        } else {
            Err(Error::UnusableToken)
        }
    }

    /// Makes a random token, which clients find in `file` until the returned lock is dropped.
    pub(crate) fn make(file: &TokenFile) -> Result<(Self, File), Error> {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|error| Error::Serve(error.to_string().into()))?;
        let token = Digest::of(random);
        let lock = file.publish(token.as_str()).map_err(Error::TokenFile)?;
        Ok((Self(Digest::of(token.as_str())), lock))
    }
}

impl Interceptor for Token {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        let Self(expected) = self;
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
