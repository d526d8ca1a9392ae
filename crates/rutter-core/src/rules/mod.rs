//! Standing rules: which apply, which fit, and how they are rendered for the model.
//!
//! A rule is a memory that is an instruction. It binds only once this machine's user has written or
//! accepted it, which [`History`](crate::History) decides. `docs/rules.md` has the rest in prose.

mod budget;
mod entry;
mod format;
mod scope;
mod selection;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use budget::{Allocation, Omission};
pub use entry::{Entry, Form};
pub use format::{HEADING, Style};
pub use scope::{ScopeContext, is_known_scope, language_of, scope_key};
pub(crate) use scope::{as_path, scope_for_path};
pub use selection::{Selection, Selector, excess_warning};

use crate::{Authority, Category};

/// The fields that only a rule has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    /// What it is about.
    pub category: Category,
    /// Whether it can be shortened or left out.
    pub authority: Authority,
    /// The priority, from 0 to 100. Rules with a higher one come first.
    pub priority: u8,
    /// The languages, hosts, `agent:TYPE` entries and paths where it applies. A rule with none
    /// applies everywhere.
    pub scopes: Vec<String>,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            category: Category::default(),
            authority: Authority::default(),
            priority: Self::DEFAULT_PRIORITY,
            scopes: Vec::new(),
        }
    }
}

impl Rule {
    const DEFAULT_PRIORITY: u8 = 50;

    /// The highest priority.
    pub(crate) const MAX_PRIORITY: u8 = 100;

    /// Whether it is always injected whole.
    pub fn is_absolute(&self) -> bool {
        self.authority == Authority::Absolute
    }

    /// Its scopes that are paths.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().filter_map(|scope| scope::as_path(scope))
    }
}

/// The sort key of a rule, which orders by authority, then priority, then id. The most important
/// rule has the lowest key.
pub fn rank(memory: &crate::Memory) -> Option<u64> {
    let rule = memory.content.rule.as_ref()?;
    let id = memory.id.short_number();
    // The id takes the low 40 bits, and the priority the 8 above them.
    let authority = u64::from(!rule.is_absolute()) << 48;
    let priority = u64::from(u8::MAX - rule.priority) << 40;
    Some(authority | priority | id)
}
