//! Selecting the rules that apply, and fitting them into a host's budget.

use itertools::Itertools;
use rutter_core::recall::relevance;
use rutter_core::rules::{self, Allocation, Omission, ScopeContext};
use rutter_core::settings::Delivery;
use rutter_core::{Authority, Category, HostId, Kind, Memory, Method, Store};

use crate::{Engine, Error, Filter, Result};

/// Whose rules are wanted, and which.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    /// The host.
    pub host: HostId,
    /// The type of subagent, if they are for one.
    pub subagent: Option<String>,
    /// Scopes that hold, besides the project's languages.
    pub scopes: Vec<String>,
    /// Paths that count as touched, from the project's root.
    pub paths: Vec<String>,
    /// Any of these categories; with none, all.
    pub categories: Vec<Category>,
    /// Only this authority.
    pub authority: Option<Authority>,
}

impl Selection {
    /// What the main agent of `host` gets at its start.
    pub fn of(host: HostId) -> Self {
        let (subagent, scopes, paths, categories, authority) = Default::default();
        Self { host, subagent, scopes, paths, categories, authority }
    }
}

/// The rules for one selection.
#[derive(Debug)]
pub struct Rules {
    /// Which arrive, and which do not.
    pub plan: Allocation,
    /// Those that do, in the host's format.
    pub text: String,
    /// How the host gets them.
    pub delivery: Delivery,
    /// What the user should know, if absolute rules go past the budget or `max_rules`.
    pub warning: Option<String>,
    /// Why the daemon's rules are those of the cache.
    pub unreachable: Option<Error>,
}

impl Engine {
    /// The rules for `selection`, with an account of every other rule that binds.
    pub fn rules(&self, selection: &Selection) -> Result<Rules> {
        let (settings, host) = (&self.env.settings.context_injection, selection.host);
        let (delivery, circumstances) =
            (settings.delivery(host).clone(), self.circumstances(selection));
        let mut all = self.list(&Filter { kinds: vec![Kind::Rule], ..Filter::default() }, false)?;
        let (served, unreachable) = self.served_rules();
        all = all.into_iter().chain(served).unique_by(|rule| rule.id.clone()).collect();
        all.sort_by_cached_key(rules::rank);
        let mut passed_over = Vec::new();
        let applying = all.into_iter().filter_map(|rule| {
            match self.omission(&rule, selection, &circumstances) {
                Some(omission) => {
                    passed_over.push((rule, omission));
                    None
                }
                None => Some(rule),
            }
        });
        let mut plan = self.plan(applying, host, true);
        plan.omitted.append(&mut passed_over);
        let text = delivery.style().text(&plan.entries);
        Ok(Rules { warning: self.excess(&plan, &delivery), plan, text, delivery, unreachable })
    }

    /// Writes `text` into the file of `host`, if its method is `file`.
    pub fn write_rules(&self, host: HostId, text: &str) -> Result<()> {
        let delivery = self.env.settings.context_injection.delivery(host);
        let path =
            delivery.injection_path.as_ref().filter(|_| delivery.injection_method == Method::File);
        Ok(path.map_or(Ok(()), |path| self.project.write_context(path, text))?)
    }

    pub(crate) fn gives_rules(&self, host: HostId) -> bool {
        let settings = &self.env.settings.context_injection;
        settings.enabled && settings.delivery(host).enabled
    }

    pub(crate) fn circumstances(&self, selection: &Selection) -> ScopeContext<'_> {
        let Selection { host, subagent, scopes, paths, .. } = selection;
        // A file that is being touched shows its language, however far from the root it is.
        let touched: Vec<_> = paths
            .iter()
            .filter_map(|path| rules::language_of(rutter_core::text::file_name(path)))
            .collect();
        ScopeContext::new(*host, subagent.as_deref(), scopes, || {
            self.project.languages().into_iter().chain(touched).collect()
        })
    }

    /// Why `memory` is not among the rules that compete for room, if it is not.
    pub(crate) fn omission(
        &self,
        memory: &Memory,
        selection: &Selection,
        circumstances: &ScopeContext<'_>,
    ) -> Option<Omission> {
        let (wanted, content) =
            (&self.env.settings.context_injection.rule_selection, &memory.content);
        let is_selected = content.rule.as_ref().is_some_and(|rule| {
            self.gives_rules(selection.host)
                && if matches!(memory.store, Store::User | Store::Daemon)
                    && content.project_id.is_none()
                {
                    wanted.include_global
                } else {
                    wanted.include_project
                }
                && (selection.categories.is_empty()
                    || selection.categories.contains(&rule.category))
                && selection.authority.is_none_or(|authority| authority == rule.authority)
        });
        let is_touched =
            |anchor| selection.paths.iter().any(|path| relevance::overlaps(anchor, path));
        if !is_selected {
            Some(Omission::Selection)
        } else if !circumstances.admits(content) {
            Some(Omission::Scope)
        } else if content.anchors().count() > 0 && !content.anchors().any(is_touched) {
            Some(Omission::Path)
        } else {
            None
        }
    }

    /// Fits `rules`, which come by rank, into the budget of `host`.
    pub(crate) fn plan(
        &self,
        rules: impl Iterator<Item = Memory>,
        host: HostId,
        is_exhaustive: bool,
    ) -> Allocation {
        let settings = &self.env.settings.context_injection;
        let delivery = settings.delivery(host);
        Allocation::of(rules, settings, &delivery.style(), delivery.token_budget, is_exhaustive)
    }

    pub(crate) fn excess(&self, plan: &Allocation, delivery: &Delivery) -> Option<String> {
        let (count, tokens, budget) = (plan.entries.len(), plan.tokens, delivery.token_budget);
        let most = self.env.settings.context_injection.rule_selection.max_rules;
        let excess = if tokens > budget {
            format!("take about {tokens} tokens, over the budget of {budget}")
        } else if count > most {
            format!("number {count}, over the `max_rules` of {most}")
        } else {
            return None;
        };
        Some(format!(
            "Rutter's absolute rules {excess}. They all arrive whole, and leave no room for others."
        ))
    }
}
