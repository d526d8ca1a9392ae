//! Retiring the memories that another one replaces.

use itertools::Itertools;
use rutter_core::{Content, Kind, Memory, Origin, Proposal, State, Store};

use super::Memories;
use crate::Result;

/// A memory that was to be replaced, and what became of it.
#[derive(Debug)]
pub struct Replaced {
    /// The memory as it was before.
    pub memory: Memory,
    /// What became of it.
    pub fate: Fate,
}

/// What can become of a memory that is to be replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It is retired.
    Retired,
    /// It is a rule, whose retirement waits for a person to accept it.
    Proposed,
    /// It is retired when a person accepts the rule that replaces it.
    Waiting,
    /// It stays in use, because the caller may not retire it.
    Left,
}

/// How much a caller may retire.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Whatever it could retire by an edit.
    Full,
    /// The user has not approved the call, so only what [a program wrote](is_programs_own).
    Unasked,
}

/// Whether capture or an agent wrote `memory`, and it reaches nobody but this user here.
pub(super) fn is_programs_own(memory: &Memory) -> bool {
    matches!(memory.store, Store::Local | Store::Machine)
        && matches!(memory.content.origin, Origin::Capture | Origin::Agent)
        && memory.content.kind != Kind::Rule
        && !memory.is_pulled
}

impl Memories<'_> {
    /// The memories that `prefixes` name. They are all found before anything is written.
    pub(super) fn to_replace(&self, prefixes: &[String]) -> Result<Vec<Memory>> {
        let found: Vec<_> = prefixes.iter().map(|prefix| self.get(prefix)).try_collect()?;
        Ok(found.into_iter().unique_by(|memory| memory.id.clone()).collect())
    }

    /// What replacing `old` by `new` does to it.
    pub(super) fn fate(&self, old: &Memory, new: &Content, reach: Reach) -> Fate {
        // Only the user's later word ends their earlier one without their approval.
        let outranks_new = old.is_users_words && new.said < old.content.said;
        if old.content.state == State::Retired {
            Fate::Retired
        } else if new.state == State::Pending {
            Fate::Waiting
        } else if self.caller == Origin::Person {
            Fate::Retired
        } else if old.binds() {
            // A daemon has no place for a proposed change.
            if old.store == Store::Daemon { Fate::Left } else { Fate::Proposed }
        } else if old.store == Store::Team {
            Fate::Left
        } else if reach == Reach::Full || is_programs_own(old) && !outranks_new {
            Fate::Retired
        } else {
            Fate::Left
        }
    }

    /// Retires each of `old` for `new`, which is stored, as far as the caller may.
    pub(super) fn retire_for(
        &self,
        new: &Memory,
        old: Vec<Memory>,
        reach: Reach,
    ) -> Result<Vec<Replaced>> {
        let retire = |memory: Memory| {
            let fate = self.fate(&memory, &new.content, reach);
            let retired = Content { state: State::Retired, ..memory.content.clone() };
            match fate {
                Fate::Retired => drop(self.edit(&memory, retired)?),
                // The proposal is for this user, so it does not go to the team.
                Fate::Proposed => {
                    let history = self.git.history_of(&memory)?;
                    let change = history.revise(Content { origin: self.caller, ..retired });
                    self.git.record(&memory, memory.store.private(), [change])?;
                }
                Fate::Waiting | Fate::Left => {}
            }
            Ok(Replaced { memory, fate })
        };
        old.into_iter().map(retire).collect()
    }

    /// The memories that are [waiting](Fate::Waiting) for `proposal` to be accepted.
    pub fn waiting_for(&self, proposal: &Proposal) -> Result<Vec<Memory>> {
        let rule = proposal.memory();
        let mut ids: Vec<_> = rule.content.replaced().collect();
        // A rule that someone else wrote has no say over this user's memories.
        if ids.is_empty() || rule.is_unvetted || rule.content.origin != Origin::Agent {
            return Ok(Vec::new());
        }
        // What an earlier version replaced was retired then, and may have been brought back since.
        if !matches!(proposal, Proposal::New(_)) {
            let current = self.get(rule.id.as_str())?;
            ids.retain(|id| !current.content.replaced().contains(id));
        }
        Ok(ids.into_iter().filter_map(|id| self.get(id.as_str()).ok()).collect())
    }
}
