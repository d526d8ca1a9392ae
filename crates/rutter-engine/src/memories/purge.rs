//! Purging a memory that should never have been written.

use std::collections::BTreeSet;

use rutter_core::{Content, History, Kind, MemoryId, Store};
use rutter_store::{IndexCheck, Project, PurgeScope};

use super::Memories;
use super::checked::remove_private_details;
use crate::{Error, Result, Rulebook};

impl Memories<'_> {
    /// Takes a memory, which may be forgotten already, out of the places on this machine that `scope`
    /// covers. Returns its id and the stores that held it.
    pub fn purge(&self, prefix: &str, scope: PurgeScope) -> Result<(MemoryId, BTreeSet<Store>)> {
        let stores = self.workspace.stores();
        // The next sync would send a copy that a plain fetch has hidden.
        stores.recover(self.workspace.now())?;
        let history = match self.get_from_git(prefix) {
            Ok(memory) => self.git.history_of(&memory)?,
            Err(Error::Forgotten(prefix)) => self.forgotten_history(prefix)?,
            Err(error @ Error::NotFound(_)) => {
                let suggested = self.forget_suggestion(prefix)?.ok_or(error)?;
                self.forgotten_history(suggested.id.as_str().to_owned())?
            }
            Err(error) => return Err(error),
        };
        let id = history.subject().ok_or_else(|| Error::NotFound(prefix.to_owned()))?.id;
        let lineage = self.lineage(history)?;
        if lineage.iter().filter_map(History::memory).any(|it| it.content.kind == Kind::Rule) {
            self.require_person("purge a rule")?;
        }
        let is_the_teams = lineage.iter().any(|it| it.holders().contains(&Store::Team));
        if is_the_teams && matches!(scope, PurgeScope::Everything) {
            self.require_person("purge a memory of the team")?;
        }
        // The one that was asked for goes last, so that an interrupted purge can find the others again.
        for history in lineage.iter().rev() {
            let Some(subject) = history.subject() else { continue };
            let readers = stores.purge(&subject, history, scope, self.workspace.now())?;
            if history.versions().iter().any(|(_, content)| content.kind == Kind::Rule) {
                self.refresh_rules(&readers)?;
            }
        }
        // The other projects build their indexes again when they are next used.
        self.workspace.index(IndexCheck::Opens)?;
        Ok((id, lineage.iter().flat_map(History::holders).collect()))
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
        let home = self.workspace.env().home.to_string_lossy();
        let texts = |history: &History| texts_as_shared(history, &home);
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

/// Sharing rewrites home folders, so texts are compared in that form.
fn texts_as_shared(history: &History, home: &str) -> BTreeSet<String> {
    let as_shared = |mut content: Content| {
        remove_private_details(&mut content, home);
        content.text()
    };
    history.versions().into_iter().map(|(_, content)| as_shared(content.clone())).collect()
}
