//! Editing and forgetting.

use jiff::Timestamp;
use rutter_core::hook::changes::Act;
use rutter_core::{Content, Kind, Memory, Origin, State, Store, words};

use super::git::is_forgotten_for_team;
use super::read::normalise_prefix;
use super::{Checked, Memories};
use crate::{Error, Result};

impl Memories<'_> {
    /// Stores `content` as the version after `old`, and returns it. If an agent edits a rule, that
    /// is only a proposal, and the proposal is returned.
    ///
    /// Fails with [`Error::Changed`] if someone else has edited the memory since `old` was read.
    pub fn edit(&self, old: &Memory, content: Content) -> Result<Memory> {
        let mut content = Content { origin: old.content.origin, ..content }.checked()?;
        if content == old.content {
            return Ok(old.clone());
        }
        content.origin = origin_after_edit(&old.content, &content, self.caller);
        let content = words::after_edit(old, content, self.caller);
        // A daemon keeps one version of each memory, so it has no place for a proposed change.
        if old.store == Store::Daemon {
            self.require_person_for_rules(old, &content)?;
        }
        self.update(old, content)
    }

    /// Like [`Self::edit`], but all of `content` counts as the caller's own. So a person who
    /// replaces a proposed rule also accepts it, and an agent cannot replace a rule that binds.
    pub fn replace(&self, old: &Memory, content: Content) -> Result<Memory> {
        self.require_person_for_rules(old, &content)?;
        // The caller names its own origin, so its text must not stand as the user's words.
        let is_same_quote = old.is_users_words && content.text() == old.content.text();
        let said = old.content.said.filter(|_| is_same_quote);
        self.update(old, Content { origin: self.caller, said, ..content })
    }

    /// Forgets the memory whose id starts with `prefix` in every store that has it, and returns it.
    pub fn forget(&self, prefix: &str) -> Result<Memory> {
        // A copy that a plain fetch has hidden must be forgotten too. If the team's store is
        // damaged, that is no reason to keep the other copies.
        let _ = self.workspace.stores().recover(self.workspace.now());
        let memory = match self.get(prefix) {
            Err(error @ Error::NotFound(_)) => return self.forget_suggestion(prefix)?.ok_or(error),
            found => found?,
        };
        self.check_forget(&memory)?;
        self.backend(memory.store)?.forget(&memory)?;
        self.tell_user(Act::Forgot, &memory);
        Ok(memory)
    }

    /// Whether forgetting the memory whose id starts with `prefix` would end it for the whole team.
    pub fn would_forget_for_team(&self, prefix: &str) -> bool {
        let found = self.git.find(&normalise_prefix(prefix));
        found.is_ok_and(|(history, memory)| is_forgotten_for_team(&history, &memory))
    }

    pub(super) fn check_forget(&self, memory: &Memory) -> Result<()> {
        if memory.binds() {
            self.require_person("forget a rule")?;
        }
        if self.caller == Origin::Agent && self.would_forget_for_team(memory.id.as_str()) {
            return Err(Error::EndsForTeam(memory.id.short().to_owned()));
        }
        Ok(())
    }

    /// Makes version `number` of the memory whose id starts with `prefix` its next version.
    pub fn revert(&self, prefix: &str, number: u64) -> Result<Memory> {
        let memory = self.get(prefix)?;
        let version = self.versions(prefix)?.into_iter().find(|version| version.number == number);
        let missing = || Error::NoVersion(memory.id.short().to_owned(), number);
        let content = version.ok_or_else(missing)?.content;
        if memory.store == Store::Team
            && !self.git.history_of(&memory)?.has_version_in(Store::Team, &content)
        {
            let reason = "that version was never shared, and the team would get it";
            return Err(Error::unsuitable(&memory, "reverted", reason));
        }
        self.edit(&memory, content)
    }

    fn update(&self, old: &Memory, content: Content) -> Result<Memory> {
        if self.caller == Origin::Agent && ends_for_team(old, &content, self.workspace.now()) {
            return Err(Error::EndsForTeam(old.id.short().to_owned()));
        }
        let content = Checked::new(content, old.store, self.workspace)?;
        let is_told = self.caller == Origin::Agent && old.store != Store::Daemon;
        let number = if is_told { self.number_in_use(old)? } else { old.version };
        let new = self.backend(old.store)?.update(old, content)?;
        match (old.content.state, new.content.state) {
            // A proposal changes nothing until the user has read it.
            (_, State::Pending) => {}
            (State::Active, State::Retired) if new.content.text() == old.content.text() => {
                self.tell_user(Act::Retired, &new);
            }
            _ => self.tell_user(Act::Edited(number), &new),
        }
        Ok(new)
    }

    /// The number of the version that `memory` shows. After a conflict, that need not be the last.
    fn number_in_use(&self, memory: &Memory) -> Result<u64> {
        let versions = self.versions(memory.id.as_str())?;
        let shown =
            versions.iter().rfind(|version| version.content.text() == memory.content.text());
        Ok(shown.map_or(memory.version, |version| version.number))
    }

    /// For a write that takes the place of `old` at once, instead of being proposed.
    pub(super) fn require_person_for_rules(&self, old: &Memory, new: &Content) -> Result<()> {
        if old.binds() {
            self.require_person("change a rule")
        } else if new.kind == Kind::Rule && old.content.kind != Kind::Rule {
            self.require_person("turn a daemon's memory into a rule")
        } else {
            Ok(())
        }
    }
}

