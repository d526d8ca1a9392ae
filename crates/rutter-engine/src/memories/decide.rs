//! Carrying out what someone decided about a memory, if it still is what they were shown.

use rutter_core::{Content, Digest, Kind, Memory, Origin, Proposal, Store};
use serde::{Deserialize, Serialize};

use super::{Answer, Draft, Memories, Waiting};
use crate::{Error, Result};

/// A digest of all that a person reads of a memory or a proposal. Minutes can pass between showing
/// one and the decision, and consent must not go to words that were put in its place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen(Digest);

impl Seen {
    /// That of a memory or a suggestion.
    pub fn of(memory: &Memory) -> Self {
        let rivals = memory.conflicts.iter().map(|lost| &lost.content);
        let all: Vec<_> = [&memory.content].into_iter().chain(rivals).map(as_read).collect();
        Self(Digest::of(format!("{all:?}")))
    }

    /// That of a proposal, and of the memories that accepting it `retires`.
    pub(super) fn of_proposal(proposal: &Proposal, retires: &[Memory]) -> Self {
        let outcome = proposal.outcome().as_ref().map(as_read);
        let all: Vec<_> = [proposal.memory()].into_iter().chain(retires).map(Self::of).collect();
        Self(Digest::of(format!("{outcome:?} {all:?}")))
    }
}

/// `content` without what a running session adds to it.
fn as_read(content: &Content) -> Content {
    Content { evidence: Vec::new(), commit: None, fix: None, ..content.clone() }
}

/// What can be decided about one memory, suggestion or proposal.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Decision {
    /// Accept a proposal, perhaps in other words.
    Accept {
        /// The other words.
        draft: Option<Draft>,
    },
    /// Turn a proposal down.
    Decline,
    /// Stand by a memory or a suggestion, perhaps in other words.
    Keep {
        /// The other words.
        draft: Option<Draft>,
    },
    /// Store a new version.
    Edit {
        /// What changes.
        draft: Draft,
    },
    /// Keep it as a rule.
    MakeRule,
    /// Keep it, and give it to the team.
    Share,
    /// Forget it, for the team too if it is theirs.
    Forget,
    /// Take the team's memory out of use for this user.
    Hide,
    /// Hide it if it is the team's, and otherwise forget it.
    Dismiss,
    /// End a conflict.
    Choose {
        /// 0 for the edit in use, or the number of one that lost.
        edit: usize,
    },
    /// Bring back an earlier version.
    Revert {
        /// Its number.
        version: u64,
    },
}

impl Memories<'_> {
    /// Carries out `decision` about what has the `id`, and returns the memory. Fails with
    /// [`Error::NotAsSeen`] if it is no longer what was `seen`.
    pub fn decide(&self, id: &str, seen: &Seen, decision: &Decision) -> Result<Memory> {
        let memory = || self.as_seen(id, seen);
        let decided = match decision {
            Decision::Accept { draft } => self.accept_as(&self.proposed(id, seen)?, draft.as_ref()),
            Decision::Decline => {
                let proposal = self.proposed(id, seen)?;
                self.decline(&proposal).map(|()| proposal.memory().clone())
            }
            Decision::Keep { draft } => self.keep_as(&memory()?, draft.as_ref()),
            Decision::Edit { draft } => {
                let memory = memory()?;
                self.edit(&memory, draft.applied_to(memory.content.clone(), self.workspace)?)
            }
            Decision::MakeRule => {
                let memory = self.as_memory(&memory()?)?;
                self.edit(&memory, Content { kind: Kind::Rule, ..memory.content.clone() })
            }
            Decision::Share => {
                let memory = memory()?;
                self.check_share(&memory)?;
                self.reviewed_if_person(self.share(self.as_memory(&memory)?.id.as_str())?)
            }
            Decision::Hide => self.hide(memory()?.id.as_str()),
            Decision::Dismiss if self.would_forget_for_team(id) => self.hide(memory()?.id.as_str()),
            Decision::Forget | Decision::Dismiss => self.forget(memory()?.id.as_str()),
            Decision::Choose { edit } => {
                let memory = memory()?;
                let rivals = memory.conflicts.iter().map(|lost| &lost.content);
                let chosen = [&memory.content].into_iter().chain(rivals).nth(*edit);
                let chosen =
                    chosen.ok_or_else(|| Error::NotAsSeen(memory.id.short().to_owned()))?;
                self.resolve_conflict(&memory, chosen.clone())
            }
            Decision::Revert { version } => self.revert(memory()?.id.as_str(), *version),
        };
        // Another writer can also come between the comparison and the write.
        decided.map_err(|error| match error {
            Error::Changed(_) => Error::NotAsSeen(id.to_owned()),
            error => error,
        })
    }

    fn as_seen(&self, id: &str, seen: &Seen) -> Result<Memory> {
        let memory = self.get_or_suggested(id)?;
        if Seen::of(&memory) != *seen {
            return Err(Error::NotAsSeen(memory.id.short().to_owned()));
        }
        Ok(memory)
    }

    fn proposed(&self, id: &str, seen: &Seen) -> Result<Proposal> {
        let Waiting { memory, proposal, seen: current, .. } = self.waiting_proposal_about(id)?;
        let proposal = proposal.filter(|_| current == *seen);
        proposal.ok_or_else(|| Error::NotAsSeen(memory.id.short().to_owned()))
    }

    fn accept_as(&self, proposal: &Proposal, draft: Option<&Draft>) -> Result<Memory> {
        let Some((content, draft)) = proposal.outcome().zip(draft) else {
            return self.accept(proposal).map(|()| proposal.memory().clone());
        };
        self.accept_reworded(proposal, draft.applied_to(content, self.workspace)?)?;
        self.get(proposal.memory().id.as_str())
    }

    fn keep_as(&self, shown: &Memory, draft: Option<&Draft>) -> Result<Memory> {
        let reword = |memory: &Memory| match draft {
            Some(draft) => draft.applied_to(memory.content.clone(), self.workspace),
            None => Ok(memory.content.clone()),
        };
        // A draft that cannot be stored must not leave the suggestion kept in its old words.
        reword(shown)?;
        if draft.is_none() && self.get(shown.id.as_str()).is_ok() {
            return self.mark_reviewed(shown).map(|()| shown.clone());
        }
        let memory = self.as_memory(shown)?;
        self.reviewed_if_person(self.edit(&memory, reword(&memory)?)?)
    }

    /// `shown` itself, or the memory that it becomes if it is a suggestion.
    fn as_memory(&self, shown: &Memory) -> Result<Memory> {
        let memory = self.keep(shown.id.as_str(), Answer::default())?.memory;
        if memory.content.text() != shown.content.text() {
            return Err(Error::NotAsSeen(shown.id.short().to_owned()));
        }
        Ok(memory)
    }

    fn reviewed_if_person(&self, memory: Memory) -> Result<Memory> {
        if self.caller == Origin::Person && memory.store != Store::Daemon {
            let memory = self.get(memory.id.as_str())?;
            if memory.review_due().is_some() {
                self.mark_reviewed(&memory)?;
            }
        }
        Ok(memory)
    }
}
