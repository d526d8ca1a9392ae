//! Purging a memory that should never have been written.

use std::collections::BTreeSet;

use rutter_core::{History, Kind, MemoryId, Store};
use rutter_store::{IndexCheck, Project};

use super::Memories;
use crate::{Error, Result, Rulebook};

impl Memories<'_> {
    /// Takes a memory, which may be forgotten already, out of everything that Rutter keeps on this
    /// machine. Returns its id and the stores that held it.
    pub fn purge(&self, prefix: &str) -> Result<(MemoryId, BTreeSet<Store>)> {
        let stores = self.workspace.stores();
        // The next sync would send a copy that a plain fetch has hidden.
        stores.recover(self.workspace.now())?;
        let history = match self.get_from_git(prefix) {
            Ok(memory) => self.git.history_of(&memory)?,
            Err(Error::Forgotten(prefix)) => self.forgotten_history(prefix)?,
            Err(error) => return Err(error),
        };
        let id = history.subject().ok_or_else(|| Error::NotFound(prefix.to_owned()))?.id;
        let lineage = self.lineage(history)?;
        if lineage.iter().filter_map(History::memory).any(|it| it.content.kind == Kind::Rule) {
            self.require_person("purge a rule")?;
        }
        // The one that was asked for goes last, so that an interrupted purge can find the others again.
        for history in lineage.iter().rev() {
            let Some(subject) = history.subject() else { continue };
            let readers = stores.purge(&subject, history, self.workspace.now())?;
            if history.versions().iter().any(|(_, content)| content.kind == Kind::Rule) {
                self.refresh_rules(&readers)?;
            }
        }
        // The other projects build their indexes again when they are next used.
        self.workspace.index(IndexCheck::Opens)?;
        Ok((id, lineage.iter().flat_map(History::stores).collect()))
    }

    /// `history`, the memories that it was restored as, and the forgotten ones with the same text.
    /// Restoring a memory, or sharing it anew, leaves such a one behind under its old id.
    fn lineage(&self, history: History) -> Result<Vec<History>> {
        let mut lineage = vec![history];
        while let Some(last) = lineage.last()
            && let (_, successor) = self.successor_of(last)?
            && successor.subject().is_some()
        {
            lineage.push(successor);
        }
        let mut forgotten =
            self.workspace.read(IndexCheck::Quick, |index| Ok(index.forgotten_histories()?))?;
        forgotten.retain(|other| lineage.iter().all(|known| known.subject() != other.subject()));
        let mut next = 0;
        while let Some(wanted) = lineage.get(next).map(texts) {
            lineage.extend(forgotten.extract_if(.., |other| !texts(other).is_disjoint(&wanted)));
            next += 1;
        }
        Ok(lineage)
    }

    /// Rewrites the copies of rules that are kept outside the stores.
    fn refresh_rules(&self, projects: &[Project]) -> Result<()> {
        // A daemon on this machine serves the `user` store.
        if let Some(daemon) = &self.daemon {
            daemon.refresh_cached_rules();
        }
        for project in projects {
            for root in project.worktrees() {
                Rulebook::refresh_files(&self.workspace.open_other(project.discover_other(&root)))?;
            }
        }
        Ok(())
    }
}

fn texts(history: &History) -> BTreeSet<String> {
    history.versions().iter().map(|(_, content)| content.text()).collect()
}
