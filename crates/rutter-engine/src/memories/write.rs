//! Editing and forgetting.

use rutter_core::{Content, Kind, Memory, Origin, State, Store, words};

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
        if memory.binds() {
            self.require_person("forget a rule")?;
        }
        self.backend(memory.store)?.forget(&memory)?;
        Ok(memory)
    }

    fn update(&self, old: &Memory, content: Content) -> Result<Memory> {
        self.backend(old.store)?.update(old, Checked::new(content, old.store, self.workspace)?)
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
