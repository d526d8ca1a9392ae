//! Learning from what an agent did.
//!
//! A hook records each tool call in the journal, with a [`Failure`] if its output shows one. At
//! the end of a turn, [`Findings::of`] looks back at each failure and asks what was different when
//! the command worked, and whether the cause will last. [`reconcile`] then decides how that changes
//! the existing memories. `docs/capture.md` describes the rules.

mod blame;
mod difference;
mod evasion;
mod failure;
mod findings;
mod fix;
mod lesson;
mod parsed_call;
mod preparation;
mod probation;
mod prose;
pub mod reconcile;
mod remark;
mod score;
mod search;
mod signature;
mod symptom;
mod tools;
mod wording;

pub use failure::Failure;
pub use findings::{Findings, Setback};
pub use lesson::Lesson;
pub use probation::Probation;
pub use prose::AGENT_TAG;
pub use signature::shape;
pub use symptom::Cause;
pub use wording::is_faithful_title;

#[cfg(test)]
mod tests;
