//! A rule binds only in the words that this machine's user wrote or accepted.
//!
//! Git notes bypass code review, so a pulled record or an agent cannot create, change or remove a
//! rule. They can only propose to.

use serde::Serialize;

use super::{History, Version};
use crate::record::Change;
use crate::{Content, Digest, Kind, Memory, Origin, State};

/// A change to the rules that waits for this machine's user to accept it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "proposal", rename_all = "snake_case")]
pub enum Proposal {
    /// A rule that does not bind yet.
    New(Memory),
    /// A memory of another kind, as the rule that it would become.
    Promotion(Memory),
    /// A rule that binds, as it would be after a change.
    Change(Memory),
    /// A rule that binds, as it would be after a change that retires it.
    Retirement(Memory),
    /// A rule that binds, as it would be after a change that makes it another kind of memory.
    Demotion(Memory),
    /// A rule that binds, and that someone else has forgotten.
    Removal(Memory),
}

impl Proposal {
    /// The rule as proposed, or for a removal the rule that would be removed.
    pub fn memory(&self) -> &Memory {
        let (Self::New(rule)
        | Self::Promotion(rule)
        | Self::Change(rule)
        | Self::Retirement(rule)
        | Self::Demotion(rule)
        | Self::Removal(rule)) = self;
        rule
    }

    /// The content that results from accepting the proposal, or `None` for a removal.
    pub fn outcome(&self) -> Option<Content> {
        let state = match self {
            Self::New(_) | Self::Promotion(_) | Self::Change(_) | Self::Demotion(_) => {
                State::Active
            }
            Self::Retirement(_) => State::Retired,
            Self::Removal(_) => return None,
        };
        Some(Content { state, ..self.memory().content.clone() })
    }
}

impl Version<'_> {
    fn has_consent(&self) -> bool {
        self.entry.is_own && (self.is_accepted || self.content.origin == Origin::Person)
    }
}

impl History {
    /// The proposal that waits for acceptance, if there is one.
    pub fn proposal(&self) -> Option<Proposal> {
        if self.is_forgotten() || self.is_hidden_as(Kind::Rule) {
            return None;
        }
        let Some(binding) = self.binding() else {
            if let Some(rule) = self.memory().filter(|rule| rule.content.state == State::Pending) {
                return Some(Proposal::New(rule));
            }
            let head = self.heads(|_| true).find(|head| self.before_promotion(head).is_some())?;
            return self.memory_with(&head, true).map(Proposal::Promotion);
        };
        // Accepting a rule lists the removals proposed until then as replaced, which declines them.
        let declined = self.ancestors(&binding);
        if self.removals().any(|removal| !declined.contains(removal)) {
            return self.memory_with(&binding, false).map(Proposal::Removal);
        }
        let differs = |head: &Version<'_>| {
            Content { origin: binding.content.origin, ..head.content.clone() } != *binding.content
        };
        let head = self.heads(|_| true).find(|head| !head.has_consent() && differs(head))?;
        self.memory_with(&head, true).map(match (head.content.state, head.content.kind) {
            (State::Retired, _) => Proposal::Retirement,
            (_, Kind::Rule) => Proposal::Change,
            _ => Proposal::Demotion,
        })
    }

    /// The change by which this machine's user accepts `content`. It must be written to one of
    /// their own stores. It also declines any removal that others have proposed.
    pub fn accept(&self, content: Content) -> Change {
        let mut change = self.revise(content);
        if let Change::Version { accepted, replaces, .. } = &mut change {
            replaces.extend(self.removals().cloned());
            *accepted = true;
        }
        change
    }

    /// The digests of the records that forget or purge the memory.
    fn removals(&self) -> impl Iterator<Item = &Digest> {
        self.entries.iter().filter(|(_, entry)| entry.is_removal()).map(|(digest, _)| digest)
    }

    /// The latest version that has the user's consent, if that is a rule.
    pub(super) fn binding(&self) -> Option<Version<'_>> {
        // Most memories have never been rules, so check that before the costlier search.
        self.all_versions().find(|version| version.content.kind == Kind::Rule)?;
        self.latest(Version::has_consent).filter(|version| version.content.kind == Kind::Rule)
    }

    /// If `head` proposes to turn another kind of memory into a rule, returns the version that
    /// stays in use until the proposal is accepted.
    pub(super) fn before_promotion(&self, head: &Version<'_>) -> Option<Version<'_>> {
        if !head.content.is_live_rule() {
            return None;
        }
        let earlier = self.ancestors(head);
        self.latest(|version| {
            version.content.kind != Kind::Rule && earlier.contains(version.digest)
        })
    }

    /// Of the versions that `include` accepts, returns one from which none of the others descends.
    pub(super) fn latest<'a>(
        &'a self,
        include: impl Fn(&Version<'a>) -> bool,
    ) -> Option<Version<'a>> {
        let versions: Vec<_> = self.all_versions().filter(include).collect();
        let superseded: Vec<_> =
            versions.iter().flat_map(|version| self.ancestors(version)).collect();
        versions.into_iter().find(|version| !superseded.contains(&version.digest))
    }
}
