//! What only a person can do: accept or decline what is proposed about rules, and review memories.

use rutter_core::anchor::{Anchor, AnchorChange};
use rutter_core::{Content, History, Kind, Memory, Proposal, Review};
use rutter_store::IndexCheck;

use super::replace::Reach;
use super::{Backend, Checked, Filter, Memories};
use crate::Result;

impl Memories<'_> {
    /// What waits for acceptance in the stores in git, the oldest first.
    pub fn proposals(&self) -> Result<Vec<Proposal>> {
        let mut proposals = self.git.proposals()?;
        proposals.sort_by_key(|proposal| (proposal.memory().updated, proposal.memory().id.clone()));
        Ok(proposals)
    }

    /// What waits for acceptance in the daemon, if there is one.
    pub fn daemon_proposals(&self) -> Result<Vec<Proposal>> {
        let mut proposals = self.daemon.as_ref().map_or(Ok(Vec::new()), Backend::proposals)?;
        // A daemon on this machine serves the `user` store a second time.
        proposals.retain(|proposal| self.git.get(proposal.memory().id.as_str()).is_err());
        Ok(proposals)
    }

    /// What is proposed about the memory whose id starts with `prefix`, if anything is.
    pub fn proposal_about(&self, prefix: &str) -> Result<Option<Proposal>> {
        let memory = self.get(prefix)?;
        self.backend(memory.store)?.proposal_about(&memory)
    }

    /// Accepts `proposal` in exactly the words that it has, whatever has been proposed since.
    pub fn accept(&self, proposal: &Proposal) -> Result<()> {
        self.accept_by(proposal, || self.backend(proposal.memory().store)?.accept(proposal))
    }

    /// Accepts `proposal` with other `content`, in one write, so that its own words never bind.
    pub(super) fn accept_reworded(&self, proposal: &Proposal, content: Content) -> Result<()> {
        let id = proposal.memory().id.as_str();
        self.accept_by(proposal, || self.replace(&self.get(id)?, content).map(drop))
    }

    /// Stores the consent by `write`, and retires what the rule replaces.
    fn accept_by(&self, proposal: &Proposal, write: impl FnOnce() -> Result<()>) -> Result<()> {
        self.require_person("accept a rule")?;
        let waiting = self.waiting_for(proposal)?;
        write()?;
        if !waiting.is_empty() {
            self.retire_for(&self.get(proposal.memory().id.as_str())?, waiting, Reach::Full)?;
        }
        Ok(())
    }

    /// Turns `proposal` down. A new rule is forgotten, and any other memory stays as it is.
    pub fn decline(&self, proposal: &Proposal) -> Result<()> {
        let id = proposal.memory().id.as_str();
        if let Proposal::New(_) = proposal {
            return self.forget(id).map(drop);
        }
        self.require_person("decline a change to a rule")?;
        let (history, memory) = self.git.find(id)?;
        self.git.record_consent(&memory, history.accept(memory.content.clone()))
    }

    /// The memories with an edit that lost to a concurrent one.
    pub fn conflicts(&self) -> Result<Vec<Memory>> {
        let histories = self
            .workspace
            .read_without_anchors(IndexCheck::Opens, |index| Ok(index.with_conflicts()?))?;
        Ok(histories.iter().filter_map(History::memory).collect())
    }

    /// The memories with a conflict, and then those that wait for each kind of [`Review`]. A teammate's
    /// edit of one that this user knows is left to the [inbox](Self::inbox), which can show what changed.
    pub fn awaiting_review(&self) -> Result<Vec<Memory>> {
        let mut all = self.conflicts()?;
        for review in [Review::Stale, Review::Pulled, Review::New] {
            let due = self.list(&Filter { review: Some(review), ..Filter::default() })?;
            all.extend(due.into_iter().filter(|it| review != Review::Pulled || !it.reviewed));
        }
        Ok(all)
    }

    /// Ends the conflict over `memory` with `content`, which may be its current content.
    pub fn resolve_conflict(&self, memory: &Memory, content: Content) -> Result<Memory> {
        self.require_person("choose between two edits")?;
        self.git.update(memory, Checked::new(content, memory.store, self.workspace)?)
    }

    /// Records that a person has read `memory` and stands by it. If it is stale, it is anchored to
    /// its files as they are now, and loses the paths that are gone.
    pub fn mark_reviewed(&self, memory: &Memory) -> Result<()> {
        self.require_person("review a memory")?;
        let (history, memory) = self.git.find(memory.id.as_str())?;
        let commit = self.workspace.project().commit();
        let mut content = Content { commit, ..memory.content.clone() };
        let is_deleted =
            |path: &String| history.anchor_changes().get(path) == Some(&AnchorChange::Deleted);
        content.paths.retain(|path| !is_deleted(path));
        let anchors: Vec<_> = Anchor::all_of(&content).collect();

        if content.kind == Kind::Rule {
            self.git.record_consent(&memory, history.accept(content))?;
        } else if memory.stale {
            let content = Checked::new(content, memory.store, self.workspace)?.into_content();
            self.git.record(&memory, memory.store, [history.review(), history.revise(content)])?;
        } else {
            // Each user reviews for themselves, so this is not sent to the team.
            self.git.record(&memory, memory.store.private(), [history.review()])?;
        }
        if memory.stale {
            self.workspace.stores().accept_anchors(&anchors)?;
        }
        Ok(())
    }
}
