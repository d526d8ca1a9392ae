//! Cursor, the editor and the CLI. This follows its documentation, and was never run against it.

mod event;

use std::path::{Path, PathBuf};

use rutter_core::Profile;
use rutter_core::event::{Capabilities, Reply};
use rutter_core::instructions::HostFiles;
use serde_json::json;

use crate::setup::{Hook, HookFile, Hooks, JsonFile, Layout, Registry, Setup, Shell, Syntax};
use crate::transcript::Pieces;
use crate::{
    Descriptor, Error, ForeignHooks, Host, Obstacle, Protocol, Request, Situation, StrayServer,
    User, claude, rule_files,
};

const TOOLS: &str = "^(Shell|Read|Write|StrReplace|Delete)$";

/// The tools that a guard can stop.
const GUARDED_TOOLS: &str = "^(Shell|Write|StrReplace|Delete)$";

const HOOK_TIMEOUT_SECONDS: u32 = 5;

const USUAL: Descriptor = Descriptor::usual("cursor", "Cursor");

const DESCRIPTOR: Descriptor = Descriptor {
    profile: Profile { aliases: &["cursor-agent"], ..USUAL.profile },
    capabilities: Capabilities { start_bytes: Capabilities::PORTABLE_BYTES, ..USUAL.capabilities },
    start_dir_variable: Some("CURSOR_PROJECT_DIR"),
    session_variable: Some("CURSOR_CONVERSATION_ID"),
    shell_variables: &["CURSOR_AGENT"],
    asks_before_tools: true,
    foreign_hooks: Some(ForeignHooks { of: claude::ID, include_users: true }),
    // Before a call, no output may count as broken JSON, which denies it. `"permission": "allow"`
    // may skip the user's approval, and overrules a denial by a hook of lower priority.
    empty_reply: Some("{}"),
    ..USUAL
};

pub(crate) struct Cursor;

impl Protocol for Cursor {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn parse(&self, input: &str) -> Result<Option<Request>, Error> {
        event::parse(input)
    }

    /// A Claude Code that runs inside Cursor may inherit the variable, so the payload decides if
    /// it can be read.
    fn has_sent(&self, user: &User<'_>, input: &str) -> bool {
        let has_variable = (user.variable)("CURSOR_VERSION").is_some();
        (has_variable || input.contains("\"cursor_version\""))
            && event::has_version(input).unwrap_or(true)
    }

    /// Only a denial has a field for the user.
    fn answer(&self, _event_name: &str, reply: &Reply) -> String {
        let answer = match (&reply.denial, &reply.context) {
            (Some(reason), _) => {
                // Some versions show the model the text for the user, so both give the reason.
                json!({ "permission": "deny", "agent_message": reason, "user_message": reason })
            }
            (None, Some(context)) => json!({ "additional_context": context }),
            (None, None) => json!({}),
        };
        answer.to_string()
    }
}

impl Host for Cursor {
    fn dir(&self, user: &User<'_>) -> PathBuf {
        user.home.join(".cursor")
    }

    fn setup(&self, user: &User<'_>) -> Setup {
        let file = |name| JsonFile { path: self.dir(user).join(name), syntax: Syntax::Comments };
        let hook = |event| Hook::new(event, HOOK_TIMEOUT_SECONDS);
        let hooks = vec![
            hook("sessionStart"),
            hook("beforeSubmitPrompt"),
            Hook { matcher: Some(GUARDED_TOOLS), ..hook("preToolUse") },
            Hook { matcher: Some(TOOLS), ..hook("postToolUse") },
            Hook { matcher: Some(TOOLS), ..hook("postToolUseFailure") },
            hook("preCompact"),
            hook("afterAgentResponse"),
            hook("stop"),
            hook("sessionEnd"),
        ];
        let hooks = HookFile::new(file("hooks.json"), user.shell(Shell::PowerShell), hooks);
        Setup {
            host: self.id(),
            hooks: Hooks::Listed(HookFile { layout: Layout::Flat, version: Some(1), ..hooks }),
            allow_list: None,
            registry: Registry::json(file("mcp.json"), Vec::new()),
            own_files: Vec::new(),
            next_step: None,
        }
    }

    /// The editor starts a user's servers in their home folder.
    fn stray_server(&self, user: &User<'_>) -> Option<StrayServer> {
        let roots = (user.variable)("WORKSPACE_FOLDER_PATHS")?;
        // Commas stand between the roots, but a root's own name can have some too.
        let ends = roots.match_indices(',').map(|(at, _)| at).chain([roots.len()]);
        let project_dir = ends.map(|end| PathBuf::from(&roots[..end])).rfind(|dir| dir.is_dir());
        Some(StrayServer { project_dir, replaces_own: false })
    }

    fn obstacle(&self, _: &User<'_>, _: &Path) -> Option<Obstacle> {
        None
    }

    /// Whether Cursor loads `CLAUDE.md` depends on a setting that is in no file.
    fn instruction_files(&self, _: &User<'_>, situation: &Situation<'_>) -> HostFiles {
        let root = situation.start_dir;
        let rules = rule_files::find(&root.join(".cursor/rules"), ".mdc", |rule| {
            rule.field("alwaysApply") == Some("true")
        });
        let paths = rules.into_iter().chain([root.join("AGENTS.md")]);
        HostFiles { files: paths.map(|path| (path, usize::MAX)).collect(), ..HostFiles::default() }
    }

    /// Cursor's transcripts have neither times nor the results of calls, so they are not read.
    fn read_pieces(&self, _: &Path, _: Pieces<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn transcripts(&self, _: &User<'_>, _: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}
