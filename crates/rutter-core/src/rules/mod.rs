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
pub(crate) use scope::as_path;
pub use scope::{ScopeContext, is_known_scope, language_of, scope_for_path, scope_key};
pub use selection::{Selection, Selector, excess_warning, shortfall_warning};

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
    pub const MAX_PRIORITY: u8 = 100;

    /// Whether it is always injected whole.
    pub fn is_absolute(&self) -> bool {
        self.authority == Authority::Absolute
    }

    /// Its scopes that are paths.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().filter_map(|scope| scope::as_path(scope))
    }
}

/// The sort key of a rule, which orders by authority, then priority, then the project's own before
/// those for all projects, then id. The most important rule has the lowest key.
pub fn rank(memory: &crate::Memory) -> Option<u64> {
    let rule = memory.content.rule.as_ref()?;
    // Qdrant stores these keys, so the authority and the priority must stay in their bits.
    let id = memory.id.short_number() >> 1;
    let breadth = u64::from(memory.is_for_all_projects()) << 39;
    let authority = u64::from(!rule.is_absolute()) << 48;
    let priority = u64::from(u8::MAX - rule.priority) << 40;
    Some(authority | priority | breadth | id)
}
