//! Everything that waits for a person, in one place.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rutter_core::{Content, Memory, Proposal, Review};
use serde::Serialize;

use super::{Filter, Memories, Page, Seen};
use crate::{Error, Result};

/// Why something waits. The most pressing comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    /// A rule or a guard, or a change to one, needs consent.
    Proposed,
    /// Two edits were made at once.
    Conflict,
    /// Someone else added or changed it.
    Pulled,
    /// It is only a suggestion so far.
    Suggested,
    /// Its files were deleted or largely rewritten.
    Stale,
    /// A program wrote it, and it is in use already.
    New,
}

/// One thing that waits.
#[derive(Debug)]
pub struct Waiting {
    /// Why it does.
    pub group: Group,
    /// The memory or the suggestion, or the rule as it is proposed.
    pub memory: Memory,
    /// What is proposed, in the group of that name.
    pub proposal: Option<Proposal>,
    /// What this user knew it as, if it is a change.
    pub before: Option<Content>,
    /// The memories that accepting it retires.
    pub retires: Vec<Memory>,
    /// What a decision about it must name.
    pub seen: Seen,
}

/// What waits in a project.
#[derive(Debug, Default)]
pub struct Inbox {
    /// The first of each group, in the order of the groups.
    pub waiting: Vec<Waiting>,
    /// How many wait in each group.
    pub counts: BTreeMap<Group, usize>,
    /// Why a part of it may be missing.
    pub warnings: Vec<Error>,
}

impl Memories<'_> {
    /// Up to `limit` of each group of things that wait.
    pub fn inbox(&self, limit: usize) -> Result<Inbox> {
        let mut inbox = Inbox::default();
        let mut proposals = self.proposals()?;
        match self.daemon_proposals() {
            Ok(in_daemon) => proposals.extend(in_daemon),
            Err(error) => inbox.warnings.push(error),
        }
        inbox.counts.insert(Group::Proposed, proposals.len());
        for proposal in proposals.into_iter().take(limit) {
            inbox.waiting.push(self.waiting_proposal(proposal)?);
        }

        // What the user said is worth most, and then what several sessions have shown.
        let mut suggestions = self.suggestions(&Filter::default())?;
        suggestions.sort_by_key(|it| (it.content.said.is_none(), Reverse(it.content.sessions())));
        let whole = |memories| Page { memories, remaining: 0 };
        let due =
            |review| self.page(&Filter { review: Some(review), ..Filter::default() }, None, limit);
        for (group, page) in [
            (Group::Conflict, whole(self.conflicts()?)),
            (Group::Pulled, due(Review::Pulled)?),
            (Group::Suggested, whole(suggestions)),
            (Group::Stale, due(Review::Stale)?),
            (Group::New, due(Review::New)?),
        ] {
            inbox.counts.insert(group, page.memories.len() + page.remaining);
            for memory in page.memories.into_iter().take(limit) {
                let before = if group == Group::Pulled { self.last_vetted(&memory)? } else { None };
                let seen = Seen::of(&memory);
                inbox.waiting.push(Waiting {
                    group,
                    memory,
                    proposal: None,
                    before,
                    retires: Vec::new(),
                    seen,
                });
            }
        }
        inbox.warnings.extend(self.workspace.damage());
        Ok(inbox)
    }

    /// The proposal about the memory whose id starts with `prefix`, as the inbox has it.
    pub fn waiting_proposal_about(&self, prefix: &str) -> Result<Waiting> {
        let proposal = self.proposal_about(prefix)?;
        self.waiting_proposal(proposal.ok_or_else(|| Error::NothingToAccept(prefix.to_owned()))?)
    }

    fn waiting_proposal(&self, proposal: Proposal) -> Result<Waiting> {
        let memory = proposal.memory().clone();
        let before = match proposal {
            Proposal::New(_) | Proposal::Removal(_) => None,
            _ => Some(self.get(memory.id.as_str())?.content),
        };
        let retires = self.waiting_for(&proposal)?;
        let seen = Seen::of_proposal(&proposal, &retires);
        Ok(Waiting {
            group: Group::Proposed,
            memory,
            proposal: Some(proposal),
            before,
            retires,
            seen,
        })
    }

    fn last_vetted(&self, memory: &Memory) -> Result<Option<Content>> {
        // This says whether there is such a version, and spares the lookup for most.
        if !memory.reviewed {
            return Ok(None);
        }
        Ok(self.git.history_of(memory)?.last_vetted().cloned())
    }
}
