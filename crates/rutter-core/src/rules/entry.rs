//! A rule that is injected, and how much of it is shown.

use serde::Serialize;

use super::Rule;
use crate::Memory;

/// How much of a rule is shown. The longest form comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// The whole rule.
    Whole,
    /// Its text, without its category and priority.
    Bare,
    /// The first sentence of its title and of its body.
    Lead,
    /// The first sentence of its title.
    Title,
}

impl Form {
    /// How a rule in this form is shortened, if it is.
    pub fn how_shortened(self) -> Option<&'static str> {
        match self {
            Self::Whole => None,
            Self::Bare => Some("without its category and priority"),
            Self::Lead => Some("to its leading sentences"),
            Self::Title => Some("to its title"),
        }
    }
}

/// A rule that is injected.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    /// The memory that holds the rule.
    #[serde(flatten)]
    pub memory: Memory,
    /// How much of it is shown.
    pub form: Form,
}

/// The rule fields of `memory`, which must be a rule.
pub(super) fn rule(memory: &Memory) -> &Rule {
    memory.content.rule.as_ref().expect("only rules are allocated")
}
