//! File operations. On Unix, new files are private to their owner. Locks end with their process.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rutter_core::redact::Redacted;
use rutter_core::{Digest, Traces};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::atomic::{Fsync, write_atomically};
use crate::error::{Error, IoContext, Result};

/// How long to sleep between attempts to take a lock.
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(3);

/// A file name derived from `path`, under which data about that path can be kept.
pub(crate) fn name_for(path: &Path) -> String {
    Digest::of(path.as_os_str().as_encoded_bytes()).as_str().to_owned()
}

pub(crate) fn create_dir(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).io_context("create", path)
}

/// Makes the files in `dir`, which a library has created, private to their owner.
#[cfg(unix)]
pub(crate) fn make_private(dir: &Path) -> Result<()> {
    for path in list(dir) {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
        fs::set_permissions(&path, private).io_context("protect", &path)?;
    }
    Ok(())
}

/// On Windows, a file has the permissions of its folder.
#[cfg(not(unix))]
#[expect(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
pub(crate) fn make_private(_: &Path) -> Result<()> {
    Ok(())
}

/// Opens a file for reading and appending, and creates it and its folder if need be.
pub(crate) fn open(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true);
    let opened = match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            create_dir(folder)?;
            options.open(path)
        }
        (opened, _) => opened,
    };
    opened.io_context("write", path)
}

/// Appends one line. See [`append_all`].
pub(crate) fn append(path: &Path, line: &Redacted) -> Result<u64> {
    append_all(path, std::slice::from_ref(line))
}

/// Appends lines in one write, so that parallel hooks do not interleave, and returns the file's
/// new size. The leading newline ends whatever a killed writer left unfinished.
pub(crate) fn append_all(path: &Path, lines: &[Redacted]) -> Result<u64> {
    append_text(path, &joined(lines))
}

/// Appends values that hold no text of a session or a memory, and so need no redaction.
pub(crate) fn append_values(path: &Path, values: &[impl Serialize]) -> Result<()> {
    let line = |value| serde_json::to_string(value).expect("the value is plain data") + "\n";
    append_text(path, &values.iter().map(line).collect::<String>()).map(drop)
}

fn append_text(path: &Path, text: &str) -> Result<u64> {
    let mut file = open(path)?;
    file.write_all(format!("\n{text}").as_bytes()).io_context("write", path)?;
    Ok(file.metadata().io_context("read", path)?.len())
}

fn joined(lines: &[Redacted]) -> String {
    lines.iter().flat_map(|line| [line.as_str(), "\n"]).collect()
}

/// The paths in a folder, or none if the folder cannot be read.
pub(crate) fn list(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Like [`list`], with the path that was written last first.
pub(crate) fn list_latest_first(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut entries: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().collect();
    // An entry's metadata is looked up from its folder, which is faster than by its whole path.
    entries.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|it| it.modified()).ok()));
    entries.into_iter().map(|entry| entry.path())
}

/// The contents of a file, which are empty if it does not exist.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(error) if is_absent(&error) => Ok(Vec::new()),
        read => read.io_context("read", path),
    }
}

/// Parses each line of a file as JSON. Other lines, such as one that a crash cut short, are skipped.
pub(crate) fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let bytes = read(path)?;
    let lines = bytes.split(|&byte| byte == b'\n');
    Ok(lines.filter_map(parse).collect())
}

/// Parses one line of JSON.
pub(crate) fn parse<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    serde_json::from_str(&Redacted::widened(line)).ok()
}

/// Writes over each line for which `revise` gives another, and returns whether there was one. Every
/// line keeps its length, so hooks can append meanwhile and readers' offsets stay true.
pub(crate) fn revise_lines<T: DeserializeOwned>(
    path: &Path,
    revise: impl Fn(T) -> Option<Redacted>,
) -> Result<bool> {
    let mut is_changed = false;
    overwrite_lines(path, |line| {
        let revised = parse(line.as_bytes()).and_then(&revise)?.fitted(line.len());
        is_changed = true;
        Some(String::from_utf8_lossy(&revised).into_owned())
    })?;
    Ok(is_changed)
}

/// Reads the lines of a file lazily. There are none if the file cannot be opened.
pub(crate) fn lines(path: &Path) -> impl Iterator<Item = String> + use<> {
    File::open(path)
        .into_iter()
        .flat_map(|file| BufReader::new(file).lines().map_while(io::Result::ok))
}

/// Replaces a file atomically. The caller holds a lock that keeps other writers away.
pub(crate) fn replace(path: &Path, lines: &[Redacted]) -> Result<()> {
    create_dir(path.parent().unwrap_or(path))?;
    write_atomically(path, joined(lines).as_bytes(), Fsync::No).io_context("write", path)
}

/// Parses a whole file as JSON. One that is missing or damaged gives `None`.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Replaces a file with `value`, which holds no text but paths and ids. A mask would break those.
pub(crate) fn replace_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(value).expect("the value is plain data");
    let write = || write_atomically(path, &json, Fsync::No);
    if write().is_ok() {
        return Ok(());
    }
    create_dir(path.parent().unwrap_or(path))?;
    write().io_context("write", path)
}

/// Overwrites each line for which `replace` gives a replacement, padded with spaces to the line's
/// length. No other byte moves, so writers can go on appending and readers keep their offsets.
pub(crate) fn overwrite_lines(
    path: &Path,
    mut replace: impl FnMut(&str) -> Option<String>,
) -> Result<()> {
    let bytes = read(path)?;
    let mut offset = 0;
    for line in bytes.split(|&byte| byte == b'\n') {
        if !line.trim_ascii().is_empty()
            && let Some(replacement) = replace(&String::from_utf8_lossy(line))
        {
            let mut padded = replacement.into_bytes();
            if padded.len() > line.len() {
                padded.clear();
            }
            padded.resize(line.len(), b' ');
            write_at(path, offset, &padded).io_context("write", path)?;
        }
        offset += line.len() as u64 + 1;
    }
    Ok(())
}

/// Blanks the lines of JSON that have `traces`.
pub(crate) fn erase_lines_with(path: &Path, traces: &Traces) -> Result<()> {
    overwrite_lines(path, |line| traces.removed_from(line).map(|_| String::new()))
}

fn write_at(path: &Path, offset: u64, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// Removes whatever is at `path`.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match removed {
        Err(error) if is_absent(&error) => Ok(()),
        removed => removed.io_context("remove", path),
    }
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// The total size of the files in a folder.
pub(crate) fn size(dir: &Path) -> u64 {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).map(|metadata| metadata.len()).sum()
}

/// How long ago the file at `path` was last written.
pub(crate) fn age(path: &Path) -> Duration {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    modified.ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

/// Opens and locks the file at `path`, waiting at most `wait`. Dropping the file unlocks it.
pub(crate) fn lock(path: &Path, wait: Duration) -> Result<File> {
    let file = open(path)?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error).io_context("lock", path),
            Err(TryLockError::WouldBlock) if started.elapsed() >= wait => {
                return Err(Error::Busy(path.to_owned()));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_RETRY_INTERVAL),
        }
    }
}