/// Whether the edit from `old` to `new` takes a memory out of use for the whole team. An agent's edit
/// of a rule that binds is only a proposal.
pub(super) fn ends_for_team(old: &Memory, new: &Content, now: Timestamp) -> bool {
    let is_over = |content: &Content| content.state == State::Retired || content.has_ended(now);
    old.store == Store::Team && !old.binds() && !is_over(&old.content) && is_over(new)
}

/// Whose memory it is once `caller` has changed `old` into `new`.
fn origin_after_edit(old: &Content, new: &Content, caller: Origin) -> Origin {
    if old.state == State::Pending {
        // Changing a part of a proposal is not accepting the rest. A proposal by a person can only
        // have come from another clone.
        return if old.origin == Origin::Person { Origin::Sync } else { old.origin };
    }
    let is_reworded = new.title != old.title || new.body != old.body;
    let concerns_rule = old.kind == Kind::Rule || new.kind == Kind::Rule;
    // The new origin tells a later import not to overwrite the edit. Retiring needs no such mark.
    let changes_import =
        old.origin == Origin::Import && *new != Content { state: new.state, ..old.clone() };
    if is_reworded || concerns_rule || changes_import { caller } else { old.origin }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_takes_the_callers_origin_only_where_the_caller_answers_for_the_result() {
        use Origin::{Agent, Capture, Import, Person, Sync};
        let reword: fn(&mut Content) = |content| content.title = "New words".into();
        let retag: fn(&mut Content) = |content| content.tags.push("db".into());
        let retire: fn(&mut Content) = |content| content.state = State::Retired;
        let promote: fn(&mut Content) = |content| content.kind = Kind::Rule;
        for (kind, state, origin, change, caller, expected) in [
            (Kind::Gotcha, State::Active, Capture, reword, Person, Person),
            (Kind::Gotcha, State::Active, Capture, retag, Person, Capture),
            (Kind::Gotcha, State::Active, Import, retag, Agent, Agent),
            (Kind::Gotcha, State::Active, Import, retire, Person, Import),
            (Kind::Gotcha, State::Active, Person, promote, Agent, Agent),
            (Kind::Rule, State::Active, Person, retag, Agent, Agent),
            (Kind::Rule, State::Pending, Agent, reword, Person, Agent),
            (Kind::Rule, State::Pending, Person, reword, Person, Sync),
        ] {
            let old = Content { kind, state, origin, ..Content::default() };
            let mut new = old.clone();
            change(&mut new);
            assert_eq!(origin_after_edit(&old, &new, caller), expected, "{old:?} to {new:?}");
        }
    }
}
