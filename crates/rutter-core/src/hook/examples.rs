//! Hosts, events and memories for tests.

use std::path::Path;

use jiff::Timestamp;

use crate::event::{Action, Call, Capabilities, Event, Moment, Status};
use crate::recall::Hit;
use crate::record::Subject;
use crate::session::ProjectKey;
use crate::{Content, HostId, Memory, MemoryId, Store};

pub(crate) const CLAUDE: Capabilities = Capabilities {
    start_bytes: Capabilities::PORTABLE_BYTES,
    extra_pages: 1,
    reports_cwd_after_call: true,
    writes_followed_memory: true,
    ..Capabilities::usual(HostId::new("claude"))
};

pub(crate) const CODEX: Capabilities =
    Capabilities { start_bytes: 300_000, ..Capabilities::usual(HostId::new("codex")) };

pub(crate) const GEMINI: Capabilities =
    Capabilities { id: HostId::new("gemini"), injects_at_start: false, ..CODEX };

pub(crate) fn event(moment: Moment) -> Event {
    Event::new("session-1".into(), "/p".into(), moment)
}

pub(crate) fn call(action: Action) -> Call {
    Call { status: Status::Passed, ..Call::pending("call-1".into(), action) }
}

pub(crate) fn project(name: &str) -> ProjectKey {
    ProjectKey::of(Path::new(name))
}

pub(crate) fn memory(number: u8, content: Content) -> Memory {
    let subject = Subject { id: MemoryId::from_random([number; 16]), source: None };
    Memory::new(subject, content, Store::Local, Timestamp::UNIX_EPOCH)
}

pub(crate) fn hit(number: u8, score: f32) -> Hit {
    let content = Content { title: format!("Memory {number}"), ..Content::default() };
    Hit { memory: memory(number, content), score, signals: None }
}
