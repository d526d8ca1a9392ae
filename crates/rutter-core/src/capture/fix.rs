//! A failure together with the call that got past it, and the kind of change that explains why.

use std::path::Path;

use super::difference::Difference;
use super::parsed_call::ParsedCall;
use super::step::Step;
use super::{Cause, Failure, hazard, remark, runnable};
use crate::shell::Command;
use crate::text::{find_phrase, listed};

/// The extensions of files that hold settings or dependencies, and the names of those that have none.
const CONFIGURATION: &str = "cfg conf csproj env gradle ini json jsonc mod nix npmrc properties \
    props toml xml yaml yml DESCRIPTION Dockerfile Gemfile Makefile Podfile";

/// A failure and the later command that worked.
pub(super) struct FixedFailure<'a> {
    /// The call that failed.
    pub(super) attempt: &'a ParsedCall<'a>,
    pub(super) failure: &'a Failure,
    /// The command in `attempt` that failed.
    pub(super) failed: &'a Command,
    /// The call that worked.
    pub(super) success: &'a ParsedCall<'a>,
    /// The command in `success` that worked.
    pub(super) worked: &'a Command,
    /// A word that the failed command refused, and another job of the same program that accepted it
    /// soon after.
    pub(super) accepted_elsewhere: Option<(&'a str, &'a Command)>,
    /// How sure it is that `worked` does what `failed` was meant to do, from 0 to 1.
    pub(super) fit: f32,
    pub(super) difference: Difference,
    /// The steps that were run and the variables that were exported since the failure last
    /// occurred.
    pub(super) steps: Vec<Step>,
    /// Whether something unsafe was run on the way, which may be what really made it work.
    pub(super) follows_hazard: bool,
    /// The files that the edit tools changed since the failure last occurred.
    pub(super) edited_files: Vec<&'a Path>,
    /// Whether source was edited since the failure last occurred.
    pub(super) edited: bool,
    /// How many command lines were run since the failure last occurred.
    pub(super) distance: usize,
}

impl FixedFailure<'_> {
    /// Whether another program, or another job of it, did the work.
    pub(super) fn is_substitute(&self) -> bool {
        self.worked.job() != self.failed.job()
    }

    /// Whether the command that worked, or one of the steps that a lesson would name, is unsafe.
    pub(super) fn is_unsafe(&self) -> bool {
        let steps = self.steps.iter().map(|step| &step.statement);
        let mut lines = steps.chain(&self.worked.variables).chain([&self.worked.statement]);
        self.steps.iter().any(|step| step.is_unsafe)
            || lines.any(|line| hazard::in_line(line).is_some())
    }

    /// Whether the program has no task or subcommand of the name that it was given.
    pub(super) fn refuses_task(&self) -> bool {
        refuses_task(self.failed, self.failure)
    }

    /// Whether the task that worked has the refused one's name in it, or is run by another program.
    pub(super) fn renames_task(&self) -> bool {
        let refused = self.failed.verbs().pop().unwrap_or_default();
        self.worked.name() != self.failed.name() || self.worked.job().contains(refused)
    }

    /// Whether a script that could not be run by itself was given to its interpreter.
    pub(super) fn runs_through_interpreter(&self) -> bool {
        runs_through_interpreter(self.failed, self.worked)
    }

    /// Whether the error names a flag or a variable that only the command that worked has.
    pub(super) fn adds_what_the_error_names(&self) -> bool {
        let added = self.difference.added_flags.iter().chain(&self.difference.variables);
        let mut names = added.filter_map(|words| words.split([' ', '=']).next());
        names.any(|name| find_phrase(&self.failure.line, name).is_some())
    }

    /// Whether files were edited, and all of them hold settings or dependencies.
    pub(super) fn changed_only_configuration(&self) -> bool {
        !self.edited_files.is_empty() && self.edited_files.iter().all(|it| is_configuration(it))
    }
}

