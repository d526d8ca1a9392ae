//! The settings that users can change, and how files and environment variables are merged into them.

mod blocks;
mod context;
mod given;
mod history;
mod keys;
mod layer;
mod resolve;
mod services;
#[cfg(test)]
mod tests;
mod trust;

use serde::{Deserialize, Serialize};

pub use context::{ContextInjection, Delivery, RuleSelection, TokenManagement, Tools};
pub use history::HistorySettings;
pub use layer::Layer;
pub use resolve::Config;
pub use services::{Daemon, Qdrant};
pub use trust::{Trust, is_loopback};

use crate::{HostId, Hydration, Kind, Roster};

/// Rutter's configuration. Unknown keys are ignored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Settings {
    /// `false` turns off both capture and the injection of memories.
    pub enabled: bool,
    /// How lessons are learned from what agents do.
    pub capture: Capture,
    /// Whether a session leaves a hand-off for the next.
    pub handoff: Handoff,
    /// Whether past conversations are kept on this machine, and how much of them.
    pub history: HistorySettings,
    /// How memories are injected into an agent's context.
    pub injection: Injection,
    /// How standing rules are injected into an agent's context.
    pub context_injection: ContextInjection,
    /// Globs of the files and folders about which hooks store nothing. The lists of all files add up.
    pub private_paths: Vec<String>,
    /// Whether the stores that have a remote are synced in the background when a session starts or ends.
    pub auto_sync: bool,
    /// The git URL that the `user` store is synced with.
    pub user_remote: Option<String>,
    /// The id of this project on a daemon. By default it comes from the remote's URL or the root commit.
    pub project_id: Option<String>,
    /// The daemon that this machine connects to, or runs with `rutter serve`.
    pub daemon: Daemon,
    /// Where `rutter serve` keeps memories, in place of the `user` store.
    pub qdrant: Qdrant,
    /// Where Ollama listens, if not at `http://localhost:11434`.
    pub ollama_host: Option<String>,
    /// The Ollama model that tidies captured titles and answers `rutter recall --answer`.
    pub chat_model: Option<String>,
    /// The Ollama model that improves `rutter recall`.
    pub embedding_model: Option<String>,
}

/// How lessons are learned from what agents do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Capture {
    /// Whether hooks capture lessons.
    pub enabled: bool,
    /// Whether the agent is asked about suggestions.
    pub asks: bool,
    /// Whether what Claude Code writes into its own memory folder is imported as it changes.
    pub claude_memory: bool,
    /// The minimum score at which a lesson becomes a memory.
    #[cfg_attr(test, schemars(range(min = 0, max = 1)))]
    pub threshold: f64,
}

/// Whether a session leaves a hand-off for the next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Handoff {
    /// `false` stops hand-offs from being written and given.
    pub enabled: bool,
}

impl Default for Handoff {
    fn default() -> Self {
        Self { enabled: true }
    }
}

/// How memories are injected into an agent's context.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Injection {
    /// `false` turns off all injection of memories.
    pub enabled: bool,
    /// How much of each memory is injected.
    pub hydration: Hydration,
    /// Which kinds of memory are injected after a tool call.
    pub types: Types,
    /// The factor that thresholds are multiplied by, for each tool.
    pub hook_multipliers: Multipliers,
}

/// Which kinds of memory are injected after a tool call. At most ten memories are: gotchas first, learnings last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Types {
    /// Gotchas: pitfalls, and how to avoid them.
    pub gotcha: Quota,
    /// Decisions: choices, and the reasons for them.
    pub decision: Quota,
    /// Learnings: facts worth knowing.
    pub learning: Quota,
}

/// When memories of one kind are injected, and how many.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("required" = [])))]
pub struct Quota {
    /// Whether memories of this kind are injected.
    pub enabled: bool,
    /// The minimum score that a memory needs to be injected.
    #[cfg_attr(test, schemars(range(min = 0, max = 1)))]
    pub threshold: f64,
    /// The maximum number of memories of this kind after one tool call.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub limit: usize,
}

