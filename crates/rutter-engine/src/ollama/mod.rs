//! The optional help of a local language model. None of it is on a hook's path.

mod answer;
mod client;
mod search;
mod tidy;

pub use client::Error as OllamaError;
