//! Gemini CLI.

mod compression;
mod document;
mod event;
mod instructions;
mod rewinds;
mod transcript;

use std::path::{Path, PathBuf};

use rutter_core::event::{Capabilities, Reply, Transcript};
use rutter_core::instructions::HostFiles;
use rutter_core::{Adapter, Digest, Method, Profile};
use serde_json::{Value, json};

use crate::settings::read_or_default;
use crate::setup::{
    ALLOWED_TOOLS, Hook, HookFile, Hooks, JsonFile, MARK, Registry, Setup, Shell, Shortcut, Syntax,
};
use crate::transcript::{Pieces, Range};
use crate::{Descriptor, Error, Host, Obstacle, Protocol, Request, Situation, User, payload};

const HOOK_TIMEOUT_MILLISECONDS: u32 = 5000;

/// Gemini does not anchor a tool matcher, so this one has its own anchors.
const TOOLS: &str = "^(run_shell_command|read_file|replace|write_file|invoke_agent)$";

/// The tools that a guard can stop.
const GUARDED_TOOLS: &str = "^(run_shell_command|replace|write_file)$";

const USUAL: Descriptor = Descriptor::usual("gemini", "Gemini CLI");

const DESCRIPTOR: Descriptor = Descriptor {
    profile: Profile {
        aliases: &["gemini-cli"],
        settings_key: "google_gemini",
        adapter: Adapter::SystemInstruction,
        method: Method::Api,
        token_budget: 6000,
        ..USUAL.profile
    },
    // Gemini loses the context of a start after `/clear`. In a headless run it joins that context
    // to the prompt, and resuming then drops both from the history.
    capabilities: Capabilities { injects_at_start: false, ..USUAL.capabilities },
    resume_command: Some("gemini --resume"),
    start_dir_variable: Some("GEMINI_PROJECT_DIR"),
    session_variable: Some("GEMINI_SESSION_ID"),
    shell_variables: &["GEMINI_CLI"],
    ..USUAL
};

pub(crate) struct Gemini;

impl Protocol for Gemini {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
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
    fn dir(&self, user: &User<'_>) -> PathBuf {
        user.dir("GEMINI_CLI_HOME", "").join(".gemini")
    }

    fn setup(&self, user: &User<'_>) -> Setup {
        let dir = self.dir(user);
        let settings = JsonFile { path: dir.join("settings.json"), syntax: Syntax::Comments };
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
        let hooks = vec![
            hook("SessionStart"),
            hook("BeforeAgent"),
            Hook { matcher: Some(TOOLS), ..hook("AfterTool") },
            hook("AfterAgent"),
            // The automatic `PreCompress` fires before every request, whether or not it compresses.
            Hook { matcher: Some("manual"), ..hook("PreCompress") },
            hook("SessionEnd"),
            Hook { matcher: Some(GUARDED_TOOLS), ..hook("BeforeTool") },
        ];
        // Gemini hides variables that look like secrets from a server, unless its entry names them.
        let secrets = json!({ "RUTTER_DAEMON_TOKEN": "${RUTTER_DAEMON_TOKEN:-}" });
        Setup {
            host: self.id(),
            hooks: Hooks::Listed(HookFile::new(
                settings.clone(),
                user.shell(Shell::PowerShell),
                hooks,
            )),
            allow_list: None,
            registry: Registry::json(settings, vec![("env", secrets)]),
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
