//! Messages as lines on standard input and output.
//!
//! The library's own transport drops a line that it cannot parse, and its sender then waits for
//! ever. This one answers it with an error, under its id wherever that can be found.

use std::io::{self, BufRead, Read, Write};
use std::{fmt, future, thread};

use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use rutter_core::text;
use serde::Serialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::call::MAX_REPLY_BYTES;
use crate::line_limit::MAX_LINE_BYTES;
use crate::output;

/// A line that is too long is read this far, because its id may come last. If it goes on, the
/// connection ends.
const MAX_READ_BYTES: usize = 4 * MAX_LINE_BYTES;

/// An error may quote the request, which can be of any size.
const MAX_ERROR_BYTES: usize = 1000;

/// Every reply repeats the id of its request.
const MAX_ID_BYTES: usize = 1000;

pub(super) struct Stdio {
    messages: UnboundedReceiver<ClientJsonRpcMessage>,
}

impl Stdio {
    /// Starts the thread that reads the input.
    pub(super) fn open() -> io::Result<Self> {
        let (sender, messages) = mpsc::unbounded_channel();
        thread::Builder::new().spawn(move || {
            if let Err(error) = read_messages(&sender) {
                output::error(&error.to_string(), None);
            }
        })?;
        Ok(Self { messages })
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        mut message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let JsonRpcMessage::Error(reply) = &mut message {
            bound(&mut reply.error);
        }
        future::ready(write(&message))
    }

    fn receive(&mut self) -> impl Future<Output = Option<ClientJsonRpcMessage>> + Send {
        self.messages.recv()
    }

    fn close(&mut self) -> impl Future<Output = io::Result<()>> + Send {
        future::ready(Ok(()))
    }
}

/// Cuts the parts of `error` that can quote the request.
fn bound(error: &mut ErrorData) {
    error.message = text::clip(&error.message, MAX_ERROR_BYTES).into_owned().into();
    if let Some(data) = &mut error.data {
        let whole = data.to_string();
        if whole.len() > MAX_ERROR_BYTES {
            let detail = data["detail"].as_str().unwrap_or(&whole);
            *data = json!({ "detail": text::clip(detail, MAX_ERROR_BYTES) });
        }
    }
}

fn is_short(id: &Value) -> bool {
    id.to_string().len() <= MAX_ID_BYTES
}

fn write(message: &impl Serialize) -> io::Result<()> {
    let line = serde_json::to_string(message)?;
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{line}")?;
    stdout.flush()
}

fn read_messages(sender: &UnboundedSender<ClientJsonRpcMessage>) -> io::Result<()> {
    let mut stdin = io::stdin().lock();
    loop {
        let mut bytes = Vec::new();
        let size = (&mut stdin).take(MAX_READ_BYTES as u64).read_until(b'\n', &mut bytes)?;
        let line = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        if size == 0 {
            return Ok(());
        } else if !line.is_empty() {
            match parse(line) {
                // The server has stopped if this fails, and the process is about to end.
                Ok(Some(message)) => drop(sender.send(message)),
                Ok(None) => {}
                Err(error) => refusal(line, &error).iter().try_for_each(write)?,
            }
        }
        if size == MAX_READ_BYTES {
            return Err(io::Error::other(too_long()));
        }
    }
}

/// The request or notification in `line`. The server asks nothing, so it has no use for a response.
fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, ErrorData> {
    let invalid = |problem: String| ErrorData::invalid_request(problem, None);
    if line.len() > MAX_LINE_BYTES {
        return Err(invalid(too_long()));
    }
    let mut json: Value = serde_json::from_slice(line).map_err(|error| {
        ErrorData::parse_error(format!("the message cannot be read as JSON: {error}"), None)
    })?;
    if json.is_array() {
        return Err(invalid("send each request on a line of its own, not in a batch".to_owned()));
    }
    // Some clients write `null` where they mean to give no arguments.
    if let Some(params) = json.get_mut("params").and_then(Value::as_object_mut) {
        params.retain(|_, value| !value.is_null());
    }
    if !json.get("id").is_none_or(is_short) {
        return Err(invalid(format!("the id is longer than {MAX_ID_BYTES} bytes")));
    }
    let has_id = json.get("id").is_some();
    match serde_json::from_value(json) {
        Ok(request @ JsonRpcMessage::Request(_)) => Ok(Some(request)),
        Ok(notification @ JsonRpcMessage::Notification(_)) if !has_id => Ok(Some(notification)),
        Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) => Ok(None),
        _ => Err(invalid("the message is not a JSON-RPC 2.0 request".to_owned())),
    }
}

/// The reply to a `line` that failed with `error`, unless it is of a kind that is never answered.
fn refusal(line: &[u8], error: &ErrorData) -> Option<Value> {
    let line = String::from_utf8_lossy(line);
    let without_id = json!({ "jsonrpc": "2.0", "error": error });
    let refuse = |message: &str| {
        let mut envelope = Envelope::default();
        let is_whole =
            serde_json::Deserializer::from_str(message).deserialize_map(&mut envelope).is_ok();
        let is_notification = is_whole && envelope.has_method && envelope.id.is_none();
        if is_notification || envelope.is_response {
            return None;
        }
        let mut reply = without_id.clone();
        if let Some(id @ (Value::String(_) | Value::Number(_))) = envelope.id.filter(is_short) {
            reply["id"] = id;
        }
        Some(reply)
    };
    match serde_json::from_str::<Vec<&RawValue>>(&line) {
        Ok(batch) if !batch.is_empty() => {
            let objects = batch.iter().map(|it| it.get()).filter(|it| it.starts_with('{'));
            let mut replies = Vec::new();
            let mut size = "[".len();
            for reply in objects.filter_map(refuse) {
                size += reply.to_string().len() + ",".len();
                if size > MAX_REPLY_BYTES {
                    return Some(without_id);
                }
                replies.push(reply);
            }
            (!replies.is_empty()).then(|| replies.into())
        }
        _ => refuse(&line),
    }
}

fn too_long() -> String {
    format!("a line is longer than {MAX_LINE_BYTES} bytes")
}

/// What the outermost keys say about a message, as far as it can be read. The other values are
/// skipped, which works at any depth and with half a surrogate pair.
#[derive(Default)]
struct Envelope {
    id: Option<Value>,
    has_method: bool,
    is_response: bool,
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON-RPC message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            self.has_method |= key == "method";
            self.is_response |= key == "result" || key == "error";
            if key == "id" {
                self.id = Some(fields.next_value()?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
