//! The file in which a daemon leaves the token that it made, for its user's clients.
//!
//! Any user of the machine can listen on a port that is free. So a token is made for one run at one
//! address, and a client takes it only while that daemon holds the lock beside the file.

use std::fs::{File, TryLockError};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::atomic::{Fsync, write_atomically};
use crate::error::{IoContext, Result};
use crate::files;

/// A client holds the lock for a moment while it finds out that no daemon does.
const LOCK_WAIT: Duration = Duration::from_secs(5);

/// The token file of this user's daemon at one address.
#[derive(Debug)]
pub struct TokenFile {
    path: PathBuf,
}

/// What a [`TokenFile`] says about its address.
pub enum OwnDaemon {
    /// It listens there now, and takes this token.
    Running(String),
    /// It has listened there and has stopped, so whatever answers now is something else.
    Stopped,
    /// It has never made a token for that address.
    Unknown,
}

impl TokenFile {
    /// The file for a daemon that listens on `address`.
    pub fn new(data_dir: &Path, address: SocketAddr) -> Self {
        let name = address.to_string();
        let name = if cfg!(windows) { name.replace(':', "_") } else { name };
        Self { path: data_dir.join("tokens").join(name) }
    }

    /// Where the token is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Offers `token` to clients until the returned lock is dropped. The caller must listen on the
    /// address for all of that time.
    pub fn publish(&self, token: &str) -> Result<File> {
        files::create_dir(self.path.parent().unwrap_or(&self.path))?;
        // A file that is replaced would pass on its permissions, and a new one is private.
        files::remove(&self.path)?;
        write_atomically(&self.path, token.as_bytes(), Fsync::No)
            .io_context("write", &self.path)?;
        files::lock(&self.lock_path(), LOCK_WAIT)
    }

    /// Whether the daemon is running, and its token if so. This writes nothing.
    pub fn read(&self) -> Result<OwnDaemon> {
        let lock_path = self.lock_path();
        if !lock_path.is_file() {
            return Ok(OwnDaemon::Unknown);
        }
        match File::open(&lock_path).io_context("read", &lock_path)?.try_lock_shared() {
            Ok(()) => Ok(OwnDaemon::Stopped),
            Err(TryLockError::WouldBlock) => {
                let token = files::read(&self.path)?;
                Ok(OwnDaemon::Running(String::from_utf8_lossy(&token).into_owned()))
            }
            Err(TryLockError::Error(error)) => Err(error).io_context("lock", &lock_path),
        }
    }

    fn lock_path(&self) -> PathBuf {
        self.path.with_added_extension("lock")
    }
}
