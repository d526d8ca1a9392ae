//! The settings of standing rules.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::rules::Style;
use crate::{Adapter, Compression, Format, HostId, Method, Profile, Roster, Strategy};

/// How standing rules are injected into an agent's context.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ContextInjection {
    /// Whether any host gets rules.
    pub enabled: bool,
    /// How each host gets its rules.
    pub tools: Tools,
    /// Which rules are considered.
    pub rule_selection: RuleSelection,
    /// What happens when the rules exceed the token budget.
    pub token_management: TokenManagement,
}

/// How each host gets its rules, by its name. A tool that uses the neutral hook has the settings of
/// `other`, except those that are given under its own name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Tools {
    by_key: BTreeMap<String, Delivery>,
    #[serde(skip)]
    pub(super) roster: Roster,
}

/// How one host gets its rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("required" = [])))]
pub struct Delivery {
    /// Whether this host gets rules.
    pub enabled: bool,
    /// The adapter that chooses the format, unless `format` is set.
    pub adapter: Adapter,
    /// The layout of the text.
    pub format: Format,
    /// A template for each rule, with fields such as `{title}` and `{body}`. It replaces `format`.
    pub template: Option<String>,
    /// How rules are delivered in addition to the hook.
    pub injection_method: Method,
    /// The file that the `file` method writes, relative to the project's root.
    pub injection_path: Option<String>,
    /// The maximum number of tokens that the rules may take.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub token_budget: usize,
}

/// Which rules are considered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RuleSelection {
    /// Whether rules in the `user` store are considered.
    pub include_global: bool,
    /// Whether rules in the `local` and `team` stores are considered.
    pub include_project: bool,
    /// The maximum number of rules. Absolute rules may exceed it.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub max_rules: usize,
    /// Whether absolute rules are listed first, and not among the others by priority.
    pub authority_precedence: bool,
}

/// What happens when the rules exceed the token budget.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct TokenManagement {
    /// How the token budget is divided among the rules.
    pub strategy: Strategy,
    /// How rules are shortened before any is dropped.
    pub compression: Compression,
    /// Whether absolute rules are injected even beyond the token budget and `max_rules`.
    pub absolute_rules_protected: bool,
}

impl ContextInjection {
    /// How `host` gets its rules.
    pub fn delivery(&self, host: HostId) -> &Delivery {
        let Tools { by_key, roster } = &self.tools;
        let own = by_key.get(roster.settings_key(&host));
        own.unwrap_or_else(|| &by_key[Profile::OTHER.settings_key])
    }
}

impl Tools {
    /// The defaults of the hosts on `roster`.
    pub(super) fn of(roster: Roster) -> Self {
        let defaults = |host: &Profile| (host.settings_key.to_owned(), Delivery::of(host));
        Self { by_key: roster.profiles().map(defaults).collect(), roster }
    }

    /// Each host on the roster, and each other tool that has settings of its own.
    pub fn hosts(&self) -> impl Iterator<Item = HostId> {
        self.by_key.keys().filter_map(|key| self.roster.identify(key).ok())
    }
}

impl Delivery {
    /// The format and template that this host's rules are rendered with.
    pub fn style(&self) -> Style<'_> {
        Style { format: self.format, template: self.template.as_deref() }
    }

    fn of(host: &Profile) -> Self {
        Self {
            enabled: true,
            adapter: host.adapter,
            format: host.adapter.format(),
            template: None,
            injection_method: host.method,
            injection_path: host.rules_file.map(str::to_owned),
            token_budget: host.token_budget,
        }
    }
}

impl Adapter {
    pub(super) fn format(self) -> Format {
        match self {
            Self::Markdown => Format::Markdown,
            Self::Plain => Format::Plain,
            Self::SystemInstruction => Format::SystemInstruction,
        }
    }
}

impl Default for ContextInjection {
    fn default() -> Self {
        Self {
            enabled: true,
            tools: Tools::default(),
            rule_selection: RuleSelection::default(),
            token_management: TokenManagement::default(),
        }
    }
}

impl Default for Tools {
    fn default() -> Self {
        Self::of(Roster::default())
    }
}

impl Default for RuleSelection {
    fn default() -> Self {
        Self {
            include_global: true,
            include_project: true,
            max_rules: 50,
            authority_precedence: true,
        }
    }
}

impl Default for TokenManagement {
    fn default() -> Self {
        Self {
            strategy: Strategy::default(),
            compression: Compression::default(),
            absolute_rules_protected: true,
        }
    }
}