/// Factors for the thresholds. Below 1 more memories are injected, above 1 fewer. The recommended range is 0.5 to 2.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "PascalCase")]
pub struct Multipliers {
    /// The factor after a file is read or a page is fetched.
    pub read: f64,
    /// The factor after a file is edited.
    pub edit: f64,
    /// The factor after a file is written.
    pub write: f64,
    /// The factor after a shell command.
    pub bash: f64,
}

impl Settings {
    /// The defaults, for a build that supports the hosts on `roster`.
    pub fn of(roster: Roster) -> Self {
        let context_injection =
            ContextInjection { tools: Tools::of(roster), ..ContextInjection::default() };
        Self { context_injection, ..Self::default() }
    }

    /// The hosts that these settings were resolved for.
    pub fn roster(&self) -> Roster {
        self.context_injection.tools.roster
    }

    /// Whether hooks capture lessons, given both the global switch and the one for capture.
    pub fn captures(&self) -> bool {
        self.enabled && self.capture.enabled
    }

    /// Whether hand-offs are written and given. They are made from the journal, so they need capture.
    pub fn hands_off(&self) -> bool {
        self.captures() && self.handoff.enabled
    }

    /// Whether hooks inject memories, given both the global switch and the one for injection.
    pub fn injects(&self) -> bool {
        self.enabled && self.injection.enabled
    }

    /// Whether `host` gets standing rules. They do not depend on `enabled`.
    pub fn gives_rules(&self, host: HostId) -> bool {
        self.context_injection.enabled && self.context_injection.delivery(host).enabled
    }
}

impl Injection {
    /// The maximum number of memories after one call, even if the limits of the kinds add up to more.
    pub const TOTAL_LIMIT: usize = 10;

    /// The kinds that are injected after `action`, by priority, each with its effective threshold.
    pub fn quotas(&self, action: &crate::event::Action) -> impl Iterator<Item = (Kind, Quota)> {
        use crate::event::Action::{Edit, Fetch, Read, Shell, Write};
        let Types { gotcha, decision, learning } = &self.types;
        let multiplier = match action {
            Read(_) | Fetch(_) => self.hook_multipliers.read,
            Edit(_) => self.hook_multipliers.edit,
            Write(_) => self.hook_multipliers.write,
            Shell(_) => self.hook_multipliers.bash,
        };
        let quotas =
            [(Kind::Gotcha, *gotcha), (Kind::Decision, *decision), (Kind::Learning, *learning)];
        quotas.into_iter().filter(|(_, quota)| quota.enabled).map(move |(kind, quota)| {
            let limit = quota.limit.min(Self::TOTAL_LIMIT);
            (kind, Quota { threshold: quota.threshold * multiplier, limit, ..quota })
        })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            capture: Capture::default(),
            handoff: Handoff::default(),
            history: HistorySettings::default(),
            injection: Injection::default(),
            context_injection: ContextInjection::default(),
            private_paths: Vec::new(),
            auto_sync: false,
            user_remote: None,
            project_id: None,
            daemon: Daemon::default(),
            qdrant: Qdrant::default(),
            ollama_host: None,
            chat_model: None,
            embedding_model: None,
        }
    }
}

impl Default for Capture {
    fn default() -> Self {
        Self { enabled: true, asks: true, claude_memory: true, threshold: 0.6 }
    }
}

impl Default for Injection {
    fn default() -> Self {
        Self {
            enabled: true,
            hydration: Hydration::default(),
            types: Types::default(),
            hook_multipliers: Multipliers::default(),
        }
    }
}

impl Default for Types {
    fn default() -> Self {
        Self {
            gotcha: Quota { enabled: true, threshold: 0.2, limit: 5 },
            decision: Quota { enabled: false, threshold: 0.35, limit: 3 },
            learning: Quota { enabled: false, threshold: 0.4, limit: 2 },
        }
    }
}

impl Default for Multipliers {
    fn default() -> Self {
        Self { read: 1.0, edit: 0.8, write: 0.8, bash: 1.2 }
    }
}
