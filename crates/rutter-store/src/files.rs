//! Files that only their owner can read, and locks that die with their process.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rutter_core::Digest;
use rutter_core::redact::Redacted;
use serde::de::DeserializeOwned;

use crate::atomic::{Fsync, write_atomically};
use crate::error::{Doing, Error, Result};

/// A file name that stands for `path`, for keeping something about each of many folders.
pub(crate) fn name_for(path: &Path) -> String {
    Digest::of(path.as_os_str().as_encoded_bytes()).as_str().to_owned()
}

pub(crate) fn create_dir(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).doing("create", path)
}

/// Opens a file for reading and appending, and creates it and its folder if need be.
pub(crate) fn open(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true);
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            create_dir(folder)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
    .doing("write", path)
}

/// Appends one line. See [`append_all`].
pub(crate) fn append(path: &Path, line: &Redacted) -> Result<u64> {
    append_all(path, std::slice::from_ref(line))
}

/// Appends lines in one write, so that parallel hooks do not interleave, and returns the file's
/// new size. The leading newline ends whatever a killed writer left unfinished.
pub(crate) fn append_all(path: &Path, lines: &[Redacted]) -> Result<u64> {
    let mut file = open(path)?;
    file.write_all(format!("\n{}", joined(lines)).as_bytes()).doing("write", path)?;
    Ok(file.metadata().doing("read", path)?.len())
}

fn joined(lines: &[Redacted]) -> String {
    lines.iter().flat_map(|line| [line.as_str(), "\n"]).collect()
}

/// The paths in a folder. One that cannot be read has none.
pub(crate) fn list(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The contents of a file, which are empty if it does not exist.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(error) if is_absent(&error) => Ok(Vec::new()),
        read => read.doing("read", path),
    }
}

/// The lines of a file that are values of `T`. One that a crash cut short is skipped.
pub(crate) fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let bytes = read(path)?;
    Ok(bytes
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect())
}

/// The lines of a file, read as they are reached. One that cannot be opened has none.
pub(crate) fn lines(path: &Path) -> impl Iterator<Item = String> + use<> {
    File::open(path)
        .into_iter()
        .flat_map(|file| BufReader::new(file).lines().map_while(io::Result::ok))
}

/// Replaces a file at once. The caller holds a lock that keeps other writers away.
pub(crate) fn replace(path: &Path, lines: &[Redacted]) -> Result<()> {
    create_dir(path.parent().unwrap_or(path))?;
    write_atomically(path, joined(lines).as_bytes(), Fsync::No).doing("write", path)
}

/// Removes whatever is at `path`.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if is_absent(&error) => Ok(()),
        removed => removed.doing("remove", path),
    }
}

fn is_absent(error: &io::Error) -> bool {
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
    let (file, started) = (open(path)?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error).doing("lock", path),
            Err(TryLockError::WouldBlock) if started.elapsed() >= wait => {
                return Err(Error::Busy(path.to_owned()));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(3)),
        }
    }
}
