//! What the transcripts of all hosts have in common: files of JSON lines, in folders.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rutter_core::event::{Event, Moment, Recorded};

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

/// Calls `each` with the lines in the last `bytes` of a file, of which the first may be cut.
pub(crate) fn for_each_line(
    path: &Path,
    bytes: u64,
    mut each: impl FnMut(&str),
) -> Result<(), Error> {
    let mut read = || {
        let size = fs::metadata(path)?.len();
        // A pipe has no size, and opening it would block.
        if size > 0 {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(size.saturating_sub(bytes)))?;
            for line in BufReader::new(file).split(b'\n') {
                each(String::from_utf8_lossy(&line?).trim_start_matches('\u{feff}'));
            }
        }
        Ok(())
    };
    read().map_err(|source| Error::Io { action: "read", path: path.to_owned(), source })
}

/// Ends a turn after each remark of the main agent that is followed by a prompt, or by nothing.
pub(crate) fn with_turn_ends(events: Vec<Recorded>) -> Vec<Recorded> {
    let mut all = Vec::with_capacity(events.len());
    let mut events = events.into_iter().peekable();
    while let Some(recorded) = events.next() {
        let is_last =
            events.peek().is_none_or(|next| matches!(next.event.moment, Moment::Prompt(_)));
        let end = match &recorded.event {
            event @ Event { moment: Moment::Remark(said), agent: None, .. } if is_last => {
                let event =
                    Event { moment: Moment::TurnEnd { said: said.clone() }, ..event.clone() };
                Some(Recorded { at: recorded.at, event })
            }
            _ => None,
        };
        all.push(recorded);
        all.extend(end);
    }
    all
}
