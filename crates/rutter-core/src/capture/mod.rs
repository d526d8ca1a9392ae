//! Learning from what an agent did.
//!
//! A hook records each tool call in the journal, with a [`Failure`] if its output shows one.
//! [`Findings::of`] follows each failure to the call that got past it, and gives the lesson a
//! [`Reason`]. By that reason [`Learning`] makes it a memory, a suggestion that the agent is
//! [asked](Ask) about, or nothing. What the user and the agent say takes the same three ways.
//! `docs/capture.md` and `docs/words.md` describe the rules.

mod ask;
mod blame;
mod cure;
mod difference;
mod failure;
mod findings;
mod fix;
mod follow;
pub mod hazard;
mod judge;
mod learning;
mod lesson;
mod output;
mod parsed_call;
mod quote;
mod reason;
mod reconcile;
mod remark;
mod runnable;
mod signature;
mod step;
mod suggestions;
mod tools;
mod wording;

pub use ask::{Ask, Watch};
pub use failure::Failure;
pub(crate) use failure::HANG;
pub use findings::{Findings, Setting};
pub use learning::{Decision, Learning, Outcome};
pub use lesson::Lesson;
pub use quote::AGENT_TAG;
pub(crate) use quote::Gist;
pub use reason::Reason;
pub(crate) use signature::current_signatures;
pub use suggestions::{AskCounts, Suggestion, Suggestions};
pub use wording::is_faithful_title;
pub(crate) use wording::{ERROR_LABEL, FAILED_LABEL, FIX_LABEL};

pub use crate::pack::Cause;

#[cfg(test)]
mod tests;
