//! Codex CLI.

mod event;
mod instructions;
mod rewinds;
mod transcript;
mod trust;

use std::path::{Path, PathBuf};

use rutter_core::Profile;
use rutter_core::event::{Capabilities, Transcript};
use rutter_core::instructions::HostFiles;
use toml_edit::{DocumentMut, InlineTable, Item};

use crate::setup::{Hook, HookFile, Hooks, JsonFile, PLUGIN, Registry, Setup, Shell, Shortcut};
use crate::transcript::{Pieces, Range};
use crate::{Descriptor, Error, Host, Obstacle, Protocol, Request, Situation, System, User};

/// The limit that Rutter sets on the context of a start hook. Codex counts four bytes as a token.
const START_TOKENS: u32 = 100_000;

/// Counting fewer bytes to a token than Codex does keeps the context well under the limit.
const START_BYTES: usize = 3 * START_TOKENS as usize;

const TOOLS: &str = "Bash|apply_patch";

const HOOK_TIMEOUT_SECONDS: u32 = 5;

/// Codex does not allow a longer timeout for `SessionEnd`.
const END_TIMEOUT_SECONDS: u32 = 3;

/// Codex clears the environment of an MCP server, except for the variables that its entry names.
/// These decide which memories and settings the server finds.
const SERVER_VARIABLES: [&str; 16] = [
    "CODEX_HOME",
    "OLLAMA_HOST",
    "RUTTER_CONTEXT_INJECTION_ENABLED",
    "RUTTER_DAEMON_CA_FILE",
    "RUTTER_DAEMON_TIMEOUT_MS",
    "RUTTER_DAEMON_TOKEN",
    "RUTTER_DAEMON_URL",
    "RUTTER_EMBEDDING_MODEL",
    "RUTTER_ENABLED",
    "RUTTER_HISTORY_ENABLED",
    "RUTTER_OLLAMA_HOST",
    "RUTTER_PRIVATE_PATHS",
    "RUTTER_PROJECT_ID",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

/// The names of the feature that turns hooks on, the current one first.
const FEATURE_NAMES: [&str; 2] = ["hooks", "codex_hooks"];

const USUAL: Descriptor = Descriptor::usual("codex", "Codex");

const DESCRIPTOR: Descriptor = Descriptor {
    profile: Profile {
        settings_key: "github_codex",
        rules_file: Some(".github/codex/context.txt"),
        ..USUAL.profile
    },
    capabilities: Capabilities { start_bytes: START_BYTES, ..USUAL.capabilities },
    resume_command: Some("codex resume"),
    session_variable: Some("CODEX_THREAD_ID"),
    shell_variables: &["CODEX_SANDBOX", "CODEX_THREAD_ID"],
    ..USUAL
};

pub(crate) struct Codex;

impl Codex {
    fn config(&self, user: &User<'_>) -> DocumentMut {
        let text = std::fs::read_to_string(self.dir(user).join("config.toml"));
        text.unwrap_or_default().parse().unwrap_or_default()
    }
}

impl Protocol for Codex {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn parse(&self, input: &str) -> Result<Option<Request>, Error> {
        event::parse(input)
    }

    fn read_transcript(&self, path: &Path, range: Range) -> Result<Transcript, Error> {
        transcript::read(path, range)
    }
}

impl Host for Codex {
    fn dir(&self, user: &User<'_>) -> PathBuf {
        user.dir("CODEX_HOME", ".codex")
    }

    /// Any change to a hook's entry, or to its position, makes every user trust it again.
    fn setup(&self, user: &User<'_>) -> Setup {
        let dir = self.dir(user);
        let hook = |event| Hook::new(event, HOOK_TIMEOUT_SECONDS);
        let skill = |shortcut @ Shortcut { name, description, .. }: &Shortcut| {
            let prompt = shortcut.prompt("what the user said");
            let text =
                format!("---\nname: rutter-{name}\ndescription: {description}\n---\n\n{prompt}\n");
            (dir.join(format!("skills/rutter-{name}/SKILL.md")), text)
        };
        let hooks = vec![
            Hook { option: Some(("additionalContextLimit", START_TOKENS)), ..hook("SessionStart") },
            Hook {
                option: Some(("additionalContextLimit", START_TOKENS)),
                ..hook("SubagentStart")
            },
            hook("UserPromptSubmit"),
            Hook { matcher: Some(TOOLS), ..hook("PostToolUse") },
            hook("Stop"),
            Hook::new("SessionEnd", END_TIMEOUT_SECONDS),
            Hook { matcher: Some(TOOLS), ..hook("PreToolUse") },
        ];
        let mut file = HookFile::new(JsonFile::strict(dir.join("hooks.json")), Shell::Posix, hooks);
        file.keeps_positions = true;
        if user.system == System::Windows {
            file.lines.push(("commandWindows", Shell::PowerShell));
        }
        // Codex runs the tools that only read without a prompt anyway.
        let approval = InlineTable::from_iter([("approval_mode", "approve")]);
        let extras = vec![
            ("tools", InlineTable::from_iter([("keep", approval)]).into()),
            ("env_vars", SERVER_VARIABLES.into_iter().collect()),
        ];
        Setup {
            host: self.id(),
            hooks: Hooks::Listed(file),
            allow_list: None,
            registry: Registry::Toml { path: dir.join("config.toml"), extras },
            own_files: Shortcut::ALL.iter().map(skill).collect(),
            next_step: Some(trust::REMEDY),
        }
    }

    fn has_plugin(&self, user: &User<'_>) -> bool {
        let config = self.config(user);
        let enabled = config.get("plugins").and_then(|plugins| plugins.get(PLUGIN)?.get("enabled"));
        enabled.and_then(Item::as_bool) == Some(true)
    }

    /// Codex runs only trusted hooks, and a user may have trusted the plugin's but not those of `init`.
    fn runs_own_hooks(&self, user: &User<'_>) -> bool {
        if !self.setup(user).has_live_hook(user) {
            return false;
        }
        let config = self.config(user);
        let trusts_plugin = trust::states(&config)
            .is_some_and(|states| states.iter().any(|(key, _)| key.starts_with(PLUGIN)));
        !trusts_plugin || self.obstacle(user, Path::new("")).is_none()
    }

    fn obstacle(&self, user: &User<'_>, _: &Path) -> Option<Obstacle> {
        let config = self.config(user);
        let features = config.get("features");
        let switch =
            FEATURE_NAMES.iter().find_map(|&name| Some((name, features?.get(name)?.as_bool()?)));
        if let Some((name, false)) = switch {
            let file = self.dir(user).join("config.toml");
            let remedy = format!("take `{name} = false` out of [features] in {}", file.display());
            return Some(Obstacle { problem: "all hooks are switched off".into(), remedy });
        }
        trust::obstacle(&self.setup(user), user, &config)
    }

    fn instruction_files(&self, user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
        instructions::files(user, situation)
    }

    fn read_pieces(&self, path: &Path, pieces: Pieces<'_>) -> Result<(), Error> {
        transcript::read_pieces(path, pieces)
    }

    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for name in ["sessions", "archived_sessions"] {
            let folder = self.dir(user).join(name);
            if folder.is_dir() {
                files.extend(crate::transcript::files_in(&folder));
            }
        }
        files.retain(|file| transcript::start_dir(file).is_some_and(|dir| dir.starts_with(root)));
        files
    }
}
