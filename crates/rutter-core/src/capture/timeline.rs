//! One agent's steps, with each command line parsed at most once.

use std::cell::OnceCell;

use super::preparation::Preparation;
use super::{Deed, Failure, Step};
use crate::shell::{Command, Role, Script};

/// A step, and its script when that is asked for.
pub(super) struct Entry<'a> {
    pub(super) step: &'a Step,
    script: OnceCell<Script>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(step: &'a Step) -> Self {
        Self { step, script: OnceCell::new() }
    }

    /// The command line, which is empty for other tools.
    pub(super) fn line(&self) -> &'a str {
        match &self.step.deed {
            Deed::Ran(line) => line,
            _ => "",
        }
    }

    pub(super) fn script(&self) -> &Script {
        self.script.get_or_init(|| match self.line() {
            "" => Script::default(),
            line => Script::parse(line),
        })
    }

    /// The command that failed, and how.
    pub(super) fn culprit(&self) -> Option<(&Command, &'a Failure)> {
        let failure = self.step.failure.as_ref()?;
        Some((self.script().commands.get(failure.culprit)?, failure))
    }

    /// The commands that are known to have worked: all of them, or those before the culprit.
    pub(super) fn passed(&self) -> &[Command] {
        let commands = &self.script().commands;
        let end = self.step.failure.as_ref().map_or(commands.len(), |failure| failure.culprit);
        commands.get(..end).unwrap_or_default()
    }

    /// Whether it changed source text, which agents also do with a script of a few lines.
    pub(super) fn edits(&self) -> bool {
        let writes = || {
            [".write(", ".write_text(", "writeFileSync("]
                .iter()
                .any(|call| self.line().contains(call))
        };
        self.passed()
            .iter()
            .any(|command| command.role() == Role::Edit || command.is_interpreter() && writes())
    }

    /// What it did that could prepare the way for a later command.
    pub(super) fn preparations(&self) -> impl Iterator<Item = Preparation> {
        let script = self.script();
        let exports = script.exports.iter().filter(|_| script.work().next().is_none());
        let steps = self.passed().iter().filter_map(Preparation::of);
        steps.chain(exports.map(|export| Preparation::export(export)))
    }
}
