//! What a session needs to remember from one hook to the next.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use rutter_core::recall::render::Context;
use rutter_core::redact::{Fingerprint, Redactor};
use rutter_core::{Digest, MemoryId};

use crate::error::{Doing, Result};
use crate::files;
use crate::project::Project;

/// How long an idle conversation can be resumed without being told things twice.
const KEEP: Duration = Duration::from_hours(30 * 24);

/// The extension of the file of postponed pages.
const PAGES: &str = "pages";
/// That of the empty file which says that an opening is owed.
const OWED: &str = "owed";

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
        let told = self.told_path(session, agent);
        files::remove(&told.with_extension(PAGES)).and_then(|()| files::remove(&told))
    }

    /// Keeps pages of rules for which a hook had no room, for the context's next hooks.
    pub fn postpone(&self, session: &str, agent: Option<&str>, pages: &[String]) -> Result<()> {
        let path = self.told_path(session, agent).with_extension(PAGES);
        pages
            .iter()
            .try_for_each(|page| files::append(&path, &Redactor::default().json(page)).map(drop))
    }

    /// Records that a context started, and could not be told what it should start with.
    pub fn owe_opening(&self, session: &str, agent: Option<&str>) -> Result<()> {
        files::open(&self.told_path(session, agent).with_extension(OWED)).map(drop)
    }

    /// Whether an opening is owed. Only one caller is told so.
    pub fn take_owed_opening(&self, session: &str, agent: Option<&str>) -> bool {
        fs::remove_file(self.told_path(session, agent).with_extension(OWED)).is_ok()
    }

    /// Takes the first page that was postponed.
    pub fn next_page(&self, session: &str, agent: Option<&str>) -> Result<Option<String>> {
        let path = self.told_path(session, agent).with_extension(PAGES);
        if !path.exists() {
            return Ok(None);
        }
        let _lock = self.told(session, agent)?;
        let mut pages = files::read_lines::<String>(&path)?.into_iter();
        let first = pages.next();
        let rest: Vec<_> = pages.map(|page| Redactor::default().json(&page)).collect();
        if rest.is_empty() { files::remove(&path) } else { files::replace(&path, &rest) }?;
        Ok(first)
    }

    /// The fingerprints of the secrets that `session` has read.
    pub fn secrets(&self, session: &str) -> Result<Vec<Fingerprint>> {
        Ok(files::read_lines::<Vec<_>>(&self.path(session, "secrets"))?.concat())
    }

    /// The fingerprints of the secrets that any session has read in the last day.
    pub fn recent_secrets(&self) -> Vec<Fingerprint> {
        let is_recent = |path: &PathBuf| {
            path.extension() == Some("secrets".as_ref())
                && files::age(path) < Duration::from_hours(24)
        };
        let lines = self
            .paths()
            .filter(is_recent)
            .flat_map(|path| files::read_lines::<Vec<_>>(&path).unwrap_or_default());
        lines.flatten().collect()
    }

    /// Adds to the secrets that `session` has read.
    pub fn add_secrets(&self, session: &str, secrets: &[Fingerprint]) -> Result<()> {
        files::append(&self.path(session, "secrets"), &Redactor::default().json(&secrets)).map(drop)
    }

    /// Removes the state of sessions that have been idle for a month.
    pub fn prune(&self) -> Result<()> {
        self.paths()
            .filter(|path| files::age(path) > KEEP)
            .try_for_each(|path| files::remove(&path))
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.dir).into_iter().flatten().flatten().map(|entry| entry.path())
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

    /// Whether the context holds at least the start of this memory.
    pub fn has_glimpsed(&self, id: &MemoryId) -> bool {
        self.contains(id) || self.ids.contains(&format!("{id}~"))
    }

    /// Records that it holds what `mark` stands for, and tells whether that is new.
    pub fn mark(&mut self, mark: &str) -> Result<bool> {
        let is_new = self.ids.insert(mark.to_owned());
        if is_new {
            self.file.write_all(format!("{mark}\n").as_bytes()).doing("write", &self.path)?;
        }
        Ok(is_new)
    }

    /// Records that it now holds the memories of `context` too.
    pub fn record(mut self, context: &Context) -> Result<()> {
        let whole = context.told.iter().map(|id| [id.as_str(), "\n"]);
        let lines: String =
            whole.chain(context.glimpsed.iter().map(|id| [id.as_str(), "~\n"])).flatten().collect();
        self.file.write_all(lines.as_bytes()).doing("write", &self.path)
    }
}
