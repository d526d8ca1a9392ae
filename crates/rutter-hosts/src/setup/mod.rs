//! Putting Rutter into a host's settings, and taking it out. A host describes its [`Setup`] as data.
//!
//! Only Rutter's own entries change. Everything else keeps its place, its spacing and its comments.

mod files;
mod hook_command;
mod hooks;
mod ledger;
mod mcp;
mod shortcut;

use std::path::{Path, PathBuf};

use rutter_core::HostId;

pub use files::Edit;
pub(crate) use files::JsonFile;
use hook_command::HookCommand;
pub(crate) use hooks::Hook;
pub use ledger::{Direction, apply};
pub use mcp::READ_ONLY_TOOLS;
pub(crate) use mcp::{AllowList, Registry};
pub(crate) use shortcut::{MARK, Shortcut};

use crate::Error;

/// The plugin, as Claude Code and Codex name it with its marketplace.
pub(crate) const PLUGIN: &str = "rutter@rutter";

/// Rutter's place in one host's settings.
#[derive(Debug)]
pub struct Setup {
    pub(crate) host: HostId,
    /// The file that holds the hooks, and the allow list.
    pub(crate) hooks_file: JsonFile,
    pub(crate) hooks: Vec<Hook>,
    /// Whether the tools that only read are allowed to run without asking, by a list or a file.
    pub allows_reading: bool,
    pub(crate) allow_list: Option<AllowList>,
    pub(crate) registry: Registry,
    /// Files that are all Rutter's, such as slash commands, each with its text and [`MARK`] in that.
    pub(crate) own_files: Vec<(PathBuf, String)>,
    /// What the user must still do after a change.
    pub next_step: Option<&'static str>,
}

impl Setup {
    /// The changes that make the host run the binary at `program`. None is made yet, so that one
    /// file that does not parse leaves all of them alone.
    pub fn installing(&self, program: &Path) -> Result<Vec<Edit>, Error> {
        let (command, mut edits) = (HookCommand::new(program, self.host)?, files::Edits::default());
        edits.json(&self.hooks_file, |settings| {
            hooks::add(settings, &self.hooks, &command)?;
            self.allow_list.map_or(Ok(()), |list| list.add(settings))
        })?;
        self.registry.add(&mut edits, &command)?;
        for (path, text) in &self.own_files {
            edits.text(path, |old| {
                Ok(if old.is_empty() || Shortcut::is_ours(old) {
                    text.clone()
                } else {
                    old.to_owned()
                })
            })?;
        }
        Ok(edits.into_changes())
    }

    /// The changes that take out every entry that runs Rutter, and whatever held nothing else.
    pub fn uninstalling(&self, program: &Path) -> Result<Vec<Edit>, Error> {
        let (command, mut edits) = (HookCommand::new(program, self.host)?, files::Edits::default());
        edits.json(&self.hooks_file, |settings| {
            hooks::remove(settings, &command);
            self.allow_list.into_iter().for_each(|list| list.remove(settings));
            Ok(())
        })?;
        self.registry.remove(&mut edits, &command)?;
        for (path, _) in &self.own_files {
            edits.text(path, |old| {
                Ok(if Shortcut::is_ours(old) { String::new() } else { old.to_owned() })
            })?;
        }
        Ok(edits.into_changes())
    }

    /// Whether the hooks run a `rutter` that is still there.
    pub(crate) fn has_live_hook(&self) -> bool {
        let settings: serde_json::Value = crate::payload::peek(&self.hooks_file.path);
        let command = HookCommand::new(Path::new("rutter"), self.host).expect("the name is text");
        hooks::positions(&settings, &self.hooks, &command).into_iter().take(1).any(
            |(event, group, handler)| {
                let words = settings["hooks"][event][group]["hooks"][handler]["command"]
                    .as_str()
                    .and_then(shlex::split);
                words
                    .iter()
                    .flatten()
                    .take(1)
                    .map(Path::new)
                    .any(|program| program.is_relative() || program.is_file())
            },
        )
    }

    /// The event, group and handler of each hook that runs any `rutter`.
    pub fn positions(&self) -> Vec<(&'static str, usize, usize)> {
        let command = HookCommand::new(Path::new("rutter"), self.host).expect("the name is text");
        hooks::positions(&crate::payload::peek(&self.hooks_file.path), &self.hooks, &command)
    }
}
