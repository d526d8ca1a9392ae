//! Fitting rules into a number of tokens.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::Style;
use super::entry::{Entry, Form, rule};
use crate::recall::terms;
use crate::settings::ContextInjection;
use crate::text::{self, listed};
use crate::{Compression, Memory, MemoryId, Strategy};

/// Words that reverse or limit the meaning of a rule, but that search would drop or treat like any
/// other. The `t` is that of "don't".
const DECISIVE: &str = "after always avoid before never no not only t without";

/// Only this much of a rule is compared word by word.
const MAX_COMPARED_BYTES: usize = 2000;

/// A body longer than this may not be compared in full, so it must be identical for rules to merge.
const LONG_BODY_BYTES: usize = 1000;

/// A near-duplicate has at least this share of the terms of the rule that it merges into.
const MIN_SHARED_PERCENT: usize = 75;

/// Why a rule is not injected.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "omission", content = "merged_into", rename_all = "snake_case")]
pub enum Omission {
    /// Its scopes do not hold here.
    Scope,
    /// None of its paths has been touched yet.
    Path,
    /// The settings or the caller leave its store, category or authority out.
    Selection,
    /// A file that the host loads says it already.
    Loaded,
    /// The rule with this id says nearly the same.
    MergedInto(MemoryId),
    /// Other rules have taken the `max_rules` places.
    MaxRules,
    /// It does not fit into the token budget.
    Budget,
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scope => "its scopes do not hold here",
            Self::Path => "it arrives when its path is touched",
            Self::Selection => "the settings or the options leave it out",
            Self::Loaded => "a file that the host loads says it",
            Self::MergedInto(id) => return write!(f, "{} says the same", id.short()),
            Self::MaxRules => "max_rules is reached",
            Self::Budget => "there is no room in the token budget",
        })
    }
}

/// Which rules are injected, and in what form.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Allocation {
    /// The rules that are injected, in order.
    pub entries: Vec<Entry>,
    /// The rules that were considered and left out, each with the reason.
    pub omitted: Vec<(Memory, Omission)>,
    /// The estimated size of the text.
    pub tokens: usize,
}

impl Allocation {
    /// Fits `rules`, which must be sorted by [rank](super::rank), into `budget` tokens. Unless
    /// `is_exhaustive` or the categories take turns, only the first rule past `max_rules` is taken
    /// from the iterator.
    pub fn of(
        rules: impl Iterator<Item = Memory>,
        settings: &ContextInjection,
        style: &Style<'_>,
        budget: usize,
        is_exhaustive: bool,
    ) -> Self {
        let mut allocation = Self::default();
        let management = &settings.token_management;
        let is_protected = |entry: &Entry| {
            management.absolute_rules_protected && rule(&entry.memory).is_absolute()
        };
        let max_rules = settings.rule_selection.max_rules;
        let takes_turns = management.strategy == Strategy::RoundRobin;
        let mut words = Vec::new();
        for memory in rules {
            let entry = Entry { memory, form: Form::Whole };
            // Where the categories take turns, any of them may yet get all the places.
            let category = rule(&entry.memory).category;
            let is_rival =
                |other: &&Entry| !takes_turns || rule(&other.memory).category == category;
            let is_full = allocation.entries.iter().filter(is_rival).count() >= max_rules;
            if is_full && !is_protected(&entry) {
                allocation.omitted.push((entry.memory, Omission::MaxRules));
                if is_exhaustive || takes_turns {
                    continue;
                }
                break;
            }
            let own = Words::of(&entry.memory);
            let may_merge = management.compression == Compression::Intelligent
                && !rule(&entry.memory).is_absolute();
            if may_merge
                && let Some(index) = words.iter().position(|other| own.is_near_duplicate_of(other))
            {
                let kept = allocation.entries[index].memory.id.clone();
                allocation.omitted.push((entry.memory, Omission::MergedInto(kept)));
            } else {
                words.push(own);
                allocation.entries.push(entry);
            }
        }

        let (protected, mut rest): (Vec<_>, Vec<_>) =
            std::mem::take(&mut allocation.entries).into_iter().partition(is_protected);
        if takes_turns {
            rest = in_turns(rest, |_| 1);
            let places = max_rules.saturating_sub(protected.len()).min(rest.len());
            let unplaced = rest.drain(places..).map(|entry| (entry.memory, Omission::MaxRules));
            allocation.omitted.extend(unplaced);
        }
        let protected_tokens: usize = protected.iter().map(|entry| style.cost(entry)).sum();
        let room = budget.saturating_sub(style.overhead() + protected_tokens);
        let mut fitting = Fitting {
            entries: rest,
            dropped: Vec::new(),
            style,
            compression: management.compression,
            room,
        };
        match management.strategy {
            Strategy::PriorityBased => fitting.fit_in_order(),
            Strategy::RoundRobin => fitting.take_turns(),
            Strategy::Equal => fitting.share_equally(),
        }
        allocation
            .omitted
            .extend(fitting.dropped.into_iter().map(|memory| (memory, Omission::Budget)));
        allocation.entries = protected.into_iter().chain(fitting.entries).collect();
        allocation.entries.sort_by_cached_key(|Entry { memory, .. }| {
            let is_first =
                settings.rule_selection.authority_precedence && rule(memory).is_absolute();
            let priority = u8::MAX - rule(memory).priority;
            (!is_first, priority, memory.is_for_all_projects(), memory.id.clone())
        });
        let overhead = if allocation.entries.is_empty() { 0 } else { style.overhead() };
        allocation.tokens =
            overhead + allocation.entries.iter().map(|entry| style.cost(entry)).sum::<usize>();
        allocation
    }
}

