//! Learning from what an agent did.
//!
//! A hook boils each tool call down to a [`Step`], with a [`Failure`] if its output shows one. At
//! the end of a turn, [`Findings::of`] looks at each failure with hindsight: what was different
//! when the command worked, and is the cause one that lasts? [`reconcile`] then decides what that
//! means for the memories there are. `docs/capture.md` gives the rules in prose.

mod blame;
mod difference;
mod evasion;
mod failure;
mod findings;
mod lesson;
mod preparation;
mod probation;
mod prose;
pub mod reconcile;
mod remark;
mod repair;
mod score;
mod signature;
mod step;
mod symptom;
mod timeline;
mod tools;
mod wording;

pub use failure::Failure;
pub use findings::{Findings, Setback};
pub use lesson::Lesson;
pub use probation::Probation;
pub use prose::{AGENT_TAG, Quote};
pub use signature::shape;
pub use step::{Deed, Step};
pub use symptom::Cause;
pub use wording::is_faithful_title;

#[cfg(test)]
mod tests;
