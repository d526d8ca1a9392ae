//! The journals of a project's sessions: one file of JSON lines for each.
//!
//! Hooks only append, without a lock. A reader keeps the byte offset at which it stopped, and reads
//! on from there in pieces of bounded size.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rutter_core::redact::{Redacted, Redactor};
use rutter_core::session::journal::Entry;
use rutter_core::{Digest, Traces};

use crate::error::{IoContext, Result};
use crate::files;
use crate::project::Project;

/// How many new bytes a piece has at most, apart from the rest of its last line.
const PIECE_BYTES: u64 = 256 * 1024;

/// How much of what was read before a piece repeats, since a fix can come turns after its failure.
const LOOK_BACK_BYTES: u64 = 192 * 1024;

/// After this long without a new entry, a session is taken to have ended without saying so.
const ABANDONED_AFTER: Duration = Duration::from_hours(72);

const EXTENSION: &str = "jsonl";

/// One session's journal in one project. The file is created by the first entry.
#[derive(Debug)]
pub struct Journal {
    session: Digest,
    path: PathBuf,
}

/// A part of a journal.
#[derive(Debug, Default)]
pub struct Piece {
    /// The last entries that were read before, and then the new ones.
    pub entries: Vec<Entry>,
    /// How many of the entries were read before.
    pub repeated: usize,
    /// The offset from which to read the next piece.
    pub end: u64,
}

impl Piece {
    /// The entries that were not read before.
    pub fn new_entries(&self) -> &[Entry] {
        &self.entries[self.repeated..]
    }

    /// Drops those of the entries that were read before for which `is_needed` is false.
    pub fn retain_repeated(&mut self, is_needed: impl Fn(&Entry) -> bool) {
        self.repeated -=
            self.entries.extract_if(..self.repeated, |entry| !is_needed(entry)).count();
    }
}

impl Journal {
    /// The journal in `project` of the session whose id has this digest.
    pub fn new(project: &Project, session: Digest) -> Self {
        let path = folder(project).join(session.as_str()).with_extension(EXTENSION);
        Self { session, path }
    }

    /// Every journal of `project`, in no order.
    pub fn all(project: &Project) -> Vec<Self> {
        let paths = files::list(&folder(project)).filter(|path| path.is_file());
        paths.filter_map(|path| Some(Self { session: session_of(&path)?, path })).collect()
    }

    /// The `count` journals of `project` that were written last, the latest first.
    pub fn latest(project: &Project, count: usize) -> Vec<Self> {
        let paths = files::list_latest_first(&folder(project));
        let journals = paths.filter_map(|path| Some(Self { session: session_of(&path)?, path }));
        journals.take(count).collect()
    }

    /// Removes the folder in which release 0.1 queued commands. Nothing reads or prunes it any more.
    pub fn remove_old_queue(project: &Project) -> Result<()> {
        files::remove(&project.state_dir().join("queue"))
    }

    /// The digest of its session's id.
    pub fn session(&self) -> &Digest {
        &self.session
    }

    /// Adds `entries` in one write.
    pub fn append(&self, entries: &[Redacted]) -> Result<()> {
        if !entries.is_empty() {
            files::append_all(&self.path, entries)?;
        }
        Ok(())
    }

    /// Masks the values that `redactor` knows in the entries so far, and returns whether any had one.
    /// The caller holds [`Lock::Learning`](crate::Lock::Learning).
    pub fn mask_again(&self, redactor: &Redactor) -> Result<bool> {
        files::revise_lines(&self.path, |entry: Entry| redactor.again(&entry))
    }

