//! What hooks saw, kept until a turn ends and it is learned from.
//!
//! Each session appends to a journal of its own. A second file holds how much of the journal has
//! been flushed, so that a crash at any point leaves the rest for the next flush.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rutter_core::Digest;
use rutter_core::capture::Probation;
use rutter_core::redact::Redacted;

use crate::error::{Doing, Result};
use crate::files;
use crate::project::Project;
use crate::stores::TimeBudget;

/// How much of what was flushed before is read again, for a fix can come turns after its failure.
const LOOK_BACK_BYTES: u64 = 96 * 1024;

/// How long the flushed journal of a session that never ended is kept.
const KEEP: Duration = Duration::from_hours(72);

/// The journals of a project's sessions.
#[derive(Debug)]
pub struct Queue {
    dir: PathBuf,
}

/// One session's journal, as far as it was written when it was read.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    end: u64,
    /// The last lines of what was flushed before.
    pub flushed: String,
    /// The lines that wait.
    pub waiting: String,
}

impl Queue {
    /// The queue of `project`.
    pub fn new(project: &Project) -> Self {
        Self { dir: project.state_dir().join("queue") }
    }

    /// Adds a line to a session's journal.
    pub fn push(&self, session: &str, line: &Redacted) -> Result<()> {
        files::append(&self.path(session), line).map(drop)
    }

    /// Whether any journal has lines that wait.
    pub fn is_waiting(&self) -> bool {
        self.paths().any(|path| has_waiting(&path))
    }

    /// Makes this process the only one that flushes, until the file is dropped.
    pub fn lock(&self) -> Result<File> {
        files::lock(&self.dir.with_extension("lock"), TimeBudget::HookWrite.wait())
    }

    /// Makes this process the only one that has lessons reworded, unless another is.
    pub fn lock_tidying(&self) -> Result<File> {
        files::lock(&self.dir.with_file_name("tidy.lock"), Duration::ZERO)
    }

    /// The journals with lines that wait, the longest idle first.
    pub fn waiting(&self) -> Result<Vec<Journal>> {
        let mut paths: Vec<_> = self.paths().filter(|path| has_waiting(path)).collect();
        paths.sort_by_cached_key(|path| std::cmp::Reverse(files::age(path)));
        paths.into_iter().map(|path| Journal::read(&path).doing("read", &path)).collect()
    }

    /// Removes the journals of `session` and of long-idle sessions, if nothing in them waits.
    pub fn close(&self, session: &str) -> Result<()> {
        let own = self.path(session);
        for path in self.paths().filter(|path| *path == own || files::age(path) > KEEP) {
            if !has_waiting(&path) {
                files::remove(&mark_of(&path))?;
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// The lessons that wait for a recurrence.
    pub fn probation(&self) -> Result<Probation> {
        Ok(files::read_lines(&self.probation_path())?.into_iter().collect())
    }

    /// Replaces the lessons that wait for a recurrence. The caller holds the [lock](Self::lock).
    pub fn set_probation(&self, lessons: &[Redacted]) -> Result<()> {
        files::replace(&self.probation_path(), lessons)
    }

    fn probation_path(&self) -> PathBuf {
        self.dir.with_file_name("probation.jsonl")
    }

    /// The host chooses a session's id, so it is never used as a path.
    fn path(&self, session: &str) -> PathBuf {
        self.dir.join(Digest::of(session).as_str()).with_extension("jsonl")
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| path.extension() == Some("jsonl".as_ref()))
    }
}

impl Journal {
    fn read(path: &Path) -> std::io::Result<Self> {
        let mut file = File::open(path)?;
        let mark = flushed_bytes(path, file.metadata()?.len());
        let start = file.seek(SeekFrom::Start(mark.saturating_sub(LOOK_BACK_BYTES)))?;
        let (mut flushed, mut waiting) = (Vec::new(), Vec::new());
        (&file).take(mark - start).read_to_end(&mut flushed)?;
        file.read_to_end(&mut waiting)?;
        // A line that is still being written is left for the next flush.
        waiting.truncate(memchr::memrchr(b'\n', &waiting).map_or(0, |end| end + 1));
        Ok(Self {
            path: path.to_owned(),
            end: mark + waiting.len() as u64,
            flushed: String::from_utf8_lossy(&flushed).into_owned(),
            waiting: String::from_utf8_lossy(&waiting).into_owned(),
        })
    }

    /// Marks the waiting lines as flushed. Call it once what they taught is stored.
    pub fn settle(self) -> Result<()> {
        let path = mark_of(&self.path);
        let mut mark = files::open(&path)?;
        mark.set_len(0).and_then(|()| write!(mark, "{}", self.end)).doing("write", &path)
    }
}

fn mark_of(journal: &Path) -> PathBuf {
    journal.with_extension("flushed")
}

/// A mark that is missing or makes no sense counts as 0: flushing twice is the same as once.
fn flushed_bytes(journal: &Path, size: u64) -> u64 {
    let mark = fs::read_to_string(mark_of(journal)).ok().and_then(|text| text.parse().ok());
    mark.filter(|&mark| mark <= size).unwrap_or(0)
}

fn has_waiting(journal: &Path) -> bool {
    let size = fs::metadata(journal).map_or(0, |metadata| metadata.len());
    flushed_bytes(journal, size) < size
}
