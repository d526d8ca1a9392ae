//! What a session needs to remember from one hook to the next.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use rutter_core::redact::{Fingerprint, Redactor};
use rutter_core::{Digest, MemoryId};

use crate::error::{Doing, Result};
use crate::files;
use crate::project::Project;

/// How long an idle conversation can be resumed without being told things twice.
const KEEP: Duration = Duration::from_hours(30 * 24);

/// The per-session state of a project.
#[derive(Debug)]
pub struct Sessions {
    dir: PathBuf,
}

/// The memories that one agent context holds. While this lives, parallel hooks wait for it.
#[derive(Debug)]
pub struct Told {
    file: File,
    path: PathBuf,
    ids: HashSet<String>,
}

impl Sessions {
    /// The sessions of `project`.
    pub fn new(project: &Project) -> Self {
        Self { dir: project.state_dir().join("sessions") }
    }

    /// What the main agent of `session`, or one of its subagents, has been told.
    pub fn told(&self, session: &str, agent: Option<&str>) -> Result<Told> {
        let path = self.told_path(session, agent);
        let (mut file, mut bytes) = (files::lock(&path, Duration::from_secs(1))?, Vec::new());
        file.read_to_end(&mut bytes).doing("read", &path)?;
        let ids = String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect();
        Ok(Told { file, path, ids })
    }

    /// Records that an agent's context is empty again.
    pub fn reset(&self, session: &str, agent: Option<&str>) -> Result<()> {
        files::remove(&self.told_path(session, agent))
    }

    /// The fingerprints of the secrets that `session` has read.
    pub fn secrets(&self, session: &str) -> Result<Vec<Fingerprint>> {
        let bytes = files::read(&self.path(session, "secrets"))?;
        let lines = bytes.split(|&byte| byte == b'\n');
        Ok(lines
            .flat_map(|line| serde_json::from_slice::<Vec<_>>(line).unwrap_or_default())
            .collect())
    }

    /// Adds to the secrets that `session` has read.
    pub fn add_secrets(&self, session: &str, secrets: &[Fingerprint]) -> Result<()> {
        files::append(&self.path(session, "secrets"), &Redactor::default().seal(&secrets)).map(drop)
    }

    /// Removes the state of sessions that have been idle for a month.
    pub fn prune(&self) -> Result<()> {
        let paths =
            fs::read_dir(&self.dir).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| files::age(path) > KEEP).try_for_each(|path| files::remove(&path))
    }

    fn told_path(&self, session: &str, agent: Option<&str>) -> PathBuf {
        self.path(&format!("{session}\0{}", agent.unwrap_or_default()), "told")
    }

    fn path(&self, name: &str, extension: &str) -> PathBuf {
        self.dir.join(Digest::of(name).as_str()).with_extension(extension)
    }
}

impl Told {
    /// Whether the context holds this memory.
    pub fn contains(&self, id: &MemoryId) -> bool {
        self.ids.contains(id.as_str())
    }

    /// Records that it now holds these too.
    pub fn record(mut self, ids: &[MemoryId]) -> Result<()> {
        let lines: String = ids.iter().flat_map(|id| [id.as_str(), "\n"]).collect();
        self.file.write_all(lines.as_bytes()).doing("write", &self.path)
    }
}
