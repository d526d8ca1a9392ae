//! A call from the journal, with what capture needs to know about it.

use std::cell::OnceCell;

use super::Failure;
use super::step::Step;
use crate::event::Action;
use crate::session::journal::{Call, Entry, Outcome};
use crate::shell::{self, Command, Role, Script};

/// A call that passed or failed. Its command line is parsed at most once, and only if it is needed.
pub(super) struct ParsedCall<'a> {
    pub(super) entry: &'a Entry,
    pub(super) call: &'a Call,
    /// What the agent wrote directly after the call. It is empty if the agent wrote nothing.
    pub(super) remark: &'a str,
    script: OnceCell<Script>,
}

impl<'a> ParsedCall<'a> {
    /// Returns the call in `entry`, or `None` if it was denied or never ended and so has no result.
    pub(super) fn of(entry: &'a Entry) -> Option<Self> {
        let call = entry.call()?;
        let has_result = matches!(call.outcome, Outcome::Passed | Outcome::Failed(_));
        has_result.then(|| Self { entry, call, remark: "", script: OnceCell::new() })
    }

    /// What went wrong, if the call failed.
    pub(super) fn failure(&self) -> Option<&'a Failure> {
        self.call.failure()
    }

    /// The command line, which is empty for other tools.
    pub(super) fn line(&self) -> &'a str {
        match &self.call.action {
            Action::Shell(line) => line,
            _ => "",
        }
    }

    pub(super) fn script(&self) -> &Script {
        self.script.get_or_init(|| match self.line() {
            "" => Script::default(),
            line => Script::parse(line),
        })
    }

    /// The command that failed, and its failure.
    pub(super) fn failed_command(&self) -> Option<(&Command, &'a Failure)> {
        let failure = self.failure()?;
        Some((self.script().commands.get(failure.command_index)?, failure))
    }

    /// The commands that are known to have worked: all of them, or those before the one that
    /// failed.
    pub(super) fn passed(&self) -> &[Command] {
        let commands = &self.script().commands;
        let end = self.failure().map_or(commands.len(), |failure| failure.command_index);
        commands.get(..end).unwrap_or_default()
    }

    /// The folder that `command`, one of this call's, ran in. It is `.` for the project's `root`,
    /// and relative to the root below it.
    pub(super) fn folder_of(&self, command: &Command, root: &str) -> String {
        command.folder(&self.call.dir, root)
    }

    /// Whether the call edited source, either with a command or with a short inline script.
    pub(super) fn edits(&self) -> bool {
        let writes = || shell::has_writing_script(self.line());
        self.passed()
            .iter()
            .any(|command| command.role() == Role::Edit || command.is_interpreter() && writes())
    }

    /// The steps in this call that could have prepared a later command. Exports count only if the
    /// call ran no work of its own.
    pub(super) fn steps(&self, root: &str) -> Vec<Step> {
        let script = self.script();
        let exports = if script.work().next().is_none() { script.exports.as_slice() } else { &[] };
        let steps = self
            .passed()
            .iter()
            .filter_map(|command| Step::of(command, &self.folder_of(command, root)));
        steps.chain(exports.iter().map(|export| Step::export(export))).collect()
    }
}
