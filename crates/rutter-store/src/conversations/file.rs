//! One session's turns: a file of JSON lines, which has the time of its latest turn.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use jiff::Timestamp;
use rutter_core::conversation::Turn;
use rutter_core::event::SessionId;
use rutter_core::redact::{Redacted, Redactor};

use crate::error::{IoContext, Result};
use crate::files;

const EXTENSION: &str = "jsonl";

/// How much of a file's end is searched for its last turn. The small size is nearly always enough.
const TAIL_BYTES: [u64; 2] = [16 << 10, 1 << 20];

#[derive(Debug)]
pub(super) struct Conversation {
    id: u64,
    path: PathBuf,
}

impl Conversation {
    /// The number that stands for `session` in the index, and names its file.
    pub(super) fn id_of(session: &SessionId) -> u64 {
        u64::from_str_radix(&session.digest().as_str()[..16], 16).expect("a digest is hexadecimal")
    }

    pub(super) fn new(dir: &Path, id: u64) -> Self {
        Self { id, path: dir.join(format!("{id:016x}.{EXTENSION}")) }
    }

    pub(super) fn all(dir: &Path) -> Vec<Self> {
        let paths = files::list(dir).filter(|path| path.extension() == Some(EXTENSION.as_ref()));
        let mut all: Vec<_> =
            paths.filter_map(|path| Some(Self { id: id_in(&path)?, path })).collect();
        all.sort_by_key(Self::id);
        all
    }

    pub(super) fn id(&self) -> u64 {
        self.id
    }

    pub(super) fn size(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |metadata| metadata.len())
    }

    /// When its latest turn began.
    pub(super) fn time(&self) -> Option<Timestamp> {
        let modified = fs::metadata(&self.path).ok()?.modified().ok()?;
        Timestamp::from_second(modified.duration_since(UNIX_EPOCH).ok()?.as_secs().cast_signed())
            .ok()
    }

    pub(super) fn turns(&self) -> Result<Vec<Turn>> {
        Ok(self.read(0, usize::MAX)?.into_iter().map(|(_, turn)| turn).collect())
    }

    /// Up to `limit` turns from `offset` on, each with its own offset. A damaged line is skipped.
    pub(super) fn read(&self, mut offset: u64, limit: usize) -> Result<Vec<(u64, Turn)>> {
        let mut read = || {
            let mut reader = match File::open(&self.path) {
                Err(error) if files::is_absent(&error) => return Ok(Vec::new()),
                file => BufReader::new(file?),
            };
            reader.seek(SeekFrom::Start(offset))?;
            let mut turns = Vec::new();
            let mut line = Vec::new();
            while turns.len() < limit && reader.read_until(b'\n', &mut line)? > 0 {
                turns.extend(serde_json::from_slice(&line).ok().map(|turn| (offset, turn)));
                offset += line.len() as u64;
                line.clear();
            }
            io::Result::Ok(turns)
        };
        read().io_context("read", &self.path)
    }

    pub(super) fn last(&self) -> Result<Option<Turn>> {
        let size = self.size();
        for bytes in TAIL_BYTES {
            if let Some((_, turn)) = self.read(size.saturating_sub(bytes), usize::MAX)?.pop() {
                return Ok(Some(turn));
            }
        }
        Ok(None)
    }

    pub(super) fn append(&self, turns: &[Turn], redactor: &Redactor) -> Result<()> {
        files::append_all(&self.path, &lines(turns, redactor))?;
        self.date(turns)
    }

    pub(super) fn replace(&self, turns: &[Turn], redactor: &Redactor) -> Result<()> {
        files::replace(&self.path, &lines(turns, redactor))?;
        self.date(turns)
    }

    pub(super) fn remove(&self) -> Result<()> {
        files::remove(&self.path)
    }

    /// The limits go by the file's time, so that applying them reads no file.
    fn date(&self, turns: &[Turn]) -> Result<()> {
        let Some(latest) = turns.iter().map(|turn| turn.at).max() else { return Ok(()) };
        let time =
            UNIX_EPOCH + Duration::from_secs(latest.as_second().try_into().unwrap_or_default());
        files::open(&self.path)?.set_modified(time).io_context("write", &self.path)
    }
}

/// The id in the name of the file at `path`.
pub(super) fn id_in(path: &Path) -> Option<u64> {
    u64::from_str_radix(path.file_stem()?.to_str()?, 16).ok()
}

fn lines(turns: &[Turn], redactor: &Redactor) -> Vec<Redacted> {
    turns.iter().map(|turn| redactor.json(turn)).collect()
}
