//! Instruction files such as `CLAUDE.md`: what they say, and how memories are written into one.

mod export;
mod file;
mod loaded;
mod split;
#[cfg(test)]
mod tests;
mod wording;

pub use export::markdown;
pub use file::InstructionFile;
pub use loaded::{HostFiles, Statements};
pub use split::{Instruction, split};
pub use wording::{ByWording, Wording};
