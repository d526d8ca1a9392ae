//! Why a lesson is kept, suggested or dropped. All of capture's weights are in the table here.

use serde::{Deserialize, Serialize};

/// The evidence that decides what becomes of a lesson.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the table below explains each")]
pub enum Reason {
    KnownCure,
    UserSaid,
    AnswersError,
    OnlyChange,
    Reversal,
    Repeated,
    Unsolved,
    Plausible,
    MayLast,
    AgentFound,
    Unexplained,
    Unsafe,
    WorkInProgress,
    Probe,
    OneOff,
    GivenUp,
    Displayed,
}

/// A lesson with at least this score is a suggestion, if it is not a memory.
const MIN_SUGGESTION_SCORE: f32 = 0.1;

impl Reason {
    /// Its id, its score and its explanation. With the default threshold, 0.6 makes a memory.
    const fn row(self) -> (&'static str, f32, &'static str) {
        match self {
            Self::KnownCure => ("known-cure", 0.95, "a pack knows the cure for this error"),
            Self::UserSaid => ("user-said", 0.9, "the user asked for it to be remembered"),
            Self::AnswersError => ("answers-error", 0.9, "the change answers what the error names"),
            Self::OnlyChange => ("only-change", 0.8, "nothing else changed before it passed"),
            Self::Reversal => ("reversal", 0.8, "the user changed what they had said before"),
            Self::Repeated => ("repeated", 0.7, "another session had the same fix or words"),
            Self::Unsolved => ("unsolved", 0.6, "the machine lacks something, in three tries"),
            Self::Plausible => ("plausible", 0.4, "the change may be the fix, but is not proven"),
            Self::MayLast => ("may-last", 0.4, "the user's words may hold beyond the task"),
            Self::AgentFound => ("agent-found", 0.4, "the agent stated a decision or a finding"),
            Self::Unexplained => {
                ("unexplained", 0.2, "the cause may last, and no command shows the fix")
            }
            Self::Unsafe => {
                ("unsafe", 0.1, "the fix destroys work, skips a check or runs a download")
            }
            Self::WorkInProgress => ("work-in-progress", 0.0, "the code was still being written"),
            Self::Probe => ("probe", 0.0, "the agent was only looking"),
            Self::OneOff => ("one-off", 0.0, "it was a slip or a passing state"),
            Self::GivenUp => ("given-up", 0.0, "the fix failed later in the session"),
            Self::Displayed => ("displayed", 0.0, "the error may be text that was only displayed"),
        }
    }

    /// The word by which memories and `backfill --explain` name it.
    pub const fn id(self) -> &'static str {
        self.row().0
    }

    /// How sure it is that the lesson is right and will matter again, from 0 to 1.
    pub const fn score(self) -> f32 {
        self.row().1
    }

    /// A clause that says why.
    pub const fn explanation(self) -> &'static str {
        self.row().2
    }

    /// Whether the lesson becomes a memory by itself at `threshold`. However low that is set, a lesson
    /// with no fix or an unsafe one does not.
    pub(super) fn is_kept_at(self, threshold: f32) -> bool {
        self.score() >= threshold.max(Self::Plausible.score())
    }

    /// Whether the lesson is worth a suggestion.
    pub fn is_suggested(self) -> bool {
        self.score() >= MIN_SUGGESTION_SCORE
    }

    /// Whether the agent could settle what becomes of the lesson.
    pub fn is_open_question(self) -> bool {
        matches!(self, Self::Plausible | Self::Unexplained)
    }
}
