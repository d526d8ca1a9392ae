//! What the transcripts of all hosts have in common: files of JSON lines, in folders.

mod compressed;
mod pieces;
mod turns;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rutter_core::event::{Event, Moment, TimedEvent};

pub(crate) use self::pieces::LineReader;
pub use self::pieces::{Piece, Pieces};
pub(crate) use self::turns::{Turn, Turns};
use crate::Error;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Codex puts its whole system prompt in the first line, which takes some tens of kilobytes.
const MAX_FIRST_LINE_BYTES: u64 = 4 << 20;

/// The transcripts in a folder and below it, or the file at `path` itself.
pub fn files_in(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut files = Vec::new();
    for entry in entries.flatten() {
        let path = entry.path();
        let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_dir || is_transcript(&path) {
            files.extend(files_in(&path));
        }
    }
    files.sort();
    files
}

/// A compressed file counts unless its plain copy is there too, as while a session is being resumed.
fn is_transcript(path: &Path) -> bool {
    let is_json = |path: &Path| path.extension().is_some_and(|it| it == "jsonl" || it == "json");
    let plain = path.with_extension("");
    let is_compressed = path.extension() == Some(compressed::EXTENSION.as_ref());
    is_json(path) || is_compressed && is_json(&plain) && !plain.exists()
}

/// The part of a transcript to read.
#[derive(Debug, Clone, Copy)]
pub struct Range {
    /// The byte offset at which the last read ended. If the file has become shorter than this, it
    /// is read from its start.
    pub from: u64,
    /// The most bytes to read. If there are more, the oldest are skipped.
    pub max_bytes: u64,
}

impl Range {
    /// The whole transcript.
    pub const WHOLE: Self = Self::last(u64::MAX);

    /// The last `max_bytes` of the transcript.
    pub const fn last(max_bytes: u64) -> Self {
        Self { from: 0, max_bytes }
    }

    /// The offset at which the unread part starts in a file of `size` bytes.
    pub(crate) fn unread_from(self, size: u64) -> u64 {
        if self.from <= size { self.from } else { 0 }
    }
}

/// The size of the file at `path`.
pub(crate) fn size(path: &Path) -> Result<u64, Error> {
    Ok(fs::metadata(path).map_err(|source| read_error(path, source))?.len())
}

/// The first line of a file. Codex and Gemini describe the session there, so a read that starts
/// further on needs it too.
pub(crate) fn first_line(path: &Path) -> Option<String> {
    // A pipe has no size, and opening it would block.
    if size(path).ok()? == 0 {
        return None;
    }
    let file = compressed::open(path).ok()?.take(MAX_FIRST_LINE_BYTES);
    let line = BufReader::new(file).lines().next()?.ok()?;
    Some(line.trim_start_matches(BYTE_ORDER_MARK).to_owned())
}

/// Calls `each` with every line in `range` of a file, and the offset at which that line ends. The
/// first and the last line may be incomplete. Returns the offset after the last complete line.
pub(crate) fn for_each_line(
    path: &Path,
    range: Range,
    mut each: impl FnMut(&str, u64),
) -> Result<u64, Error> {
    let size = size(path)?;
    // A pipe has no size, and opening it would block.
    if size == 0 {
        return Ok(0);
    }
    let mut read = || {
        let mut end = range.unread_from(size).max(size.saturating_sub(range.max_bytes));
        let mut reader = BufReader::new(File::open(path)?);
        reader.seek(SeekFrom::Start(end))?;
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 {
            let line_end = end + line.len() as u64;
            each(String::from_utf8_lossy(&line).trim_start_matches(BYTE_ORDER_MARK), line_end);
            if line.ends_with(b"\n") {
                end = line_end;
            }
            line.clear();
        }
        Ok(end)
    };
    read().map_err(|source| read_error(path, source))
}

pub(crate) fn read_error(path: &Path, source: io::Error) -> Error {
    Error::Io { action: "read", path: path.to_owned(), source }
}

/// The moment of a call of a tool that Rutter does not read, from its input or its result.
pub(crate) fn other_call(text: &str) -> Moment {
    const MAX_BYTES: usize = 32 << 10;
    // In JSON, the `n` of a line break would pass for the start of the next word.
    Moment::OtherCall(rutter_core::text::head(text, MAX_BYTES).replace("\\n", "\n"))
}

/// Adds the turn ends, which transcripts do not record. A turn ends with a remark of the main agent
/// that is followed by a prompt or by nothing.
pub(crate) fn with_turn_ends(events: Vec<TimedEvent>) -> Vec<TimedEvent> {
    let mut all = Vec::with_capacity(events.len());
    let mut events = events.into_iter().peekable();
    while let Some(current) = events.next() {
        let is_last_of_turn =
            events.peek().is_none_or(|next| matches!(next.event.moment, Moment::Prompt(_)));
        if let Moment::Remark(text) = &current.event.moment
            && current.event.agent.is_none()
            && is_last_of_turn
        {
            let event = Event { moment: Moment::TurnEnd(text.clone()), ..current.event.clone() };
            let turn_end = TimedEvent { at: current.at, event };
            all.extend([current, turn_end]);
        } else {
            all.push(current);
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_goes_on_after_the_last_complete_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "one\ntwo\nthr").unwrap();
        for (from, max_bytes, expected) in [
            (0, u64::MAX, "one\ntwo\nthr"),
            (4, u64::MAX, "two\nthr"),
            (4, 5, "o\nthr"),
            (99, u64::MAX, "one\ntwo\nthr"),
        ] {
            let mut text = String::new();
            let end = for_each_line(file.path(), Range { from, max_bytes }, |line, _| text += line);
            assert_eq!(text, expected);
            assert_eq!(end.unwrap(), 8);
        }
    }
}
