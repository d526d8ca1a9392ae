//! Past conversations, which users know as the history. (A [`History`](crate::History) is something
//! else: the records of one memory.)
//!
//! [`Turns`] reads journal entries into [`Turn`]s. A search has two stages. A [`Query`] ranks all
//! turns by what the index knows of them, and then reads the best few to cut [`Passage`]s from them.

mod answer;
mod matching;
mod merge;
mod passage;
mod purged;
mod query;
#[cfg(test)]
mod tests;
mod turn;
mod turns;

pub use answer::{Question, quoted};
pub use merge::{merged, resumed};
pub use passage::Passage;
pub use purged::PurgedWords;
pub use query::{Listing, Posting, Query, Ranked};
pub use turn::Turn;
pub use turns::Turns;

/// The most that is kept of one session. Beyond it, the oldest turns go.
pub const MAX_CONVERSATION_BYTES: usize = 8 << 20;
