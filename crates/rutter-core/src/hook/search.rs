//! The searches that a plan can ask for, and what makes a result good enough to inject.

use crate::event::Action;
use crate::recall::{Hit, Metadata, Trigger, brief};
use crate::settings::Injection;
use crate::{Kind, score};

/// The most memories that a prompt draws.
const PROMPT_LIMIT: usize = 5;

/// The most of the user's words that a call draws.
const WORDS_LIMIT: usize = 5;

/// A prompt that does not ask about the past draws only what is highly relevant.
const UNASKED_THRESHOLD: f32 = 0.8;

/// A captured lesson is full of incidental words, so a prompt must share more with it.
const LESSON_THRESHOLD: f32 = 0.5;

/// A threshold times a multiplier can land just above the score that it is meant to equal.
const ROUNDING_ERROR: f64 = 1e-9;

/// One search for memories to inject.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Search {
    /// The latest memories of a kind, for a prompt that asks about the past but names no topic.
    Latest(Kind),
    /// The memories that match a prompt.
    Prompt {
        /// The least score that is injected.
        threshold: f32,
    },
    /// The user's words that name a path which a tool call touched, whatever their kind.
    Words,
    /// The memories of one kind that match a tool call.
    Call {
        /// The kind, which has its own threshold and limit in the settings.
        kind: Kind,
        /// The least score that is injected.
        threshold: f64,
        /// The most memories that are injected.
        limit: usize,
    },
}

impl Search {
    /// The search for `prompt`. A trigger phrase that names neither a topic nor a kind has none.
    pub(super) fn for_prompt(prompt: &str) -> Option<Self> {
        match Trigger::find(prompt) {
            None => Some(Self::Prompt { threshold: UNASKED_THRESHOLD }),
            Some(trigger) if trigger.has_topic() => {
                Some(Self::Prompt { threshold: trigger.threshold })
            }
            Some(trigger) => trigger.kind.map(Self::Latest),
        }
    }

    /// The searches after a tool call: the user's words, and each kind that the settings turn on.
    pub(super) fn for_call(action: &Action, settings: &Injection) -> Vec<Self> {
        let by_kind = settings.quotas(action).map(|(kind, quota)| Self::Call {
            kind,
            threshold: quota.threshold,
            limit: quota.limit,
        });
        [Self::Words].into_iter().chain(by_kind).collect()
    }

    /// Whether a memory with this metadata can be a result. Rules arrive by another way.
    pub fn admits(self, metadata: &Metadata) -> bool {
        match self {
            Self::Latest(kind) | Self::Call { kind, .. } => metadata.kind == kind,
            Self::Prompt { .. } | Self::Words => metadata.kind != Kind::Rule,
        }
    }

    /// How many results to fetch. A ranked search fetches more than can be injected, because the
    /// context may hold some of them already.
    pub fn results_wanted(self) -> usize {
        match self {
            Self::Latest(_) => self.limit(),
            Self::Words => brief::MAX_WORDS + 2 * self.limit(),
            Self::Prompt { .. } | Self::Call { .. } => 2 * self.limit(),
        }
    }

    /// The most results that are injected.
    pub(super) fn limit(self) -> usize {
        match self {
            Self::Latest(_) | Self::Prompt { .. } => PROMPT_LIMIT,
            Self::Words => WORDS_LIMIT,
            Self::Call { limit, .. } => limit,
        }
    }

    /// Whether `hit` scores high enough to be injected.
    pub fn is_met_by(self, hit: &Hit) -> bool {
        let is_lesson = hit.memory.content.fix.is_some();
        match self {
            Self::Latest(_) | Self::Words => true,
            Self::Prompt { threshold } if is_lesson => hit.score >= threshold.max(LESSON_THRESHOLD),
            Self::Prompt { threshold } => hit.score >= threshold,
            Self::Call { threshold, .. } => score::rounded(hit.score) >= threshold - ROUNDING_ERROR,
        }
    }
}
