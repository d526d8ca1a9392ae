//! The path by which hosts run Rutter. It must lead to the binary itself, and outlast an upgrade.
//!
//! A binary that lives in a cache, or in a folder named for a version with no link to it, has no
//! such path. Hosts then run a copy among Rutter's data.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rutter_hosts::User;
use rutter_hosts::setup::Program;

use crate::error::{Error, Result};
use crate::system;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The file beside the copy that holds its version.
const VERSION_FILE: &str = "version";

/// The binary that hosts are to run.
pub(crate) struct Binary {
    pub(crate) path: PathBuf,
    pub(crate) is_copy: bool,
}

impl Binary {
    pub(crate) fn for_hosts() -> Result<Self> {
        Ok(match Program::new(&system::program()?, &system::user()?)?.lasting_path() {
            Some(path) => Self { path, is_copy: false },
            None => Self { path: copy_path()?, is_copy: true },
        })
    }

    pub(crate) fn program<'a>(&self, user: &'a User<'a>) -> Result<Program<'a>> {
        Ok(Program::new(&self.path, user)?)
    }

    /// Whether it is a copy that is missing or differs from the running binary.
    pub(crate) fn is_behind(&self) -> Result<bool> {
        Ok(self.is_copy && fs::read(&self.path).ok() != fs::read(system::program()?).ok())
    }

    /// Makes the copy, if one is due.
    pub(crate) fn provide(&self) -> Result {
        if self.is_behind()? { copy_to(&self.path) } else { Ok(()) }
    }
}

/// Replaces a copy of an earlier release, so that hooks follow an upgrade without another `init`.
pub(crate) fn refresh_copy() -> Result {
    let numbers = |version: &str| -> Vec<u64> {
        version.trim().split(['.', '-']).map_while(|number| number.parse().ok()).collect()
    };
    let copy = copy_path()?;
    match fs::read_to_string(copy.with_file_name(VERSION_FILE)) {
        Ok(version) if numbers(&version) < numbers(VERSION) => copy_to(&copy),
        _ => Ok(()),
    }
}

/// Deletes the copy. One that is in use on Windows stays, and does no harm.
pub(crate) fn remove_copy() -> Result {
    let copy = copy_path()?;
    // Without a version beside it, the file is not a copy that Rutter made.
    if fs::remove_file(copy.with_file_name(VERSION_FILE)).is_ok() {
        let _ = fs::remove_file(copy.with_extension("old"));
        let _ = fs::remove_file(&copy).map(|()| copy.parent().map(fs::remove_dir));
    }
    Ok(())
}

pub(crate) fn copy_path() -> Result<PathBuf> {
    Ok(system::dirs()?.data.join("bin").join(format!("rutter{EXE_SUFFIX}")))
}

/// Puts the copy in place in one step, because a hook may start at any time.
fn copy_to(path: &Path) -> Result {
    let running = system::program()?;
    let copy = || -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let new = path.with_extension(std::process::id().to_string());
        fs::copy(&running, &new).inspect_err(|_| drop(fs::remove_file(&new)))?;
        if cfg!(windows) {
            // Windows lets a running program be renamed, but not replaced.
            let _ = fs::rename(path, path.with_extension("old"));
        }
        fs::rename(new, path)?;
        fs::write(path.with_file_name(VERSION_FILE), VERSION)
    };
    copy().map_err(Error::io(format!("copy this program to {}", path.display())))
}
