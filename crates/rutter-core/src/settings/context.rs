//! The settings of standing rules.

use serde::{Deserialize, Serialize};

use crate::rules::Style;
use crate::{Adapter, Compression, Format, HostId, Method, Strategy};

/// Handing standing rules to agents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ContextInjection {
    /// Whether any host gets rules.
    pub enabled: bool,
    /// What each host gets.
    pub tools: Tools,
    /// Which rules are considered.
    pub rule_selection: RuleSelection,
    /// What happens when they do not fit.
    pub token_management: TokenManagement,
}

/// What each host gets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Tools {
    /// Claude Code.
    pub claude_code: Delivery,
    /// Codex CLI.
    pub github_codex: Delivery,
    /// Gemini CLI.
    pub google_gemini: Delivery,
    /// Any tool that uses the neutral hook.
    pub other: Delivery,
}

/// How one host gets its rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("required" = [])))]
pub struct Delivery {
    /// Whether it gets any.
    pub enabled: bool,
    /// Whose format it gets, unless `format` is set.
    pub adapter: Adapter,
    /// The layout of the text.
    pub format: Format,
    /// In place of the layout, the text of one rule, with fields such as `{title}` and `{body}`.
    pub template: Option<String>,
    /// What is done besides delivery by hook.
    pub injection_method: Method,
    /// The file that the `file` method writes, from the project's root.
    pub injection_path: Option<String>,
    /// The most tokens of rules.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub token_budget: usize,
}

/// Which rules are considered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RuleSelection {
    /// Those in the `user` store.
    pub include_global: bool,
    /// Those in the `local` and `team` stores.
    pub include_project: bool,
    /// The most rules, which absolute ones may exceed.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub max_rules: usize,
    /// Whether absolute rules are listed first, and not among the others by priority.
    pub authority_precedence: bool,
}

/// What happens when rules do not fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct TokenManagement {
    /// How the room is shared out.
    pub strategy: Strategy,
    /// How rules are shortened before any is dropped.
    pub compression: Compression,
    /// Whether absolute rules arrive past the budget and `max_rules`.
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
    /// The only files that a configuration which came with a clone may have written.
    pub(crate) const USUAL_PATHS: [&str; 2] = [".claude/context.md", ".github/codex/context.txt"];

    /// How its rules are written.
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
        let (tools, rule_selection, token_management) = Default::default();
        Self { enabled: true, tools, rule_selection, token_management }
    }
}

impl Default for Tools {
    fn default() -> Self {
        let [claude_file, codex_file] = Delivery::USUAL_PATHS.map(Some);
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
        let (strategy, compression) = Default::default();
        Self { strategy, compression, absolute_rules_protected: true }
    }
}
