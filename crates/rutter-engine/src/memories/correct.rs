//! Putting a memory's words and labels right.

use rutter_core::{Content, Kind, Memory};

use super::Memories;
use crate::{Error, Result};

/// The parts of a memory that are to change. It cannot end a memory, or make it a rule.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Correction {
    /// The new title.
    pub title: Option<String>,
    /// The new body.
    pub body: Option<String>,
    /// The new tags.
    pub tags: Option<Vec<String>>,
    /// The new paths, from the project's root.
    pub paths: Option<Vec<String>>,
}

impl Correction {
    pub(super) fn applied_to(self, old: Content) -> Content {
        Content {
            title: self.title.unwrap_or(old.title),
            body: self.body.unwrap_or(old.body),
            tags: self.tags.unwrap_or(old.tags),
            paths: self.paths.unwrap_or(old.paths),
            ..old
        }
    }
}

impl Memories<'_> {
    /// Applies `correction` to the latest version of the memory whose id starts with `prefix`.
    pub fn correct(&self, prefix: &str, correction: &Correction) -> Result<Memory> {
        loop {
            // A daemon keeps no earlier version, so the user could not undo the correction.
            let old = self.get_from_git(prefix)?;
            if old.content.kind == Kind::Rule || old.content.said.is_some() {
                self.require_person("correct a rule or the user's words")?;
            }
            match self.edit(&old, correction.clone().applied_to(old.content.clone())) {
                Err(Error::Changed(_)) => {}
                edited => return edited,
            }
        }
    }
}
