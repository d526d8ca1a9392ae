//! Accepting what is proposed about rules, and turning it down.

use jiff::Timestamp;
use rutter_core::record::Change;
use rutter_core::{Content, History, Memory, Origin, Proposal, Record, State, Store};
use rutter_store::IndexCheck;

use crate::{Engine, Error, Result};

impl Engine {
    /// All that waits for acceptance, the oldest first.
    pub fn proposals(&self) -> Result<Vec<Proposal>> {
        let histories = self.read(IndexCheck::Quick, |index| Ok(index.with_proposals()?))?;
        let mut all: Vec<_> = histories.iter().filter_map(History::proposal).collect();
        all.sort_by_key(|one| (one.memory().updated, one.memory().id.clone()));
        Ok(all)
    }

    /// What waits about the rule whose id starts with `prefix`, if anything does.
    pub fn proposal_about(&self, prefix: &str) -> Result<Option<Proposal>> {
        if let Some(served) = self.only_served(prefix)? {
            return Ok((served.content.state == State::Pending).then_some(Proposal::New(served)));
        }
        Ok(self.find(prefix)?.0.proposal())
    }

    /// Accepts `proposal` in the very words that it has, whatever has been proposed since.
    pub fn accept(&self, proposal: &Proposal) -> Result<()> {
        self.require_person("accept")?;
        if proposal.memory().store == Store::Daemon {
            return self.accept_served(proposal.memory());
        }
        let (history, memory) = self.find(proposal.memory().id.as_str())?;
        let change = match proposal.outcome() {
            Some(content) => history.accept(content.checked()?),
            None => Change::Forget,
        };
        self.settle(&memory, change)
    }

    /// Turns `proposal` down: a new rule is forgotten, and any other memory stays as it is.
    pub fn decline(&self, proposal: &Proposal) -> Result<()> {
        let id = proposal.memory().id.as_str();
        if let Proposal::New(_) = proposal {
            return self.forget(id).map(drop);
        }
        self.require_person("keep")?;
        let (history, memory) = self.find(id)?;
        self.settle(&memory, history.accept(memory.content.clone()))
    }

    /// Every version of the memory whose id starts with `prefix`, the oldest first.
    pub fn versions(&self, prefix: &str) -> Result<Vec<(Timestamp, Content)>> {
        let (history, _) = self.find(prefix)?;
        Ok(history.versions().into_iter().map(|(at, content)| (at, content.clone())).collect())
    }

    pub(crate) fn require_person(&self, action: &'static str) -> Result<()> {
        (self.env.origin == Origin::Person).then_some(()).ok_or(Error::NeedsPerson(action))
    }

    /// A person's word on a rule is kept where it cannot travel to others.
    pub(crate) fn settle(&self, memory: &Memory, change: Change) -> Result<()> {
        let records = [change, Change::Review]
            .map(|change| Record::new(memory.subject(), self.env.now, change));
        self.write(memory.store.private(), &records, &self.write_redactor())
    }
}
