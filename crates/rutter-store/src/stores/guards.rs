//! The guards that bind, from a cache that is checked against the stores at every call.
//!
//! The hook before a tool call has no time to open the index. The cache names the tips that it was
//! made from, so no writer has to know of it, and it can be deleted at any time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rutter_core::guard::GuardedRule;
use rutter_core::{History, Memory, Record, State, Store, rules};
use serde::{Deserialize, Serialize};

use super::{IndexCheck, Stores};
use crate::discovery::copies;
use crate::error::Result;
use crate::files;
use crate::index::{Index, Tips};
use crate::time_budget::TimeBudget;

#[derive(Serialize, Deserialize)]
struct Cache {
    /// The tips of this user's own stores. Nothing that is pulled can start, change or end a guard.
    tips: Tips,
    rules: Vec<GuardedRule>,
}

impl Stores {
    /// The rules with a guard that bind now, if the cache has them.
    pub fn cached_guards(&self) -> Result<Option<Vec<GuardedRule>>> {
        let tips = self.own_tips()?;
        if tips.0.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let path = self.guard_cache();
        // One that came in an archive could pass off a guard as the user's.
        let cache =
            (!copies::was_copied(&path)).then(|| files::read_json::<Cache>(&path)).flatten();
        Ok(cache.filter(|cache| cache.tips == tips).map(|cache| cache.rules))
    }

    /// The rules with a guard that bind now, which this also caches. They are read from git if the
    /// index is behind, since a guard must not lapse while a large index is being rebuilt.
    pub fn read_guards(&self) -> Result<Vec<GuardedRule>> {
        let tips = self.own_tips()?;
        let index = self.index(IndexCheck::Opens, TimeBudget::HookRead).ok();
        let current = index.filter(|index| own(index.tips()) == tips && index.damage().is_empty());
        match current.and_then(|index| self.cache_guards(&index).ok()) {
            Some(rules) => Ok(rules),
            None => Ok(self.cache(tips, self.guarded_in_git()?)),
        }
    }

    /// Caches the guards in `index`, and returns them.
    pub fn cache_guards(&self, index: &Index) -> Result<Vec<GuardedRule>> {
        Ok(self.cache(own(index.tips()), index.guarded_rules()?))
    }

    pub(super) fn guard_cache(&self) -> PathBuf {
        self.project.state_dir().join("guards.json")
    }

    fn cache(&self, tips: Tips, mut memories: Vec<Memory>) -> Vec<GuardedRule> {
        memories.retain(|memory| {
            memory.binds() && memory.content.state == State::Active && !memory.hidden
        });
        memories.sort_by_cached_key(rules::rank);
        let cache = Cache { tips, rules: memories.iter().filter_map(GuardedRule::of).collect() };
        // Where nothing can be written, guards still hold, and each call takes the slower way.
        let _ = files::replace_json(&self.guard_cache(), &cache);
        cache.rules
    }

    fn own_tips(&self) -> Result<Tips> {
        let mut tips = Tips::default();
        for (source, notes) in self.sources.iter().filter(|(source, _)| !source.is_pulled()) {
            tips.0.extend(notes.tip()?.map(|tip| (*source, tip)));
        }
        Ok(tips)
    }

    /// The memories that have ever had a guard in this user's own stores.
    fn guarded_in_git(&self) -> Result<Vec<Memory>> {
        let mut records = Vec::new();
        for (source, notes) in &self.sources {
            let read = || notes.records(&notes.changes(None, notes.tip()?.as_ref())?.added);
            // Pulled records only link this user's versions to each other, so they can be done without.
            let found = if source.is_pulled() { read().unwrap_or_default() } else { read()? };
            records.extend(found.into_iter().map(|(_, text)| (*source, text)));
        }
        let key_of = |text: &str| Some(Record::parse(text)?.subject.key().to_owned());
        let keys: BTreeSet<_> = (records.iter())
            .filter(|(source, text)| !source.is_pulled() && text.contains("\"guard\""))
            .filter_map(|(_, text)| key_of(text))
            .collect();
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let mut histories = BTreeMap::<_, History>::new();
        for (source, text) in &records {
            if let Some(key) = key_of(text).filter(|key| keys.contains(key)) {
                source.add_to(histories.entry(key).or_default(), text);
            }
        }
        let is_for_here = |memory: &Memory| {
            memory.store != Store::User
                || memory.content.project_id.as_ref().is_none_or(|id| self.project.sees(id))
        };
        Ok(histories.values().filter_map(History::memory).filter(is_for_here).collect())
    }
}

fn own(tips: &Tips) -> Tips {
    let mut own = tips.clone();
    own.0.retain(|source, _| !source.is_pulled());
    own
}
