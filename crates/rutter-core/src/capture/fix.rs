//! A failure together with the call that got past it, and the kind of change that explains why.

use super::difference::Difference;
use super::parsed_call::ParsedCall;
use super::preparation::Preparation;
use super::signature::ASTRAY;
use super::{Cause, Failure, remark};
use crate::shell::Command;

/// A failure and what ended it.
pub(super) struct FixedFailure<'a> {
    /// The call that failed, its failure, and the command in it that is to blame.
    pub(super) attempt: &'a ParsedCall<'a>,
    pub(super) failure: &'a Failure,
    pub(super) failed: &'a Command,
    /// The call that worked, and the command in it.
    pub(super) success: &'a ParsedCall<'a>,
    pub(super) worked: &'a Command,
    /// Another job that soon after took a word which the failed one had refused.
    pub(super) elsewhere: Option<(&'a str, &'a Command)>,
    /// How surely `worked` does what `failed` was meant to, from 0 to 1.
    pub(super) fit: f32,
    pub(super) difference: Difference,
    /// What was run, or exported, since the failure last occurred.
    pub(super) preparations: Vec<Preparation>,
    /// Whether source was edited since then.
    pub(super) edited: bool,
    /// How many command lines were run since then.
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
    /// Nothing but leave to run outside the host's sandbox, which only the agent's words show.
    Unconfined,
    /// Nothing: tests that failed passed when they were run again.
    Rerun,
}

impl FixKind {
    pub(super) fn of(repair: &FixedFailure<'_>) -> Option<Self> {
        let FixedFailure { difference, failure, preparations, .. } = repair;
        let is_mended = preparations.iter().any(|step| step.mends);
        let needs_a_step =
            matches!(failure.cause, Cause::NotInstalled | Cause::Setup | Cause::Format);
        let is_piped = repair.worked.is_filter != repair.failed.is_filter;
        let is_astray = failure.cause == Cause::Place
            || failure.cause == Cause::Missing && difference.size() == 0;
        let was_confined = !repair.edited
            && !matches!(failure.cause, Cause::Code | Cause::Format)
            && remark::blames_the_sandbox(repair.attempt.remark);
        let remedies = [
            (repair.is_substitute(), Self::Substitute),
            (difference.dir.is_some() && is_astray, Self::Folder),
            (
                is_mended && failure.cause == Cause::NotInstalled && difference.launch.is_none(),
                Self::Preparation,
            ),
            (!difference.variables.is_empty(), Self::Variable),
            (difference.launch.is_some(), Self::Launch),
            (!difference.requoted.is_empty() && failure.cause.is_refusal(), Self::Quoting),
            (is_mended && needs_a_step && difference.added_flags.is_empty(), Self::Preparation),
            (difference.changes_flags(), Self::Flags),
            (is_mended && !failure.cause.is_refusal(), Self::Preparation),
            (difference.changes_operands(), Self::Operands),
            (difference.dir.is_some(), Self::Folder),
            (
                failure.cause == Cause::Shell || failure.signature == ASTRAY || is_piped,
                Self::Rewording,
            ),
            (was_confined, Self::Unconfined),
            (!preparations.is_empty() && !repair.failed.is_query(), Self::Preparation),
            (failure.cause == Cause::Code && !repair.edited, Self::Rerun),
        ];
        remedies.into_iter().find_map(|(applies, remedy)| applies.then_some(remedy))
    }
}
