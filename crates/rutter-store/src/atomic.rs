//! Replacing a file in one step, so that no reader ever sees half of it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

const RENAME_WAIT: Duration = Duration::from_millis(500);
const RENAME_RETRY_INTERVAL: Duration = Duration::from_millis(5);

/// The code by which Windows says that another process has a file open.
const SHARING_VIOLATION: i32 = 32;

/// Whether a write waits until its data is on the disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fsync {
    /// For a user's own files, which a power cut must not leave empty.
    Yes,
    /// For caches and session state. They can be rebuilt, and a hook has no time to wait.
    No,
}

/// Writes `contents` to a temporary file beside `path`, and renames that to `path`.
///
/// An existing file keeps its permissions, and a new one is readable only by its owner. The folder
/// must exist. A symbolic link at `path` is replaced, so a caller that wants to write through a link
/// resolves it first.
pub fn write_atomically(path: &Path, contents: &[u8], fsync: Fsync) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(contents)?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    if fsync == Fsync::Yes {
        file.as_file().sync_all()?;
    }
    // On Windows, `persist` cannot replace a file that a reader has open, and `rename` can.
    let (_, temporary) = file.keep()?;
    rename(&temporary, path).inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// Renames a file or a folder. Windows refuses while another program, such as a virus scanner, has a
/// file there open, so that is waited out.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let is_in_use = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    let started = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if cfg!(windows) && is_in_use(&error) && started.elapsed() < RENAME_WAIT => {
                std::thread::sleep(RENAME_RETRY_INTERVAL);
            }
            renamed => return renamed,
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_new_file_is_private_and_an_existing_one_keeps_its_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        let mode = || fs::metadata(&path).unwrap().permissions().mode() & 0o777;

        write_atomically(&path, b"first", Fsync::No).unwrap();
        assert_eq!(mode(), 0o600);

        fs::set_permissions(&path, fs::Permissions::from_mode(0o664)).unwrap();
        write_atomically(&path, b"second", Fsync::Yes).unwrap();
        assert_eq!(mode(), 0o664);
        assert_eq!(fs::read(&path).unwrap(), b"second");
    }

    #[test]
    fn a_failed_write_leaves_no_temporary_file() {
        let folder = tempfile::tempdir().unwrap();
        let occupied = folder.path().join("a folder");
        fs::create_dir(&occupied).unwrap();

        assert!(write_atomically(&occupied, b"text", Fsync::No).is_err());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
