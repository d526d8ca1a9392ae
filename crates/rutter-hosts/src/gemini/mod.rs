//! Gemini CLI.

mod compression;
mod document;
mod event;
mod instructions;
mod transcript;

use std::path::{Path, PathBuf};

use rutter_core::event::{Capabilities, Reply, Transcript};
use rutter_core::instructions::HostFiles;
use rutter_core::{Digest, HostId};
use serde_json::{Value, json};

use crate::settings::read_or_default;
use crate::setup::{ALLOWED_TOOLS, Hook, JsonFile, MARK, Registry, Setup, Shortcut};
use crate::transcript::{Pieces, Range};
use crate::{Error, Host, Obstacle, Protocol, Request, Situation, User, payload};

const HOOK_TIMEOUT_MILLISECONDS: u32 = 5000;

/// Gemini does not anchor a tool matcher, so this one has its own anchors.
const TOOLS: &str = "^(run_shell_command|read_file|replace|write_file|invoke_agent)$";

/// The tools that a guard can stop.
const GUARDED_TOOLS: &str = "^(run_shell_command|replace|write_file)$";

pub(crate) struct Gemini;

impl Protocol for Gemini {
    /// Nothing is injected at a start. Gemini loses that context after `/clear`. In a headless run
    /// it joins the context to the prompt, and resuming then drops both from the history.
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

    fn answer(&self, event_name: &str, reply: &Reply) -> String {
        let Some(reason) = &reply.denial else { return payload::answer(event_name, reply) };
        json!({ "decision": "deny", "reason": reason, "systemMessage": reply.notice }).to_string()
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
        let hook = |event| Hook::new(event, HOOK_TIMEOUT_MILLISECONDS);
        let command = |shortcut: &Shortcut| {
            let text = format!(
                "description = \"{}\"\nprompt = '''\n{}\n'''\n",
                shortcut.description,
                shortcut.prompt("{{args}}")
            );
            (dir.join(format!("commands/rutter/{}.toml", shortcut.name)), text)
        };
        // Tools are allowed by a policy, because the list in the settings is deprecated and causes a
        // warning at each start. The policy gives full tool names, because Gemini warns that the
        // short names that go with `mcpName` may be typos.
        let allow = |tool| {
            format!(
                "\n[[rule]]\ntoolName = \"mcp_rutter_{tool}\"\ndecision = \"allow\"\npriority = 100\n"
            )
        };
        let policy = (
            dir.join("policies/rutter.toml"),
            format!("# {MARK}\n{}", ALLOWED_TOOLS.map(allow).concat()),
        );
        Setup {
            host: HostId::Gemini,
            hooks_file: settings.clone(),
            hooks: vec![
                hook("SessionStart"),
                hook("BeforeAgent"),
                Hook { matcher: Some(TOOLS), ..hook("AfterTool") },
                hook("AfterAgent"),
                // The automatic `PreCompress` fires before every request, whether or not it compresses.
                Hook { matcher: Some("manual"), ..hook("PreCompress") },
                hook("SessionEnd"),
                Hook { matcher: Some(GUARDED_TOOLS), ..hook("BeforeTool") },
            ],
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
        let is_disabled = read_or_default::<Value>(&file)["hooksConfig"]["enabled"] == false;
        is_disabled.then(|| Obstacle {
            problem: "all hooks are switched off".into(),
            remedy: format!("set \"hooksConfig.enabled\" to true in {}", file.display()),
        })
    }

    fn instruction_files(&self, user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
        instructions::files(user, situation)
    }

    fn read_pieces(&self, path: &Path, pieces: Pieces<'_>) -> Result<(), Error> {
        transcript::read_pieces(path, pieces)
    }

    fn resume_command(&self) -> &'static str {
        "gemini --resume"
    }

    fn session_variable(&self) -> &'static str {
        "GEMINI_SESSION_ID"
    }

    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf> {
        let root_digest = Digest::of(&*root.to_string_lossy());
        let mut transcripts = Vec::new();
        for folder in std::fs::read_dir(self.dir(user).join("tmp")).into_iter().flatten().flatten()
        {
            let is_in_root = match transcript::project_of(&folder.path()) {
                Some(project) => project.starts_with(root),
                // Older clients name the folder after the SHA-256 of the project's path.
                None => folder.file_name().to_string_lossy().starts_with(root_digest.as_str()),
            };
            let chats = folder.path().join("chats");
            if is_in_root && chats.is_dir() {
                transcripts.extend(crate::transcript::files_in(&chats));
            }
        }
        transcripts
    }
}
