//! What a payload leaves out, and the transcript of the running session shows.
//!
//! Copilot writes its transcript about a tenth of a second late, so the hook at a turn's end has to
//! wait for the closing words.

use std::path::Path;
use std::time::Duration;

use rutter_core::event::{Call, Moment};

use super::transcript::{Reader, STOP_HOOK};
use crate::transcript::{self, LineReader, Range};
use crate::wait_for;

const MAX_WAIT: Duration = Duration::from_millis(500);

/// How much of the transcript's end is read for the words and commands of the current turn.
const TURN: Range = Range::last(1 << 20);

/// How much is read for the records of the hooks that are running.
const HOOKS: Range = Range::last(64 << 10);

/// The words with which the agent ends its turn.
pub(super) fn closing_words(path: &Path) -> Option<String> {
    wait_until(path, |reader| reader.is_stopping)?;
    let events = read(path, TURN, "")?.take().events;
    match events.into_iter().rfind(|timed| timed.event.agent.is_none())?.event.moment {
        Moment::Remark(words) => Some(words),
        _ => None,
    }
}

/// Why a hook kept the last turn from ending, if one did. Only a prompt that comes straight after a
/// turn's end has to wait for the answer.
pub(super) fn reason_to_go_on(path: &Path) -> Option<String> {
    wait_until(path, |reader| !reader.is_stopping)?.reason_to_go_on
}

/// The command that is running in the shell with this id, unless its end is known already.
pub(super) fn running_command(path: &Path, shell_id: &str) -> Option<Call> {
    read(path, TURN, "\"tool.")?.running.remove(shell_id)
}

/// Reads the records of the turn's end until they are as `is_done` wants them, or time is up.
fn wait_until(path: &Path, is_done: fn(&Reader) -> bool) -> Option<Reader> {
    // After a quick first turn, the file does not exist yet.
    wait_for(MAX_WAIT, || Some(read(path, HOOKS, STOP_HOOK).unwrap_or_default()).filter(is_done))
}

/// Reads those lines in `range` that contain `text`, which is faster than parsing them all.
fn read(path: &Path, range: Range, text: &str) -> Option<Reader> {
    let mut reader = Reader::default();
    let each = |line: &str, _| {
        if line.contains(text) {
            reader.read_line(line);
        }
    };
    transcript::for_each_line(path, range, each).ok()?;
    Some(reader)
}
