//! A script of Rutter's own, for a host that loads plugins in place of running hooks.

use std::path::PathBuf;

use super::files::Edits;
use super::{MARK, Program};
use crate::Error;

/// A script that the host loads, and that runs the binary.
#[derive(Debug)]
pub(crate) struct Script {
    pub(crate) path: PathBuf,
    /// Its text, which contains [`MARK`].
    pub(crate) text: &'static str,
    /// The text that stands directly before the binary's path, which is `"rutter"` in `text`.
    pub(crate) before_program: &'static str,
    /// A settings file that the script needs, with its lines. A file that the user has is left alone.
    pub(crate) companion: Option<(PathBuf, &'static str)>,
}

impl Script {
    /// Plans to write the script, and its companion if there is none yet.
    pub(super) fn add(&self, edits: &mut Edits, binary: &Program<'_>) -> Result<(), Error> {
        edits.text(&self.path, |old| {
            if old.is_empty() || old.contains(MARK) {
                Ok(self.text_after(old, binary))
            } else if self.program_in(old).is_some() {
                Ok(old.to_owned())
            } else {
                Err("it is not Rutter's plugin, which needs its name".to_owned())
            }
        })?;
        let Some((path, lines)) = &self.companion else { return Ok(()) };
        edits.text(path, |old| Ok(if old.is_empty() { *lines } else { old }.to_owned()))
    }

    /// Plans to remove the script, and Rutter's lines from its companion.
    pub(super) fn remove(&self, edits: &mut Edits) -> Result<(), Error> {
        edits.own_file(&self.path, |_| String::new())?;
        let Some((path, lines)) = &self.companion else { return Ok(()) };
        edits.text(path, |old| Ok(old.replacen(lines, "", 1)))
    }

    /// The text to install in place of `old`. A name for the binary that still works is kept.
    fn text_after(&self, old: &str, binary: &Program<'_>) -> String {
        debug_assert!(self.text.contains(MARK));
        let kept = self.program_in(old).filter(|name| binary.can_stay_as(name));
        let program = serde_json::Value::from(kept.as_ref().unwrap_or(&binary.path).as_str());
        let start = self.before_program;
        self.text.replacen(&format!("{start}\"rutter\""), &format!("{start}{program}"), 1)
    }

    /// The binary that the installed script runs.
    pub(super) fn installed_program(&self) -> Option<String> {
        self.program_in(&std::fs::read_to_string(&self.path).ok()?)
    }

    fn program_in(&self, text: &str) -> Option<String> {
        let (_, rest) = text.split_once(self.before_program)?;
        serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()
    }
}
