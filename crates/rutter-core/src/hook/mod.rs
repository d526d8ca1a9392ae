//! What a hook does, as pure decisions. The engine only carries them out.
//!
//! 1. [`plan`] turns an event into steps, and names the searches that it wants.
//! 2. The engine runs the searches, and [`choose`] picks among their results.
//! 3. [`Composer::compose`] writes the text for the model, and notes in the context's state what
//!    that text holds.

pub mod changes;
mod choose;
mod compose;
#[cfg(test)]
pub(crate) mod examples;
pub mod notice;
mod plan;
mod rehearse;
mod search;

pub use choose::{Choice, choose};
pub use compose::{Composed, Composer, Injection, Material};
pub use plan::{Occasion, Offer, Plan, Request, Step, plan, plan_extra_page};
pub use rehearse::{Arrival, Message, Rehearsal, rehearse};
pub use search::Search;
