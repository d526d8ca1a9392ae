//! Gemini CLI.

mod event;
mod transcript;

use std::path::{Path, PathBuf};

use rutter_core::HostId;
use rutter_core::event::{Capabilities, Transcript};
use serde_json::Value;

use crate::payload::peek;
use crate::setup::{Hook, JsonFile, MARK, READ_ONLY_TOOLS, Registry, Setup, Shortcut};
use crate::transcript::Range;
use crate::{Error, Host, Obstacle, Protocol, Request, User};

pub(crate) struct Gemini;

impl Protocol for Gemini {
    /// Context given at a start is lost after `/clear`, and in a headless run it is joined to the
    /// prompt, so that resuming drops the user's words with it.
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            id: HostId::Gemini,
            injects_at_start: false,
            start_bytes: usize::MAX,
            extra_pages: 0,
            reports_cwd_after_call: false,
        }
    }

    fn start_dir_variable(&self) -> Option<&'static str> {
        Some("GEMINI_PROJECT_DIR")
    }

    fn parse(&self, input: &str) -> Result<Option<Request>, Error> {
        event::parse(input)
    }

    fn read_transcript(&self, path: &Path, range: Range) -> Result<Transcript, Error> {
        transcript::read(path, range)
    }
}

impl Host for Gemini {
    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn shell_variables(&self) -> &'static [&'static str] {
        &["GEMINI_CLI"]
    }

    fn dir(&self, user: &User<'_>) -> PathBuf {
        user.dir("GEMINI_CLI_HOME", "").join(".gemini")
    }

    fn setup(&self, user: &User<'_>) -> Setup {
        let dir = self.dir(user);
        let settings = JsonFile { path: dir.join("settings.json"), has_comments: true };
        // Its timeouts are in milliseconds, and its tool matchers are unanchored.
        let hook = |event| Hook::new(event, 5000);
        let command = |shortcut: &Shortcut| {
            let text = format!(
                "description = \"{}\"\nprompt = '''\n{}\n'''\n",
                shortcut.description,
                shortcut.prompt("{{args}}")
            );
            (dir.join(format!("commands/rutter/{}.toml", shortcut.name)), text)
        };
        // Its list of allowed tools in the settings is deprecated, and draws a warning at each start.
        // So does a policy with `mcpName`, whose short tool names it takes for slips.
        let allow = |tool| {
            format!(
                "\n[[rule]]\ntoolName = \"mcp_rutter_{tool}\"\ndecision = \"allow\"\npriority = 100\n"
            )
        };
        let policy = (
            dir.join("policies/rutter.toml"),
            format!("# {MARK}\n{}", READ_ONLY_TOOLS.map(allow).concat()),
        );
        Setup {
            host: HostId::Gemini,
            hooks_file: settings.clone(),
            hooks: vec![
                hook("SessionStart"),
                hook("BeforeAgent"),
                Hook {
                    matcher: Some(
                        "^(run_shell_command|read_file|replace|write_file|invoke_agent)$",
                    ),
                    ..hook("AfterTool")
                },
                hook("AfterAgent"),
                // The automatic one fires before every request, whether or not it compresses.
                Hook { matcher: Some("manual"), ..hook("PreCompress") },
                hook("SessionEnd"),
            ],
            allows_reading: true,
            allow_list: None,
            registry: Registry::Json(settings),
            own_files: Shortcut::ALL.iter().map(command).chain([policy]).collect(),
            next_step: None,
        }
    }

    fn has_plugin(&self, user: &User<'_>) -> bool {
        self.dir(user).join("extensions/rutter").is_dir()
    }

    fn obstacle(&self, user: &User<'_>, _: &Path) -> Option<Obstacle> {
        let file = self.dir(user).join("settings.json");
        (peek::<Value>(&file)["hooksConfig"]["enabled"] == false).then(|| Obstacle {
            problem: "all hooks are switched off".into(),
            remedy: format!("set \"hooksConfig.enabled\" to true in {}", file.display()),
        })
    }

    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf> {
        let folders = std::fs::read_dir(self.dir(user).join("tmp"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let is_ours = |folder: &PathBuf| match transcript::project_of(folder) {
            Some(project) => project.starts_with(root),
            // Older clients name the folder after the SHA-256 of the project's path.
            None => folder.file_name().is_some_and(|name| {
                name.to_string_lossy()
                    .starts_with(rutter_core::Digest::of(&*root.to_string_lossy()).as_str())
            }),
        };
        let chats = folders
            .filter(is_ours)
            .map(|folder| folder.join("chats"))
            .filter(|chats| chats.is_dir());
        chats.flat_map(|chats| crate::transcript::files_in(&chats)).collect()
    }
}