/// Orders `entries` so that the category whose rules have had the least `cost` so far goes next.
fn in_turns(entries: Vec<Entry>, cost: impl Fn(&Entry) -> usize) -> Vec<Entry> {
    let mut spent = BTreeMap::<_, usize>::new();
    let mut turns = Vec::new();
    for entry in entries {
        let spent = spent.entry(rule(&entry.memory).category).or_default();
        let before = *spent;
        *spent += cost(&entry);
        turns.push((before, entry));
    }
    turns.sort_by_key(|(before, _)| *before);
    turns.into_iter().map(|(_, entry)| entry).collect()
}

/// Rules that compete for room, the most important first.
struct Fitting<'a> {
    entries: Vec<Entry>,
    dropped: Vec<Memory>,
    style: &'a Style<'a>,
    compression: Compression,
    room: usize,
}

impl Fitting<'_> {
    /// The forms that a rule may take. An absolute one is never shortened.
    fn forms(&self, entry: &Entry) -> &'static [Form] {
        match self.compression {
            _ if rule(&entry.memory).is_absolute() => &[Form::Whole],
            Compression::None => &[Form::Whole],
            Compression::Simple => &[Form::Whole, Form::Bare],
            Compression::Intelligent => &[Form::Whole, Form::Bare, Form::Lead, Form::Title],
        }
    }

    fn min_cost(&self, entry: &Entry) -> usize {
        let costs = self.forms(entry).iter().map(|&form| self.style.cost_as(&entry.memory, form));
        costs.min().unwrap_or_default()
    }

    /// Drops the lowest-ranked rules that do not fit even in their shortest form, then shortens the
    /// rest, starting with the lowest, until they fit. A rule that is too large by itself does not
    /// cause others to be dropped.
    fn fit_in_order(&mut self) {
        let mut min_total = 0;
        for entry in std::mem::take(&mut self.entries) {
            let cost = self.min_cost(&entry);
            min_total += if cost > self.room { 0 } else { cost };
            if cost > self.room || min_total > self.room {
                self.dropped.push(entry.memory);
            } else {
                self.entries.push(entry);
            }
        }
        let mut total: usize = self.entries.iter().map(|entry| self.style.cost(entry)).sum();
        for form in [Form::Bare, Form::Lead, Form::Title] {
            for at in (0..self.entries.len()).rev() {
                let entry = &self.entries[at];
                if total > self.room && self.forms(entry).contains(&form) {
                    total =
                        total - self.style.cost(entry) + self.style.cost_as(&entry.memory, form);
                    self.entries[at].form = form;
                }
            }
        }
    }

    /// Orders the rules so that the category with the fewest tokens so far goes next, then fits
    /// them.
    fn take_turns(&mut self) {
        let entries = std::mem::take(&mut self.entries);
        self.entries = in_turns(entries, |entry| self.min_cost(entry));
        self.fit_in_order();
    }

    /// Gives each rule the same share of the room. The number of shares is the largest for which
    /// that many rules fit into one share each.
    fn share_equally(&mut self) {
        if self.entries.iter().map(|entry| self.style.cost(entry)).sum::<usize>() <= self.room {
            return;
        }
        let mut min_costs: Vec<_> = self.entries.iter().map(|entry| self.min_cost(entry)).collect();
        min_costs.sort_unstable();
        let count =
            (1..).zip(min_costs).take_while(|(count, cost)| count * cost <= self.room).count();
        for mut entry in std::mem::take(&mut self.entries) {
            let fits =
                |form: &&Form| self.style.cost_as(&entry.memory, **form) * count <= self.room;
            match self.forms(&entry).iter().find(fits).filter(|_| self.entries.len() < count) {
                Some(&form) => {
                    entry.form = form;
                    self.entries.push(entry);
                }
                None => self.dropped.push(entry.memory),
            }
        }
    }
}

/// The words of a rule, in the form that is compared to find near-duplicates.
struct Words {
    terms: Vec<String>,
    decisive: BTreeSet<String>,
}

impl Words {
    fn of(memory: &Memory) -> Self {
        let text = text::head(&memory.content.text(), MAX_COMPARED_BYTES).to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric());
        let decisive =
            words.filter(|word| listed(DECISIVE, word) || word.contains(char::is_numeric));
        let mut terms = terms::of(&text);
        if memory.content.body.len() > LONG_BODY_BYTES {
            terms.push(crate::Digest::of(&memory.content.body).as_str().to_owned());
        }
        Self { decisive: decisive.map(str::to_owned).collect(), terms }
    }

    /// Whether this rule adds nothing to `other`. A single word or the order of words can be the
    /// point of a rule, so all of its terms must be in `other`, in the same order, and must make up
    /// most of it.
    fn is_near_duplicate_of(&self, other: &Self) -> bool {
        let mut theirs = other.terms.iter();
        !self.terms.is_empty()
            && self.decisive == other.decisive
            && self.terms.len() * 100 >= other.terms.len() * MIN_SHARED_PERCENT
            && self.terms.iter().all(|term| theirs.any(|their| their == term))
    }
}
