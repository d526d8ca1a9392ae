//! Which rules apply to a host, an agent and the paths that it works on.

use std::collections::BTreeSet;

use super::{Allocation, Omission, ScopeContext, language_of};
use crate::recall::relevance;
use crate::settings::Settings;
use crate::{Authority, Category, HostId, Memory, text};

/// Whose rules are wanted, and which of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    /// The host, which has its own token budget and can be a rule's scope.
    pub host: HostId,
    /// The type of subagent, if the rules are for one.
    pub subagent: Option<String>,
    /// Scopes that hold, besides the project's languages.
    pub scopes: Vec<String>,
    /// The paths that count as touched, relative to the project's root.
    pub paths: Vec<String>,
    /// Only rules in any of these categories. An empty list allows all.
    pub categories: Vec<Category>,
    /// Only rules with this authority.
    pub authority: Option<Authority>,
}

impl Selection {
    /// What the main agent of `host` gets at its start.
    pub fn of(host: HostId) -> Self {
        Self {
            host,
            subagent: None,
            scopes: Vec::new(),
            paths: Vec::new(),
            categories: Vec::new(),
            authority: None,
        }
    }
}

/// Tests rules against a [`Selection`] and the user's settings.
pub struct Selector<'a> {
    selection: &'a Selection,
    settings: &'a Settings,
    scopes: ScopeContext<'a>,
}

impl<'a> Selector<'a> {
    /// `languages` finds the project's languages. It is called only if a rule has such a scope.
    pub fn new(
        selection: &'a Selection,
        settings: &'a Settings,
        languages: impl FnOnce() -> BTreeSet<&'static str> + 'a,
    ) -> Self {
        // A touched file shows its language, even where the project's own files do not.
        let touched = selection.paths.iter().filter_map(|path| language_of(text::file_name(path)));
        let all_languages = || languages().into_iter().chain(touched).collect();
        let subagent = selection.subagent.as_deref();
        let scopes = ScopeContext::new(
            settings.roster(),
            selection.host,
            subagent,
            &selection.scopes,
            all_languages,
        );
        Self { selection, settings, scopes }
    }

    /// Why `rule` does not apply, or `None` if it does and so competes for the token budget.
    pub fn omission(&self, rule: &Memory) -> Option<Omission> {
        let is_touched =
            |anchor| self.selection.paths.iter().any(|path| relevance::overlaps(anchor, path));
        let mut anchors = rule.content.anchors().peekable();
        if !self.is_selected(rule) {
            Some(Omission::Selection)
        } else if !self.scopes.admits(&rule.content) {
            Some(Omission::Scope)
        } else if anchors.peek().is_some() && !anchors.any(is_touched) {
            Some(Omission::Path)
        } else {
            None
        }
    }

    fn is_selected(&self, memory: &Memory) -> bool {
        let Some(rule) = &memory.content.rule else { return false };
        let Selection { host, categories, authority, .. } = self.selection;
        let included = &self.settings.context_injection.rule_selection;
        let is_global = memory.is_for_all_projects();
        let is_included =
            if is_global { included.include_global } else { included.include_project };
        self.settings.gives_rules(*host)
            && is_included
            && (categories.is_empty() || categories.contains(&rule.category))
            && authority.is_none_or(|authority| authority == rule.authority)
    }
}

/// A warning for the user if the absolute rules alone exceed the token budget or `max_rules`.
pub fn excess_warning(
    allocation: &Allocation,
    host: HostId,
    settings: &Settings,
) -> Option<String> {
    let budget = settings.context_injection.delivery(host).token_budget;
    let max_rules = settings.context_injection.rule_selection.max_rules;
    let tokens = allocation.tokens;
    let count = allocation.entries.len();
    let excess = if tokens > budget {
        format!("take about {tokens} tokens, over the budget of {budget}")
    } else if count > max_rules {
        format!("number {count}, over the `max_rules` of {max_rules}")
    } else {
        return None;
    };
    Some(format!(
        "Rutter's absolute rules {excess}. They all arrive whole, and leave no room for others."
    ))
}

/// A warning for the user if a rule that applies was left out for lack of room.
pub fn shortfall_warning(allocation: &Allocation, selection: &Selection) -> Option<String> {
    let limit = allocation.omitted.iter().find_map(|(_, omission)| match omission {
        Omission::MaxRules => Some("`max_rules`"),
        Omission::Budget => Some("the token budget"),
        _ => None,
    })?;
    let path = if selection.paths.is_empty() { "" } else { " --path PATH" };
    let command = format!("rutter context --tool {}{path} --explain", selection.host);
    Some(format!("Rutter left out some rules, because of {limit}. `{command}` names them."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hook::examples::memory;
    use crate::rules::Rule;
    use crate::{Content, Kind, Store};

    fn rule(store: Store, scope: &str) -> Memory {
        let rule = Rule { scopes: vec![scope.into()], ..Rule::default() };
        let content = Content { kind: Kind::Rule, rule: Some(rule), ..Content::default() };
        Memory { store, ..memory(1, content) }
    }

    #[test]
    fn a_rule_that_does_not_apply_has_a_reason() {
        let mut settings = Settings::of(crate::Roster::EXAMPLE);
        settings.context_injection.rule_selection.include_global = false;
        let selection =
            Selection { paths: vec!["db/a.sql".into()], ..Selection::of(HostId::new("claude")) };
        let selector = Selector::new(&selection, &settings, || ["rust"].into());
        for (store, scope, expected) in [
            (Store::Local, "rust", None),
            (Store::Local, "sql", None),
            (Store::Local, "db/", None),
            (Store::Local, "web/", Some(Omission::Path)),
            (Store::Local, "codex", Some(Omission::Scope)),
            (Store::User, "rust", Some(Omission::Selection)),
        ] {
            assert_eq!(selector.omission(&rule(store, scope)), expected, "{scope} in {store}");
        }
    }
}
