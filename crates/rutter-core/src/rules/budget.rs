//! Fitting rules into a number of tokens.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Rule, Style};
use crate::recall::terms;
use crate::settings::ContextInjection;
use crate::text::{self, listed};
use crate::{Compression, Memory, MemoryId, Strategy};

/// Words that turn a rule around, and that search would drop or take for any other.
const DECISIVE: &str = "after always avoid before never no not only t without";

/// How much of a rule is shown, the most first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// All of it.
    Whole,
    /// Its text, without its category and priority.
    Bare,
    /// The leading sentence of its title and of its body.
    Lead,
    /// The leading sentence of its title.
    Title,
}

/// A rule that arrives.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    /// The rule.
    #[serde(flatten)]
    pub memory: Memory,
    /// How much of it.
    pub form: Form,
}

/// Why a rule does not arrive.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "omission", content = "merged_into", rename_all = "snake_case")]
pub enum Omission {
    /// Its scopes do not hold here.
    Scope,
    /// It waits for one of its paths to be touched.
    Path,
    /// The settings or the caller leave its store, category or authority out.
    Selection,
    /// This rule says nearly the same.
    MergedInto(MemoryId),
    /// There are `max_rules` before it.
    MaxRules,
    /// There is no room.
    Budget,
}

/// Which rules arrive, and in what form.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Allocation {
    /// Those that do, in order.
    pub entries: Vec<Entry>,
    /// Those that were looked at and do not.
    pub omitted: Vec<(Memory, Omission)>,
    /// The estimated size of the text.
    pub tokens: usize,
}

impl Allocation {
    /// Fits `rules`, which come by [rank](super::rank), into `budget`. Unless `is_exhaustive`, those
    /// past `max_rules` are not even taken from the iterator.
    pub fn of(
        rules: impl Iterator<Item = Memory>,
        settings: &ContextInjection,
        style: &Style<'_>,
        budget: usize,
        is_exhaustive: bool,
    ) -> Self {
        let (mut plan, management) = (Self::default(), &settings.token_management);
        let is_protected = |entry: &Entry| {
            management.absolute_rules_protected && rule(&entry.memory).is_absolute()
        };
        let mut words = Vec::new();
        for memory in rules {
            let entry = Entry { memory, form: Form::Whole };
            let is_full =
                plan.entries.len() >= settings.rule_selection.max_rules && !is_protected(&entry);
            if is_full && !is_exhaustive {
                break;
            }
            let own = Words::of(&entry.memory);
            let may_merge = management.compression == Compression::Intelligent
                && !rule(&entry.memory).is_absolute();
            let twin = words.iter().position(|other| may_merge && own.is_nearly(other));
            match twin {
                _ if is_full => plan.omitted.push((entry.memory, Omission::MaxRules)),
                Some(twin) => plan.omitted.push((
                    entry.memory,
                    Omission::MergedInto(plan.entries[twin].memory.id.clone()),
                )),
                None => {
                    words.push(own);
                    plan.entries.push(entry);
                }
            }
        }

        let (protected, rest): (Vec<_>, Vec<_>) =
            std::mem::take(&mut plan.entries).into_iter().partition(is_protected);
        let room = budget.saturating_sub(
            style.overhead() + protected.iter().map(|entry| style.cost(entry)).sum::<usize>(),
        );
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
        plan.omitted.extend(fitting.dropped.into_iter().map(|memory| (memory, Omission::Budget)));
        plan.entries = protected.into_iter().chain(fitting.entries).collect();
        plan.entries.sort_by_cached_key(|Entry { memory, .. }| {
            let is_first =
                settings.rule_selection.authority_precedence && rule(memory).is_absolute();
            (!is_first, u8::MAX - rule(memory).priority, memory.id.clone())
        });
        let overhead = if plan.entries.is_empty() { 0 } else { style.overhead() };
        plan.tokens = overhead + plan.entries.iter().map(|entry| style.cost(entry)).sum::<usize>();
        plan
    }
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

    fn least_cost(&self, entry: &Entry) -> usize {
        let costs = self.forms(entry).iter().map(|&form| self.style.cost_as(&entry.memory, form));
        costs.min().unwrap_or_default()
    }

    /// Drops from the bottom what cannot fit even at its shortest, then shortens from the bottom
    /// until the rest does. A rule that is too large by itself takes no other with it.
    fn fit_in_order(&mut self) {
        let mut least = 0;
        for entry in std::mem::take(&mut self.entries) {
            let cost = self.least_cost(&entry);
            least += if cost > self.room { 0 } else { cost };
            if cost > self.room || least > self.room {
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

    /// The category that has had the fewest tokens so far gets the next rule in.
    fn take_turns(&mut self) {
        let mut spent = BTreeMap::<_, usize>::new();
        let mut turns = Vec::new();
        for entry in std::mem::take(&mut self.entries) {
            let spent = spent.entry(rule(&entry.memory).category).or_default();
            turns.push((*spent, entry.clone()));
            *spent += self.least_cost(&entry);
        }
        turns.sort_by_key(|(spent, _)| *spent);
        self.entries = turns.into_iter().map(|(_, entry)| entry).collect();
        self.fit_in_order();
    }

    /// Each rule gets the same share. There are as many shares as there are rules that fit one.
    fn share_equally(&mut self) {
        if self.entries.iter().map(|entry| self.style.cost(entry)).sum::<usize>() <= self.room {
            return;
        }
        let mut least: Vec<_> = self.entries.iter().map(|entry| self.least_cost(entry)).collect();
        least.sort_unstable();
        let count = (1..).zip(least).take_while(|(count, cost)| count * cost <= self.room).count();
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

pub(super) fn rule(memory: &Memory) -> &Rule {
    memory.content.rule.as_ref().expect("only rules are planned")
}

/// What a rule says, for telling whether another says the same.
struct Words {
    terms: Vec<String>,
    decisive: BTreeSet<String>,
}

impl Words {
    fn of(memory: &Memory) -> Self {
        let text = text::head(&memory.content.text(), 2000).to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric());
        let decisive =
            words.filter(|word| listed(DECISIVE, word) || word.contains(char::is_numeric));
        let mut terms = terms::of(&text);
        terms.extend(
            (memory.content.body.len() > 1000)
                .then(|| crate::Digest::of(&memory.content.body).as_str().to_owned()),
        );
        Self { decisive: decisive.map(str::to_owned).collect(), terms }
    }

    /// One other word can be the whole point of a rule, and so can their order. So this must say
    /// nothing that `other` does not, in the same order, and most of what it does.
    fn is_nearly(&self, other: &Self) -> bool {
        let mut theirs = other.terms.iter();
        !self.terms.is_empty()
            && self.decisive == other.decisive
            && self.terms.len() * 4 >= other.terms.len() * 3
            && self.terms.iter().all(|term| theirs.any(|their| their == term))
    }
}
