//! What users can set, and how files and variables come together into one value for each key.

mod context;
mod keys;
mod layer;
mod resolve;
mod services;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use context::{ContextInjection, Delivery, RuleSelection, TokenManagement, Tools};
pub use layer::{Layer, Trust, is_loopback};
pub use resolve::Config;
pub use services::{Daemon, Qdrant};

use crate::{Hydration, Kind};

/// Rutter's configuration. Unknown keys are ignored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Settings {
    /// `false` turns off both capture and the injection of memories.
    pub enabled: bool,
    /// Learning from what agents do.
    pub capture: Capture,
    /// Handing memories to agents.
    pub injection: Injection,
    /// Handing standing rules to agents.
    pub context_injection: ContextInjection,
    /// Whether the stores that have a remote are synced in the background when a session starts or ends.
    pub auto_sync: bool,
    /// The git URL that the `user` store is synced with.
    pub user_remote: Option<String>,
    /// What a daemon calls this project, in place of its remote's URL or its root commit.
    pub project_id: Option<String>,
    /// The daemon that this machine uses, or is.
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

/// Learning from what agents do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Capture {
    /// Whether hooks learn.
    pub enabled: bool,
    /// The least score at which a lesson becomes a memory.
    #[cfg_attr(test, schemars(range(min = 0, max = 1)))]
    pub threshold: f64,
}

/// Handing memories to agents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Injection {
    /// `false` silences all injection of memories.
    pub enabled: bool,
    /// How much of each memory is injected.
    pub hydration: Hydration,
    /// What is injected after a tool call.
    pub types: Types,
    /// What each threshold is multiplied by, after each tool.
    pub hook_multipliers: Multipliers,
}

/// What is injected after a tool call. Of the ten places, gotchas get the first and learnings the last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Types {
    /// Traps, and the ways around them.
    pub gotcha: Quota,
    /// Choices and their reasons.
    pub decision: Quota,
    /// Metadata worth knowing.
    pub learning: Quota,
}

/// When memories of one kind are injected, and how many.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("required" = [])))]
pub struct Quota {
    /// Whether any are.
    pub enabled: bool,
    /// The least score.
    #[cfg_attr(test, schemars(range(min = 0, max = 1)))]
    pub threshold: f64,
    /// The most after one call.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub limit: usize,
}

/// Under 1 lets more memories through, over 1 fewer. From 0.5 to 2 is recommended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "PascalCase")]
pub struct Multipliers {
    /// After a file is read or a page is fetched.
    pub read: f64,
    /// After a file is edited.
    pub edit: f64,
    /// After a file is written.
    pub write: f64,
    /// After a shell command.
    pub bash: f64,
}

impl Settings {
    /// Whether hooks learn.
    pub fn captures(&self) -> bool {
        self.enabled && self.capture.enabled
    }

    /// Whether hooks inject memories.
    pub fn injects(&self) -> bool {
        self.enabled && self.injection.enabled
    }
}

impl Injection {
    /// The most memories after one call, whatever the limits of their kinds add up to.
    pub const TOTAL_LIMIT: usize = 10;

    /// The kinds that are injected after `action`, by priority, each with its effective threshold.
    pub fn quotas(&self, action: &crate::event::Action) -> impl Iterator<Item = (Kind, Quota)> {
        use crate::event::Action::{Edit, Fetch, Read, Shell, Write};
        let (Types { gotcha, decision, learning }, by) = (&self.types, &self.hook_multipliers);
        let multiplier = match action {
            Read(_) | Fetch(_) => by.read,
            Edit { .. } => by.edit,
            Write { .. } => by.write,
            Shell(_) => by.bash,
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
        let (capture, injection, context_injection) = Default::default();
        Self {
            enabled: true,
            capture,
            injection,
            context_injection,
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
        Self { enabled: true, threshold: 0.6 }
    }
}

impl Default for Injection {
    fn default() -> Self {
        let (hydration, types, hook_multipliers) = Default::default();
        Self { enabled: true, hydration, types, hook_multipliers }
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
