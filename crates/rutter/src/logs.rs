//! The two logs in Rutter's data folder. Every line is redacted.
//!
//! `hook.log` has the errors of hooks and background jobs, which have nowhere else to report them.
//! `debug.log` says what Rutter decided and why, and is written only while `RUTTER_LOG` is set.

use std::io;

use jiff::Timestamp;
use rutter_core::redact::Redactor;
use rutter_core::text;
use rutter_engine::Log;
use serde_json::json;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::system;

const MAX_HOOK_LOG_BYTES: u64 = 256 << 10;
const MAX_DEBUG_LOG_BYTES: u64 = 4 << 20;
const MAX_MESSAGE_BYTES: usize = 1000;

/// Adds an error to `hook.log`.
pub(crate) fn error(message: &str) {
    tracing::error!("{message}");
    append("hook.log", MAX_HOOK_LOG_BYTES, message);
}

/// Starts the debug log if `RUTTER_LOG` asks for it. Without it, a `debug!` costs one comparison.
pub(crate) fn start_debug_log() {
    let value = system::variable("RUTTER_LOG").map(|value| value.to_ascii_lowercase());
    if matches!(value.as_deref(), None | Some("0" | "false" | "no" | "off")) {
        return;
    }
    // Libraries are left out, since their messages can hold requests with tokens in them.
    let own_crates = Targets::new().with_target("rutter", Level::DEBUG);
    let lines = tracing_subscriber::fmt().with_writer(|| DebugLog).without_time();
    lines.with_level(false).with_max_level(Level::DEBUG).finish().with(own_crates).init();
}

/// Takes one whole message with each write, as `tracing_subscriber` sends them.
struct DebugLog;

impl io::Write for DebugLog {
    fn write(&mut self, message: &[u8]) -> io::Result<usize> {
        append("debug.log", MAX_DEBUG_LOG_BYTES, String::from_utf8_lossy(message).trim());
        Ok(message.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A log that cannot be written is not worth failing for, so errors are ignored.
fn append(name: &str, max_bytes: u64, message: &str) {
    let Ok(dirs) = system::dirs() else { return };
    let redactor = Redactor::default();
    // The message is redacted before it is cut, because half of a secret is not recognised.
    let message = redactor.text(message);
    let line = json!({
        "at": Timestamp::now(),
        "pid": std::process::id(),
        "message": text::clip(&message, MAX_MESSAGE_BYTES),
    });
    let _ = Log::new(dirs.data.join(name), max_bytes).append(&redactor.json(&line));
}
