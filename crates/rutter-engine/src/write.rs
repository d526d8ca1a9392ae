//! Remembering, editing and forgetting, over the one write path.

use rutter_core::anchor::{Anchor, AnchorChanges};
use rutter_core::record::{Change, Subject};
use rutter_core::redact::{MASK, Redacted, Redactor};
use rutter_core::{
    Content, History, Invalid, Kind, Memory, MemoryId, Origin, Proposal, Record, SourceKey, State,
    Store,
};
use rutter_store::{IndexCheck, TimeBudget};

use crate::{Engine, Error, Result};

impl Engine {
    /// Stores a new memory, however like another it is, and returns it as stored.
    pub fn remember(&self, content: Content, store: Store) -> Result<Memory> {
        if store == Store::Daemon {
            return self.remember_served(content, false);
        }
        let content = Content { commit: self.project.commit(), ..content.checked()? };
        let record = Record::new(new_subject(None)?, self.env.now, Change::first(content));
        let memory = self.add_to(History::default(), store, &record)?;
        self.accept_uncommitted(&memory.content);
        Ok(memory)
    }

    /// Writes a new version of `memory`. If that only proposes a change to a rule, the proposal is returned.
    pub fn edit(&self, memory: &Memory, content: Content) -> Result<Memory> {
        let mut content = content.checked()?;
        if content == memory.content {
            return Ok(memory.clone());
        }
        if memory.content.state == State::Pending {
            // To change a part of a proposal is not to accept the rest, whoever wrote that.
            content.origin = Some(memory.content.origin)
                .filter(|&by| by != Origin::Person)
                .unwrap_or(Origin::Sync);
        } else if [content.kind, memory.content.kind].contains(&Kind::Rule) {
            content.origin = self.env.origin;
        } else if content.origin == Origin::Import
            && content != (Content { state: content.state, ..memory.content.clone() })
        {
            // This is how a later import knows not to overwrite the edit.
            content.origin = self.env.origin;
        }
        if memory.store == Store::Daemon {
            return self.edit_served(memory, &content);
        }
        // A daemon on this machine checks versions of the `user` store.
        let _turn = (memory.store == Store::User).then(|| self.stores.lock_edits()).transpose()?;
        let (history, memory) = self.find(memory.id.as_str())?;
        // What it says now, or where, is said of the files as they are now.
        let is_anchored_anew = (&content.body, &content.paths)
            != (&memory.content.body, &memory.content.paths)
            || !memory.moved_from.is_empty();
        if is_anchored_anew {
            content.commit = self.project.commit();
        }
        if memory.store == Store::Team {
            content.evidence.clear();
        }
        let record = Record::new(memory.subject(), self.env.now, history.revise(content));
        let memory =
            self.add_to(history.with_anchor_changes(AnchorChanges::new()), memory.store, &record)?;
        if is_anchored_anew {
            self.accept_uncommitted(&memory.content);
        }
        Ok(memory)
    }

    /// Forgets the memory whose id starts with `prefix`, in every store that has it.
    pub fn forget(&self, prefix: &str) -> Result<Memory> {
        // A hidden copy in the team's store must end too. Damage there is no reason to keep the rest.
        let _ = self.stores.recover(self.env.now);
        let memory = self.show(prefix)?;
        if memory.binds() {
            self.require_person("forget")?;
        }
        if memory.store == Store::Daemon {
            return self.forget_served(&memory).map(|()| memory);
        }
        let (history, _) = self.find(memory.id.as_str())?;
        let record = [Record::new(memory.subject(), self.env.now, Change::Forget)];
        let mut stores = history.stores();
        // To turn a proposal down is not to end the rule for a team that has accepted it.
        if memory.content.state == State::Pending && stores.remove(&Store::Team) {
            stores.insert(Store::Local);
        }
        for store in stores {
            self.write(store, &record, &Redactor::default())?;
        }
        Ok(memory)
    }

    /// A memory that was just written speaks of its files as they are, and not as its commit has
    /// them. Without this, committing the work that taught it would make it stale.
    fn accept_uncommitted(&self, content: &Content) {
        let is_uncommitted = |anchor: &Anchor| self.project.uncommitted(anchor).is_some();
        let anchors: Vec<_> = Anchor::all_of(content).filter(is_uncommitted).collect();
        if !anchors.is_empty() {
            // The memory is safe already, and at worst comes up for review.
            let _ = self.stores.accept_anchors(&anchors);
        }
    }

    /// Writes `record`, and returns the memory that `history` then folds into, or is proposed to.
    pub(crate) fn add_to(
        &self,
        mut history: History,
        store: Store,
        record: &Record,
    ) -> Result<Memory> {
        // Nothing in the team's store binds, so a person's word on a rule is also kept in their own.
        let is_about_a_rule = |content: &Content| content.kind == Kind::Rule;
        let is_consent = matches!(&record.change, Change::Version { content, .. }
            if content.origin == Origin::Person
                && (is_about_a_rule(content) || history.memory().is_some_and(|old| is_about_a_rule(&old.content))));
        let own = (store == Store::Team && is_consent).then_some(Store::Local);
        let sealed = seal_checked(&self.write_redactor(), record)?;
        for store in [store].into_iter().chain(own) {
            self.append(store, std::slice::from_ref(&sealed))?;
            history.add(store, sealed.as_str());
        }
        match history.proposal() {
            Some(proposal) if !is_consent && !matches!(proposal, Proposal::Removal(_)) => {
                Ok(proposal.memory().clone())
            }
            _ => history.memory().ok_or_else(|| Error::NotFound(record.subject.id.to_string())),
        }
    }

    /// Redacts and stores `records`, all or none.
    pub(crate) fn write(
        &self,
        store: Store,
        records: &[Record],
        redactor: &Redactor,
    ) -> Result<()> {
        let seal = |(done, record)| {
            self.stores.report("Redacting", done, records.len());
            redactor.json(record)
        };
        let sealed: Vec<_> = records.iter().enumerate().map(seal).collect();
        self.append(store, &sealed)
    }

    pub(crate) fn append(&self, store: Store, records: &[Redacted]) -> Result<()> {
        self.recover();
        self.stores.append(store, records, self.env.now, self.patience(TimeBudget::HookWrite))?;
        // The records are safe now. If the index cannot follow, the next reader mends it.
        let _ = self.index(IndexCheck::Opens);
        Ok(())
    }
}

pub(crate) fn new_subject(source: Option<SourceKey>) -> Result<Subject> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Error::Random)?;
    Ok(Subject { id: MemoryId::from_random(bytes), source })
}

/// A mask can be longer than its secret, and others refuse a record that is past a limit.
pub(crate) fn seal_checked(redactor: &Redactor, record: &Record) -> Result<Redacted, Invalid> {
    let sealed = redactor.json(record);
    if sealed.as_str().contains(MASK)
        && let Some(Record { change: Change::Version { content, .. }, .. }) =
            Record::parse(sealed.as_str())
    {
        content.checked()?;
    }
    Ok(sealed)
}
