//! What the transcripts of all hosts have in common: files of JSON lines, in folders.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rutter_core::event::{Event, Moment, TimedEvent};

use crate::Error;

/// The transcripts in a folder and below it, or the file at `path` itself.
pub fn files_in(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let is_wanted = |entry: &fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_dir())
            || entry
                .path()
                .extension()
                .is_some_and(|extension| extension == "jsonl" || extension == "json")
    };
    let mut files: Vec<_> =
        entries.flatten().filter(is_wanted).flat_map(|entry| files_in(&entry.path())).collect();
    files.sort();
    files
}

/// The part of a transcript to read.
#[derive(Debug, Clone, Copy)]
pub struct Range {
    /// The byte offset at which the last read ended. A file that is shorter by now is read again.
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
}

/// Calls `each` with the lines in `range` of a file. The first and the last may be incomplete.
/// Returns the offset after the last complete line.
pub(crate) fn for_each_line(
    path: &Path,
    range: Range,
    mut each: impl FnMut(&str),
) -> Result<u64, Error> {
    let mut read = || {
        let size = fs::metadata(path)?.len();
        // A pipe has no size, and opening it would block.
        if size == 0 {
            return Ok(0);
        }
        let from = if range.from <= size { range.from } else { 0 };
        let mut end = from.max(size.saturating_sub(range.max_bytes));
        let mut reader = BufReader::new(File::open(path)?);
        reader.seek(SeekFrom::Start(end))?;
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 {
            each(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}'));
            if line.ends_with(b"\n") {
                end += line.len() as u64;
            }
            line.clear();
        }
        Ok(end)
    };
    read().map_err(|source| Error::Io { action: "read", path: path.to_owned(), source })
}

/// Ends a turn after each remark of the main agent that is followed by a prompt, or by nothing.
pub(crate) fn with_turn_ends(events: Vec<TimedEvent>) -> Vec<TimedEvent> {
    let mut all = Vec::with_capacity(events.len());
    let mut events = events.into_iter().peekable();
    while let Some(recorded) = events.next() {
        let is_last =
            events.peek().is_none_or(|next| matches!(next.event.moment, Moment::Prompt(_)));
        let end = match &recorded.event {
            event @ Event { moment: Moment::Remark(said), agent: None, .. } if is_last => {
                let event = Event { moment: Moment::TurnEnd(said.clone()), ..event.clone() };
                Some(TimedEvent { at: recorded.at, event })
            }
            _ => None,
        };
        all.push(recorded);
        all.extend(end);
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
            let end = for_each_line(file.path(), Range { from, max_bytes }, |line| text += line);
            assert_eq!(text, expected);
            assert_eq!(end.unwrap(), 8);
        }
    }
}
