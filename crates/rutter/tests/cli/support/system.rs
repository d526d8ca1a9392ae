//! What Unix and Windows do in different ways.

use std::io;
use std::path::Path;

#[cfg(unix)]
pub(crate) fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// This needs an administrator, or Developer Mode.
#[cfg(windows)]
pub(crate) fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};

    // A link does not work with slashes in its target.
    let target: std::path::PathBuf = target.as_ref().components().collect();
    let is_dir = link.as_ref().with_file_name(&target).is_dir();
    if is_dir { symlink_dir(target, link) } else { symlink_file(target, link) }
}

/// Checks that only its owner can open `path`. On Windows, its folder decides that.
#[track_caller]
pub(crate) fn assert_private(path: &Path) {
    assert!(path.exists(), "{}", path.display());
    #[cfg(unix)]
    {
        let mode = std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap());
        assert_eq!(mode & 0o077, 0, "{}", path.display());
    }
}
