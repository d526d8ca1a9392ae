//! Learning from what an agent did.
//!
//! A hook boils each tool call down to a [`Step`], with a [`Failure`] if its output shows one. At
//! the end of a turn, [`lessons`] looks at each failure with hindsight: what was different when
//! the command worked, and is the cause one that lasts? `docs/capture.md` gives the rules in prose.

mod blame;
mod difference;
mod failure;
mod lesson;
mod repair;
mod score;
mod signature;
mod step;
mod symptom;
mod timeline;
mod wording;

pub use failure::Failure;
pub use lesson::{Lesson, lessons};
pub use signature::shape;
pub use step::{Deed, Step};
pub use symptom::Cause;

#[cfg(test)]
mod tests;
