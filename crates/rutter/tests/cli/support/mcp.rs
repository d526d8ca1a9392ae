//! An MCP client that talks to `rutter mcp` over its standard input and output.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{RUTTER, Sandbox};

/// A connection to a running server. Dropping it checks that the server exits cleanly.
pub(crate) struct McpClient {
    server: Child,
    responses: BufReader<ChildStdout>,
    last_id: u32,
}

impl Sandbox {
    /// Starts `rutter mcp` and completes the handshake as the client called `client_name`.
    pub(crate) fn mcp(&self, client_name: &str) -> McpClient {
        let mut command = self.command(RUTTER);
        command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let responses = BufReader::new(server.stdout.take().unwrap());
        let mut client = McpClient { server, responses, last_id: 0 };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": client_name, "version": "1" },
        });
        client.request("initialize", &hello);
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }
}

impl McpClient {
    /// The name, description and input schema of each tool.
    pub(crate) fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", &json!({}))["tools"].as_array().unwrap().clone()
    }

    /// Calls a tool and returns its text, which is an `Err` if the tool reports a failure.
    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: &Value) -> Result<String, String> {
        let result = self.request("tools/call", &json!({ "name": tool, "arguments": arguments }));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    fn request(&mut self, method: &str, params: &Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        let mut response = self.receive();
        assert!(response["id"] == id && response["error"].is_null(), "{response}");
        response["result"].take()
    }

    pub(crate) fn send(&self, message: &Value) {
        self.send_line(message.to_string().as_bytes());
    }

    /// Sends bytes that need not be JSON.
    pub(crate) fn send_line(&self, line: &[u8]) {
        self.server.stdin.as_ref().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    /// Waits for the server's next message.
    pub(crate) fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.responses.read_line(&mut line).unwrap();
        line.parse().expect("the server answers with a line of JSON")
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        // Waiting closes the server's input, which is what tells it to exit.
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "rutter mcp ended with {status}");
    }
}
