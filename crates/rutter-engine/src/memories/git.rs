//! The `local`, `team` and `user` stores as a backend.

use std::collections::HashSet;

use rutter_core::anchor::{Anchor, AnchorChanges};
use rutter_core::recall::{Cue, Metadata};
use rutter_core::record::{Change, Subject};
use rutter_core::{
    Content, History, Kind, Memory, MemoryId, Origin, PastVersion, Proposal, State, Store,
    Successor,
};
use rutter_store::{Address, Index, IndexCheck, Lock, TimeBudget};

use super::checked::{new_subject, redact};
use super::{Backend, Checked, Filter};
use crate::search::{self, Candidate, Found, Searcher};
use crate::{Error, Result, Workspace};

/// How many ids the error for an ambiguous prefix names.
const MAX_AMBIGUOUS_IDS: usize = 5;

/// How many histories are read for one prefix, forgotten ones included.
const MAX_HISTORIES_FOR_PREFIX: usize = 255;

/// Ollama's vectors judge every memory of a store up to this size, and only the candidates of a
/// larger one.
const MAX_SIZE_JUDGED_WHOLE: u32 = 500;

pub(super) struct GitBackend<'a> {
    pub(super) workspace: &'a Workspace,
}

impl Backend for GitBackend<'_> {
    fn get(&self, prefix: &str) -> Result<Memory> {
        let (history, mut memory) = self.find(prefix)?;
        if memory.content.state == State::Retired {
            memory.replaced_by = self.successors(&history, &memory)?;
        }
        Ok(memory)
    }

    fn search(&self, question: &str, filter: &Filter, limit: usize) -> Result<Found> {
        let cue = Cue::question(question);
        let candidates = self
            .workspace
            .read(IndexCheck::Quick, |index| self.candidates(index, &cue, filter, limit))?;
        let mut found = search::rank_answers(self.workspace, question, candidates, limit);
        found.warnings.extend(self.workspace.damage());
        Ok(found)
    }

    fn versions(&self, memory: &Memory) -> Result<Vec<PastVersion>> {
        Ok(self.history_of(memory)?.numbered_versions())
    }

    fn proposals(&self) -> Result<Vec<Proposal>> {
        let histories = self
            .workspace
            .read_without_anchors(IndexCheck::Quick, |index| Ok(index.with_proposals()?))?;
        Ok(histories.iter().filter_map(History::proposal).collect())
    }

    fn proposal_about(&self, memory: &Memory) -> Result<Option<Proposal>> {
        Ok(self.history_of(memory)?.proposal())
    }

    fn create(&self, content: Checked) -> Result<Memory> {
        let store = content.store();
        let commit = self.workspace.project().commit();
        let change = Change::first(Content { commit, ..content.into_content() });
        let memory = self.add_version(History::default(), store, new_subject(None)?, change)?;
        self.accept_uncommitted_changes(&memory.content);
        Ok(memory)
    }

    fn update(&self, old: &Memory, content: Checked) -> Result<Memory> {
        let store = content.store();
        let _lock =
            Lock::Editing(store).take(self.workspace.project(), TimeBudget::Command.wait())?;
        let (history, current) = self.find(old.id.as_str())?;
        if current.version != old.version {
            return Err(Error::Changed(current.version));
        }

        // A new body or new paths speak of the files as they are now.
        let mut content = content.into_content();
        let is_anchored_anew = content.body != current.content.body
            || content.paths != current.content.paths
            || !current.moved_from.is_empty();
        if is_anchored_anew {
            content.commit = self.workspace.project().commit();
        }
        // Retiring an imported memory leaves its words to the next import.
        let is_only_state = content == Content { state: content.state, ..current.content.clone() };
        let change = if is_only_state { history.revise(content) } else { history.edit(content) };
        let history = history.with_anchor_changes(AnchorChanges::new());
        let memory = self.add_version(history, store, current.subject(), change)?;
        if is_anchored_anew {
            self.accept_uncommitted_changes(&memory.content);
        }
        Ok(memory)
    }

    fn accept(&self, proposal: &Proposal) -> Result<()> {
        let (history, memory) = self.find(proposal.memory().id.as_str())?;
        let change = match proposal.outcome() {
            Some(content) => history.accept(content.checked()?),
            None => Change::Forget,
        };
        self.record_consent(&memory, change)
    }

    fn forget(&self, memory: &Memory) -> Result<()> {
        let history = self.history_of(memory)?;
        let mut stores = history.stores();
        if !is_forgotten_for_team(&history, memory) && stores.remove(&Store::Team) {
            stores.insert(Store::Local);
        }
        for store in stores {
            self.record(memory, store, [Change::Forget])?;
        }
        Ok(())
    }
}