/// Whether `file` holds settings or dependencies.
pub(super) fn is_configuration(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let (stem, extension) = name.rsplit_once('.').unwrap_or(("", &name));
    stem.ends_with(".config")
        || stem.starts_with("requirements")
        || listed(CONFIGURATION, extension)
}

pub(super) fn refuses_task(failed: &Command, failure: &Failure) -> bool {
    let is_refused = |task: &str| find_phrase(&failure.line, task).is_some();
    failure.cause == Cause::Usage
        && failed.verbs().pop().is_some_and(is_refused)
        && !failure.line.contains(" -")
}

pub(super) fn runs_through_interpreter(failed: &Command, worked: &Command) -> bool {
    let script = runnable::script(failed);
    !failed.is_interpreter()
        && worked.is_interpreter()
        && script.is_some()
        && script == runnable::script(worked)
}

/// The smallest change that explains a success.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FixKind {
    /// A variable was set.
    Variable,
    /// The program was started another way.
    Launch,
    /// A word was quoted.
    Quoting,
    /// A flag was added, changed or dropped.
    Flags,
    /// A step was run first.
    Preparation,
    /// A configuration file was changed.
    Configuration,
    /// It was run in another folder.
    Folder,
    /// It was given other operands.
    Operands,
    /// The line around it was written another way.
    Rewording,
    /// Another command did the job.
    Substitute,
    /// The command was allowed to run outside the host's sandbox. Only the agent's remark shows
    /// this.
    OutsideSandbox,
    /// Nothing changed. Tests that failed passed when they were run again.
    Rerun,
}

impl FixKind {
    /// Returns the first kind of change that applies, or `None` if nothing explains the success.
    pub(super) fn of(fixed: &FixedFailure<'_>) -> Option<Self> {
        let FixedFailure { difference, failure, steps, .. } = fixed;
        let has_setup_step = steps.iter().any(|step| step.is_setup);
        let needs_a_step =
            matches!(failure.cause, Cause::NotInstalled | Cause::Setup | Cause::Format);
        let is_piped = fixed.worked.is_filter != fixed.failed.is_filter;
        let is_wrong_folder = failure.cause == Cause::Place
            || failure.cause == Cause::Missing && difference.size() == 0;
        let was_sandboxed = !fixed.edited
            && !matches!(failure.cause, Cause::Code | Cause::Format)
            && remark::blames_the_sandbox(fixed.attempt.remark);
        let candidates = [
            (fixed.is_substitute(), Self::Substitute),
            (difference.dir.is_some() && is_wrong_folder, Self::Folder),
            (
                has_setup_step
                    && failure.cause == Cause::NotInstalled
                    && difference.launch.is_none(),
                Self::Preparation,
            ),
            (!difference.variables.is_empty(), Self::Variable),
            (
                has_setup_step
                    && failure.cause == Cause::NotInstalled
                    && fixed.distance > 0
                    && steps.iter().any(|step| step.installs),
                Self::Preparation,
            ),
            (difference.launch.is_some(), Self::Launch),
            (!difference.requoted.is_empty() && failure.cause.is_refusal(), Self::Quoting),
            (
                has_setup_step && needs_a_step && !fixed.adds_what_the_error_names(),
                Self::Preparation,
            ),
            (
                fixed.changed_only_configuration() && !failure.cause.is_refusal(),
                Self::Configuration,
            ),
            (difference.changes_flags(), Self::Flags),
            (has_setup_step && !failure.cause.is_refusal(), Self::Preparation),
            (difference.changes_operands(), Self::Operands),
            (difference.dir.is_some(), Self::Folder),
            (failure.cause == Cause::Shell || is_piped, Self::Rewording),
            (was_sandboxed, Self::OutsideSandbox),
            (!steps.is_empty() && !fixed.failed.is_query(), Self::Preparation),
            (failure.cause == Cause::Code && !fixed.edited, Self::Rerun),
        ];
        candidates.into_iter().find_map(|(applies, kind)| applies.then_some(kind))
    }
}
