//! GitHub Copilot CLI.

mod event;
mod instructions;
mod live;
mod tool;
mod transcript;
mod wire;

use std::path::{Path, PathBuf};

use rutter_core::Profile;
use rutter_core::event::{Capabilities, Reply, Transcript};
use rutter_core::instructions::HostFiles;
use serde_json::{Value, json};

use crate::settings::read_or_default;
use crate::setup::{Hook, HookFile, Hooks, JsonFile, Layout, Registry, Setup, Shell};
use crate::transcript::{Pieces, Range};
use crate::{
    Descriptor, Error, ForeignHooks, Host, Obstacle, Protocol, Request, Situation, StrayServer,
    User, claude,
};

const TOOLS: &str = "Bash|Read|Edit|Write|WebFetch|read_bash|read_powershell";

/// The tools that a guard can stop.
const GUARDED_TOOLS: &str = "Bash|Edit|Write";

const HOOK_TIMEOUT_SECONDS: u32 = 5;

const SESSION_VARIABLE: &str = "COPILOT_AGENT_SESSION_ID";

const USUAL: Descriptor = Descriptor::usual("copilot", "Copilot CLI");

const DESCRIPTOR: Descriptor = Descriptor {
    profile: Profile { aliases: &["copilot-cli", "github-copilot"], ..USUAL.profile },
    capabilities: Capabilities { start_bytes: 40_000, ..USUAL.capabilities },
    resume_command: Some("copilot --resume"),
    session_variable: Some(SESSION_VARIABLE),
    shell_variables: &["COPILOT_CLI"],
    asks_before_tools: true,
    foreign_hooks: Some(ForeignHooks { of: claude::ID, include_users: false }),
    ..USUAL
};

pub(crate) struct Copilot;

impl Protocol for Copilot {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn parse(&self, input: &str) -> Result<Option<Request>, Error> {
        event::parse(input, None)
    }

    fn parse_for(&self, user: &User<'_>, input: &str) -> Result<Option<Request>, Error> {
        event::parse(input, Some(&self.dir(user)))
    }

    /// The variable alone is not enough: a Claude Code that Copilot's agent starts inherits it.
    fn has_sent(&self, user: &User<'_>, input: &str) -> bool {
        (user.variable)("COPILOT_CLI").is_some() && event::has_timestamp(input)
    }

    /// A reply has no field for the user, but Copilot shows a line of progress that comes before it.
    fn answer(&self, _event_name: &str, reply: &Reply) -> String {
        let answer = match (&reply.denial, &reply.context) {
            (Some(reason), _) => {
                json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
            }
            (None, Some(context)) => json!({ "additionalContext": context }),
            (None, None) => json!({}),
        };
        match &reply.notice {
            Some(notice) => {
                format!("{}\n{answer}", json!({ "type": "progress", "message": notice }))
            }
            None => answer.to_string(),
        }
    }

    fn read_transcript(&self, path: &Path, range: Range) -> Result<Transcript, Error> {
        transcript::read(path, range)
    }
}

impl Host for Copilot {
    fn dir(&self, user: &User<'_>) -> PathBuf {
        user.dir("COPILOT_HOME", ".copilot")
    }

    fn setup(&self, user: &User<'_>) -> Setup {
        let file = |name| JsonFile::strict(self.dir(user).join(name));
        let hook = |event| Hook::new(event, HOOK_TIMEOUT_SECONDS);
        // With these names for the events, tools have Claude Code's names too.
        let hooks = vec![
            hook("SessionStart"),
            hook("SubagentStart"),
            hook("UserPromptSubmit"),
            Hook { matcher: Some(GUARDED_TOOLS), ..hook("PreToolUse") },
            Hook { matcher: Some(TOOLS), ..hook("PostToolUse") },
            Hook { matcher: Some(TOOLS), ..hook("PostToolUseFailure") },
            hook("PreCompact"),
            hook("Stop"),
            hook("SessionEnd"),
        ];
        let line = match user.shell(Shell::PowerShell) {
            Shell::PowerShell => ("powershell", Shell::PowerShell),
            shell => ("bash", shell),
        };
        let hooks = HookFile {
            layout: Layout::Flat,
            version: Some(1),
            lines: vec![line],
            timeout_field: "timeoutSec",
            ..HookFile::new(file("hooks/rutter.json"), line.1, hooks)
        };
        Setup {
            host: self.id(),
            hooks: Hooks::Listed(hooks),
            allow_list: None,
            registry: Registry::json(file("mcp-config.json"), vec![("tools", json!(["*"]))]),
            own_files: Vec::new(),
            next_step: None,
        }
    }

    /// Copilot starts a plugin's server in the plugin's folder, and in place of the one from `init`.
    fn stray_server(&self, user: &User<'_>) -> Option<StrayServer> {
        (user.variable)("COPILOT_PLUGIN_ROOT")?;
        let file = transcript::path(&self.dir(user), &(user.variable)(SESSION_VARIABLE)?)?;
        Some(StrayServer { project_dir: transcript::start_dir(&file), replaces_own: true })
    }

    fn obstacle(&self, user: &User<'_>, root: &Path) -> Option<Obstacle> {
        // The first of these files that has the setting decides.
        let files = [
            root.join(".github/copilot/settings.local.json"),
            root.join(".github/copilot/settings.json"),
            self.dir(user).join("settings.json"),
        ];
        let (file, is_off) = files.iter().find_map(|file| {
            Some((file, read_or_default::<Value>(file)["disableAllHooks"].as_bool()?))
        })?;
        is_off.then(|| Obstacle {
            problem: "all hooks are switched off".into(),
            remedy: format!("take \"disableAllHooks\" out of {}", file.display()),
        })
    }

    fn instruction_files(&self, user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
        instructions::files(&self.dir(user), situation)
    }

    fn read_pieces(&self, path: &Path, pieces: Pieces<'_>) -> Result<(), Error> {
        pieces.read(path, transcript::Reader::default(), None)
    }

    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf> {
        transcript::find(&self.dir(user), root)
    }
}
