//! What Rutter knows about shells, systems and tools.
//!
//! The knowledge is data, in `packs/*.toml`, which `build.rs` turns into the tables included here.
//! `docs/packs.md` describes the format.

mod command;
mod error;
mod line;
#[cfg(test)]
mod tests;
mod wildcard;

pub(crate) use command::Effect;
pub use error::Cause;
pub(crate) use error::{Cure, ErrorRule, Recognised};
pub(crate) use line::LineRole;

include!(concat!(env!("OUT_DIR"), "/tables.rs"));
