//! The arguments of each tool. Their doc comments are what the model reads.

use rutter_core::rules::Rule;
use rutter_core::{Authority, Category, GuardMode, Hydration, Kind, Store};
use schemars::JsonSchema;
use serde::Deserialize;

/// The most memories or passages that one search gives.
const MAX_LIMIT: usize = 25;

/// The most memories on one page of a list.
const MAX_LISTED: usize = 100;

/// The most turns on either side of a passage.
const MAX_AROUND: usize = 3;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Recall {
    /// Words, an error message or a path.
    pub(super) query: String,
    /// The most memories to give, up to 25. The default is 5.
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    pub(super) limit: Option<usize>,
    /// Only this kind: gotcha, decision, learning, blocker or rule.
    #[schemars(with = "Option<String>", extend("enum" = Kind::WORDS))]
    pub(super) kind: Option<Kind>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct History {
    /// A question, or words that were used. Without it, the latest turns are given.
    #[serde(default)]
    pub(super) query: String,
    /// The most passages to give. The default is 5.
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    pub(super) limit: Option<usize>,
    /// Also give up to 3 turns before and after each passage.
    #[schemars(range(max = MAX_AROUND))]
    pub(super) around: Option<usize>,
    /// Only on this day or later, like 2026-01-31.
    pub(super) since: Option<String>,
    /// Only on this day or earlier.
    pub(super) until: Option<String>,
    /// Only in the host of this name, such as claude.
    pub(super) host: Option<String>,
    /// Only on this branch.
    pub(super) branch: Option<String>,
    /// Only turns that touched this file, folder or glob, from the project's root.
    pub(super) path: Option<String>,
    /// Only in the session with this id.
    pub(super) session: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Remember {
    /// One line that says it.
    pub(super) title: String,
    /// The details and the reason.
    #[serde(default)]
    pub(super) body: String,
    /// gotcha, decision, learning (the default), blocker, or rule. A rule waits for the user to accept it.
    #[schemars(with = "Option<String>", extend("enum" = Kind::WORDS))]
    pub(super) kind: Option<Kind>,
    /// Files, folders or globs that it concerns, from the project's root.
    #[serde(default)]
    pub(super) paths: Vec<String>,
    /// Labels.
    #[serde(default)]
    pub(super) tags: Vec<String>,
    /// local (this project on this machine, the default), team, user (all of the user's projects), machine (the same, but never synced), or daemon (the organisation's, if there is one).
    #[schemars(with = "Option<String>", extend("enum" = Store::WORDS))]
    pub(super) store: Option<Store>,
    /// The ids of memories that this one replaces. They are retired.
    #[serde(default)]
    pub(super) replaces: Vec<String>,
    /// The last day on which it holds, like 2026-01-31.
    pub(super) until: Option<String>,
    /// For a rule: absolute or default.
    #[schemars(with = "Option<String>", extend("enum" = Authority::WORDS))]
    pub(super) authority: Option<Authority>,
    /// For a rule: preference, behavior, agent, format, knowledge or context.
    #[schemars(with = "Option<String>", extend("enum" = Category::WORDS))]
    pub(super) category: Option<Category>,
    /// For a rule: from 0 to 100.
    #[schemars(range(max = Rule::MAX_PRIORITY))]
    pub(super) priority: Option<u8>,
    /// For a rule: the languages, hosts or paths where it holds.
    #[serde(default)]
    pub(super) scopes: Vec<String>,
    /// For a rule: commands to stop before they run, each a program with arguments, like "git push --force".
    #[serde(default)]
    pub(super) forbid_commands: Vec<String>,
    /// For a rule: files, folders or globs that must not be written, from the project's root.
    #[serde(default)]
    pub(super) forbid_paths: Vec<String>,
    /// For what a rule forbids: block (the default), or remind to stop only the first try.
    #[schemars(with = "Option<String>", extend("enum" = GuardMode::WORDS))]
    pub(super) guard: Option<GuardMode>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Show {
    /// The memory's id, or the start of it.
    pub(super) id: String,
    /// summary, full (the default), or files to add its anchored files as they were.
    #[schemars(with = "Option<String>", extend("enum" = Hydration::WORDS))]
    pub(super) hydration: Option<Hydration>,
    /// Where to go on, if the last reply was cut short.
    #[serde(default)]
    pub(super) offset: usize,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Keep {
    /// The id in the ask.
    pub(super) id: String,
    /// One sentence that would have spared you the failure.
    pub(super) title: Option<String>,
    /// Details, if one sentence is not enough.
    pub(super) body: Option<String>,
    /// The ids of memories that this one replaces. They are retired.
    #[serde(default)]
    pub(super) replaces: Vec<String>,
    /// The last day on which it holds, like 2026-01-31.
    pub(super) until: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct List {
    /// Only this kind: gotcha, decision, learning, blocker or rule.
    #[schemars(with = "Option<String>", extend("enum" = Kind::WORDS))]
    pub(super) kind: Option<Kind>,
    /// Only this store: local, team, user, machine or daemon.
    #[schemars(with = "Option<String>", extend("enum" = Store::WORDS))]
    pub(super) store: Option<Store>,
    /// Only with all of these tags.
    #[serde(default)]
    pub(super) tags: Vec<String>,
    /// Only about these files or folders, from the project's root.
    #[serde(default)]
    pub(super) paths: Vec<String>,
    /// The most memories to give, up to 100. The default is 25.
    #[schemars(range(min = 1, max = MAX_LISTED))]
    pub(super) limit: Option<usize>,
    /// The id to go on after, from the last reply.
    pub(super) after: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Edit {
    /// The memory's id, or the start of it.
    pub(super) id: String,
    /// The new title.
    pub(super) title: Option<String>,
    /// The whole new body.
    pub(super) body: Option<String>,
    /// The new tags, in place of the old.
    #[serde(default)]
    pub(super) tags: Vec<String>,
    /// The new files, folders or globs, from the project's root, in place of the old.
    #[serde(default)]
    pub(super) paths: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Forget {
    /// The memory's id, or the start of it.
    pub(super) id: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Rules {
    /// Scopes that hold besides the project's languages.
    #[serde(default)]
    pub(super) scopes: Vec<String>,
    /// Paths that you work on, from the project's root.
    #[serde(default)]
    pub(super) paths: Vec<String>,
    /// Where to go on, if the last reply was cut short.
    #[serde(default)]
    pub(super) offset: usize,
}
