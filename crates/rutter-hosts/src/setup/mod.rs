//! Installing Rutter in a host's settings, and removing it. A host describes its [`Setup`] as data.
//!
//! Only Rutter's own entries change. Everything else keeps its place, its spacing and its comments.

mod files;
mod hook_command;
mod hooks;
mod json;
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
pub use mcp::ALLOWED_TOOLS;
pub(crate) use mcp::{AllowList, Registry};
pub(crate) use shortcut::{MARK, Shortcut};

use crate::Error;

/// The plugin's id in Claude Code and Codex, in the form `PLUGIN@MARKETPLACE`.
pub(crate) const PLUGIN: &str = "rutter@rutter";

/// Everything that Rutter adds to one host's settings.
#[derive(Debug)]
pub struct Setup {
    pub(crate) host: HostId,
    /// The file that holds the hooks, and the allow list.
    pub(crate) hooks_file: JsonFile,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) allow_list: Option<AllowList>,
    pub(crate) registry: Registry,
    /// The path and text of each file that Rutter writes whole, such as a slash command. The text
    /// contains [`MARK`].
    pub(crate) own_files: Vec<(PathBuf, String)>,
    /// What the user must still do after a change.
    pub next_step: Option<&'static str>,
}

impl Setup {
    /// Plans the edits that make the host run the binary at `program`. Nothing is written yet, so
    /// if one file does not parse, all of them stay as they are.
    pub fn installing(&self, program: &Path) -> Result<Vec<Edit>, Error> {
        let command = HookCommand::new(program, self.host)?;
        let mut edits = files::Edits::default();
        edits.json(&self.hooks_file, |settings| {
            hooks::add(settings, &self.hooks, &command)?;
            self.allow_list.map_or(Ok(()), |list| list.add(settings))
        })?;
        self.registry.add(&mut edits, &command)?;
        for (path, text) in &self.own_files {
            edits.text(path, |old| {
                let may_overwrite = old.is_empty() || old.contains(MARK);
                Ok(if may_overwrite { text.clone() } else { old.to_owned() })
            })?;
        }
        Ok(edits.into_changes())
    }

    /// Plans the edits that remove Rutter's entries, and any section that this leaves empty.
    pub fn uninstalling(&self, program: &Path) -> Result<Vec<Edit>, Error> {
        let command = HookCommand::new(program, self.host)?;
        let mut edits = files::Edits::default();
        edits.json(&self.hooks_file, |settings| {
            hooks::remove(settings, &command);
            if let Some(list) = self.allow_list {
                list.remove(settings);
            }
            Ok(())
        })?;
        self.registry.remove(&mut edits, &command)?;
        for (path, _) in &self.own_files {
            edits.text(path, |old| {
                Ok(if old.contains(MARK) { String::new() } else { old.to_owned() })
            })?;
        }
        Ok(edits.into_changes())
    }

    /// Whether Rutter's hooks are installed and their binary still exists. A program without an
    /// absolute path is assumed to exist.
    pub(crate) fn has_live_hook(&self) -> bool {
        let settings: serde_json::Value = crate::settings::read_or_default(&self.hooks_file.path);
        let positions = hooks::positions(&settings, &self.hooks, &self.any_rutter());
        let Some(&(event, group, handler)) = positions.first() else { return false };
        let line = settings["hooks"][event][group]["hooks"][handler]["command"].as_str();
        let words = line.and_then(shlex::split).unwrap_or_default();
        words
            .first()
            .map(Path::new)
            .is_some_and(|program| program.is_relative() || program.is_file())
    }

    /// The event, the index of the group and the index of the handler, for each hook that runs Rutter.
    pub fn positions(&self) -> Vec<(&'static str, usize, usize)> {
        let settings = crate::settings::read_or_default(&self.hooks_file.path);
        hooks::positions(&settings, &self.hooks, &self.any_rutter())
    }

    /// Whether some of Rutter's hooks are installed and others are not, as after an upgrade.
    pub fn is_incomplete(&self) -> bool {
        let installed = self.positions();
        let is_missing = |hook: &Hook| installed.iter().all(|(event, ..)| *event != hook.event);
        !installed.is_empty() && self.hooks.iter().any(is_missing)
    }

    /// A command that matches a binary named `rutter` in any folder.
    fn any_rutter(&self) -> HookCommand {
        HookCommand::new(Path::new("rutter"), self.host).expect("the name is valid UTF-8")
    }
}
