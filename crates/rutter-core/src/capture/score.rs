//! How likely a repair is to be a lesson, and not work in progress or a probe.

use super::Cause;
use super::repair::Repair;
use crate::shell::Role;

/// The smallest change that explains a success.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Remedy {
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
    /// Another command did the job.
    Substitute,
}

impl Remedy {
    pub(super) fn of(repair: &Repair<'_>) -> Option<Self> {
        let difference = &repair.difference;
        let remedies = [
            (repair.is_substitute, Self::Substitute),
            (!difference.variables.is_empty(), Self::Variable),
            (difference.launch.is_some(), Self::Launch),
            (!difference.requoted.is_empty(), Self::Quoting),
            (difference.changes_flags(), Self::Flags),
            (difference.changes_operands(), Self::Operands),
            (!repair.preparations.is_empty(), Self::Preparation),
            (difference.dir.is_some(), Self::Folder),
        ];
        remedies.into_iter().find_map(|(applies, remedy)| applies.then_some(remedy))
    }
}

/// The score of a repair, from 0 to 0.95.
pub(super) fn score(repair: &Repair<'_>, remedy: Remedy) -> f32 {
    let cause = repair.failure.cause;
    let lasting = match cause {
        Cause::Shell | Cause::NotInstalled | Cause::Usage => 0.5,
        Cause::Setup | Cause::Format => 0.4,
        Cause::Other | Cause::Silent | Cause::Transient => 0.3,
        Cause::Code | Cause::Missing => 0.25,
    };
    let explains = match remedy {
        Remedy::Variable => 0.4,
        _ if repair.difference.changes_operands() && !cause.is_refusal() => 0.1,
        Remedy::Launch | Remedy::Quoting | Remedy::Flags | Remedy::Preparation => 0.35,
        Remedy::Folder | Remedy::Operands | Remedy::Substitute => 0.2,
    };
    let doubts = [
        (repair.edited && !cause.is_refusal(), 0.4),
        (repair.failed.role() == Role::Look && !cause.is_refusal(), 0.4),
        (repair.distance > 8, 0.1),
    ];
    let doubt: f32 = doubts.iter().filter(|(applies, _)| *applies).map(|(_, weight)| weight).sum();
    (lasting + explains - doubt).clamp(0.0, 0.95)
}
