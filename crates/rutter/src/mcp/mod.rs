//! The MCP entrance. Whoever calls it counts as an agent.

mod arguments;
mod call;
mod list;
mod project;
mod schema;
mod tools;
mod transport;

use std::sync::Arc;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt, tool_handler};
use rutter_core::HostId;

use crate::error::{Error, Result};
use crate::system;

const INSTRUCTIONS: &str = "Rutter is this project's memory across sessions. When you and the \
    user settle a design or tooling choice, call `remember` with kind `decision`, and give the reason \
    and what was rejected. Also remember traps that cost you time. Call `recall` before you reopen a \
    past choice, or when a failure looks familiar, and `history` for what was said or done in earlier \
    sessions. Do not store what the code already shows, or secrets.";

/// How many calls run at once. Any others wait for their turn.
const MAX_CALLS: usize = 16;

/// Serves until the client closes the input.
pub(crate) fn run(plugin_of: Option<HostId>) -> Result {
    let is_second = match (plugin_of, project::stray_server()?) {
        (None, _) => false,
        (Some(_), Some((_, server))) if server.replaces_own => false,
        (Some(_), Some((host, _))) | (Some(host), None) => system::is_set_up(host)?,
    };
    if is_second { serve(Idle) } else { serve(Server::new()) }
}

fn serve(server: impl ServerHandler) -> Result {
    let runtime = system::runtime(MAX_CALLS)?;
    let transport = transport::Stdio::open().map_err(Error::io("start the server"))?;
    runtime.block_on(async {
        let serving = server.serve(transport).await;
        let serving = serving.map_err(|error| Error::Mcp(error.to_string()))?;
        serving.waiting().await.map(drop).map_err(|error| Error::Mcp(error.to_string()))
    })
}

/// A server with no tools, where a host would otherwise list each twice.
struct Idle;

impl ServerHandler for Idle {}

struct Server {
    router: ToolRouter<Self>,
}

impl Server {
    fn new() -> Self {
        let mut router = Self::tool_router();
        for route in router.map.values_mut() {
            schema::make_portable(Arc::make_mut(&mut route.attr.input_schema));
        }
        Self { router }
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("rutter", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if let Some(tool) = self.router.get(&request.name) {
            let given = request.arguments.take().unwrap_or_default();
            match schema::conform(given, &tool.input_schema) {
                Ok(arguments) => request.arguments = Some(arguments),
                // A model sees a tool's error and can correct its call, unlike with a protocol error.
                Err(problem) => return Ok(call::failure(&problem).into()),
            }
        }
        let mut response = self.router.call(ToolCallContext::new(self, request, context)).await?;
        if let CallToolResponse::Complete(result) = &mut response {
            call::bound(result);
        }
        Ok(response)
    }
}
