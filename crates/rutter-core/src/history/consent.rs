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
    /// A rule that binds, as it would be after a change.
    Change(Memory),
    /// The same, where the change leaves it out of use.
    Retirement(Memory),
    /// A rule that binds, and that someone else has forgotten.
    Removal(Memory),
}

impl Proposal {
    /// The rule in the proposed words, or the one that would go.
    pub fn memory(&self) -> &Memory {
        let (Self::New(rule) | Self::Change(rule) | Self::Retirement(rule) | Self::Removal(rule)) =
            self;
        rule
    }

    /// What the rule is once this is accepted, unless it is gone then.
    pub fn outcome(&self) -> Option<Content> {
        let state = match self {
            Self::New(_) | Self::Change(_) => State::Active,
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
        let Some(binding) = self.binding() else {
            let rule = self.memory().filter(|memory| memory.content.state == State::Pending);
            return rule.map(Proposal::New);
        };
        if self.is_forgotten() {
            return None;
        }
        let declined = self.ancestors(&binding);
        if self.ends().any(|end| !declined.contains(end)) {
            return self.memory_with(&binding, false).map(Proposal::Removal);
        }
        let differs = |head: &Version<'_>| {
            Content { origin: binding.content.origin, ..head.content.clone() } != *binding.content
        };
        let head = self.heads(|_| true).find(|head| !head.has_consent() && differs(head))?;
        let retires = head.content.state == State::Retired;
        self.memory_with(&head, true).map(if retires {
            Proposal::Retirement
        } else {
            Proposal::Change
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
        let consented: Vec<_> = self.all_versions().filter(Version::has_consent).collect();
        let superseded: Vec<_> =
            consented.iter().flat_map(|version| self.ancestors(version)).collect();
        let latest = consented.into_iter().find(|version| !superseded.contains(&version.digest));
        latest.filter(|version| version.content.kind == Kind::Rule)
    }
}
