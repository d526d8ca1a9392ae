//! Codex CLI.

mod event;
mod patch;
mod transcript;

use std::path::{Path, PathBuf};

use rutter_core::HostId;
use rutter_core::event::{Capabilities, Transcript};
use toml_edit::DocumentMut;

use crate::setup::{Hook, JsonFile, PLUGIN, Registry, Setup, Shortcut};
use crate::transcript::Range;
use crate::{Error, Host, Obstacle, Protocol, Request, User};

/// Codex counts four bytes as a token.
const START_TOKENS: u32 = 100_000;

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
            start_bytes: 3 * START_TOKENS as usize,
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
        let (dir, hook) = (self.dir(user), |event| Hook::new(event, 5));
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
                Hook { matcher: Some("Bash|apply_patch"), ..hook("PostToolUse") },
                hook("Stop"),
                // Codex allows this event no more.
                Hook::new("SessionEnd", 3),
            ],
            allows_reading: false,
            allow_list: None,
            registry: Registry::Toml(dir.join("config.toml")),
            own_files: Shortcut::ALL.iter().map(skill).collect(),
            next_step: Some(HOW_TO_TRUST),
        }
    }

    fn has_plugin(&self, user: &User<'_>) -> bool {
        let config = self.config(user);
        config.get("plugins").and_then(|plugins| plugins.get(PLUGIN)?.get("enabled")?.as_bool())
            == Some(true)
    }

    /// A user can trust the plugin's hooks and not these.
    fn runs_own_hooks(&self, user: &User<'_>) -> bool {
        let setup = self.setup(user);
        let config = self.config(user);
        let has_trusted = |mark: &str| {
            let states = config.get("hooks").and_then(|hooks| hooks.get("state")?.as_table_like());
            states.is_some_and(|states| states.iter().any(|(key, _)| key.starts_with(mark)))
        };
        setup.has_live_hook()
            && (!has_trusted(PLUGIN) || self.obstacle(user, Path::new("")).is_none())
    }

    fn obstacle(&self, user: &User<'_>, _: &Path) -> Option<Obstacle> {
        let (setup, config) = (self.setup(user), self.config(user));
        let is_trusted = |(event, group, handler): &(&str, usize, usize)| {
            let snake: String = event
                .chars()
                .flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_lowercase())])
                .flatten()
                .collect();
            let key =
                format!("{}:{}:{group}:{handler}", setup.hooks_file.path.display(), &snake[1..]);
            let state = config.get("hooks").and_then(|hooks| hooks.get("state")?.get(&key));
            state.is_some_and(|state| {
                state.get("trusted_hash").is_some()
                    && state.get("enabled").and_then(toml_edit::Item::as_bool) != Some(false)
            })
        };
        (!setup.positions().iter().all(is_trusted)).then(|| Obstacle {
            problem: "its hooks are not trusted, and Codex skips those without a word".into(),
            remedy: HOW_TO_TRUST.into(),
        })
    }

    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf> {
        let folders = ["sessions", "archived_sessions"].map(|name| self.dir(user).join(name));
        let files = folders
            .iter()
            .filter(|folder| folder.is_dir())
            .flat_map(|folder| crate::transcript::files_in(folder));
        files
            .filter(|file| transcript::cwd(file).is_some_and(|cwd| cwd.starts_with(root)))
            .collect()
    }
}
