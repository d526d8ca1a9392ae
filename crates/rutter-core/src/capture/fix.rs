//! A failure together with the call that got past it, and the kind of change that explains why.

use super::difference::Difference;
use super::parsed_call::ParsedCall;
use super::preparation::Preparation;
use super::signature::WRONG_FOLDER;
use super::{Cause, Failure, remark};
use crate::shell::Command;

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
    pub(super) preparations: Vec<Preparation>,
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
        let FixedFailure { difference, failure, preparations, .. } = fixed;
        let has_setup_step = preparations.iter().any(|step| step.is_setup);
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
            (difference.launch.is_some(), Self::Launch),
            (!difference.requoted.is_empty() && failure.cause.is_refusal(), Self::Quoting),
            (
                has_setup_step && needs_a_step && difference.added_flags.is_empty(),
                Self::Preparation,
            ),
            (difference.changes_flags(), Self::Flags),
            (has_setup_step && !failure.cause.is_refusal(), Self::Preparation),
            (difference.changes_operands(), Self::Operands),
            (difference.dir.is_some(), Self::Folder),
            (
                failure.cause == Cause::Shell || failure.signature == WRONG_FOLDER || is_piped,
                Self::Rewording,
            ),
            (was_sandboxed, Self::OutsideSandbox),
            (!preparations.is_empty() && !fixed.failed.is_query(), Self::Preparation),
            (failure.cause == Cause::Code && !fixed.edited, Self::Rerun),
        ];
        candidates.into_iter().find_map(|(applies, kind)| applies.then_some(kind))
    }
}
