//! The server behind `rutter ui`.
//!
//! It hands out the page in `page/`, which is plain JavaScript with no build step, and answers that
//! page's calls through the same [`Memories`](rutter_engine::Memories) as the commands. Each call opens
//! its project anew, so the server holds no memory and no lock between calls.

mod access;
mod api;
mod assets;
mod browser;
mod card;
mod difference;
mod failure;
mod projects;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use axum::routing::get;
use axum::{Router, middleware};
use rutter_core::Origin;
use tokio::net::TcpListener;

use self::access::Token;
use self::projects::Projects;
use crate::error::{Error, Result};
use crate::{output, system};

/// How many calls run at once. Any others wait for their turn.
const MAX_CALLS: usize = 4;

/// Serves on `listen` until the user presses Ctrl-C.
pub(crate) fn serve(listen: SocketAddr, opens_browser: bool) -> Result {
    // The page acts as whoever started it, so an agent gains nothing that the commands refuse it.
    let caller = system::caller();
    let projects = Projects::around(system::workspace()?.project(), caller);
    let token = Token::make()?;
    system::runtime(MAX_CALLS)?.block_on(async {
        let cannot_listen = || Error::io(format!("listen on {listen}"));
        let listener = TcpListener::bind(listen).await.map_err(cannot_listen())?;
        let address = token.address_at(listener.local_addr().map_err(cannot_listen())?);
        output::say(&address)?;
        // A server whose output nobody reads any more serves all the same.
        let _ = output::say("Anyone with this address can change your memories. Ctrl-C ends it.");
        if caller != Origin::Person {
            output::warn("an agent started this page, so it cannot accept or change rules");
        }
        if opens_browser {
            tokio::spawn(browser::open(address));
        }
        tokio::select! {
            served = axum::serve(listener, router(projects, token)).into_future() => served,
            interrupted = tokio::signal::ctrl_c() => interrupted,
        }
        .map_err(Error::io("serve the page"))
    })
}

fn router(projects: Projects, token: Token) -> Router {
    Router::new()
        .route("/", get(assets::page))
        .nest("/api", api::router().with_state(Arc::new(projects)))
        .layer(from_fn_with_state(token, access::require_token))
        // These are the same for everyone, and a browser cannot send the token with a module's imports.
        .route("/assets/{*name}", get(assets::asset))
        .layer(middleware::from_fn(access::require_own_page))
        .layer(middleware::map_response(access::add_policy))
}
