//! Accepting what is proposed about rules, and turning it down.

use jiff::Timestamp;
use rutter_core::record::Change;
use rutter_core::{Content, History, Memory, Origin, Proposal, Record, State, Store};
use rutter_store::Scrutiny;
use serde::Serialize;

use crate::{Engine, Error, Result};

/// A rule about which something waits for this machine's user.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "proposal", rename_all = "snake_case")]
pub enum Awaiting {
    /// A rule that does not bind yet.
    New(Memory),
    /// A rule that binds, as it would be after a change.
    Change(Memory),
    /// A rule that binds, and that a change would take out of use.
    Retirement(Memory),
    /// A rule that binds, and that someone else has forgotten.
    Removal(Memory),
}

impl Awaiting {
    /// The rule as accepting would leave it, or the one that would go.
    pub fn memory(&self) -> &Memory {
        let (Self::New(memory)
        | Self::Change(memory)
        | Self::Retirement(memory)
        | Self::Removal(memory)) = self;
        memory
    }

    fn of(history: &History) -> Option<Self> {
        let present = history.memory()?;
        Some(match history.proposal()? {
            Proposal::Version(rule) if present.content.state == State::Pending => Self::New(*rule),
            Proposal::Version(rule) => Self::Change(*rule),
            Proposal::Retirement(rule) => Self::Retirement(*rule),
            Proposal::Removal => Self::Removal(present),
        })
    }
}

impl Engine {
    /// All that waits for acceptance, the oldest first.
    pub fn awaiting(&self) -> Result<Vec<Awaiting>> {
        let histories = self.read(Scrutiny::Quick, |index| Ok(index.awaiting()?))?;
        let mut all: Vec<_> = histories.iter().filter_map(Awaiting::of).collect();
        all.sort_by_key(|one| (one.memory().updated, one.memory().id.clone()));
        Ok(all)
    }

    /// What waits about the rule whose id starts with `prefix`, if anything does.
    pub fn awaiting_about(&self, prefix: &str) -> Result<Option<Awaiting>> {
        if let Some(served) = self.only_served(prefix)? {
            return Ok((served.content.state == State::Pending).then_some(Awaiting::New(served)));
        }
        Ok(Awaiting::of(&self.find(prefix)?.0))
    }

    /// Accepts `awaiting` in the very words that it has, whatever has been proposed since.
    pub fn accept(&self, awaiting: &Awaiting) -> Result<()> {
        self.require_person("accept")?;
        if awaiting.memory().store == Store::Daemon {
            return self.accept_served(awaiting.memory());
        }
        let (history, memory) = self.find(awaiting.memory().id.as_str())?;
        let change = match awaiting {
            Awaiting::Removal(_) => Change::Forget,
            Awaiting::New(rule) | Awaiting::Change(rule) | Awaiting::Retirement(rule) => {
                let proposed = history.versions().into_iter().rev().find(|(_, version)| {
                    (&version.title, &version.body, &version.rule, version.origin)
                        == (
                            &rule.content.title,
                            &rule.content.body,
                            &rule.content.rule,
                            rule.content.origin,
                        )
                });
                // A proposal to retire a rule is shown as pending, like any other.
                let state = proposed.map_or(State::Active, |(_, version)| version.state);
                history.accept(Content { state, ..rule.content.clone() }.checked()?)
            }
        };
        self.settle(&memory, change)
    }

    /// Turns down a change to, or the removal of, the rule whose id starts with `prefix`, by standing by the rule as it is.
    pub fn decline(&self, prefix: &str) -> Result<()> {
        self.require_person("keep")?;
        let (history, memory) = self.find(prefix)?;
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
