//! Running one call of a tool: its thread and the size of its reply.

use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::service::RequestContext;
use rutter_core::{HostId, Origin, text};
use rutter_engine::{Memories, Mode, Workspace};
use rutter_hosts::Host;

use super::project;
use crate::error::{Error, Result};
use crate::system;

/// The most text in one reply. Hosts cut a result that is much longer, or refuse it.
pub(super) const MAX_REPLY_BYTES: usize = 32_000;

/// This leaves room in a reply for the line that says how to go on.
const PAGE_BYTES: usize = MAX_REPLY_BYTES - 200;

/// What the server knows about a call besides its arguments.
pub(super) type Context = RequestContext<RoleServer>;

/// The host that the client says it is.
pub(super) fn host(context: &Context) -> HostId {
    let client = context.client_info().map(|client| client.name.to_lowercase()).unwrap_or_default();
    let host = rutter_hosts::all().map(Host::id).find(|host| client.starts_with(host.as_str()));
    host.or_else(|| client.parse().ok()).unwrap_or(HostId::OTHER)
}

/// Runs `work` on a thread of its own, so that other calls and pings are answered meanwhile. A call
/// that is cancelled before its work starts does nothing. Later it finishes, and its reply is dropped.
pub(super) async fn answer(
    context: Context,
    work: impl FnOnce(&Memories<'_>) -> Result<String> + Send + 'static,
) -> CallToolResult {
    let host = host(&context);
    let cancellation = context.ct;
    // The project is opened for each call, so that each sees the current time and configuration.
    let run = move || {
        let workspace =
            Workspace::open(project::of(host)?, system::environment()?, Mode::quiet_command());
        if cancellation.is_cancelled() {
            return Err(Error::Usage("the call was cancelled"));
        }
        work(&Memories::new(&workspace, Origin::Agent))
    };
    match tokio::task::spawn_blocking(|| run().map_err(|error| error.message())).await {
        Ok(Ok(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Ok(Err(problem)) => failure(&problem),
        Err(panic) => failure(&panic.to_string()),
    }
}

/// The result of a call that failed.
pub(super) fn failure(problem: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(problem)])
}

/// As much of `whole` as fits into a reply, from the byte at `offset`, and how to get the rest.
pub(super) fn page(whole: &str, offset: usize) -> Result<String> {
    let misplaced =
        Error::Usage("`offset` must be one that the last reply gave; start again without it");
    let rest = whole.get(offset..).ok_or(misplaced)?;
    let page = text::head(rest, PAGE_BYTES);
    if page.len() == rest.len() {
        return Ok(page.to_owned());
    }
    let next = offset + page.len();
    let size = whole.len();
    Ok(format!("{page}\nCut short, of {size} bytes. For the rest, call again with `offset` {next}"))
}

/// Cuts a `result` that is too long and has no pages, such as an error that quotes its argument.
pub(super) fn bound(result: &mut CallToolResult) {
    for block in &mut result.content {
        if let ContentBlock::Text(block) = block
            && block.text.len() > MAX_REPLY_BYTES
        {
            let start = text::head(&block.text, PAGE_BYTES);
            block.text = format!("{start}\nCut short. Ask for less at a time.");
        }
    }
}
