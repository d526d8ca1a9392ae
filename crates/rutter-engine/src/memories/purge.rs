//! Purging a memory that should never have been written.

use std::collections::BTreeSet;

use rutter_core::hook::changes::Act;
use rutter_core::record::Subject;
use rutter_core::{Content, History, Kind, MemoryId, Origin, SourceKey, Store};
use rutter_store::{IndexCheck, Project, PurgeScope};

use super::Memories;
use super::checked::remove_private_details;
use super::moving::moved_source;
use crate::{Error, Result, Rulebook};

/// What a purge did, and what it left.
#[derive(Debug)]
pub struct Purged {
    /// The memory that was asked for.
    pub id: MemoryId,
    /// The stores that held it.
    pub stores: BTreeSet<Store>,
    /// The memories that still have some of its text through a merge. They say other things too, or
    /// are what is left of them, so they are the user's to purge.
    pub relatives: Vec<MemoryId>,
}

impl Memories<'_> {
    /// Takes a memory, which may be forgotten already, out of the places on this machine that `scope`
    /// covers. Only a person's purge can reach the team.
    pub fn purge(&self, prefix: &str, scope: PurgeScope) -> Result<Purged> {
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
        let asked = history.subject().ok_or_else(|| Error::NotFound(prefix.to_owned()))?;
        let lineage = self.lineage(history)?;
        if lineage.iter().filter_map(History::memory).any(|it| it.content.kind == Kind::Rule) {
            self.require_person("purge a rule")?;
        }
        // A hook takes a secret out of private records even if the team once had the same text.
        let is_for_hook = scope == PurgeScope::PrivateRecords
            && self.history_from(&masked_source(&asked))?.is_some();
        if !is_for_hook && lineage.iter().any(|it| it.holders().contains(&Store::Team)) {
            self.require_person("purge a memory of the team")?;
        }
        // The memory may have been shared from another clone, which cannot be seen from here.
        let scope = match scope {
            PurgeScope::Everything if self.caller != Origin::Person => PurgeScope::AllButTeam,
            scope => scope,
        };
        let relatives = self.merge_relatives(&lineage)?;
        // The one that was asked for goes last, so that an interrupted purge can find the others again.
        for history in lineage.iter().rev() {
            let Some(subject) = history.subject() else { continue };
            let readers = stores.purge(&subject, history, scope, self.workspace.now())?;
            if !is_for_hook && (subject == asked || !history.is_forgotten()) {
                self.tell_user_by_id(Act::Purged, subject.id);
            }
            if history.versions().iter().any(|(_, content)| content.kind == Kind::Rule) {
                self.refresh_rules(&readers)?;
            }
        }
        // The other projects build their indexes again when they are next used.
        self.workspace.index(IndexCheck::Opens)?;
        let stores = lineage.iter().flat_map(History::holders).collect();
        Ok(Purged { id: asked.id, stores, relatives })
    }

    /// `history`, the memories that it was restored or moved as, and the forgotten ones with the same
    /// text. Restoring or moving a memory, or sharing it anew, leaves such a one behind under its old id.
    fn lineage(&self, history: History) -> Result<Vec<History>> {
        let mut lineage = vec![history];
        let mut next = 0;
        while let Some(known) = lineage.get(next) {
            let mut successors = vec![self.successor_of(known)?.1];
            for id in known.ids() {
                successors.extend(self.history_from(&moved_source(id))?);
            }
            successors.retain(|it| it.subject().is_some() && !is_among(it, &lineage));
            lineage.append(&mut successors);
            next += 1;
        }
        let mut forgotten =
            self.workspace.read(IndexCheck::Quick, |index| Ok(index.forgotten_histories()?))?;
        forgotten.retain(|other| !is_among(other, &lineage));
        let home = self.workspace.env().home.to_string_lossy();
        let texts = |history: &History| texts_as_shared(history, &home);
        let mut next = 0;
        while let Some(wanted) = lineage.get(next).map(texts) {
            lineage.extend(forgotten.extract_if(.., |other| !texts(other).is_disjoint(&wanted)));
            next += 1;
        }
        Ok(lineage)
    }

    fn history_from(&self, source: &SourceKey) -> Result<Option<History>> {
        let history =
            self.workspace.read(IndexCheck::Quick, |index| Ok(index.history(source.as_str())?))?;
        Ok(history.subject().map(|_| history))
    }

    /// The other memories that one of `lineage` was merged into, or that were merged into one.
    fn merge_relatives(&self, lineage: &[History]) -> Result<Vec<MemoryId>> {
        // The index knows only what current versions replace, and an earlier one keeps the text too.
        let all = self.workspace.read(IndexCheck::Quick, |index| Ok(index.all_histories()?))?;
        let is_relative = |other: &&History| {
            lineage.iter().any(|known| has_absorbed(known, other) || has_absorbed(other, known))
                && !is_among(other, lineage)
        };
        Ok(all.iter().filter(is_relative).filter_map(History::subject).map(|it| it.id).collect())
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

/// The source of the copy that a hook makes of a lesson with a secret, before it has that purged.
pub(crate) fn masked_source(lesson: &Subject) -> SourceKey {
    SourceKey::new("masked", lesson.key())
}

fn is_among(history: &History, others: &[History]) -> bool {
    others.iter().any(|other| other.subject() == history.subject())
}

/// Whether a version of `whole` replaces `part`, and repeats a title or a body of it.
fn has_absorbed(whole: &History, part: &History) -> bool {
    let ids = part.ids();
    let mut replacing = whole.versions();
    replacing.retain(|(_, content)| content.replaced().any(|id| ids.contains(id)));
    replacing.iter().map(|(_, content)| content.text()).any(|text| {
        let mut parts = part.versions().into_iter().flat_map(|(_, it)| [&it.title, &it.body]);
        parts.any(|words| !words.is_empty() && text.contains(words.as_str()))
    })
}

/// Sharing rewrites home folders, so texts are compared in that form.
fn texts_as_shared(history: &History, home: &str) -> BTreeSet<String> {
    let as_shared = |mut content: Content| {
        remove_private_details(&mut content, home);
        content.text()
    };
    history.versions().into_iter().map(|(_, content)| as_shared(content.clone())).collect()
}
