//! The journals that may have something left to learn from.
//!
//! Only a session's state says how far its journal was read, and every start looks at every journal.
//! So one file lists those that were found to be read to their end, until they change again.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::PathBuf;
use std::time::SystemTime;

use rutter_core::Digest;

use crate::atomic::{Fsync, write_atomically};
use crate::files;
use crate::journal::{self, Journal};
use crate::project::Project;

/// A file's size, and when it was last written.
type Stamp = (u64, SystemTime);

/// The journals of one project, divided into those that are known to be read and the rest.
#[derive(Debug)]
pub struct Leftovers {
    path: PathBuf,
    read: BTreeMap<Digest, Stamp>,
    others: BTreeMap<Digest, Stamp>,
    is_saved: bool,
}

impl Leftovers {
    /// Looks at the journals of `project` as they are now.
    pub fn of(project: &Project) -> Self {
        let path = project.state_dir().join("journals-read.json");
        let saved = files::read(&path).unwrap_or_default();
        let saved: BTreeMap<Digest, Stamp> = serde_json::from_slice(&saved).unwrap_or_default();
        let entries = fs::read_dir(journal::folder(project)).into_iter().flatten().flatten();
        let journals = entries.filter_map(|entry| {
            let session = journal::session_of(entry.file_name().as_ref())?;
            let file = entry.metadata().ok().filter(Metadata::is_file)?;
            Some((session, (file.len(), file.modified().ok()?)))
        });
        let (read, others) =
            journals.partition(|(session, stamp)| saved.get(session) == Some(stamp));
        Self { path, read, others, is_saved: true }
    }

    /// The journals that are not known to be read, the longest idle first.
    pub fn journals(&self, project: &Project) -> Vec<Journal> {
        let mut others: Vec<_> = self.others.iter().collect();
        others.sort_by_key(|(_, (_, written))| *written);
        others.into_iter().map(|(session, _)| Journal::new(project, session.clone())).collect()
    }

    /// Notes that `journal` has been read up to the byte `offset`.
    pub fn note(&mut self, journal: &Journal, offset: u64) {
        if let Some(&stamp) = self.others.get(journal.session()).filter(|(size, _)| *size == offset)
        {
            self.read.insert(journal.session().clone(), stamp);
            self.is_saved = false;
        }
    }

    /// Keeps what was noted. If that fails, the next start only asks the sessions again.
    pub fn save(self) {
        if !self.is_saved {
            let json = serde_json::to_vec(&self.read).expect("sizes and times are plain data");
            let _ = write_atomically(&self.path, &json, Fsync::No);
        }
    }
}
