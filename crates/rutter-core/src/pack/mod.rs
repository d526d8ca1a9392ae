//! What Rutter knows about shells, systems and tools.
//!
//! The knowledge is data, in `packs/*.toml`, which `build.rs` turns into the tables included here.
//! `docs/packs.md` describes the format.

mod command;
mod error;
mod line;
mod syntax;
#[cfg(test)]
mod tests;
pub(crate) mod wildcard;

pub(crate) use command::Effect;
pub use error::Cause;
pub(crate) use error::{Cure, ErrorRule, Recognised};
pub(crate) use line::LineRole;
pub(crate) use syntax::{Syntax, Takes};

include!(concat!(env!("OUT_DIR"), "/tables.rs"));
