//! The one name of a file, without links, in the form that git and the hosts use.

use std::io;
use std::path::{Path, PathBuf};

use rutter_core::path_text::split_drive;

/// The absolute `path` without links. It must exist.
///
/// On Windows, [`Path::canonicalize`] starts a path with `\\?\`. Git refuses that form, and it is
/// not equal to the one that a host reports.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    #[expect(clippy::disallowed_methods, reason = "this is what replaces it")]
    let real = path.canonicalize()?;
    Ok(real.to_str().and_then(without_verbatim_prefix).map_or(real, PathBuf::from))
}

/// `path` with the symbolic links resolved in the part of it that exists.
pub fn resolve_links(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|base| {
        let mut real = real_path(base).ok()?;
        real.extend(path.strip_prefix(base).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

fn without_verbatim_prefix(path: &str) -> Option<String> {
    let path = path.strip_prefix(r"\\?\")?;
    match path.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}")),
        None => split_drive(path).map(|_| path.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_and_a_share_lose_the_prefix_and_a_volume_without_a_letter_keeps_it() {
        for (path, plain) in [
            (r"\\?\C:\my app", Some(r"C:\my app")),
            (r"\\?\UNC\server\share\app", Some(r"\\server\share\app")),
            (r"\\?\Volume{1}\app", None),
            ("/app", None),
        ] {
            assert_eq!(without_verbatim_prefix(path).as_deref(), plain);
        }
    }
}
