//! Standing rules: which apply, which fit, and how they are put to the model.
//!
//! A rule is a memory that is an instruction. It binds only once this machine's user has written or
//! accepted it, which [`History`](crate::History) decides. `docs/rules.md` has the rest in prose.

mod budget;
mod format;
mod scope;
mod selection;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use budget::{Allocation, Entry, Form, Omission};
pub use format::{HEADING, Style};
pub use scope::{ScopeContext, is_known_scope, language_of, scope_key};
pub use selection::{Selection, Selector, excess_warning};

use crate::{Authority, Category};

/// What a rule has beyond other memories.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    /// What it is about.
    pub category: Category,
    /// Whether it can be shortened or left out.
    pub authority: Authority,
    /// From 0 to 100. The higher come first.
    pub priority: u8,
    /// Where it applies: languages, hosts, `agent:TYPE` and paths. With none, everywhere.
    pub scopes: Vec<String>,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            category: Category::default(),
            authority: Authority::default(),
            priority: 50,
            scopes: Vec::new(),
        }
    }
}

impl Rule {
    /// The highest priority.
    pub(crate) const MAX_PRIORITY: u8 = 100;

    /// Whether it always arrives whole.
    pub fn is_absolute(&self) -> bool {
        self.authority == Authority::Absolute
    }

    /// Its scopes that are paths.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().filter_map(|scope| scope::as_path(scope))
    }
}

/// Where a rule stands among the others, the first lowest: by authority, priority and id.
pub fn rank(memory: &crate::Memory) -> Option<u64> {
    let rule = memory.content.rule.as_ref()?;
    let id = memory.id.short_number();
    Some(u64::from(!rule.is_absolute()) << 48 | u64::from(u8::MAX - rule.priority) << 40 | id)
}
