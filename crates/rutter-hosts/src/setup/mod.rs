//! Installing Rutter in a host's settings, and removing it. A host describes its [`Setup`] as data,
//! and each file format has one installer.
//!
//! Only Rutter's own entries change. Everything else keeps its place, its spacing and its comments.

mod allow_list;
mod files;
mod hook_line;
mod hooks;
mod json;
mod ledger;
mod mcp;
mod program;
mod script;
mod shell;
mod shortcut;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use rutter_core::HostId;

pub use allow_list::ALLOWED_TOOLS;
pub(crate) use allow_list::AllowList;
pub use files::Edit;
use files::Edits;
pub(crate) use files::{JsonFile, Syntax};
pub(crate) use hooks::*;
pub use ledger::{Direction, apply};
pub(crate) use mcp::*;
pub use program::Program;
pub(crate) use script::Script;
pub(crate) use shell::Shell;
pub(crate) use shortcut::{MARK, Shortcut};

use crate::{Error, User};

/// The plugin's id in a marketplace, in the form `PLUGIN@MARKETPLACE`.
pub(crate) const PLUGIN: &str = "rutter@rutter";

/// Everything that Rutter adds to one host's settings.
#[derive(Debug)]
pub struct Setup {
    pub(crate) host: HostId,
    pub(crate) hooks: Hooks,
    pub(crate) allow_list: Option<AllowList>,
    pub(crate) registry: Registry,
    /// The path and text of each file that Rutter writes whole, such as a slash command. The text
    /// contains [`MARK`].
    pub(crate) own_files: Vec<(PathBuf, String)>,
    /// What the user must still do after the hooks have changed.
    pub next_step: Option<&'static str>,
}

/// How a host is made to run Rutter.
#[derive(Debug)]
pub(crate) enum Hooks {
    Listed(HookFile),
    Script(Script),
}

impl Setup {
    /// Plans the edits that make the host run `binary`, or that bring an older installation up to
    /// date. Nothing is written yet, so if one file does not parse, all of them stay as they are.
    pub fn installing(&self, binary: &Program<'_>) -> Result<Vec<Edit>, Error> {
        let mut edits = self.installing_hooks(binary)?;
        if let Some(list) = &self.allow_list {
            edits.json(&list.file, |settings| list.add(settings))?;
        }
        self.registry.add(&mut edits, binary)?;
        for (path, text) in &self.own_files {
            edits.own_file(path, |_| text.clone())?;
        }
        Ok(edits.into_changes())
    }

    /// Plans the edits that remove Rutter's entries, and any section that this leaves empty.
    pub fn uninstalling(&self, binary: &Program<'_>) -> Result<Vec<Edit>, Error> {
        let mut edits = Edits::default();
        match &self.hooks {
            Hooks::Listed(hooks) => edits.json(&hooks.file, |settings| {
                hooks.editor(self.host, binary).remove(settings);
                Ok(())
            })?,
            Hooks::Script(script) => edits.own_file(&script.path, |_| String::new())?,
        }
        if let Some(list) = &self.allow_list {
            edits.json(&list.file, |settings| {
                list.remove(settings);
                Ok(())
            })?;
        }
        self.registry.remove(&mut edits, binary)?;
        for (path, _) in &self.own_files {
            edits.own_file(path, |_| String::new())?;
        }
        Ok(edits.into_changes())
    }

    /// Whether it includes slash commands or skills.
    pub fn has_shortcuts(&self) -> bool {
        !self.own_files.is_empty()
    }

    /// The file through which the host runs Rutter.
    pub fn hooks_path(&self) -> &Path {
        match &self.hooks {
            Hooks::Listed(hooks) => &hooks.file.path,
            Hooks::Script(script) => &script.path,
        }
    }

    /// Whether any of Rutter's hooks is installed.
    pub fn has_hooks(&self, user: &User<'_>) -> bool {
        self.installed_program(user).is_some()
    }

    /// Whether Rutter's hooks are installed and their binary still exists.
    pub(crate) fn has_live_hook(&self, user: &User<'_>) -> bool {
        self.installed_program(user).is_some_and(|name| Program::any(user).finds(&name))
    }

    /// Whether Rutter's hooks are installed, but not as this release would write them. Which binary
    /// they run makes no difference.
    pub fn is_outdated(&self, user: &User<'_>) -> bool {
        let edits = || self.installing_hooks(&Program::any(user)).map(Edits::into_changes);
        self.has_hooks(user) && edits().is_ok_and(|edits| !edits.is_empty())
    }

    /// Each installed handler that runs Rutter.
    pub(crate) fn handlers(&self, user: &User<'_>) -> Vec<Installed> {
        match &self.hooks {
            Hooks::Listed(hooks) => hooks.editor(self.host, &Program::any(user)).installed(),
            Hooks::Script(_) => Vec::new(),
        }
    }

    fn installed_program(&self, user: &User<'_>) -> Option<String> {
        match &self.hooks {
            Hooks::Listed(_) => self.handlers(user).into_iter().next().map(|it| it.program),
            Hooks::Script(script) => script.installed_program(),
        }
    }

    fn installing_hooks(&self, binary: &Program<'_>) -> Result<Edits, Error> {
        let mut edits = Edits::default();
        match &self.hooks {
            Hooks::Listed(hooks) => {
                edits
                    .json(&hooks.file, |settings| hooks.editor(self.host, binary).add(settings))?;
            }
            Hooks::Script(script) => {
                edits.own_file(&script.path, |old| script.text_after(old, binary))?;
            }
        }
        Ok(edits)
    }
}
