//! Scoring how likely a fix is to be a lesson, as opposed to work in progress or exploration.

use super::fix::{FixKind, FixedFailure};
use super::preparation::Preparation;
use super::remark::{self, Diagnosis};
use super::{Cause, blame};
use crate::shell::{Command, Role};
use crate::text::{find_phrase, listed};

/// The highest score. It is below 1 so that a threshold of 1 keeps no lesson.
pub(super) const MAX_SCORE: f32 = 0.95;

/// Flags that choose which tests run, or accept their new results.
const SELECTING: &str = "--filter --grep --only --test --testNamePattern --tests --update \
    --update-snapshots -Dtest -count -k -run -update";

/// Flags that force a command to go on despite an error.
const OVERRIDING: &str = "--allow-empty --force -ErrorAction -f";

/// Scores a fix by whether the cause lasts and how well the change explains the success, less any
/// reasons for doubt.
pub(super) fn score(fixed: &FixedFailure<'_>, kind: FixKind) -> f32 {
    let remark_weight = match remark::diagnosis(fixed.attempt.remark) {
        Diagnosis::Lasting(_) => 0.15,
        Diagnosis::Temporary => -0.15,
        Diagnosis::Unknown => 0.0,
    };
    let sum = cause_weight(fixed.failure.cause)
        + change_weight(fixed, kind)
        + remark_weight
        + if fixed.failure.is_hang() && fixed.difference.ends_waiting() { 0.3 } else { 0.0 }
        + if names_the_change(fixed) { 0.2 } else { 0.0 }
        - doubt(fixed, kind);
    // Round to hundredths, so that floating-point error cannot put a sum just under the threshold.
    (sum.clamp(0.0, MAX_SCORE) * 100.0).round() / 100.0
}

/// Whether an error of no known kind mentions a word that the fix then removed.
fn names_the_change(fixed: &FixedFailure<'_>) -> bool {
    let FixedFailure { failure, difference, .. } = fixed;
    let changed = difference.dropped_flags.iter().chain(&difference.dropped_operands);
    let mut words = changed
        .flat_map(|words| words.split([' ', '=', '\'', '"']))
        .map(|word| word.trim_start_matches('-'));
    failure.cause == Cause::Other
        && !fixed.is_substitute()
        && words.any(|word| word.len() > 3 && find_phrase(&failure.line, word).is_some())
}

/// Whether the command changed in a way that addresses a usage error. If it did not, an edit may
/// have been the fix, because the program that reported the error can be the one being written.
fn addresses_usage_error(fixed: &FixedFailure<'_>) -> bool {
    let FixedFailure { failure, failed, worked, difference, .. } = fixed;
    let has = |command: &Command, part: &str| {
        command.arguments().iter().flat_map(blame::parts).any(|own| own == part)
    };
    let refused = blame::quoted_arguments(failed, &failure.line);
    let asked_for = blame::quoted_arguments(worked, &failure.line);
    fixed.is_substitute()
        || difference.launch.is_some()
        || !difference.requoted.is_empty()
        || refused.iter().any(|part| !has(worked, part))
        || asked_for.iter().any(|part| !has(failed, part))
        || !refused.iter().any(|part| part.starts_with('-')) && !difference.dropped_flags.is_empty()
}

/// How likely a failure with this cause is to happen again in a later session.
fn cause_weight(cause: Cause) -> f32 {
    match cause {
        Cause::Shell | Cause::NotInstalled | Cause::Usage => 0.5,
        Cause::Place | Cause::Setup | Cause::Format => 0.4,
        Cause::Other | Cause::Silent | Cause::Transient => 0.3,
        Cause::Code | Cause::Missing => 0.25,
    }
}

