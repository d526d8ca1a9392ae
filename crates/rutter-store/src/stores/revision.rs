//! Telling cheaply whether anything in a project has changed.

use rutter_core::Digest;

use super::Stores;
use crate::anchor_tracker::LastCheck;
use crate::error::Result;
use crate::files;

impl Stores {
    /// Changes whenever a store, a journal, the history or any other part of the project's state does.
    /// It looks at sizes and times, and opens no index.
    pub fn revision(&self) -> Result<Digest> {
        // Readers renew this file, and must not take that for news.
        let last_check = LastCheck::of(&self.project).path;
        let top = files::list(&self.project.state_dir()).filter(|path| *path != last_check);
        let mut stamps: Vec<_> = top
            .flat_map(|path| files::list(&path).chain([path]))
            .filter_map(|path| path.metadata().ok())
            .map(|metadata| (metadata.modified().ok(), metadata.len()))
            .collect();
        stamps.sort();
        Ok(Digest::of(format!("{:?} {stamps:?}", self.tips()?)))
    }
}
