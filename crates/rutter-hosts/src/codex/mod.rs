//! Codex CLI.

mod event;
mod instructions;
mod patch;
mod transcript;

use std::path::{Path, PathBuf};

use rutter_core::HostId;
use rutter_core::event::{Capabilities, Transcript};
use rutter_core::instructions::HostFiles;
use toml_edit::{DocumentMut, Item, TableLike};

use crate::setup::{Hook, JsonFile, PLUGIN, Registry, Setup, Shortcut};
use crate::transcript::{Pieces, Range};
use crate::{Error, Host, Obstacle, Protocol, Request, Situation, User};

/// The limit that Rutter sets on the context of a start hook. Codex counts four bytes as a token.
const START_TOKENS: u32 = 100_000;

/// Counting fewer bytes to a token than Codex does keeps the context well under the limit.
const START_BYTES: usize = 3 * START_TOKENS as usize;

const TOOLS: &str = "Bash|apply_patch";

const HOOK_TIMEOUT_SECONDS: u32 = 5;

/// Codex does not allow a longer timeout for `SessionEnd`.
const END_TIMEOUT_SECONDS: u32 = 3;

const HOW_TO_TRUST: &str =
    "start `codex` and trust Rutter's hooks when it asks, or review them with /hooks";

pub(crate) struct Codex;

impl Codex {
    fn config(&self, user: &User<'_>) -> DocumentMut {
        let text = std::fs::read_to_string(self.dir(user).join("config.toml"));
        text.unwrap_or_default().parse().unwrap_or_default()
    }
}

impl Protocol for Codex {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            id: HostId::Codex,
            injects_at_start: true,
            start_bytes: START_BYTES,
            extra_pages: 0,
            reports_cwd_after_call: false,
        }
    }

    fn parse(&self, input: &str) -> Result<Option<Request>, Error> {
        event::parse(input)
    }

    fn read_transcript(&self, path: &Path, range: Range) -> Result<Transcript, Error> {
        transcript::read(path, range)
    }
}

impl Host for Codex {
    fn title(&self) -> &'static str {
        "Codex"
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["CODEX_SANDBOX", "CODEX_THREAD_ID"]
    }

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
        Setup {
            host: HostId::Codex,
            hooks_file: JsonFile::strict(dir.join("hooks.json")),
            hooks: vec![
                Hook { context_limit: Some(START_TOKENS), ..hook("SessionStart") },
                Hook { context_limit: Some(START_TOKENS), ..hook("SubagentStart") },
                hook("UserPromptSubmit"),
                Hook { matcher: Some(TOOLS), ..hook("PostToolUse") },
                hook("Stop"),
                Hook::new("SessionEnd", END_TIMEOUT_SECONDS),
                Hook { matcher: Some(TOOLS), ..hook("PreToolUse") },
            ],
            allow_list: None,
            registry: Registry::Toml(dir.join("config.toml")),
            own_files: Shortcut::ALL.iter().map(skill).collect(),
            next_step: Some(HOW_TO_TRUST),
        }
    }

    fn has_plugin(&self, user: &User<'_>) -> bool {
        let config = self.config(user);
        let enabled = config.get("plugins").and_then(|plugins| plugins.get(PLUGIN)?.get("enabled"));
        enabled.and_then(Item::as_bool) == Some(true)
    }

    /// Codex runs only trusted hooks, and a user may have trusted the plugin's but not those of `init`.
    fn runs_own_hooks(&self, user: &User<'_>) -> bool {
        if !self.setup(user).has_live_hook() {
            return false;
        }
        let config = self.config(user);
        let trusts_plugin = trust_states(&config)
            .is_some_and(|states| states.iter().any(|(key, _)| key.starts_with(PLUGIN)));
        !trusts_plugin || self.obstacle(user, Path::new("")).is_none()
    }

    fn obstacle(&self, user: &User<'_>, _: &Path) -> Option<Obstacle> {
        let setup = self.setup(user);
        let config = self.config(user);
        let hooks_file = setup.hooks_file.path.display();
        let is_trusted = |(event, group, handler): &(&str, usize, usize)| {
            let key = format!("{hooks_file}:{}:{group}:{handler}", snake_case(event));
            let state = trust_states(&config).and_then(|states| states.get(&key));
            state.is_some_and(|state| {
                let is_disabled = state.get("enabled").and_then(Item::as_bool) == Some(false);
                state.get("trusted_hash").is_some() && !is_disabled
            })
        };
        if setup.positions().iter().all(is_trusted) {
            return None;
        }
        Some(Obstacle {
            problem: "its hooks are not trusted, and Codex skips those without a word".into(),
            remedy: HOW_TO_TRUST.into(),
        })
    }

    fn instruction_files(&self, user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
        instructions::files(user, situation)
    }

    fn read_pieces(&self, path: &Path, pieces: Pieces<'_>) -> Result<(), Error> {
        transcript::read_pieces(path, pieces)
    }

    fn resume_command(&self) -> &'static str {
        "codex resume"
    }

    fn session_variable(&self) -> &'static str {
        "CODEX_THREAD_ID"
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

/// The table in which Codex records which hooks the user has trusted.
fn trust_states(config: &DocumentMut) -> Option<&dyn TableLike> {
    config.get("hooks")?.get("state")?.as_table_like()
}

/// Turns an event name such as `SessionStart` into `session_start`.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for character in name.chars() {
        if character.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(character.to_ascii_lowercase());
    }
    snake
}
