//! Letting in only the page that this run printed the address of.
//!
//! Loopback is not private: other accounts on the machine can connect, and so can any site that is
//! open in the browser.

use std::net::{IpAddr, SocketAddr};

use axum::extract::{Query, Request, State};
use axum::http::header::{
    AUTHORIZATION, CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use rutter_core::Digest;
use serde::Deserialize;
use subtle::ConstantTimeEq;

use crate::error::Result;

/// The page can load only its own files and reach only this server, and no script can turn text into
/// markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// The secret of one run. It is not a cookie, because a browser sends those to every port of a host.
#[derive(Clone)]
pub(super) struct Token(Digest);

impl Token {
    pub(super) fn make() -> Result<Self> {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(rutter_engine::Error::Random)?;
        Ok(Self(Digest::of(random)))
    }

    /// The address of the page that listens at `socket`.
    pub(super) fn address_at(&self, socket: SocketAddr) -> String {
        format!("http://{socket}/?token={}", self.0.as_str())
    }

    fn is(&self, given: &str) -> bool {
        self.0.as_str().as_bytes().ct_eq(given.as_bytes()).into()
    }
}

#[derive(Deserialize)]
struct InAddress {
    token: String,
}

/// The page itself has the token in its address, and its calls have it in a header.
pub(super) async fn require_token(
    State(token): State<Token>,
    request: Request,
    next: Next,
) -> Response {
    let in_header = header(&request, AUTHORIZATION).and_then(|it| it.strip_prefix("Bearer "));
    let in_address = Query::<InAddress>::try_from_uri(request.uri());
    if in_header.is_some_and(|it| token.is(it)) || in_address.is_ok_and(|it| token.is(&it.token)) {
        return next.run(request).await;
    }
    let message = "Open the address that `rutter ui` printed. Each run has a token of its own.\n";
    (StatusCode::UNAUTHORIZED, message).into_response()
}

/// Refuses a site that has pointed its own name at loopback, and any other site's calls. The port is
/// not compared, so that it can be forwarded.
pub(super) async fn require_own_page(request: Request, next: Next) -> Response {
    let host = header(&request, HOST).filter(|host| is_loopback(host));
    let is_own = host.is_some_and(|host| {
        request.headers().get(ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
    });
    if is_own {
        return next.run(request).await;
    }
    (StatusCode::FORBIDDEN, "Rutter answers only its own page, on loopback.\n").into_response()
}

pub(super) async fn add_policy(mut response: Response) -> Response {
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn header(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host();
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