    /// Its size in bytes, which is 0 if it does not exist.
    pub fn size(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |metadata| metadata.len())
    }

    /// Whether its session has been idle for so long that it will not go on.
    pub fn is_abandoned(&self) -> bool {
        files::age(&self.path) > ABANDONED_AFTER
    }

    /// The piece whose new entries start at `offset`. A line that is still being written is left
    /// for the next piece, and one that a crash cut short is skipped.
    pub fn read_from(&self, offset: u64) -> Result<Piece> {
        self.read_piece(offset, LOOK_BACK_BYTES).io_context("read", &self.path)
    }

    /// The entries of one piece from `offset` on, without any that come before it.
    pub fn entries_from(&self, offset: u64) -> Result<Vec<Entry>> {
        Ok(self.read_piece(offset, 0).io_context("read", &self.path)?.entries)
    }

    /// Like [`Self::read_from`], but the piece repeats nothing.
    pub fn only_from(&self, offset: u64) -> Result<Piece> {
        self.read_piece(offset, 0).io_context("read", &self.path)
    }

    /// Whether a reader that stopped at `offset` has anything left to read.
    pub fn has_lines_after(&self, offset: u64) -> Result<bool> {
        // The last line may be half of one that a killed hook left, which will never be read.
        Ok(offset != self.size() && self.read_from(offset)?.end != offset)
    }

    /// Blanks the entries that have `traces`.
    pub(crate) fn erase(&self, traces: &Traces) -> Result<()> {
        files::erase_lines_with(&self.path, traces)
    }

    /// Deletes the file.
    pub fn remove(&self) -> Result<()> {
        files::remove(&self.path)
    }

    fn read_piece(&self, offset: u64, look_back: u64) -> io::Result<Piece> {
        let mut reader = BufReader::new(File::open(&self.path)?);
        let start = reader.seek(SeekFrom::Start(offset.saturating_sub(look_back)))?;
        let mut piece = Piece { end: start, ..Piece::default() };
        let mut line = Vec::new();
        while piece.end < offset + PIECE_BYTES {
            line.clear();
            reader.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                break;
            }
            piece.entries.extend(files::parse(&line));
            piece.end += line.len() as u64;
            if piece.end <= offset {
                piece.repeated = piece.entries.len();
            }
        }
        Ok(piece)
    }
}

/// The digest of the session's id, if `path` has the name of a journal.
pub(crate) fn session_of(path: &Path) -> Option<Digest> {
    Digest::from_hex(path.file_name()?.to_str()?.strip_suffix(EXTENSION)?.strip_suffix('.')?)
}

pub(crate) fn folder(project: &Project) -> PathBuf {
    project.state_dir().join("journals")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use jiff::Timestamp;
    use rutter_core::session::journal::Item;

    use super::*;

    fn journal_in(folder: &tempfile::TempDir) -> Journal {
        let project = Project::discover(folder.path(), &folder.path().join("data"));
        Journal::new(&project, Digest::of("session"))
    }

    fn prompt(number: usize) -> Entry {
        let item = Item::TurnEnd { text: format!("prompt {number} {}", "word ".repeat(200)) };
        Entry { session: "session".into(), agent: None, at: Timestamp::UNIX_EPOCH, item }
    }

    fn append(journal: &Journal, entries: &[Entry]) {
        let lines: Vec<_> = entries.iter().map(|entry| Redactor::default().json(entry)).collect();
        journal.append(&lines).unwrap();
    }

    #[test]
    fn pieces_give_each_entry_once_and_repeat_the_ones_before() {
        let folder = tempfile::tempdir().unwrap();
        let journal = journal_in(&folder);
        let written: Vec<_> = (0..700).map(prompt).collect();
        append(&journal, &written);

        let mut read = Vec::new();
        let mut repeats = Vec::new();
        let mut offset = 0;
        while offset < journal.size() {
            let piece = journal.read_from(offset).unwrap();
            assert!(read.ends_with(&piece.entries[..piece.repeated]));
            read.extend_from_slice(piece.new_entries());
            repeats.push(piece.repeated > 0);
            offset = piece.end;
        }
        assert_eq!(read, written);
        assert_eq!(repeats, [false, true, true]);
    }

    #[test]
    fn half_a_line_waits_and_is_skipped_once_another_follows() {
        let folder = tempfile::tempdir().unwrap();
        let journal = journal_in(&folder);
        append(&journal, &[prompt(1)]);
        let whole_lines = journal.size();
        files::open(&journal.path).unwrap().write_all(br#"{"session":"#).unwrap();
        assert_eq!(journal.read_from(0).unwrap().end, whole_lines);
        assert!(journal.has_lines_after(0).unwrap());
        assert!(!journal.has_lines_after(whole_lines).unwrap());

        append(&journal, &[prompt(2)]);
        let piece = journal.read_from(whole_lines).unwrap();
        assert_eq!(piece.new_entries(), [prompt(2)]);
        assert_eq!(piece.end, journal.size());
    }
}
