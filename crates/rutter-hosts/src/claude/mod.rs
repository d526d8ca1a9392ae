//! Claude Code.

mod event;
pub(crate) mod folders;
mod instructions;
mod rewinds;
mod transcript;
mod wire;

use std::path::{Path, PathBuf};

use rutter_core::event::{Capabilities, Transcript};
use rutter_core::instructions::HostFiles;
use rutter_core::{Adapter, HostId, Profile};
use serde_json::Value;

use crate::settings::read_or_default;
use crate::setup::{
    AllowList, Hook, HookFile, Hooks, JsonFile, PLUGIN, Registry, Setup, Shell, Shortcut,
};
use crate::transcript::{Pieces, Range};
use crate::{Descriptor, Error, Host, Obstacle, Protocol, Request, Situation, User};

const TOOLS: &str = "Bash|PowerShell|Read|Edit|MultiEdit|NotebookEdit|Write|WebFetch";

/// The tools that a guard can stop.
const GUARDED_TOOLS: &str = "Bash|PowerShell|Edit|MultiEdit|NotebookEdit|Write";

/// Claude Code limits the context of each hook separately. Four more hooks at a start therefore
/// make room for 8,000 tokens of rules.
const EXTRA_PAGES: usize = 4;

const HOOK_TIMEOUT_SECONDS: u32 = 5;

const USUAL: Descriptor = Descriptor::usual("claude", "Claude Code");

pub(crate) const ID: HostId = USUAL.profile.id;

const DESCRIPTOR: Descriptor = Descriptor {
    profile: Profile {
        aliases: &["claude-code"],
        settings_key: "claude_code",
        adapter: Adapter::Markdown,
        rules_file: Some(".claude/context.md"),
        token_budget: 8000,
        ..USUAL.profile
    },
    capabilities: Capabilities {
        start_bytes: Capabilities::PORTABLE_BYTES,
        extra_pages: EXTRA_PAGES,
        reports_cwd_after_call: true,
        writes_followed_memory: true,
        ..USUAL.capabilities
    },
    resume_command: Some("claude --resume"),
    start_dir_variable: Some("CLAUDE_PROJECT_DIR"),
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    shell_variables: &["CLAUDE_CODE_CHILD_SESSION"],
    // Before 2.1.172, this is all that tells the agent's shell apart.
    ide_variables: &["CLAUDECODE"],
    ..USUAL
};

pub(crate) struct Claude;

impl Claude {
    /// The file that lists the user's MCP servers and trusted folders.
    fn state_file(user: &User<'_>) -> PathBuf {
        user.dir("CLAUDE_CONFIG_DIR", "").join(".claude.json")
    }
}

impl Protocol for Claude {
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

impl Host for Claude {
    fn dir(&self, user: &User<'_>) -> PathBuf {
        user.dir("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn setup(&self, user: &User<'_>) -> Setup {
        let dir = self.dir(user);
        let hook = |event| Hook::new(event, HOOK_TIMEOUT_SECONDS);
        let command = |shortcut: &Shortcut| {
            let text = format!(
                "---\ndescription: {}\n---\n\n{}\n",
                shortcut.description,
                shortcut.prompt("$ARGUMENTS")
            );
            (dir.join(format!("commands/rutter/{}.md", shortcut.name)), text)
        };
        let hooks = vec![
            Hook { extra_pages: EXTRA_PAGES, ..hook("SessionStart") },
            Hook { extra_pages: EXTRA_PAGES, ..hook("SubagentStart") },
            hook("UserPromptSubmit"),
            Hook { matcher: Some(TOOLS), ..hook("PostToolUse") },
            Hook { matcher: Some(TOOLS), ..hook("PostToolUseFailure") },
            hook("PostToolBatch"),
            hook("Stop"),
            hook("SessionEnd"),
            Hook { matcher: Some(GUARDED_TOOLS), ..hook("PreToolUse") },
        ];
        let settings = JsonFile::strict(dir.join("settings.json"));
        Setup {
            host: self.id(),
            hooks: Hooks::Listed(HookFile::new(
                settings.clone(),
                user.shell(Shell::GitBash),
                hooks,
            )),
            allow_list: Some(AllowList {
                file: settings,
                section: "permissions",
                list: "allow",
                prefix: "mcp__rutter__",
            }),
            registry: Registry::json(JsonFile::strict(Self::state_file(user)), Vec::new()),
            own_files: Shortcut::ALL.iter().map(command).collect(),
            next_step: None,
        }
    }

    fn has_plugin(&self, user: &User<'_>) -> bool {
        read_or_default::<Value>(&self.dir(user).join("settings.json"))["enabledPlugins"][PLUGIN]
            == true
    }

    fn obstacle(&self, user: &User<'_>, root: &Path) -> Option<Obstacle> {
        // The first of these files that has the setting decides.
        let files = [
            root.join(".claude/settings.local.json"),
            root.join(".claude/settings.json"),
            self.dir(user).join("settings.json"),
        ];
        let switch = files.iter().find_map(|file| {
            Some((file, read_or_default::<Value>(file)["disableAllHooks"].as_bool()?))
        });
        if let Some((file, true)) = switch {
            let remedy = format!("take \"disableAllHooks\" out of {}", file.display());
            return Some(Obstacle { problem: "all hooks are switched off".into(), remedy });
        }
        let projects = read_or_default::<Value>(&Self::state_file(user))["projects"].take();
        let trust_answer =
            |dir: &Path| projects[&*dir.to_string_lossy()]["hasTrustDialogAccepted"].as_bool();
        let answers: Vec<_> = root.ancestors().filter_map(trust_answer).collect();
        // Trusting a folder also trusts those below it. With no answer, the user has yet to be asked.
        if answers.is_empty() || answers.contains(&true) {
            return None;
        }
        Some(Obstacle {
            problem: "this folder is not trusted, so interactive sessions run no hooks".into(),
            remedy: "run `claude` here and trust the folder".into(),
        })
    }

    fn instruction_files(&self, user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
        instructions::files(user, situation)
    }

    fn read_pieces(&self, path: &Path, pieces: Pieces<'_>) -> Result<(), Error> {
        transcript::read_pieces(path, pieces)
    }

    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf> {
        transcript::find(&self.dir(user), root)
    }
}
