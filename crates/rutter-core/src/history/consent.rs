//! A rule binds only in the words that this machine's user wrote or accepted.
//!
//! Notes bypass code review, so nothing that arrives, and nothing that an agent writes, can make a
//! rule, change one or end one. It can only propose to.

use serde::Serialize;

use super::{History, Version};
use crate::record::Change;
use crate::{Content, Digest, Kind, Memory, Origin, State};

/// Something about a rule that waits for this machine's user to accept it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "proposal", rename_all = "snake_case")]
pub enum Proposal {
    /// A rule that does not bind yet.
    New(Memory),
    /// A memory of another kind, as the rule that it would become.
    Promotion(Memory),
    /// A rule that binds, as it would be after a change.
    Change(Memory),
    /// The same, where the change leaves it out of use.
    Retirement(Memory),
    /// The same, where the change leaves it a memory of another kind.
    Demotion(Memory),
    /// A rule that binds, and that someone else has forgotten.
    Removal(Memory),
}

impl Proposal {
    /// The rule in the proposed words, or the one that would go.
    pub fn memory(&self) -> &Memory {
        let (Self::New(rule)
        | Self::Promotion(rule)
        | Self::Change(rule)
        | Self::Retirement(rule)
        | Self::Demotion(rule)
        | Self::Removal(rule)) = self;
        rule
    }

    /// What the rule is once this is accepted, unless it is gone then.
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
    /// What waits for acceptance, if anything does.
    pub fn proposal(&self) -> Option<Proposal> {
        if self.is_forgotten() {
            return None;
        }
        let Some(binding) = self.binding() else {
            if let Some(rule) = self.memory().filter(|rule| rule.content.state == State::Pending) {
                return Some(Proposal::New(rule));
            }
            let head = self.heads(|_| true).find(|head| self.before_promotion(head).is_some())?;
            return self.memory_with(&head, true).map(Proposal::Promotion);
        };
        let declined = self.ancestors(&binding);
        if self.ends().any(|end| !declined.contains(end)) {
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

    /// The change by which this machine's user accepts `content`, to be kept in a store of their own.
    /// It also turns down whatever removal others have proposed.
    pub fn accept(&self, content: Content) -> Change {
        let mut change = self.revise(content);
        if let Change::Version { accepted, replaces, .. } = &mut change {
            replaces.extend(self.ends().cloned());
            *accepted = true;
        }
        change
    }

    fn ends(&self) -> impl Iterator<Item = &Digest> {
        self.entries.iter().filter(|(_, entry)| entry.is_end()).map(|(digest, _)| digest)
    }

    /// The latest version that has the user's consent, if that is a rule.
    pub(super) fn binding(&self) -> Option<Version<'_>> {
        // Most memories never were rules, and are spared the rest.
        self.all_versions().find(|version| version.content.kind == Kind::Rule)?;
        self.latest(Version::has_consent).filter(|version| version.content.kind == Kind::Rule)
    }

    /// If `head` proposes to make a rule of something else, what that is meanwhile.
    pub(super) fn before_promotion(&self, head: &Version<'_>) -> Option<Version<'_>> {
        let earlier = head.content.is_live_rule().then(|| self.ancestors(head))?;
        self.latest(|version| {
            version.content.kind != Kind::Rule && earlier.contains(version.digest)
        })
    }

    /// Of the versions that count, one from which no other descends.
    fn latest<'a>(&'a self, counts: impl Fn(&Version<'a>) -> bool) -> Option<Version<'a>> {
        let versions: Vec<_> = self.all_versions().filter(counts).collect();
        let superseded: Vec<_> =
            versions.iter().flat_map(|version| self.ancestors(version)).collect();
        versions.into_iter().find(|version| !superseded.contains(&version.digest))
    }
}
