//! OpenCode. It has no command hooks, so `init` installs `plugin.js`, which runs the hook for it.

mod database;
mod event;
mod instructions;
mod part;
#[cfg(test)]
mod tests;
mod transcript;

use std::path::{Path, PathBuf};

use rutter_core::event::{Capabilities, Reply, Transcript};
use rutter_core::instructions::HostFiles;
use serde_json::{Value, json};

use crate::settings::read_or_default;
use crate::setup::{Command, Hooks, JsonFile, MARK, Registry, Script, Setup, Shortcut, Syntax};
use crate::transcript::{Pieces, Range};
use crate::{Descriptor, Error, Host, Obstacle, Protocol, Request, Situation, User};

/// The user's settings files. OpenCode merges them, and an earlier one wins.
const CONFIG_FILES: [&str; 3] = ["opencode.jsonc", "opencode.json", "config.json"];

const USUAL: Descriptor = Descriptor::usual("opencode", "OpenCode");

const DESCRIPTOR: Descriptor = Descriptor {
    // The plugin reads up to 1 MiB of a reply, which leaves room for escapes.
    capabilities: Capabilities { start_bytes: 300_000, ..USUAL.capabilities },
    resume_command: Some("opencode --session"),
    // The plugin sets this one. OpenCode's own is also set in the terminals that it opens for a person.
    session_variable: Some("OPENCODE_SESSION_ID"),
    shell_variables: &["OPENCODE_SESSION_ID"],
    ide_variables: &["OPENCODE"],
    ..USUAL
};

pub(crate) struct OpenCode;

impl Protocol for OpenCode {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn parse(&self, input: &str) -> Result<Option<Request>, Error> {
        event::parse(input)
    }

    fn answer(&self, event_name: &str, reply: &Reply) -> String {
        event::answer(event_name, reply)
    }

    fn read_transcript(&self, path: &Path, range: Range) -> Result<Transcript, Error> {
        transcript::read(path, range)
    }
}

impl Host for OpenCode {
    fn dir(&self, user: &User<'_>) -> PathBuf {
        config_dir(user)
    }

    fn setup(&self, user: &User<'_>) -> Setup {
        let dir = config_dir(user);
        let command = |shortcut: &Shortcut| {
            let prompt = shortcut.prompt("$ARGUMENTS");
            let text = format!("---\ndescription: {}\n---\n{prompt}\n", shortcut.description);
            (dir.join(format!("commands/rutter-{}.md", shortcut.name)), text)
        };
        // Once there is a plugin, each start waits until OpenCode has installed its own package for
        // plugins. Without a network, npm's retries make that 70 seconds every time.
        let no_retries = (dir.join(".npmrc"), format!("# {MARK}\nfetch-retries=0\n"));
        Setup {
            host: self.id(),
            hooks: Hooks::Script(Script {
                path: dir.join("plugins/rutter.js"),
                text: include_str!("plugin.js"),
                before_program: "const PROGRAM = ",
            }),
            // OpenCode runs MCP tools without a prompt.
            allow_list: None,
            registry: Registry::Json {
                file: JsonFile {
                    path: config_file(&dir),
                    syntax: Syntax::CommentsAndTrailingCommas,
                },
                section: "mcp",
                command: Command::List,
                extras: vec![("type", json!("local"))],
            },
            own_files: Shortcut::ALL.iter().map(command).chain([no_retries]).collect(),
            next_step: None,
        }
    }

    fn obstacle(&self, user: &User<'_>, _: &Path) -> Option<Obstacle> {
        is_switched_on(user, "OPENCODE_PURE").then(|| Obstacle {
            problem: "all plugins are switched off".into(),
            remedy: "unset OPENCODE_PURE".into(),
        })
    }

    fn instruction_files(&self, user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
        instructions::files(user, situation)
    }

    fn read_pieces(&self, path: &Path, pieces: Pieces<'_>) -> Result<(), Error> {
        transcript::read_pieces(path, pieces)
    }

    fn transcripts(&self, user: &User<'_>, root: &Path) -> Vec<PathBuf> {
        database::files(user).iter().flat_map(|file| database::transcripts(file, root)).collect()
    }

    fn transcripts_in(&self, file: &Path, root: &Path) -> Option<Vec<PathBuf>> {
        database::is_one(file).then(|| database::transcripts(file, root))
    }
}

/// OpenCode follows the XDG layout on every system.
fn config_dir(user: &User<'_>) -> PathBuf {
    user.dir("XDG_CONFIG_HOME", ".config").join("opencode")
}

/// The settings file that has Rutter's server, or else the one that OpenCode itself would edit.
fn config_file(dir: &Path) -> PathBuf {
    let files = CONFIG_FILES.map(|name| dir.join(name));
    let has_server = |file: &&PathBuf| read_or_default::<Value>(file)["mcp"]["rutter"].is_object();
    let found = files.iter().find(has_server).or_else(|| files.iter().find(|file| file.exists()));
    found.cloned().unwrap_or_else(|| dir.join("opencode.json"))
}

fn is_switched_on(user: &User<'_>, variable: &str) -> bool {
    (user.variable)(variable)
        .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}
