//! The settings of standing rules.

use serde::{Deserialize, Serialize};

use crate::rules::Style;
use crate::{Adapter, Compression, Format, HostId, Method, Strategy};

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

/// How each host gets its rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Tools {
    /// The settings for Claude Code.
    pub claude_code: Delivery,
    /// The settings for Codex CLI.
    pub github_codex: Delivery,
    /// The settings for Gemini CLI.
    pub google_gemini: Delivery,
    /// The settings for any host that uses the neutral hook.
    pub other: Delivery,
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
        match host {
            HostId::Claude => &self.tools.claude_code,
            HostId::Codex => &self.tools.github_codex,
            HostId::Gemini => &self.tools.google_gemini,
            HostId::Other => &self.tools.other,
        }
    }
}

impl Delivery {
    /// The format and template that this host's rules are rendered with.
    pub fn style(&self) -> Style<'_> {
        Style { format: self.format, template: self.template.as_deref() }
    }

    fn new(
        adapter: Adapter,
        injection_method: Method,
        path: Option<&str>,
        token_budget: usize,
    ) -> Self {
        let injection_path = path.map(str::to_owned);
        Self {
            enabled: true,
            adapter,
            format: adapter.format(),
            template: None,
            injection_method,
            injection_path,
            token_budget,
        }
    }
}

impl Adapter {
    pub(super) fn format(self) -> Format {
        match self {
            Self::Claude => Format::Markdown,
            Self::Codex => Format::Plain,
            Self::Gemini => Format::SystemInstruction,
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
        let claude_file = Some(".claude/context.md");
        let codex_file = Some(".github/codex/context.txt");
        Self {
            claude_code: Delivery::new(Adapter::Claude, Method::Hook, claude_file, 8000),
            github_codex: Delivery::new(Adapter::Codex, Method::Hook, codex_file, 4000),
            google_gemini: Delivery::new(Adapter::Gemini, Method::Api, None, 6000),
            other: Delivery::new(Adapter::Codex, Method::Hook, None, 4000),
        }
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