/// How well the change explains why the command then worked.
fn change_weight(fixed: &FixedFailure<'_>, kind: FixKind) -> f32 {
    let FixedFailure { difference, failure, preparations, .. } = fixed;
    let is_only_change =
        failure.cause.is_refusal() || !difference.changes_operands() && difference.size() <= 3;
    match kind {
        FixKind::Variable => 0.4,
        FixKind::Preparation if preparations.iter().any(|step| step.is_setup) => 0.35,
        FixKind::Preparation if fixed.distance <= 2 => 0.3,
        FixKind::Launch | FixKind::Quoting | FixKind::Flags if is_only_change => 0.35,
        FixKind::Folder if is_only_change && failure.cause != Cause::Code => 0.35,
        FixKind::Folder | FixKind::Rewording | FixKind::OutsideSandbox => 0.25,
        _ if failure.cause == Cause::Place && fixed.distance > 0 => 0.0,
        _ if failure.cause <= Cause::Setup => 0.2,
        FixKind::Operands if fixed.fit > 0.9 && difference.size() <= 2 => 0.2,
        _ => 0.1,
    }
}

/// The sum of the penalties for signs that the change was not what fixed the failure, or is not
/// worth repeating.
fn doubt(fixed: &FixedFailure<'_>, kind: FixKind) -> f32 {
    let cause = fixed.failure.cause;
    let is_formatted = cause == Cause::Format
        && kind == FixKind::Preparation
        && fixed.preparations.iter().any(Preparation::formats);
    let changes = |table| {
        let mut flags = fixed.difference.added_flags.iter().chain(&fixed.difference.dropped_flags);
        flags.any(|flag| listed(table, flag.split([' ', '=']).next().unwrap_or(flag)))
    };
    let doubts = [
        // The edit may be the fix.
        (
            fixed.edited && !cause.is_refusal() && !is_formatted,
            if cause <= Cause::Setup { 0.2 } else { 0.5 },
        ),
        (fixed.edited && cause == Cause::Usage && !addresses_usage_error(fixed), 0.55),
        // A formatter cannot fix a setup error.
        (
            fixed.edited
                && cause == Cause::Setup
                && kind == FixKind::Preparation
                && fixed.preparations.iter().all(Preparation::formats),
            0.3,
        ),
        // Different inline code is a different experiment.
        (
            cause >= Cause::Setup
                && kind == FixKind::Operands
                && fixed.failed.inline_code().is_some(),
            0.3,
        ),
        // Tests that pass on another version of the source have not been fixed.
        (
            cause == Cause::Code
                && kind == FixKind::Preparation
                && fixed.preparations.iter().any(Preparation::swaps_source),
            0.3,
        ),
        // The command may have finished in time because the job was smaller or the cache was warm.
        (fixed.failure.is_hang() && !fixed.difference.ends_waiting(), 0.35),
        // The agent was only looking for something that is not there.
        (
            fixed.failed.is_query() && cause > Cause::Setup && kind != FixKind::Folder,
            if fixed.failed.role() == Role::Inspect { 0.4 } else { 0.1 },
        ),
        // A transient failure may have gone away by itself.
        (cause == Cause::Transient && kind == FixKind::Preparation, 0.35),
        // Overriding a check is rarely good advice.
        (changes(OVERRIDING) && cause > Cause::Usage, 0.2),
        // An unbalanced quote is a one-off mistake.
        (
            cause == Cause::Shell
                && ["unmatched", "EOF", "Unterminated"]
                    .iter()
                    .any(|word| fixed.failure.line.contains(word)),
            0.3,
        ),
        // The failed command had a typo.
        (
            fixed.failure.line.to_lowercase().contains("did you mean")
                && kind == FixKind::Substitute,
            0.2,
        ),
        // Running other tests does not make the failed ones pass.
        (
            cause > Cause::Setup && changes(SELECTING)
                || matches!(cause, Cause::Code | Cause::Format) && kind == FixKind::Operands,
            0.3,
        ),
        // The success came long after the failure.
        (fixed.distance > 8, 0.1),
        // The two commands have little in common.
        (fixed.fit < 0.45, if kind == FixKind::Substitute { 0.2 } else { 0.1 }),
    ];
    doubts.iter().filter(|(applies, _)| *applies).map(|(_, weight)| weight).sum()
}