impl GitBackend<'_> {
    /// The one memory whose id starts with `prefix`, and its history.
    pub(super) fn find(&self, prefix: &str) -> Result<(History, Memory)> {
        let histories = self.histories(prefix)?;
        let was_forgotten = histories.iter().any(History::is_forgotten);
        let now = self.workspace.now();
        let with_memory = |history: History| history.memory().map(|it| (history, it.at(now)));
        let mut found: Vec<_> = histories.into_iter().filter_map(with_memory).collect();
        // Ids are random, so a pulled memory that shares a private one's short id has copied it.
        if MemoryId::is_long_enough_prefix(prefix)
            && found.iter().any(|(_, memory)| !memory.is_pulled)
        {
            found.retain(|(_, memory)| !memory.is_pulled);
        }
        found.truncate(MAX_AMBIGUOUS_IDS);
        let prefix = prefix.to_owned();
        match found.len() {
            1 => Ok(found.remove(0)),
            0 if was_forgotten => Err(Error::Forgotten(prefix)),
            0 => Err(Error::NotFound(prefix)),
            _ => {
                let candidates = found.iter().map(|(_, memory)| memory.id.to_string()).collect();
                Err(Error::Ambiguous { prefix, candidates })
            }
        }
    }

    /// The memories that replaced `memory`. Someone else's cannot have replaced a private one.
    fn successors(&self, history: &History, memory: &Memory) -> Result<Vec<Successor>> {
        self.workspace.read_without_anchors(IndexCheck::Opens, |index| {
            let mut found = Vec::new();
            for id in history.ids() {
                found.extend(index.successors(id)?);
            }
            found.retain(|new| memory.is_pulled || !new.is_unvetted);
            found.sort_by_key(|new| new.created);
            Ok(found
                .into_iter()
                .map(|new| Successor { id: new.id, title: new.content.title })
                .collect())
        })
    }

    /// The histories with an id that starts with `prefix`, forgotten ones included.
    pub(super) fn histories(&self, prefix: &str) -> Result<Vec<History>> {
        if prefix.is_empty() {
            return Ok(Vec::new());
        }
        self.workspace.read(IndexCheck::Quick, |index| {
            Ok(index.histories_by_id(prefix, MAX_HISTORIES_FOR_PREFIX)?)
        })
    }

    pub(super) fn history_of(&self, memory: &Memory) -> Result<History> {
        Ok(self.find(memory.id.as_str())?.0)
    }

    /// Stores a version, and returns the memory or the proposal that `history` then amounts to.
    pub(super) fn add_version(
        &self,
        mut history: History,
        store: Store,
        subject: Subject,
        change: Change,
    ) -> Result<Memory> {
        let record = self.workspace.record(store, subject, change);
        let was_rule = history.memory().is_some_and(|old| old.content.kind == Kind::Rule);
        let is_consent = matches!(&record.change, Change::Version { content, .. }
            if content.origin == Origin::Person && (was_rule || content.kind == Kind::Rule));
        let mut stores = vec![store];
        // Nothing in the team's store binds, so a person's version of a rule also goes into their own.
        if store == Store::Team && is_consent {
            stores.push(Store::Local);
        }

        let redacted = redact(&record, &self.workspace.redactor())?;
        for store in stores {
            self.workspace.append(store, std::slice::from_ref(&redacted))?;
            history.add(store, redacted.as_str());
        }
        match history.proposal() {
            Some(proposal) if !is_consent && !matches!(proposal, Proposal::Removal(_)) => {
                Ok(proposal.memory().clone())
            }
            _ => (history.memory().map(|memory| memory.at(self.workspace.now())))
                .ok_or_else(|| Error::NotFound(record.subject.id.to_string())),
        }
    }

    /// Stores a person's decision about a rule, in a store from which it cannot reach others.
    pub(super) fn record_consent(&self, rule: &Memory, change: Change) -> Result<()> {
        self.record(rule, rule.store.private(), [change, Change::Review { version: None }])
    }

    /// Stores `changes` to `memory`, all or none.
    pub(super) fn record(
        &self,
        memory: &Memory,
        store: Store,
        changes: impl IntoIterator<Item = Change>,
    ) -> Result<()> {
        let redactor = self.workspace.redactor();
        let records = changes.into_iter().map(|change| {
            redact(&self.workspace.record(store, memory.subject(), change), &redactor)
        });
        self.workspace.append(store, &records.collect::<Result<Vec<_>, _>>()?)
    }

    /// A memory that was just written describes its files as they are in the work tree. Without
    /// this, committing the very work that taught it would make it stale.
    fn accept_uncommitted_changes(&self, content: &Content) {
        let project = self.workspace.project();
        let anchors: Vec<_> = Anchor::all_of(content)
            .filter(|anchor| project.uncommitted(anchor).is_some())
            .collect();
        if !anchors.is_empty() {
            // The memory is stored already. At worst it comes up for review.
            let _ = self.workspace.stores().accept_anchors(&anchors);
        }
    }

    fn candidates(
        &self,
        index: &Index,
        cue: &Cue,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Candidate>> {
        let excluded = excluded_by_content(index, filter)?;
        let admits = |address, metadata: &Metadata| {
            filter.admits_metadata(metadata) && !excluded.contains(&address)
        };
        let mut searcher = Searcher::new(self.workspace, index, cue, &admits);
        let uses_ollama = self.workspace.settings().embedding_model.is_some();
        if uses_ollama && index.size() <= MAX_SIZE_JUDGED_WHOLE {
            for (address, metadata) in index.active() {
                if admits(address, &metadata) {
                    searcher.include(address)?;
                }
            }
        }
        searcher.candidates(limit)
    }
}

/// Whether forgetting `memory` ends it for the team too.
pub(super) fn is_forgotten_for_team(history: &History, memory: &Memory) -> bool {
    // Turning a proposal down must not end the rule for a team that has accepted it. Nor must
    // forgetting a private memory end the one that a teammate made from the same source.
    let is_only_mine = memory.store != Store::Team && history.was_kept_from(Store::Team);
    let spares_team = memory.content.state == State::Pending || is_only_mine;
    !spares_team && history.stores().contains(&Store::Team)
}

/// The memories that `filter` rules out for a reason that their metadata does not show.
fn excluded_by_content(index: &Index, filter: &Filter) -> Result<HashSet<Address>> {
    let mut excluded = match &filter.project_id {
        Some(project_id) => index.of_other_projects(project_id)?,
        None => HashSet::new(),
    };
    if filter.needs_content() {
        for (address, _) in index.active().filter(|(_, metadata)| filter.admits_metadata(metadata))
        {
            if !index.memory(address)?.is_some_and(|memory| filter.admits(&memory)) {
                excluded.insert(address);
            }
        }
    }
    Ok(excluded)
}
