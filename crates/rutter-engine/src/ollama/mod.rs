//! Optional help from a local language model. No hook waits for any of it.

mod address;
mod answer;
mod client;
mod search;
mod tidy;

pub use answer::answer;
pub use client::Error;
pub use search::embed_all;
pub(crate) use search::score_meaning;
pub use tidy::tidy;
